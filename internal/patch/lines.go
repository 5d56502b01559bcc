// Package patch applies changes as models write them to files as people save them.
//
// A model sees a file without its BOM and carriage returns, and with U+FFFD for each byte that is not UTF-8.
// Changes are matched against that view and made to the real bytes, so that what the model cannot see stays.
package patch

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/architect-sdk/architect/internal/diff"
)

const bom = "\uFEFF"

// Shown returns one line as a model sees it, without its end.
func Shown(line string) string { return valid(diff.Bare(line)) }

func valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.Map(func(r rune) rune { return r }, text)
}

func shownLines(lines []string) []string {
	shown := make([]string, len(lines))
	for i, line := range lines {
		shown[i] = Shown(line)
	}
	return shown
}

func cutBOM(text string) (mark, rest string) {
	rest = strings.TrimPrefix(text, bom)
	return text[:len(text)-len(rest)], rest
}

func lf(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func ending(line string) string { return line[len(diff.Bare(line)):] }

// endingNear returns the end of the line that holds an offset, or of the last line that has one.
func endingNear(text string, offset int) string {
	end := offset + strings.IndexByte(text[offset:], '\n')
	if end < offset {
		end = strings.LastIndexByte(text, '\n')
	}
	if end > 0 && text[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

var errLossy = errors.New("the file is not UTF-8, and this change would replace its special characters with \uFFFD: change only the text around them")

// unshow gives a new line the bytes that its U+FFFD stand for in the lines that it replaces. Each word that has one
// must be a word of those lines, and stand for only one.
func unshow(line string, replaced []string) (string, error) {
	if !strings.Contains(line, "\uFFFD") {
		return line, nil
	}
	old := strings.Join(replaced, "")
	if utf8.ValidString(old) {
		return line, nil
	}
	originals := map[string][]string{}
	for _, word := range words().FindAllString(old, -1) {
		if shown := valid(word); !slices.Contains(originals[shown], word) {
			originals[shown] = append(originals[shown], word)
		}
	}
	var err error
	line = words().ReplaceAllStringFunc(line, func(word string) string {
		if len(originals[word]) == 1 {
			return originals[word][0]
		}
		if strings.Contains(word, "\uFFFD") {
			err = errLossy
		}
		return word
	})
	return line, err
}

var words = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w\x{FFFD}]+`) })

// restyle returns text to stand in the place of old. Lines that look the same keep old's bytes, and others end as
// their neighbours do, or with eol. Text that has carriage returns of its own is taken as it is.
func restyle(old, text, eol string) (string, error) {
	lossy := !utf8.ValidString(old)
	if !lossy && (!strings.Contains(text, "\n") || strings.Contains(text, "\r\n") || eol == "\n" && !strings.Contains(old, "\r\n")) {
		return text, nil
	}
	from, to := diff.Split(old), diff.Split(text)
	var out strings.Builder
	put := func(body string, model, place int) {
		out.WriteString(body)
		if place < len(from) && ending(from[place]) != "" {
			eol = ending(from[place])
		}
		if ending(to[model]) != "" {
			out.WriteString(eol)
		}
	}
	i, j := 0, 0
	last := diff.Edit{Start: len(from), End: len(from), ReplStart: len(to), ReplEnd: len(to)}
	for _, edit := range append(diff.Edits(shownLines(from), shownLines(to)), last) {
		for ; i < edit.Start; i, j = i+1, j+1 {
			put(diff.Bare(from[i]), j, i)
		}
		for ; j < edit.ReplEnd; j++ {
			body, err := unshow(diff.Bare(to[j]), from[edit.Start:edit.End])
			if err != nil || lossy && body == diff.Bare(to[j]) && strings.Contains(body, "\uFFFD") {
				return "", errLossy
			}
			put(body, j, max(0, min(edit.Start+j-edit.ReplStart, edit.End-1)))
		}
		i = edit.End
	}
	return out.String(), nil
}

// Overwrite returns text with the BOM and line ends of the content that it replaces.
func Overwrite(content, text string) (string, error) {
	mark, content := cutBOM(content)
	if text == "" || strings.HasPrefix(text, bom) {
		mark = ""
	}
	text, err := restyle(content, text, endingNear(content, 0))
	return mark + text, err
}

// Append returns content followed by text, in the content's line ends.
func Append(content, text string) (string, error) {
	text, err := restyle("", text, endingNear(content, len(content)))
	return content + text, err
}
