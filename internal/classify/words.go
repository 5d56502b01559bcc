package classify

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/architect-sdk/architect/tool/workspace"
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
	printed bool // unknown, but only because it holds a command's output or status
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
			return !orOutput || part.Backquotes || part.TempFile || part.ReplyVar
		case *syntax.ParamExp:
			return !orOutput || !part.Short || part.Param == nil || part.Param.Value != "?"
		}
		return true
	})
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
		if dir == nowhere || a.ws == nil || a.work > maxWork {
			blind = true
			return nil, fs.ErrPermission
		}
		if _, err := a.ws.Resolve(a.ctx, name); err != nil {
			blind = true
			return nil, err
		}
		if info, err := os.Stat(name); err != nil || !info.IsDir() {
			return nil, fs.ErrNotExist
		}
		entries, err := os.ReadDir(name)
		a.work += len(entries) / 10
		return entries, err
	}}
	config.Env = expand.ListEnviron("HOME="+home(), "PWD="+a.abs(dir))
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

func home() string {
	if dir, err := os.UserHomeDir(); err == nil {
		return dir
	}
	return "/home"
}

func (a *analysis) abs(name string) string {
	if a.ws == nil {
		return "/"
	}
	return filepath.Join(a.ws.Dir(), name)
}

// climbs reports a ".." that follows a name. If that name is a link, the path does not lead where it seems to.
func climbs(name string) bool {
	named := false
	for part := range strings.SplitSeq(name, "/") {
		if part == ".." && named {
			return true
		}
		named = named || part != ".." && part != "."
	}
	return false
}

// locate returns the path that an argument spells, and the one that it leads to if that is open to tools.
func (a *analysis) locate(target arg, dir string) (spelled, resolved string) {
	if a.work++; target.unknown || a.ws == nil || a.work > maxWork {
		return "", ""
	}
	spelled = filepath.ToSlash(target.text)
	if !path.IsAbs(spelled) && !filepath.IsAbs(target.text) {
		if dir == nowhere {
			return "", ""
		}
		spelled = path.Join(dir, spelled)
	} else if rel, err := filepath.Rel(a.ws.Dir(), target.text); err == nil && filepath.IsLocal(rel) {
		spelled = filepath.ToSlash(rel)
	}
	resolved, _ = a.ws.Resolve(a.ctx, spelled)
	return spelled, resolved
}

// name checks a path that a command only names, and returns where it leads.
func (a *analysis) name(target arg, dir string) string {
	if target.text == "/dev/null" || target.text == "" && !target.unknown {
		return ""
	}
	spelled, resolved := a.locate(target, dir)
	switch {
	case spelled == "":
		a.dangerous("%s is not known before it runs", target.text)
	case resolved == "" || climbs(target.text):
		a.dangerous("%s may be secret or outside the workspace", target.text)
	case a.ws.Hidden(a.ctx, resolved) || a.ws.Hidden(a.ctx, spelled):
		a.dangerous("%s is a sensitive file", target.text)
		a.Reads = append(a.Reads, spelled, resolved)
	}
	return resolved
}

// read checks a path whose content a command reads.
func (a *analysis) read(target arg, dir string) {
	if resolved := a.name(target, dir); resolved != "" && a.stat(resolved) != nil {
		a.Reads = append(a.Reads, resolved)
	}
}

// write checks a path that a command changes, and reports whether a file with content is there.
func (a *analysis) write(target arg, dir string) (exists bool) {
	switch {
	case slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, target.text):
		return false
	case disk().MatchString(target.text):
		a.block(writesDisk)
	}
	a.dev()
	a.name(target, dir)
	spelled, resolved := a.locate(target, dir)
	if resolved == "" {
		if filepath.IsLocal(spelled) && (workspace.IsSecret(spelled) || a.ws.Hidden(a.ctx, spelled)) {
			a.block(target.text + " is off limits: no tool changes .git, .env files, keys or credentials")
		}
		return false
	}
	a.Writes = append(a.Writes, resolved)
	if filepath.IsLocal(spelled) {
		a.Writes = append(a.Writes, spelled)
	}
	info := a.stat(resolved)
	if info == nil || info.Mode().IsRegular() && info.Mode()&0o222 != 0 && info.Size() < 1<<18 { // Prepare reads the file
		if _, err := a.ws.Prepare(a.ctx, resolved); errors.Is(err, fs.ErrPermission) {
			a.block(err.Error())
		}
	}
	return info != nil && info.Size() > 0
}

func (a *analysis) stat(resolved string) fs.FileInfo {
	info, err := os.Stat(a.abs(resolved))
	if err != nil {
		return nil
	}
	return info
}

func (a *analysis) cd(c invocation) flow {
	a.checkEnv(c.env, false)
	if len(c.args) == 2 && c.args[0].text == "cd" && !strings.HasPrefix(c.args[1].text, "-") {
		spelled, _ := a.locate(c.args[1], c.dir)
		resolved := a.name(c.args[1], c.dir)
		if resolved != spelled { // a later "cd .." would go back through the link
			a.dangerous("it changes folder through a link")
		}
		if resolved != "" {
			if info := a.stat(resolved); info != nil && info.IsDir() && info.Mode()&0o111 == 0o111 {
				return stay([]string{resolved})
			}
			return flow{ok: []string{resolved}, any: union([]string{c.dir}, []string{resolved})}
		}
	}
	a.dangerous("it changes to a folder that may be outside the workspace")
	return stay(union([]string{c.dir}, []string{nowhere}))
}
