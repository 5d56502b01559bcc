package shellscan

import (
	"slices"
	"strings"
)

// An invocation is one simple command.
type invocation struct {
	args []arg
	dir  string
	env  []string // the names of the variables set for it
}

func (c invocation) from(i int) invocation {
	c.args = c.args[min(i, len(c.args)):]
	return c
}

func (c invocation) words() []string {
	words := make([]string, len(c.args))
	for i, arg := range c.args {
		words[i] = arg.text
	}
	return words
}

// operands returns the arguments after the program that are not options.
func (c invocation) operands() (operands []arg) {
	for i, arg := range c.args[1:] {
		if arg.text == "--" {
			return append(operands, c.args[i+2:]...)
		}
		if arg.text == "-" || !strings.HasPrefix(arg.text, "-") {
			operands = append(operands, arg)
		}
	}
	return operands
}

// in reports whether word is in a list that spaces separate.
func in(word, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

// option returns the first of words that sets one of the options: a letter in a cluster, or a long option, which
// may be cut short as getopt allows.
func option(words []string, letters, long string) string {
	for _, word := range words {
		name, _, _ := strings.Cut(word, "=")
		switch {
		case strings.HasPrefix(name, "--") && len(name) > 2:
			for full := range strings.FieldsSeq(long) {
				if strings.HasPrefix(full, name[2:]) {
					return word
				}
			}
		case strings.HasPrefix(word, "-") && strings.ContainsAny(word[1:], letters):
			return word
		}
	}
	return ""
}

// flag is like option for programs whose options are whole words.
func flag(words []string, list string) string {
	for _, word := range words {
		if name, _, _ := strings.Cut(word, "="); in(name, list) {
			return word
		}
	}
	return ""
}

// A grammar names those options of a program that take a value.
type grammar struct {
	text, longText string // the value is a pattern, a count or a separator
	other          string // letters whose value may be a path
}

// withoutText drops the values of options that are never paths.
func (c invocation) withoutText(g grammar) invocation {
	args := c.args[:1:1]
	for i := 1; i < len(c.args); i++ {
		word := c.args[i]
		name, _, attached := strings.Cut(word.text, "=")
		isText, takesNext := false, false
		switch at := strings.IndexAny(word.text, g.text+g.other); {
		case word.text == "--":
			c.args = append(args, c.args[i:]...)
			return c
		case strings.HasPrefix(name, "--"): // one that is not listed may take a value too
			isText, takesNext = in(name[2:], g.longText), !attached
		case strings.HasPrefix(name, "-") && at > 0:
			name, isText, takesNext = word.text[:at+1], strings.IndexByte(g.text, word.text[at]) >= 0, at == len(word.text)-1
		}
		if isText {
			word.text = name
		}
		if args = append(args, word); takesNext && i+1 < len(c.args) {
			if i++; !isText {
				args = append(args, c.args[i])
			}
		}
	}
	c.args = args
	return c
}

// withoutPattern drops what a search looks for, unless an option gives that.
func (c invocation) withoutPattern() invocation {
	if operands := c.operands(); len(operands) > 0 && option(c.words()[1:], "ef", "regexp file files exclude-from ignore-file") == "" {
		at := 1 + slices.Index(c.args[1:], operands[0])
		c.args = slices.Delete(slices.Clone(c.args), at, at+1)
	}
	return c
}

// afterOptions drops the options that words start with: the bare ones, and the valued ones with their values.
func afterOptions(words []string, bare, valued string) []string {
	for len(words) > 0 {
		name, _, attached := strings.Cut(words[0], "=")
		switch {
		case in(words[0], bare), attached && in(name, valued):
			words = words[1:]
		case in(name, valued) && len(words) > 1:
			words = words[2:]
		default:
			return words
		}
	}
	return nil
}
