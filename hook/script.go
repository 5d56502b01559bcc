package hook

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/tool/workspace"
)

const (
	placeholder  = "{file}"
	fileVariable = "${ARCHITECT_FILE}"
)

// A script is a hook's command, made ready to run.
type script struct {
	line       string   // with a variable for each {file}, so that no name is ever parsed
	programs   []string // the paths that it may run as code
	fileIsCode bool     // {file} is inside the code of another interpreter
}

type splice struct {
	from, to uint
	text     string
}

func parseScript(line string) (script, error) {
	tree, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return script{}, fmt.Errorf("its command cannot be parsed: %w", err)
	}
	r := rewriter{source: line, dirs: []string{"."}, done: map[syntax.Node]bool{}}
	syntax.Walk(tree, r.visit)
	slices.SortFunc(r.splices, func(a, b splice) int { return int(b.from) - int(a.from) })
	for _, s := range r.splices {
		line = line[:s.from] + s.text + line[s.to:]
	}
	r.line = line
	return r.script, r.err
}

type rewriter struct {
	script
	source  string
	dirs    []string
	splices []splice
	done    map[syntax.Node]bool
	err     error
}

func (r *rewriter) text(node syntax.Node) string {
	return r.source[node.Pos().Offset():node.End().Offset()]
}

func (r *rewriter) replace(node syntax.Node, with string) {
	r.done[node] = true
	if text := r.text(node); strings.Contains(text, placeholder) {
		r.splices = append(r.splices, splice{node.Pos().Offset(), node.End().Offset(), strings.ReplaceAll(text, placeholder, with)})
	}
}

func (r *rewriter) replaceQuoted(parts []syntax.WordPart) {
	for _, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			r.replace(lit, fileVariable)
		}
	}
}

func (r *rewriter) visit(node syntax.Node) bool {
	if node == nil || r.done[node] {
		return false
	}
	switch node := node.(type) {
	case *syntax.CallExpr:
		r.call(node)
	case *syntax.Redirect:
		if node.Hdoc != nil {
			r.replaceQuoted(node.Hdoc.Parts)
			r.fileIsCode = r.fileIsCode || strings.Contains(r.text(node.Hdoc), placeholder)
		}
	case *syntax.DblQuoted:
		r.replaceQuoted(node.Parts)
	case *syntax.SglQuoted:
		r.replace(node, `'"`+fileVariable+`"'`)
	case *syntax.Lit:
		r.replace(node, `"`+fileVariable+`"`)
	}
	return true
}

// value returns a word as the program gets it, or "" if that is not known yet.
func value(word *syntax.Word) string {
	known := true
	env := expand.FuncEnviron(func(name string) string {
		if name == "ARCHITECT_WORKSPACE" || name == "PWD" {
			return "."
		}
		known = known && name == "IFS"
		return ""
	})
	text, err := expand.Literal(&expand.Config{Env: env}, word)
	if err != nil || !known {
		return ""
	}
	return text
}

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

const shells = "sh bash dash zsh ksh"

// call notes the scripts that a command runs, and where it hands {file} to an interpreter as code.
func (r *rewriter) call(call *syntax.CallExpr) {
	interpreter, previous, wantsScript := "", "", false
	for i, word := range call.Args {
		text := value(word)
		base := strings.TrimRight(path.Base(text), "0123456789.")
		isCode := interpreter == "eval" || interpreter == "ssh" || interpreter == "awk" && wantsScript ||
			interpreter != "" && wantsScript && (previous == "--eval" || !strings.HasPrefix(previous, "--") && strings.HasPrefix(previous, "-") &&
				(strings.HasSuffix(previous, "c") || !among(interpreter, shells) && strings.ContainsAny(previous, "epr")))
		switch {
		case strings.HasPrefix(text, "-"):
		case isCode:
			r.code(word, text, among(interpreter, shells))
			wantsScript = false
		case previous == "cd" && i == 1:
			r.dirs = append(r.dirs, path.Join(r.dirs[len(r.dirs)-1], text))
		case previous == "-m" && interpreter == "python":
			module := strings.ReplaceAll(text, ".", "/")
			r.program(module + ".py")
			r.program(module + "/__main__.py")
			wantsScript = false
		case text == "." && i == 0, text == "run" && i > 0 && i < 3,
			among(base, shells+" source eval ssh awk python node deno tsx ts-node ruby perl php lua pwsh"):
			if interpreter, wantsScript = base, true; strings.Contains(text, "/") {
				r.program(text)
			}
		case wantsScript && interpreter == "run" && !strings.ContainsAny(text, "./"): // a task's name, as in npm run test
			wantsScript = strings.HasPrefix(previous, "-")
		case wantsScript, strings.Contains(text, "/") && i == 0,
			i > 0 && among(value(call.Args[0]), "env timeout nice nohup exec command xargs time") && strings.HasPrefix(text, "./"):
			r.program(text)
			wantsScript = strings.HasPrefix(previous, "-") && path.Ext(text) == "" // it may have been an option's value
		}
		previous = text
	}
}

func (r *rewriter) program(name string) {
	if name == "" || name == "." || strings.Contains(name, placeholder) {
		return
	}
	for _, dir := range r.dirs {
		if path.IsAbs(name) {
			dir = ""
		}
		r.programs = append(r.programs, path.Join(dir, name))
	}
}

// code handles a word that another interpreter parses. A shell's is rewritten like the hook's own.
func (r *rewriter) code(word *syntax.Word, text string, isShell bool) {
	holdsFile := strings.Contains(r.text(word), placeholder)
	if !isShell || text == "" {
		r.fileIsCode = r.fileIsCode || holdsFile
		return
	}
	inner, err := parseScript(text)
	if err != nil {
		r.err = err
		return
	}
	for _, name := range inner.programs {
		r.program(name)
	}
	if r.fileIsCode = r.fileIsCode || inner.fileIsCode; holdsFile {
		r.done[word] = true
		r.splices = append(r.splices, splice{word.Pos().Offset(), word.End().Offset(), "'" + strings.ReplaceAll(inner.line, "'", `'\''`) + "'"})
	}
}

// inert reports whether a name means nothing in any language's string.
func inert(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-/", r)
	})
}

// Protected implements [guard.Protector]: a script that runs outside the sandbox must not be the model's to write.
func (h *commandHook) Protected(ctx context.Context) func(string) bool {
	var paths []string
	for _, name := range h.script.programs {
		paths = append(paths, name)
		if ws := workspace.From(ctx); ws != nil {
			if resolved, err := ws.Resolve(ctx, name); err == nil && resolved != "." {
				paths = append(paths, resolved)
			}
		}
	}
	return func(name string) bool {
		return slices.ContainsFunc(paths, func(p string) bool { return within(name, p) })
	}
}

func within(name, dir string) bool {
	return strings.HasPrefix(strings.ToLower(name)+"/", strings.ToLower(dir)+"/")
}

// Check implements [guard.Guardrail].
func (h *commandHook) Check(ctx context.Context, action guard.Action) guard.Verdict {
	names := action.Effect.Writes()
	for _, change := range action.Effect.Changes {
		names = append(names, change.Alias)
	}
	if len(names) > 0 {
		if i := slices.IndexFunc(names, h.Protected(ctx)); i >= 0 {
			return guard.Verdict{Rule: "protected_files", Reason: fmt.Sprintf("%s is protected, as the hook %s runs it", names[i], h.Name)}
		}
	}
	return guard.Verdict{Decision: guard.Allow}
}
