package terminal

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"github.com/architect-sdk/architect/internal/text"
)

// A field is text that is being typed.
type field struct {
	out         *Stream
	area        textarea.Model
	width       int
	keysPressed int
	pastes      []string // pairs of a placeholder and the text that it stands for
}

func newField(out *Stream) *field {
	area := textarea.New()
	area.SetStyles(textarea.Styles{Cursor: textarea.CursorStyle{Blink: true}})
	area.SetVirtualCursor(false)
	area.SetPromptFunc(2, func(info textarea.PromptInfo) string {
		if info.LineNumber == 0 {
			return "> "
		}
		return "  "
	})
	area.ShowLineNumbers, area.DynamicHeight, area.MinHeight, area.MaxWidth, area.MaxContentHeight = false, true, 1, 0, 10_000
	area.KeyMap.Paste.SetEnabled(false) // it would start a program to read the clipboard
	area.Focus()
	f := &field{out: out, area: area}
	f.fit()
	return f
}

// fit follows the terminal's size.
func (f *field) fit() {
	_, height := f.out.size()
	if width, tallest := f.out.width(), max(viewHeight(height)/2, 1); width != f.width || tallest != f.area.MaxHeight {
		f.width, f.area.MaxHeight = width, tallest
		f.area.SetWidth(width)
	}
	f.area, _ = f.area.Update(nil) // scrolls to the cursor
}

func (f *field) view() ([]string, *tea.Cursor) {
	return strings.Split(f.area.View(), "\n"), f.area.Cursor()
}

func (f *field) press(key tea.KeyPressMsg) {
	f.keysPressed++
	f.area, _ = f.area.Update(key)
}

// text returns what was typed, with each paste in its place.
func (f *field) text() string { return strings.NewReplacer(f.pastes...).Replace(f.area.Value()) }

func (f *field) set(content string) {
	f.area.Reset()
	f.pastes = nil
	f.paste(content)
}

// paste shows a placeholder for a text that is long, or that has tabs, which the text area would turn into spaces.
func (f *field) paste(content string) {
	const mostLines, mostBytes = 10, 2000
	content = text.Printable(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content))
	if lines := strings.Count(strings.TrimSuffix(content, "\n"), "\n") + 1; lines > mostLines || len(content) > mostBytes || strings.Contains(content, "\t") {
		placeholder := fmt.Sprintf("[text %d: %d lines]", len(f.pastes)/2+1, lines)
		if lines == 1 {
			placeholder = fmt.Sprintf("[text %d: %d bytes]", len(f.pastes)/2+1, len(content))
		}
		f.pastes, content = append(f.pastes, placeholder, content), placeholder
	}
	f.area.InsertString(content)
}

// beforeCursor returns the cursor's line up to the cursor.
func (f *field) beforeCursor() string {
	line := []rune(strings.Split(f.area.Value(), "\n")[f.area.Line()])
	return string(line[:min(f.area.Column(), len(line))])
}

// word returns the word that ends at the cursor.
func (f *field) word() string {
	line := f.beforeCursor()
	return strings.TrimPrefix(line, strings.TrimRightFunc(line, func(r rune) bool { return !unicode.IsSpace(r) }))
}

func (f *field) replaceWord(with string) {
	f.erase(utf8.RuneCountInString(f.word()))
	if !strings.HasSuffix(with, "/") {
		with += " "
	}
	f.area.InsertString(text.Printable(with))
}

func (f *field) erase(letters int) {
	for range letters {
		f.press(tea.KeyPressMsg{Code: tea.KeyBackspace})
	}
}

func (f *field) onFirstRow() bool { return f.area.Line() == 0 && f.area.LineInfo().RowOffset == 0 }

func (f *field) onLastRow() bool {
	info := f.area.LineInfo()
	return f.area.Line() == f.area.LineCount()-1 && info.RowOffset >= info.Height-1
}
