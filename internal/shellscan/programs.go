package shellscan

import (
	"context"
	"path"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
)

// Programs returns the paths that a command line may run as code: scripts that it starts, or gives to an interpreter.
// They are relative to the folder that it starts in, unless it spells them in full.
func Programs(line string) (paths []string) {
	a := &analysis{ctx: context.Background(), known: map[string]host.Entry{}, programs: &programs{folders: []string{"."}}}
	a.script(line, []string{""})
	for _, name := range a.programs.names {
		for _, dir := range a.programs.folders {
			if path.IsAbs(name) {
				dir = ""
			}
			paths = append(paths, path.Join(dir, name))
		}
	}
	return paths
}

// programs is what [Programs] collects. Its methods do nothing on nil.
type programs struct {
	names   []string
	folders []string // each that the line changes to
}

func (p *programs) enter(c invocation) {
	if operands := c.operands(); p != nil && len(operands) > 0 && !operands[0].unknown {
		p.folders = append(p.folders, path.Join(p.folders[len(p.folders)-1], operands[0].text))
	}
}

func (p *programs) note(c invocation) {
	if p == nil {
		return
	}
	words := make([]string, len(c.args))
	for i, arg := range c.args {
		if !arg.unknown {
			words[i] = arg.text
		}
	}
	if strings.Contains(words[0], "/") {
		p.names = append(p.names, words[0])
	}
	for _, name := range interpreted(words).scripts {
		if name != "" && name != "." {
			p.names = append(p.names, name)
		}
	}
}

// An interpretation is what one simple command hands to interpreters.
type interpretation struct {
	scripts []string
	code    []codeWord
}

// A codeWord is an argument that an interpreter parses, as after sh -c or node -e.
type codeWord struct {
	index   int
	isShell bool
}

// interpreted reads a command's words, of which those that are not known yet are "".
func interpreted(words []string) (found interpretation) {
	interpreter, previous, wantsScript := "", "", false
	for i, word := range words {
		base := strings.TrimRight(path.Base(word), "0123456789.")
		switch {
		case strings.HasPrefix(word, "-"):
		case in(interpreter, "eval ssh"), wantsScript && (interpreter == "awk" || takesCode(interpreter, previous)):
			found.code, wantsScript = append(found.code, codeWord{i, in(interpreter, shells)}), false
		case previous == "-m" && interpreter == "python":
			module := strings.ReplaceAll(word, ".", "/")
			found.scripts, wantsScript = append(found.scripts, module+".py", module+"/__main__.py"), false
		case word == "." && i == 0, word == "run" && i > 0 && i < 3,
			in(base, shells+" source eval ssh awk python node deno tsx ts-node ruby perl php lua pwsh"):
			if interpreter, wantsScript = base, true; strings.Contains(word, "/") {
				found.scripts = append(found.scripts, word)
			}
		case wantsScript && interpreter == "run" && !strings.ContainsAny(word, "./"): // a task's name, as in npm run test
			wantsScript = strings.HasPrefix(previous, "-")
		case wantsScript:
			found.scripts = append(found.scripts, word)
			wantsScript = strings.HasPrefix(previous, "-") && path.Ext(word) == "" // it may have been an option's value
		}
		previous = word
	}
	return found
}

// takesCode reports whether an interpreter's option is followed by code.
func takesCode(interpreter, option string) bool {
	if interpreter == "" || !strings.HasPrefix(option, "-") || strings.HasPrefix(option, "--") {
		return interpreter != "" && option == "--eval"
	}
	return strings.HasSuffix(option, "c") || !in(interpreter, shells) && strings.ContainsAny(option, "epr")
}
