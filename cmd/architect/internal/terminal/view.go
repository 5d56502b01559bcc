package terminal

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
)

// A view is the bubbletea model of a [Screen].
type view struct {
	screen  *Screen
	out     *Stream
	display *Progress
	setting Setting
	history *history

	message    *field
	menu       menu
	typedAt    time.Time // of the last key of a message that is not yet sent
	waiting    *question // put, but not yet shown
	question   *question
	answer     *field
	answeredAt time.Time // of the last key in the answer
	warned     bool      // one more Ctrl+C leaves
	leaving    bool
}

// A question takes the keyboard from the message that is being typed.
type question struct {
	prompt  string
	choices []Choice
	picks   bool       // the answer must be one of the choices
	keys    string     // each of these is a whole answer, with no Enter
	replies chan reply // nil for the search of the history, whose answer goes into the editor
}

// The messages that a view gets, besides a [Setting] and a question.
type (
	withdrawn struct{ *question }
	draft     string
	frame     struct{}
	leave     struct{}
)

// typingPause is how long a question waits after a key, or the last letter of a word could be taken for its answer.
const typingPause = 3 * time.Second

// keyPause is how long one key must stand alone to be an answer, and not the start of a sentence.
const keyPause = 400 * time.Millisecond

func newView(screen *Screen, display *Progress, past *history) *view {
	return &view{screen: screen, out: screen.out, display: display, history: past, message: newField(screen.out)}
}

func (v *view) Init() tea.Cmd { return nextFrame() }

func nextFrame() tea.Cmd { return tea.Tick(frameTime, func(time.Time) tea.Msg { return frame{} }) }

func (v *view) Update(msg tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	switch msg := msg.(type) {
	case frame:
		cmd = nextFrame()
		v.takeOneKey()
	case Setting:
		v.setting = msg
	case draft:
		if v.message.area.Value() != "" {
			v.message.area.MoveToEnd()
			v.message.area.InsertRune('\n')
		}
		v.message.paste(string(msg))
	case *question:
		v.waiting = msg
	case withdrawn:
		if v.waiting == msg.question {
			v.waiting = nil
		} else if v.question == msg.question {
			v.closeQuestion()
		}
	case tea.KeyPressMsg:
		cmd = v.press(msg)
	case tea.PasteMsg:
		v.paste(msg.Content)
		v.edited()
	case leave:
		v.leaving, cmd = true, tea.Quit
	}
	if v.waiting != nil && v.question == nil && time.Since(v.typedAt) > typingPause {
		v.open(v.waiting)
		v.waiting = nil
	}
	v.focused().fit()
	return v, cmd
}

func (v *view) takeOneKey() {
	if v.question == nil || time.Since(v.answeredAt) < keyPause {
		return
	}
	if key := strings.ToLower(v.answer.area.Value()); len(key) == 1 && strings.Contains(v.question.keys, key) && v.answer.keysPressed == 1 {
		v.reply(reply{text: key})
	}
}

// paste makes a mention of a path, unless it is meant for a command or continues a word.
func (v *view) paste(content string) {
	typed := v.message.area.Value()
	if v.question == nil && v.setting.Pasted != nil && v.message.word() == "" && !IsShellLine(typed) && !strings.HasPrefix(typed, "/") {
		content = v.setting.Pasted(content)
	}
	v.focused().paste(content)
}

func (v *view) focused() *field {
	if v.question != nil {
		return v.answer
	}
	return v.message
}

func (v *view) open(q *question) {
	v.question, v.answer, v.menu = q, newField(v.out), menu{choices: q.choices, active: q.picks}
}

func (v *view) closeQuestion() { v.question, v.menu = nil, menu{} }

func (v *view) View() tea.View {
	if v.leaving {
		return tea.NewView("")
	}
	_, height := v.out.size()
	room := viewHeight(height)
	editor, cursor := v.focused().view()
	var above, below []string
	if q := v.question; q != nil {
		title, options, _ := strings.Cut(v.out.safe(strings.TrimSpace(q.prompt)), "\n")
		above = v.out.wrap("", "", v.out.styled(Bold, title))
		for option := range strings.Lines(options) {
			key, meaning, _ := strings.Cut(strings.TrimSpace(option), "  ")
			above = append(above, v.out.wrap("  "+v.out.styled(Bold, key)+"  ", "     ", meaning)...)
		}
	} else {
		above = v.display.liveRows()
	}
	if v.question == nil || v.question.picks || v.menu.active {
		below = v.menu.rows(v.out, room-len(editor)-3)
	}
	below = append(below, v.status())
	// The gap is blank, because a rule would wrap when the window shrinks, and leave a piece behind.
	above = lastOf(append(above, ""), room-len(editor)-len(below))

	shown := tea.NewView(strings.Join(slices.Concat(above, editor, below), "\n"))
	if shown.Cursor = cursor; cursor != nil {
		cursor.Y += len(above)
	}
	return shown
}

func (v *view) status() string {
	switch q := v.question; {
	case q != nil && q.picks:
		return v.out.row(Dim, "↑↓ and Enter choose · Esc goes back")
	case q != nil && len(q.choices) > 0:
		return v.out.row(Dim, "↑↓ or type, then Enter · Esc stops")
	case q != nil && q.keys != "" && v.answer.area.Value() == "":
		return v.out.row(Dim, "One key answers · Esc stops the turn")
	case q != nil:
		return v.out.row(Dim, "Enter answers · Esc stops the turn")
	case v.waiting != nil:
		return v.out.row(Yellow, "A question waits for you to pause")
	case v.warned:
		return v.out.row(Yellow, "Ctrl+C again leaves")
	case v.display.busy():
		return v.display.statusRow("", v.display.escapeHint())
	case IsShellLine(v.message.area.Value()):
		return v.out.row(Yellow, "Runs in your shell, with no sandbox")
	}
	return v.display.statusRow(v.setting.Title, "/help")
}

// IsShellLine reports whether a typed message is a command for the user's shell. An image in Markdown is not.
func IsShellLine(message string) bool {
	return strings.HasPrefix(message, "!") && !strings.HasPrefix(message, "![")
}
