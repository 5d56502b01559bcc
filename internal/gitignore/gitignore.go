// Package gitignore applies git's ignore rules.
package gitignore

import (
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/textfile"
)

const (
	// FileName is the name of the file that holds a folder's rules.
	FileName = ".gitignore"
	// MaxFileSize is how many bytes of such a file are read.
	MaxFileSize = 1 << 20
)

// Rules are those in force in a folder, the strongest last.
type Rules []rule

// A rule is one line of a .gitignore. It is matched against an entry alone, as a walk has passed its parents.
type rule struct {
	base             string   // the folder of the .gitignore, with a final slash, or ""
	above            string   // for a file above the walk's top, the path from it to that top
	name             string   // a pattern for the last element, or
	elements         []string // patterns for the elements below base
	plain            string   // how the name must end: a cheap test that most entries fail
	negated, dirOnly bool
}

// With returns the rules with those of dir's .gitignore added. Data is that file's content.
func (rules Rules) With(dir string, data []byte) Rules {
	rules = slices.Clip(rules)
	for line := range strings.SplitSeq(strings.TrimPrefix(string(textfile.ToUTF8(data)), "\uFEFF"), "\n") {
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

// Ignores reports whether the rules name an entry of the folder that they are for. It does not look at its parents.
func (rules Rules) Ignores(name string, isDir bool) bool {
	last := path.Base(name)
	for i := len(rules) - 1; i >= 0; i-- {
		r := &rules[i]
		if r.dirOnly && !isDir || !strings.HasSuffix(last, r.plain) {
			continue
		}
		if r.elements == nil && matchName(r.name, last) || r.elements != nil && matchElements(r.elements, r.above+name[len(r.base):]) {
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
