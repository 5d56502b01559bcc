package git

import (
	"slices"
	"strings"
)

// These match patterns as git does: byte by byte, with its own idea of brackets, and with letter case in ASCII only.

func matchPath(pattern, name string, fold bool) bool {
	return matchElements(elementsOf(pattern), name, fold)
}

// elementsOf splits a pattern at its slashes. Any element of two or more stars becomes "**", and a run of those one.
func elementsOf(pattern string) []string {
	elements := strings.Split(pattern, "/")
	for i, element := range elements {
		if len(element) > 1 && strings.Trim(element, "*") == "" {
			elements[i] = "**"
		}
	}
	return slices.CompactFunc(elements, func(a, b string) bool { return a == "**" && b == "**" })
}

// matchElements goes back only to the latest **, which is enough and keeps many of them from taking exponential time.
func matchElements(patterns []string, name string, fold bool) bool {
	var retry []string
	var retryAt string
	for name != "" {
		element, rest, _ := strings.Cut(name, "/")
		switch {
		case len(patterns) == 1 && patterns[0] == "**":
			return true
		case len(patterns) > 0 && patterns[0] == "**":
			patterns, retry, retryAt = patterns[1:], patterns[1:], name
		case len(patterns) > 0 && matchName(patterns[0], element, fold):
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

// matchName matches one element. Like matchElements, it goes back only to the latest star.
func matchName(pattern, name string, fold bool) bool {
	starred := false
	var retry, retryAt string
	for name != "" {
		if rest, isStar := strings.CutPrefix(pattern, "*"); isStar {
			starred, pattern, retry, retryAt = true, rest, rest, name
			continue
		}
		rest, matched := matchByte(pattern, name[0], fold)
		switch {
		case matched:
			pattern, name = rest, name[1:]
		case starred:
			retryAt = retryAt[1:]
			pattern, name = retry, retryAt
		default:
			return false
		}
	}
	return strings.Trim(pattern, "*") == ""
}

// matchByte matches one byte against the start of a pattern, and returns the rest of the pattern.
func matchByte(pattern string, c byte, fold bool) (rest string, matched bool) {
	switch {
	case pattern == "", pattern == `\`:
		return "", false
	case pattern[0] == '?':
		return pattern[1:], true
	case pattern[0] == '[':
		return matchSet(pattern[1:], c, fold)
	case pattern[0] == '\\':
		return pattern[2:], isLiterally(pattern[1], c, fold)
	}
	return pattern[1:], pattern[0] == c || fold && pattern[0] == otherCase(c)
}

// matchSet matches a byte against what follows a [. A set that never ends matches nothing.
func matchSet(set string, c byte, fold bool) (rest string, matched bool) {
	negated := strings.HasPrefix(set, "!") || strings.HasPrefix(set, "^")
	if negated {
		set = set[1:]
	}
	within := func(low, high byte) bool {
		return low <= c && c <= high || fold && low <= otherCase(c) && otherCase(c) <= high
	}
	for first := true; set != ""; first = false {
		if set[0] == ']' && !first {
			return set[1:], matched != negated
		}
		if name, after, closed := strings.Cut(set, "]"); closed && len(name) > 2 && strings.HasPrefix(name, "[:") && strings.HasSuffix(name, ":") {
			ranges, known := namedSets[name[2:len(name)-1]]
			if !known {
				return "", false
			}
			for i := 0; i < len(ranges); i += 2 {
				matched = matched || within(ranges[i], ranges[i+1])
			}
			set = after
			continue
		}
		var low, high byte
		low, set = nextInSet(set)
		high = low
		if len(set) > 1 && set[0] == '-' && set[1] != ']' {
			high, set = nextInSet(set[1:])
		}
		matched = matched || isLiterally(low, c, fold) || low != high && within(low, high)
	}
	return "", false
}

// isLiterally compares a byte that is quoted or in a set. Git folds only the name's case there, so a capital matches nothing.
func isLiterally(wanted, c byte, fold bool) bool {
	if fold && 'A' <= c && c <= 'Z' {
		c = otherCase(c)
	}
	return wanted == c
}

func nextInSet(set string) (c byte, rest string) {
	if set[0] == '\\' && len(set) > 1 {
		set = set[1:]
	}
	return set[0], set[1:]
}

// namedSets gives each set such as [:digit:] as pairs of a first and a last byte.
var namedSets = map[string]string{
	"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f", "digit": "09", "graph": "!~",
	"lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
}

func otherCase(c byte) byte {
	if lower := c | 0x20; 'a' <= lower && lower <= 'z' {
		return c ^ 0x20
	}
	return c
}
