package terminal

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// A Screen is the chat on a terminal. It owns only the last few rows: the live rows, the editor and the status line.
// All else is printed above them, into the terminal's own scrollback.
type Screen struct {
	out     *Stream
	program *tea.Program
	typed   chan reply
	ended   chan struct{}
	err     error // why it ended

	mu       sync.Mutex
	unshown  bytes.Buffer
	wake     chan struct{}
	printing sync.Mutex
}

// A Choice is one entry of a menu.
type Choice struct{ Value, Label, Detail string }

// A Setting is what the screen knows of the conversation between two turns.
type Setting struct {
	// Title names the model, the agent and the mode.
	Title    string
	Commands []Choice
	// Files lists the workspace. It is called when a word first starts with @.
	Files func() []string
	// Pasted returns what a paste puts in the editor: for paths, their mentions.
	Pasted func(text string) string
	// Output returns all that the newest command has printed.
	Output func() string
}

// CanRedraw reports whether the stream is a terminal that can show a [Screen].
func (s *Stream) CanRedraw() bool { return s.redraws }

// OpenScreen takes over the terminal until the function that it returns is called. Person's questions are asked on it.
func (u *UI) OpenScreen(ctx context.Context, person *Editor, display *Progress) (_ *Screen, closeScreen func()) {
	const typedAhead = 256
	s := &Screen{out: u.Stderr, typed: make(chan reply, typedAhead), ended: make(chan struct{}), wake: make(chan struct{}, 1)}
	width, height := s.out.size()
	// Signals are left to main, whose context ends the chat in order.
	s.program = tea.NewProgram(newView(s, display, u.openHistory()),
		tea.WithInput(person.in), tea.WithOutput(s.out.file), tea.WithWindowSize(width, height), tea.WithFPS(30), tea.WithoutSignalHandler())
	person.screen, display.onScreen = s, true
	forget := keepForRestore(ctx, person.in, s.out.file)
	undoErr, undoOut := u.Stderr.divert(s), func() {}
	if u.Stdout.terminal {
		undoOut = u.Stdout.divert(s)
	}
	go func() {
		defer close(s.ended)
		if _, err := s.program.Run(); err != nil {
			s.err = fmt.Errorf("the screen failed: %w", err)
		}
	}()
	go func() {
		for {
			select {
			case <-s.wake:
				s.print()
			case <-s.ended:
				return
			}
		}
	}()
	return s, func() {
		u.Stderr.EndLine()
		s.print()
		s.program.Send(leave{})
		<-s.ended
		forget()
		undoOut()
		undoErr()
		person.screen = nil
	}
}

// Write queues output. It never waits for the screen, which may itself be waiting for the writer's lock.
func (s *Screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unshown.Write(p)
	select {
	case s.wake <- struct{}{}:
	default:
	}
	return len(p), nil
}

// print moves the queued whole lines above the live rows. It sends a few at a time, because bubbletea loses its place
// if they and the live rows together are taller than the terminal.
func (s *Screen) print() {
	s.printing.Lock()
	defer s.printing.Unlock()
	s.mu.Lock()
	lines := string(s.unshown.Next(bytes.LastIndexByte(s.unshown.Bytes(), '\n') + 1))
	s.mu.Unlock()

	width, height := s.out.size()
	var rows []string
	for line := range strings.Lines(strings.ReplaceAll(lines, "\t", tab)) {
		if line = strings.TrimSuffix(line, "\n"); line == "" {
			line = " " // bubbletea drops an empty text
		}
		rows = append(rows, keepStyles(strings.Split(ansi.Hardwrap(line, width, true), "\n"))...)
	}
	for room := max(height-viewHeight(height)-1, 1); len(rows) > 0; rows = rows[min(room, len(rows)):] {
		s.program.Println(strings.Join(rows[:min(room, len(rows))], "\n"))
	}
}

// viewHeight is the most rows that the screen owns.
func viewHeight(height int) int { return max(height*2/3, 2) }

// Read implements [ChatInput].
func (s *Screen) Read(ctx context.Context, _ bool) (Message, error) {
	got := s.await(ctx, s.typed)
	return Message{Text: got.text, Shown: got.shown}, got.err
}

func (s *Screen) await(ctx context.Context, replies <-chan reply) reply {
	select {
	case got := <-replies:
		return got
	case <-ctx.Done():
		return reply{err: ctx.Err()}
	case <-s.ended:
		return reply{err: cmp.Or(s.err, io.EOF)}
	}
}

// Set tells the screen of the conversation.
func (s *Screen) Set(setting Setting) { s.program.Send(setting) }

// Draft puts text in the editor, after what is there.
func (s *Screen) Draft(text string) { s.program.Send(draft(text)) }

// Pick has the person choose from a list, which typing narrows. It returns the choice's value, or [ErrInterrupt].
func (s *Screen) Pick(ctx context.Context, title string, choices []Choice) (string, error) {
	return s.put(ctx, &question{prompt: title, choices: choices, picks: true})
}

func (s *Screen) put(ctx context.Context, q *question) (string, error) {
	q.replies = make(chan reply, 1)
	s.print() // what the question is about comes first
	s.program.Send(q)
	defer s.program.Send(withdrawn{q})
	got := s.await(ctx, q.replies)
	return got.text, got.err
}
