package globs

import (
	"regexp"
	"slices"
	"strings"
)

// Below rewrites a pattern for use from its subfolder dir. The results name the same files and folders, those outside
// dir with a leading "../". A pattern that names dir, or a folder above it, gives "**". Letter case is ignored.
func Below(pattern, dir string) (patterns []string) {
	folders := strings.Split(dir, "/")
	type place struct {
		rest  string
		depth int
	}
	seen := map[place]bool{} // many ** would otherwise take exponential time
	var follow func(parts []string, depth int)
	follow = func(parts []string, depth int) {
		rest := strings.Join(parts, "/")
		if seen[place{rest, depth}] {
			return
		}
		seen[place{rest, depth}] = true
		switch {
		case rest == "" || rest == "**":
			patterns = append(patterns, "**", strings.Repeat("../", len(folders)-depth)+"**")
			return
		case depth == len(folders):
			patterns = append(patterns, "/"+rest)
			return
		default:
			patterns = append(patterns, strings.Repeat("../", len(folders)-depth)+rest)
		}
		if len(parts[0]) > 1 && strings.Trim(parts[0], "*") == "" {
			follow(parts[1:], depth)
		} else if matchesName(parts[0], folders[depth]) {
			follow(parts[1:], depth+1)
		}
		for i := range parts[0] { // a ** may go on past this folder, also as in **.csv
			if strings.HasPrefix(parts[0][i:], "**") && matchesName(parts[0][:i]+"*", folders[depth]) {
				follow(append([]string{parts[0][i:]}, parts[1:]...), depth+1)
			}
		}
	}
	for _, each := range alternatives(normalize(pattern)) {
		follow(strings.Split(strings.TrimSuffix(each, "/**"), "/"), 0)
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

func matchesName(pattern, name string) bool {
	set, err := CompileFold("/" + pattern)
	return err == nil && set.Match(name)
}

// A pattern with more braces than this, or one that cannot be split at its slashes, stands for everything. That is the
// safe side for a restriction.
const maxBraces = 8

var (
	slashInClass = regexp.MustCompile(`\[(\\.|[^\]])*/`)
	literals     = regexp.MustCompile(`(?s)\\.|\[(\\.|[^\]])*\]`) // where a brace or a comma is only a character
)

// alternatives spells out the braces that can cross folders, so that a pattern can be split into its folders.
func alternatives(pattern string) (all []string) {
	if strings.Count(pattern, "{") > maxBraces || slashInClass.MatchString(pattern) || strings.Contains(pattern, `\/`) {
		return []string{"**"}
	}
	depth, start := 0, 0
	var cuts []int
	blanked := literals.ReplaceAllStringFunc(pattern, func(text string) string { return strings.Repeat("_", len(text)) })
	for i, c := range blanked {
		switch {
		case c == '{':
			if depth++; depth == 1 {
				start, cuts = i, []int{i}
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 0:
			if depth--; depth > 0 || !strings.Contains(pattern[start:i], "/") && !strings.Contains(pattern[start:i], "**") {
				continue
			}
			cuts = append(cuts, i)
			for n := range len(cuts) - 1 {
				all = append(all, alternatives(pattern[:start]+pattern[cuts[n]+1:cuts[n+1]]+pattern[i+1:])...)
			}
			return all
		}
	}
	return []string{pattern}
}
