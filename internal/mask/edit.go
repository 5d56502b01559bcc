package mask

import (
	"errors"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/diff"
)

// ErrUnknownMark means that an edit has a mark whose secret cannot be told.
var ErrUnknownMark = errors.New(SecretMark + " and " + KeyMark + " stand for a key or password, and the new text has one where the file had none: " +
	"edit around it, and leave it where it is")

// A hole is a mark in a text, and what it stands for.
type hole struct {
	at, line    int
	mark, value string
}

// Edit lets someone who sees a text masked change it. It gives edit the masked text, and puts the secrets back in
// the result, so that no mark is left in the place of one.
func (m *Masker) Edit(text string, edit func(string) (string, error)) (string, error) {
	shown, holes := m.withHoles(text)
	if shown == text {
		return edit(text)
	}
	edited, err := edit(shown)
	if err != nil { // it may know the value anyway, as it does a short password
		if plain, plainErr := edit(text); plainErr == nil && len(marksIn(plain)) <= len(marksIn(text)) {
			return plain, nil
		}
		return "", err
	}
	f := filler{shown: shown, edited: edited, holes: holes, edits: diff.Edits(diff.Split(shown), diff.Split(edited))}
	var whole strings.Builder
	done := 0
	for _, h := range marksIn(edited) {
		value, ok := f.valueFor(h)
		if !ok {
			return "", ErrUnknownMark
		}
		whole.WriteString(edited[done:h.at] + value)
		done = h.at + len(h.mark)
	}
	return whole.String() + edited[done:], nil
}

// withHoles masks a text. A mark that it had already stands for itself.
func (m *Masker) withHoles(text string) (shown string, holes []hole) {
	var joined []span
	for _, s := range find(m.all(), []byte(text), len(text)) {
		if last := len(joined) - 1; last >= 0 && s.from < joined[last].to {
			joined[last].to = max(joined[last].to, s.to)
		} else {
			joined = append(joined, s)
		}
	}
	if len(joined) == 0 {
		return text, nil
	}
	var masked strings.Builder
	values, done := map[int]string{}, 0
	for _, s := range joined {
		if before, after, ok := strings.Cut(s.mark, SecretMark); ok { // the mark may hold the text around the secret
			s.from, s.mark = s.from+len(before), SecretMark
			s.to = s.from + len(strings.TrimSuffix(text[s.from:s.to], after))
		}
		masked.WriteString(text[done:s.from])
		values[masked.Len()] = text[s.from:s.to]
		masked.WriteString(s.mark)
		done = s.to
	}
	shown = masked.String() + text[done:]
	holes = marksIn(shown)
	for i, h := range holes {
		if value, ok := values[h.at]; ok {
			holes[i].value = value
		}
	}
	return shown, holes
}

func marksIn(text string) (holes []hole) {
	line := 0
	for i := range len(text) {
		if text[i] == '\n' {
			line++
		}
		if text[i] != '[' {
			continue
		}
		for _, mark := range []string{SecretMark, KeyMark} {
			if strings.HasPrefix(text[i:], mark) {
				holes = append(holes, hole{at: i, line: line, mark: mark, value: mark})
			}
		}
	}
	return holes
}

// A filler finds which of the old text's holes each mark in the new text is.
type filler struct {
	shown, edited string
	holes         []hole
	edits         []diff.Edit
}

// valueFor goes by the text before a mark, which is usually its name, and else by its place. It never guesses between
// two secrets.
func (f filler) valueFor(h hole) (string, bool) {
	name := lead(f.edited, h.at, 0)
	named := f.where(func(old hole) bool { return old.mark == h.mark && lead(f.shown, old.at, 0) == name })
	// Of several with one name, such as "password:", the lines above tell which is meant.
	const mostLines = 8
	for above := 1; above <= mostLines && len(named) > 1 && !agree(named); above++ {
		section := lead(f.edited, h.at, above)
		named = slices.DeleteFunc(named, func(old hole) bool { return lead(f.shown, old.at, above) != section })
	}
	if agree(named) {
		return named[0].value, true
	}
	first, end := f.origin(h.line)
	placed := f.where(func(old hole) bool { return old.mark == h.mark && old.line >= first && old.line < end })
	if agree(placed) {
		return placed[0].value, true
	}
	placed = slices.DeleteFunc(placed, func(old hole) bool { return lead(f.shown, old.at, 0) != name })
	if agree(placed) {
		return placed[0].value, true
	}
	return "", false
}

func (f filler) where(match func(hole) bool) (holes []hole) {
	for _, h := range f.holes {
		if match(h) {
			holes = append(holes, h)
		}
	}
	return holes
}

// agree reports whether there are holes, and all stand for one value.
func agree(holes []hole) bool {
	return len(holes) > 0 && !slices.ContainsFunc(holes, func(h hole) bool { return h.value != holes[0].value })
}

// lead returns the text before a place on its line, with some lines above that, and without the space at its start.
func lead(text string, at, above int) string {
	start := at
	for ; above >= 0 && start >= 0; above-- {
		start = strings.LastIndexByte(text[:start], '\n')
	}
	return strings.TrimLeft(text[start+1:at], " \t")
}

// origin returns the lines of the old text that a line of the new one comes from.
func (f filler) origin(line int) (first, end int) {
	shift := 0
	for _, e := range f.edits {
		if line < e.ReplStart {
			break
		}
		if line < e.ReplEnd {
			return e.Start, e.End
		}
		shift = e.End - e.ReplEnd
	}
	return line + shift, line + shift + 1
}
