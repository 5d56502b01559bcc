package shellscan

import (
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/architect-sdk/architect/internal/host"
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// What shells expand differently, or without bound: classes, patterns that may match "..", sequences and ~name.
	unsure           = lazy(`\[.*\]|(^|[/{,])\.[^/]*[*?]|\{.*\.\..*\}|(\{.*){4}|(,.*){30}|(^|[{,])~[^/]`)
	continuedComment = lazy(`#.*\\\n`)
)

// An arg is one argument as the program gets it.
type arg struct {
	text    string
	unknown bool // text is only how it was written
	printed bool // unknown, but only because it holds a command's output or a plain variable
}

// literal reports whether a word holds nothing that depends on a variable or a command.
func literal(word *syntax.Word) bool { return plain(word.Parts, false) }

func plain(parts []syntax.WordPart, orOutput bool) bool {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		switch part := part.(type) {
		case *syntax.Lit:
			return false
		case *syntax.SglQuoted:
			return part.Dollar
		case *syntax.DblQuoted:
			return part.Dollar || !plain(part.Parts, orOutput)
		case *syntax.CmdSubst:
			return !countsCores(part) && (!orOutput || part.Backquotes || part.TempFile || part.ReplyVar)
		case *syntax.ParamExp:
			return !orOutput || part.Param == nil || int(part.End().Offset()-part.Pos().Offset()) > len("${}"+part.Param.Value) || part.Index != nil
		}
		return true
	})
}

// countsCores reports $(nproc), whose output is a number.
func countsCores(subst *syntax.CmdSubst) bool {
	if len(subst.Stmts) != 1 || len(subst.Stmts[0].Redirs) > 0 {
		return false
	}
	call, ok := subst.Stmts[0].Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 1 && call.Args[0].Lit() == "nproc"
}

// source returns a word without its quotes, and with only a sketch of its expansions.
func source(word *syntax.Word) string { return sketch(word.Parts) }

func sketch(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(sketch(part.Parts))
		case *syntax.ParamExp:
			text.WriteString("$")
			if part.Param != nil {
				text.WriteString(part.Param.Value)
			}
		default:
			text.WriteString("$(...)")
		}
	}
	return text.String()
}

// expand turns a word into arguments, with patterns matched against the workspace as it is now.
func (a *analysis) expand(word *syntax.Word, dir string) []arg {
	unknown := []arg{{text: source(word), unknown: true}}
	if !literal(word) {
		unknown[0].printed = plain(word.Parts, true)
		return unknown
	}
	var bare strings.Builder // the word with its quoted parts made harmless
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			bare.WriteString(lit.Value)
		} else {
			bare.WriteString(defuse.Replace(sketch([]syntax.WordPart{part})))
		}
	}
	if strings.ContainsAny(bare.String(), "[*?{~") && unsure().MatchString(strings.ReplaceAll(bare.String(), `\`, "")) {
		return unknown
	}
	blind := false
	config := &expand.Config{ReadDir2: func(name string) ([]fs.DirEntry, error) {
		if dir == nowhere || a.ws == nil || a.effort > maxEffort {
			blind = true
			return nil, fs.ErrPermission
		}
		folder, err := a.ws.LookAt(a.ctx, name, host.Look{Want: host.WantEntries})
		if err != nil {
			blind = true
			return nil, err
		}
		if !folder.Stamp.Mode.IsDir() {
			return nil, fs.ErrNotExist
		}
		a.effort += len(folder.Entries) / 10
		return a.ws.DirEntries(a.ctx, folder), nil
	}}
	config.CmdSubst = func(w io.Writer, _ *syntax.CmdSubst) error {
		_, err := io.WriteString(w, "1")
		return err
	}
	config.Env = expand.ListEnviron("HOME="+a.home(), "PWD="+a.abs(dir))
	fields, err := expand.Fields(config, word)
	if err != nil || blind || strings.ContainsAny(bare.String(), "*?") && climbs(bare.String()) {
		return unknown
	}
	args := make([]arg, len(fields))
	for i, field := range fields {
		args[i].text = field
	}
	return args
}

var defuse = strings.NewReplacer("*", "_", "?", "_", "[", "_", "]", "_", "{", "_", "}", "_", ",", "_", "~", "_")

func (a *analysis) home() string {
	if a.ws == nil || a.ws.Info().Home == "" {
		return "/home"
	}
	return a.ws.Info().Home
}
