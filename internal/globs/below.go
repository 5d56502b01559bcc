package globs

import (
	"slices"
	"strings"
)

// Below rewrites a pattern for use from its subfolder dir. The results name the same files and folders, those outside
// dir with a leading "../". A pattern that names dir, or a folder above it, gives "**". Letter case is ignored.
func Below(pattern, dir string) (patterns []string) {
	folders := strings.Split(dir, "/")
	seen := map[[2]int]bool{} // many ** would otherwise take exponential time
	var follow func(parts []string, depth int)
	follow = func(parts []string, depth int) {
		if seen[[2]int{len(parts), depth}] {
			return
		}
		seen[[2]int{len(parts), depth}] = true
		switch rest := strings.Join(parts, "/"); {
		case rest == "" || rest == "**":
			patterns = append(patterns, "**", strings.Repeat("../", len(folders)-depth)+"**")
			return
		case depth == len(folders):
			patterns = append(patterns, "/"+rest)
			return
		default:
			patterns = append(patterns, strings.Repeat("../", len(folders)-depth)+rest)
		}
		if parts[0] == "**" {
			follow(parts, depth+1)
			follow(parts[1:], depth)
		} else if set, err := CompileFold("/" + parts[0]); err == nil && set.Match(folders[depth]) {
			follow(parts[1:], depth+1)
		}
	}
	for _, each := range alternatives(normalize(pattern)) {
		clear(seen)
		follow(strings.Split(strings.TrimSuffix(each, "/**"), "/"), 0)
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

// maxBraces bounds the work. A pattern with more stands for everything, which is the safe side for a restriction.
const maxBraces = 8

// alternatives spells out the braces that hold a slash, so that a pattern can be split into its folders.
func alternatives(pattern string) (all []string) {
	if strings.Count(pattern, "{") > maxBraces {
		return []string{"**"}
	}
	depth, start := 0, 0
	var cuts []int
	for i, c := range pattern {
		switch {
		case c == '{':
			if depth++; depth == 1 {
				start, cuts = i, []int{i}
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 0:
			if depth--; depth > 0 || !strings.Contains(pattern[start:i], "/") {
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
