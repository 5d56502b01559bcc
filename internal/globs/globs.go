// Package globs matches slash-separated paths against patterns, with one meaning across the product.
package globs

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/gobwas/glob"
)

// A Set is a list of patterns. The zero Set matches nothing.
//
// A pattern with no slash matches a name at any depth, ** crosses folders, a leading / or ./ anchors the pattern,
// and a trailing / means everything below. A path also matches a pattern that spells it out, such as app/[id]/p.tsx.
type Set struct {
	patterns []pattern
	fold     bool
}

type pattern struct {
	source string
	forms  []*glob.Pattern
}

// Compile makes a Set.
func Compile(patterns ...string) (Set, error) { return compile(patterns, false) }

// CompileFold makes a Set that ignores letter case, for rules that must hold on file systems that do.
func CompileFold(patterns ...string) (Set, error) { return compile(patterns, true) }

func compile(sources []string, fold bool) (Set, error) {
	set := Set{fold: fold}
	compiler := glob.Compiler{Separators: []rune{'/'}, Globstar: true}
	for _, source := range sources {
		text := source
		if fold {
			text = strings.ToLower(text)
		}
		forms := []string{normalize(classes.ReplaceAllStringFunc(text, spellOut))}
		if strings.ContainsAny(text, "[{") {
			forms = append(forms, normalize(brackets.Replace(text)))
		}
		p := pattern{source: source}
		for _, form := range forms {
			compiled, err := compiler.Compile(form)
			if err != nil {
				return Set{}, fmt.Errorf("pattern %q: %w", source, err)
			}
			p.forms = append(p.forms, compiled)
		}
		set.patterns = append(set.patterns, p)
	}
	return set, nil
}

func normalize(text string) string {
	anchored := strings.Contains(strings.TrimSuffix(text, "/"), "/")
	if strings.HasSuffix(text, "/") {
		text += "**"
	}
	text = strings.TrimPrefix(path.Clean(text), "/")
	if !anchored {
		text = "**/" + text
	}
	return text
}

var (
	brackets = strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
	classes  = regexp.MustCompile(`\[!?(?:\w-\w|[\w.])+\]`)
	ranges   = regexp.MustCompile(`\w-\w`)
)

// spellOut lists the characters of a class such as [a-zA-Z], as the library takes one range or one list.
func spellOut(class string) string {
	return ranges.ReplaceAllStringFunc(class, func(r string) string {
		var list []byte
		for c := r[0]; c <= r[2]; c++ {
			if c < '[' || c > '^' {
				list = append(list, c)
			}
		}
		return string(list)
	})
}

// Empty reports whether the set has no patterns.
func (s Set) Empty() bool { return len(s.patterns) == 0 }

// Match reports whether any pattern matches the path.
func (s Set) Match(name string) bool {
	_, ok := s.Find(name)
	return ok
}

// Find returns the first pattern that matches the path.
func (s Set) Find(name string) (source string, ok bool) {
	name = path.Clean(name)
	if s.fold {
		name = strings.ToLower(name)
	}
	for _, p := range s.patterns {
		for _, form := range p.forms {
			if form.Match(name) {
				return p.source, true
			}
		}
	}
	return "", false
}

// Filter returns a test for the paths that match one of take, if there is any, and none of leave.
// A glob may be written from the workspace, or from the folder dir.
func Filter(dir string, take, leave []string) (func(name string) bool, error) {
	taken, takeErr := Compile(take...)
	left, leaveErr := Compile(leave...)
	match := func(set Set, name string) bool {
		return set.Match(name) || dir != "." && set.Match(strings.TrimPrefix(name, dir+"/"))
	}
	return func(name string) bool {
		return (taken.Empty() || match(taken, name)) && (left.Empty() || !match(left, name))
	}, cmp.Or(takeErr, leaveErr)
}

// AsMeant adds to the patterns of a rule what their author must have meant: each without stray spaces, with slashes for
// the backslashes of Windows, and apart if commas join several. A rule that matches too little would fail in silence.
func AsMeant(patterns []string) []string {
	all := slices.Clone(patterns)
	for _, pattern := range patterns {
		parts := []string{pattern}
		if !strings.ContainsAny(pattern, "{[") {
			parts = append(parts, strings.FieldsFunc(pattern, func(r rune) bool { return r == ',' || r == ';' })...)
		}
		for _, part := range parts {
			part = strings.TrimFunc(part, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
			for _, meant := range []string{part, separators.Replace(part)} {
				if _, err := Compile(meant); err == nil && meant != "" && !slices.Contains(all, meant) {
					all = append(all, meant)
				}
			}
		}
	}
	return all
}

// separators turns each backslash into a slash, but for one that escapes a bracket.
var separators = strings.NewReplacer(`\[`, `\[`, `\]`, `\]`, `\{`, `\{`, `\}`, `\}`, `\\`, "/", `\`, "/")
