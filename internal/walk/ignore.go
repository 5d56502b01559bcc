package walk

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/textfile"
)

const (
	ignoreFile    = ".gitignore"
	maxIgnoreFile = 1 << 20
)

// dependency reports whether a folder holds other people's code or a tool's cache, by its name.
// Names such as build and dist are left to .gitignore, since some projects keep sources there.
func dependency(name string) bool {
	switch name {
	case "node_modules", "bower_components", "vendor", ".venv", "venv", "site-packages", "__pycache__",
		".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".gradle", ".terraform", ".hg", ".svn":
		return true
	}
	return false
}

// ignores are the rules in force in a folder, the strongest last.
type ignores []rule

// A rule is one line of a .gitignore. It is matched against an entry alone, as a walk has passed its parents.
type rule struct {
	base             string   // the folder of the .gitignore, with a final slash, or ""
	name             string   // a pattern for the last element, or
	elements         []string // patterns for the elements below base
	plain            string   // how the name must end: a cheap test that most entries fail
	negated, dirOnly bool
}

// read returns the rules with those in a folder's .gitignore added, and closes the file.
func (rules ignores) read(dir string, file io.ReadCloser) ignores {
	defer file.Close()
	data, _ := io.ReadAll(textfile.NewReader(io.LimitReader(file, maxIgnoreFile))) // as for git, what cannot be read ignores nothing
	rules = slices.Clip(rules)
	for line := range strings.SplitSeq(string(data), "\n") {
		line = strings.TrimSuffix(line, "\r") // a CR elsewhere is part of a name, as in macOS's Icon file
		if !strings.HasSuffix(line, `\ `) {
			line = strings.TrimRight(line, " ")
		}
		if line == "" || line[0] == '#' {
			continue
		}
		var r rule
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.dirOnly = strings.CutSuffix(strings.ReplaceAll(line, "[!", "[^"), "/")
		r.plain = line[strings.LastIndexAny(line, `/*?]\`)+1:]
		if r.name = line; strings.Contains(line, "/") {
			r.elements = slices.CompactFunc(strings.Split(strings.TrimPrefix(line, "/"), "/"), func(a, b string) bool { return a == "**" && b == "**" })
		}
		if dir != "." {
			r.base = dir + "/"
		}
		rules = append(rules, r)
	}
	return rules
}

func (rules ignores) skips(name string, isDir bool) bool {
	last := path.Base(name)
	if isDir && dependency(last) {
		return true
	}
	for i := len(rules) - 1; i >= 0; i-- {
		r := &rules[i]
		if r.dirOnly && !isDir || !strings.HasSuffix(last, r.plain) {
			continue
		}
		if r.elements == nil && matchName(r.name, last) || r.elements != nil && matchElements(r.elements, name[len(r.base):]) {
			return !r.negated
		}
	}
	return false
}

func matchName(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // a malformed pattern matches nothing
	return matched
}

// matchElements goes back only to the latest **, which is enough and keeps many of them from taking exponential time.
func matchElements(patterns []string, name string) bool {
	var retry []string
	var retryAt string
	for name != "" {
		element, rest, _ := strings.Cut(name, "/")
		switch {
		case len(patterns) == 1 && patterns[0] == "**":
			return true
		case len(patterns) > 0 && patterns[0] == "**":
			patterns, retry, retryAt = patterns[1:], patterns[1:], name
		case len(patterns) > 0 && matchName(patterns[0], element):
			patterns, name = patterns[1:], rest
		case retry != nil:
			_, retryAt, _ = strings.Cut(retryAt, "/")
			patterns, name = retry, retryAt
		default:
			return false
		}
	}
	return len(patterns) == 0
}

// inherited returns the rules that dir's parents give it. Whoever names an ignored folder wants what is in it,
// so the rules that would skip it are dropped.
func inherited(fsys fs.FS, dir string) ignores {
	if dir == "." {
		return nil
	}
	parent := path.Dir(dir)
	rules := inherited(fsys, parent)
	if file, err := fsys.Open(path.Join(parent, ignoreFile)); err == nil {
		rules = rules.read(parent, file)
	}
	if rules.skips(dir, true) {
		return nil
	}
	return rules
}
