package shellscan

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/architect-sdk/architect/internal/process"
)

// A Template is a command line in which a variable has taken the place of a placeholder, quoted so that the shell
// never parses the value.
type Template struct {
	Line string
	// InCode says that the placeholder is inside the code of another interpreter, where no quoting is safe.
	InCode bool
}

// NewTemplate replaces each placeholder in line by the variable with the given name.
func NewTemplate(line, placeholder, variable string) (Template, error) {
	tree, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return Template{}, fmt.Errorf("its command cannot be parsed: %w", err)
	}
	r := rewriter{source: line, placeholder: placeholder, variable: variable, done: map[syntax.Node]bool{}}
	syntax.Walk(tree, r.visit)
	slices.SortFunc(r.splices, func(a, b splice) int { return int(b.from) - int(a.from) })
	for _, s := range r.splices {
		line = line[:s.from] + s.text + line[s.to:]
	}
	return Template{Line: line, InCode: r.inCode}, r.err
}

type rewriter struct {
	source, placeholder, variable string

	splices []splice
	done    map[syntax.Node]bool
	inCode  bool
	err     error
}

type splice struct {
	from, to uint
	text     string
}

func (r *rewriter) text(node syntax.Node) string {
	return r.source[node.Pos().Offset():node.End().Offset()]
}

func (r *rewriter) holds(node syntax.Node) bool { return strings.Contains(r.text(node), r.placeholder) }

// replace puts the variable between two pieces of quoting.
func (r *rewriter) replace(node syntax.Node, before, after string) {
	if r.done[node] = true; r.holds(node) {
		text := strings.ReplaceAll(r.text(node), r.placeholder, before+"${"+r.variable+"}"+after)
		r.splices = append(r.splices, splice{node.Pos().Offset(), node.End().Offset(), text})
	}
}

func (r *rewriter) replaceQuoted(parts []syntax.WordPart) {
	for _, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			r.replace(lit, "", "")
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
			r.inCode = r.inCode || r.holds(node.Hdoc)
		}
	case *syntax.DblQuoted:
		r.replaceQuoted(node.Parts)
	case *syntax.SglQuoted:
		r.replace(node, `'"`, `"'`)
	case *syntax.Lit:
		r.replace(node, `"`, `"`)
	}
	return true
}

// call handles the words that another interpreter parses. A shell's are rewritten like the line itself.
func (r *rewriter) call(call *syntax.CallExpr) {
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		if literal(word) {
			words[i], _ = expand.Literal(nil, word) // with no expansion in it, it cannot fail
		}
	}
	for _, code := range interpreted(words).code {
		word := call.Args[code.index]
		if !code.isShell || words[code.index] == "" {
			r.inCode = r.inCode || r.holds(word)
			continue
		}
		inner, err := NewTemplate(words[code.index], r.placeholder, r.variable)
		if err != nil {
			r.err = err
		}
		if r.inCode = r.inCode || inner.InCode; r.holds(word) {
			r.done[word] = true
			r.splices = append(r.splices, splice{word.Pos().Offset(), word.End().Offset(), process.Quote(inner.Line)})
		}
	}
}
