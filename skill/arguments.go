package skill

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var (
	// An amount such as $1.50 or $100 is matched whole, so that it is left as it is.
	placeholders = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$ARGUMENTS(?:\[\d+\])?|\$\d+(?:[.,]\d+)?|\$\w+`) })
	words        = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"]*)"|'([^']*)'|(\S+)`) })
)

// fill puts the arguments in a saved prompt, in one pass, so that a $1 in the arguments stays text.
func fill(template, arguments string, names []string) string {
	var each []string
	for _, word := range words().FindAllStringSubmatch(arguments, -1) {
		each = append(each, word[1]+word[2]+word[3])
	}
	// Files in use count from 1 and from 0. Only the second kind has a $0.
	first := 1
	if slices.Contains(placeholders().FindAllString(template, -1), "$0") {
		first = 0
	}
	used := false
	filled := placeholders().ReplaceAllStringFunc(template, func(placeholder string) string {
		if placeholder == "$ARGUMENTS" {
			used = true
			return arguments
		}
		index, bracketed := strings.CutPrefix(placeholder, "$ARGUMENTS[")
		n, err := strconv.Atoi(strings.Trim(index, "$]"))
		if i := slices.Index(names, placeholder[1:]); i >= 0 {
			n, err = i, nil
		} else if !bracketed {
			n -= first
		}
		if err != nil || n < 0 || n >= len(each) {
			return placeholder
		}
		used = true
		return each[n]
	})
	if !used && arguments != "" {
		filled += "\n\nArguments: " + arguments
	}
	return filled
}
