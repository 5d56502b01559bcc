package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

const (
	noteLimit  = 1000
	shownLimit = 16 << 10
)

// A Note is one thing to keep in mind. One that was written by hand may have only Text.
type Note struct {
	Date time.Time
	// Kind is "Note" or "Correction", or a label that a person chose.
	Kind string
	Text string
}

// Same reports whether two notes say the same, whatever their letter case, spacing and final stop.
func (n Note) Same(other Note) bool {
	return folded(n.Text) == folded(other.Text)
}

func folded(s string) string {
	return strings.TrimRight(norm.NFC.String(strings.ToLower(text.Line(s))), ".!")
}

// A Store keeps notes. It gets the run's context, from which a service can tell whose they are.
// It must be safe for concurrent use.
type Store interface {
	// Notes returns every note, oldest first.
	Notes(ctx context.Context) ([]Note, error)
	// Add keeps a note, unless it has one that is the [Note.Same].
	Add(ctx context.Context, note Note) error
}

// A Memory connects a store to an agent. Give the agent its Prompt and its Tools, and the memory itself as a hook.
type Memory struct {
	store   Store
	detects bool
}

// An Option configures a [Memory].
type Option func(*Memory)

// WithDetection also keeps what the user says that looks like a correction or a standing rule, such as "No, use const".
// That suits one person's project. In a chat with customers it would keep things like "No, my card is 4242…".
func WithDetection() Option { return func(m *Memory) { m.detects = true } }

// New returns a memory on the store.
func New(store Store, options ...Option) *Memory {
	m := &Memory{store: store}
	for _, option := range options {
		option(m)
	}
	return m
}

// Prompt is the section of the system prompt that holds the newest 16 kB of notes.
// A store that fails gives a [hook.Warning], and no section.
func (m *Memory) Prompt(ctx context.Context) (string, error) {
	notes, err := m.store.Notes(ctx)
	if err != nil {
		hook.Warn(ctx, "the memory was not read: %v", err)
		return "", nil
	}
	if len(notes) == 0 {
		return "", nil
	}
	list, left := newest(notes)
	if left > 0 {
		hook.Warn(ctx, "the %d oldest notes of the memory do not fit in the prompt: delete those that no longer apply", left)
	}
	return "# Memory\nNotes from earlier work. Where two disagree, the later one holds.\n" + list, nil
}

// newest lists the last notes that fit, and returns how many do not.
func newest(notes []Note) (list string, left int) {
	var lines []string
	size := 0
	for i, note := range slices.Backward(notes) {
		line := "- " + text.Head(note.Text, shownLimit/2)
		if size += len(line) + 1; size > shownLimit {
			left = i + 1
			lines = append(lines, fmt.Sprintf("[%d older notes are left out: recall searches them.]", left))
			break
		}
		lines = append(lines, line)
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n"), left
}

// Tools returns remember and recall. The first counts as a change, so a confirm mode asks and a dry run skips it.
func (m *Memory) Tools() []tool.Tool {
	return []tool.Tool{
		tool.Func("remember", "Save one lasting fact or preference for later runs. No secrets.", m.remember),
		tool.Func("recall", "List saved notes.", m.recall, tool.ReadOnly()),
	}
}

func (m *Memory) remember(ctx context.Context, in struct {
	Note string `json:"note"`
},
) (string, error) {
	return "Saved.", m.add(ctx, "Note", in.Note)
}

func (m *Memory) recall(ctx context.Context, in struct {
	Query string `json:"query,omitempty" jsonschema:"Words that a note must hold"`
},
) (string, error) {
	notes, err := m.store.Notes(ctx)
	if err != nil {
		return "", err
	}
	words := strings.Fields(folded(in.Query))
	found := slices.DeleteFunc(slices.Clone(notes), func(n Note) bool {
		plain := folded(n.Text)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(plain, word) })
	})
	if len(found) == 0 {
		return fmt.Sprintf("None of the %d notes matches.", len(notes)), nil
	}
	list, _ := newest(found)
	return list, nil
}

func (m *Memory) add(ctx context.Context, kind, words string) error {
	switch words = text.Line(words); {
	case words == "" || len(words) > noteLimit:
		return fmt.Errorf("a note takes 1 to %d bytes", noteLimit)
	case secret().MatchString(words):
		return errors.New("it seems to hold a key or a password")
	case workspace.From(ctx).IsDryRun():
		return errDryRun
	}
	return m.store.Add(ctx, Note{Date: time.Now(), Kind: kind, Text: words})
}

var errDryRun = errors.New("a dry run saves no notes")
