package terminal

import (
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"
)

// NextMode is the command that Shift+Tab stands for.
const NextMode = "/mode next"

// press handles a key.
func (v *view) press(key tea.KeyPressMsg) tea.Cmd {
	name, warned := key.String(), v.warned
	v.warned = false
	switch {
	case name == "ctrl+z":
		return tea.Suspend
	case name == "ctrl+l":
		return tea.ClearScreen
	case name == "ctrl+o" && v.setting.Output != nil:
		v.out.ShowOutput(v.setting.Output())
	case key.Code == tea.KeyEscape:
		v.escape()
	case v.followsEscape(key):
		v.escape()
		v.focused().area.InsertRune(letterOf(key))
		v.edited()
	case v.menu.move(name):
	case v.question != nil:
		v.pressInQuestion(key)
	case name == "ctrl+c":
		v.cancel(warned)
	default:
		v.pressInMessage(key)
	}
	return nil
}

// followsEscape reports a letter that came so soon after Esc that the two look like Alt and that letter.
func (v *view) followsEscape(key tea.KeyPressMsg) bool {
	if key.Mod&^tea.ModShift != tea.ModAlt || !unicode.IsPrint(key.Code) {
		return false
	}
	movesByWord := strings.ContainsRune("bfd", key.Code) && v.focused().area.Value() != ""
	return !movesByWord
}

func letterOf(key tea.KeyPressMsg) rune {
	if key.Mod.Contains(tea.ModShift) {
		return unicode.ToUpper(key.Code)
	}
	return key.Code
}

func (v *view) escape() {
	switch {
	case v.question != nil:
		v.reply(reply{err: ErrInterrupt})
	case len(v.menu.choices) > 0:
		v.menu = menu{}
	default:
		v.send(reply{err: ErrEscape})
	}
}

// cancel is Ctrl+C: it stops a turn, or else empties the editor, or else leaves if it is pressed twice.
func (v *view) cancel(warned bool) {
	switch {
	case v.display.busy():
		v.send(reply{err: ErrInterrupt})
	case v.message.area.Value() != "":
		v.clear()
	case warned:
		v.send(reply{err: io.EOF})
	default:
		v.warned = true
		v.send(reply{err: ErrInterrupt}) // a turn may be just about to begin
	}
}

func (v *view) clear() {
	v.message.set("")
	v.menu, v.typedAt = menu{}, time.Time{}
	v.history.rest()
}

// send drops a key if the chat is that far behind. Submit keeps a message in the editor then.
func (v *view) send(r reply) {
	select {
	case v.screen.typed <- r:
	default:
	}
}

func (v *view) pressInMessage(key tea.KeyPressMsg) {
	f := v.message
	switch name := key.String(); {
	case name == "tab", name == "enter" && v.menu.active:
		if choice, ok := v.menu.chosen(); ok {
			f.replaceWord(choice.Value)
			v.edited()
		}
	case name == "enter" && strings.HasSuffix(f.beforeCursor(), `\`):
		f.erase(1)
		f.area.InsertRune('\n')
	case name == "enter":
		v.submit()
	case slices.Contains([]string{"shift+enter", "alt+enter", "ctrl+j"}, name):
		f.area.InsertRune('\n')
		v.edited()
	case name == "ctrl+d" && f.area.Value() == "":
		v.send(reply{err: io.EOF})
	case name == "shift+tab":
		v.send(reply{text: NextMode, shown: NextMode})
	case name == "ctrl+r":
		v.open(&question{prompt: "Search your earlier messages", choices: v.history.choices(), picks: true})
	case (name == "up" || name == "ctrl+p") && f.onFirstRow():
		f.set(v.history.step(-1, f.text()))
	case (name == "down" || name == "ctrl+n") && f.onLastRow():
		f.set(v.history.step(1, f.text()))
	default:
		f.press(key)
		v.edited()
	}
}

func (v *view) submit() {
	message, shown := v.message.text(), v.message.area.Value()
	if IsShellLine(message) && !IsShellLine(shown) {
		message = " " + message // a paste that nobody saw start with ! must not run
	}
	switch {
	case strings.TrimSpace(message) == "":
	case len(message) > maxPrompt:
		v.out.Warn("the message has more than the limit of %d MB", maxPrompt>>20)
	case len(v.screen.typed) < cap(v.screen.typed):
		v.history.add(message)
		v.clear()
		v.send(reply{text: message, shown: shown})
	}
}

func (v *view) pressInQuestion(key tea.KeyPressMsg) {
	choice, chosen := v.menu.chosen()
	switch name := key.String(); {
	case name == "ctrl+c":
		v.reply(reply{err: ErrInterrupt})
	case name == "ctrl+d" && v.answer.area.Value() == "":
		v.reply(reply{err: io.EOF})
	case name == "ctrl+r":
		v.menu.move("down")
	case name != "enter":
		v.answer.press(key)
		v.answeredAt = time.Now()
		v.edited()
	case chosen && v.menu.active:
		v.reply(reply{text: choice.Value})
	case !v.question.picks:
		v.reply(reply{text: strings.TrimSpace(v.answer.text())})
	}
}

func (v *view) reply(r reply) {
	q := v.question
	v.closeQuestion()
	if !q.picks && r.text != "" {
		v.out.Line(Dim, "  ↳ %s", r.text)
	}
	if q.replies != nil {
		q.replies <- r
	} else if r.err == nil {
		v.message.set(r.text)
	}
}

// edited brings the menu up to date with the text.
func (v *view) edited() {
	if q := v.question; q != nil && q.picks {
		v.menu = menu{choices: matching(q.choices, v.answer.text()), active: true}
		return
	} else if q != nil {
		v.menu.active = false
		return
	}
	v.typedAt, v.menu = time.Now(), menu{}
	switch word := v.message.word(); {
	case v.message.area.Value() == "":
		v.typedAt = time.Time{}
	case strings.HasPrefix(word, "/") && word == v.message.area.Value():
		v.menu.choices = slices.DeleteFunc(slices.Clone(v.setting.Commands), func(c Choice) bool { return !strings.HasPrefix(c.Value, strings.ToLower(word)) })
	case strings.HasPrefix(word, "@") && v.setting.Files != nil:
		v.menu.choices = completePath(v.setting.Files(), word[1:])
	}
}
