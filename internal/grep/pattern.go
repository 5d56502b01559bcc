// Package grep finds the lines that match a regular expression, in files of any size.
//
// Go's regexp is slow over whole files, so a file is first scanned for text that every match must contain,
// and the expression runs only on the lines that have it.
package grep

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A Pattern is a compiled search. It is safe for concurrent use.
type Pattern struct {
	re      *regexp.Regexp
	needles []needle // a matching line has at least one; nil if there is no such text
}

// Compile reads an RE2 expression that is matched against each line without its end.
func Compile(expr string) (*Pattern, error) {
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	return &Pattern{re: re, needles: required(tree)}, nil
}

// maxNeedles bounds the passes over a file.
const maxNeedles = 32

// required returns texts of which every match of re has one, or nil.
func required(re *syntax.Regexp) []needle {
	switch re.Op {
	case syntax.OpLiteral:
		return literal(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCharClass:
		return class(re.Rune)
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		var best []needle
		for _, sub := range re.Sub {
			best = better(best, required(sub))
		}
		return best
	case syntax.OpAlternate:
		var all []needle
		for _, sub := range re.Sub {
			some := required(sub)
			if all = union(all, some...); some == nil || len(all) > maxNeedles {
				return nil
			}
		}
		return all
	default:
	}
	return nil
}

func union(all []needle, more ...needle) []needle {
	for _, n := range more {
		if !slices.ContainsFunc(all, func(have needle) bool { return have.fold == n.fold && string(have.text) == string(n.text) }) {
			all = append(all, n)
		}
	}
	return all
}

// better returns the set that fewer lines are likely to have.
func better(a, b []needle) []needle {
	if a == nil || b != nil && chance(b) < chance(a) {
		return b
	}
	return a
}

// chance estimates how often a set's texts occur in source code.
func chance(set []needle) (sum float64) {
	for _, n := range set {
		p := 1.0
		for _, c := range n.text[:min(len(n.text), 16)] {
			p *= float64(commonness(c)+1) / 200
		}
		sum += p
	}
	return sum
}

func class(ranges []rune) []needle {
	var all []needle
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			if len(all) == 4 || !searchable(r) {
				return nil
			}
			all = append(all, newNeedle(string(r), false))
		}
	}
	return all
}

// searchable is false for U+FFFD, which also matches any byte that is not UTF-8.
func searchable(r rune) bool { return r != utf8.RuneError && utf8.ValidRune(r) }

// literal returns the best run of runes that a comparison of bytes can find.
func literal(runes []rune, fold bool) []needle {
	var best, exotic []needle
	var run []rune
	endRun := func() {
		if len(run) > 0 {
			best = better(best, union(exotic, newNeedle(string(run), fold)))
		}
		run, exotic = nil, nil
	}
	for _, r := range runes {
		var forms, wide []needle
		for other := unicode.SimpleFold(r); fold && other != r; other = unicode.SimpleFold(other) {
			if forms = append(forms, newNeedle(string(other), false)); other >= utf8.RuneSelf {
				wide = append(wide, forms[len(forms)-1])
			}
		}
		switch {
		case !searchable(r):
			endRun()
		case r < utf8.RuneSelf || forms == nil:
			// K and S also match the Kelvin sign and the long s, so a line with one of those is a candidate too.
			run, exotic = append(run, r), union(exotic, wide...)
		default:
			endRun()
			best = better(best, append(forms, newNeedle(string(r), false)))
		}
	}
	endRun()
	return best
}
