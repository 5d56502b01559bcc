// Package lookalike finds files whose names read the same as a name that does not exist: with another kind of space,
// quote or dash, in another Unicode form, or in another letter case. A model cannot see or type these differences.
// It also explains an edit that misses for such a reason.
package lookalike

import (
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A Match is an existing path that looks like the one asked for, or like one of its folders.
type Match struct {
	Asked, Found string
}

// Find follows name through fsys, and reports the longest start of it that exists only under a look-alike name.
// It passes over the paths that skip is true for.
func Find(fsys fs.FS, name string, skip func(path string) bool) (match Match, ok bool) {
	asked, found := ".", "."
	for part := range strings.SplitSeq(name, "/") {
		next := path.Join(found, part)
		if _, err := fs.Stat(fsys, next); err != nil {
			if next = twinIn(fsys, found, part, skip); next == "" {
				break
			}
		}
		asked, found = path.Join(asked, part), next
	}
	return Match{asked, found}, asked != found
}

func twinIn(fsys fs.FS, dir, name string, skip func(string) bool) string {
	want := appearance(name)
	isTwin := func(other string) bool { return appearance(other) == want && !skip(path.Join(dir, other)) }
	entries, _ := fs.ReadDir(fsys, dir) // a folder that cannot be listed shows no twin
	for _, entry := range entries {
		if isTwin(entry.Name()) {
			return path.Join(dir, entry.Name())
		}
	}
	return ""
}

// appearance maps names that read the same to one string.
func appearance(name string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case r < unicode.MaxASCII:
			return unicode.ToLower(r)
		}
		if plain := plainMark(r); plain != r {
			return plain
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFKC.String(name)))
}

// plainMark gives the ASCII form of a dash or a quote, and -1 for a character that takes no room.
func plainMark(r rune) rune {
	switch {
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		return -1
	case unicode.Is(unicode.Pd, r) || r == '−':
		return '-'
	case r == '‘' || r == '’':
		return '\''
	case r == '“' || r == '”':
		return '"'
	}
	return r
}

// String gives the existing name, and spells out its characters if they may be what differs.
func (m Match) String() string {
	shown := `"` + m.Found + `"`
	if escaped := strconv.QuoteToASCII(m.Found); escaped != shown {
		shown += " (with escapes: " + escaped + ")"
	}
	return fmt.Sprintf("%s exists, and differs from %q only in spaces, look-alike characters or letter case", shown, m.Asked)
}
