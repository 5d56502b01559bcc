package patch

import (
	"slices"
	"strings"
)

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func squeeze(line string) string { return strings.Trim(line, " \t") }

func squeezeAll(lines []string) []string {
	squeezed := make([]string, len(lines))
	for i, line := range lines {
		squeezed[i] = squeeze(line)
	}
	return squeezed
}

// A reindent turns a model's indentation into a file's: it converts the style, then moves the block.
type reindent struct {
	from, to    string // one level in each style
	add, remove string
}

func (r reindent) indent(indent string) (string, bool) {
	if r.from != "" {
		indent = strings.ReplaceAll(indent, r.from, r.to)
	}
	indent, ok := strings.CutPrefix(indent, r.remove)
	return r.add + indent, ok
}

func (r reindent) line(line string) string {
	if squeeze(line) == "" {
		return line
	}
	indent, _ := r.indent(indentOf(line))
	return indent + line[len(indentOf(line)):]
}

// fits reports whether r gives every old line the indentation that it has in the file, and can place every added one.
func (r reindent) fits(old, found, added []string) bool {
	for i, line := range old {
		if indent, ok := r.indent(indentOf(line)); squeeze(line) != "" && (!ok || indent != indentOf(found[i])) {
			return false
		}
	}
	return !slices.ContainsFunc(added, func(line string) bool {
		_, ok := r.indent(indentOf(line))
		return !ok && squeeze(line) != ""
	})
}

// inferIndent finds one rule that explains how old differs from the lines found in file. Without one the lines are
// nested in another way, and so are other code.
func inferIndent(old, found, added, file []string) (reindent, bool) {
	theirs, ours := level(slices.Concat(old, added)), level(file)
	if slices.ContainsFunc(found, func(line string) bool { return indentOf(line) != "" }) && (level(found) == "\t") != (ours == "\t") {
		ours = level(found)
	}
	usual := reindent{from: theirs, to: ours}
	if (theirs == "\t") == (ours == "\t") {
		usual = reindent{}
	}
	rules := []reindent{usual, {}, {from: "    ", to: "\t"}, {from: "        ", to: "\t"}}
	if first := slices.IndexFunc(old, func(line string) bool { return squeeze(line) != "" }); first >= 0 {
		have, _ := usual.indent(indentOf(old[first]))
		if want := indentOf(found[first]); len(want) > len(have) {
			usual.add = want[:len(want)-len(have)]
		} else {
			usual.remove = have[:len(have)-len(want)]
		}
	}
	// A moved block comes before a width that neither text shows: both may fit, and the second nests new lines too deep.
	rules = append(rules, usual, reindent{from: "  ", to: "\t"})
	for _, spaces := range []string{"    ", "  ", "        "} {
		rules = append(rules, reindent{from: "\t", to: spaces})
	}
	for _, rule := range append(rules, reindent{from: theirs, to: ours}) {
		if rule.fits(old, found, added) {
			return rule, true
		}
	}
	return reindent{}, false
}

// level returns one level of the indentation that most of the lines use.
func level(lines []string) string {
	var tabs, fours, twos int
	for _, line := range lines {
		switch indent := indentOf(line); {
		case indent == "" || indent == line:
		case indent[0] == '\t':
			tabs++
		case len(indent)%4 == 0:
			fours++
		case len(indent)%2 == 0:
			twos++
		}
	}
	switch {
	case tabs > fours+twos:
		return "\t"
	case twos*5 > fours:
		return "  "
	}
	return "    "
}
