package memory

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

const (
	filePath = ".architect/memory.md"
	title    = "# Project memory\n\n> architect adds to this list. Edit it as you like.\n\n"
)

var (
	errFull = errors.New("it is over 1 MB: delete the notes that no longer apply")
	dated   = pattern(`^\[(\d{4}-\d\d-\d\d)\] +(?:(\pL+): +)?(.*)`)
)

// File returns the store that keeps notes in .architect/memory.md in each run's workspace.
// It only appends, so edits by hand and other runs' notes are kept. It writes through no link.
func File() Store { return fileStore{} }

type fileStore struct{}

func locate(ctx context.Context) (*work.Space, string, error) {
	ws := work.From(ctx)
	if ws == nil {
		return nil, "", errors.New("the memory file needs a workspace")
	}
	name := append(textfile.Find(ws.FS(ctx), path.Dir(filePath), path.Base(filePath)), filePath)[0]
	switch resolved, err := ws.Resolve(ctx, name); {
	case err != nil:
		return nil, "", err
	case resolved != name:
		return nil, "", fmt.Errorf("%s leads through a link to %s: make it a plain file", name, resolved)
	case ws.Hidden(ctx, name):
		return nil, "", fmt.Errorf("a guardrail hides %s", name)
	}
	return ws, name, nil
}

func (fileStore) Notes(ctx context.Context) ([]Note, error) {
	ws, name, err := locate(ctx)
	if err != nil {
		return nil, err
	}
	content, cut, err := textfile.Read(ws.FS(ctx), name)
	if cut {
		err = errFull
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return parse(content), nil
}

// parse takes each line as a note, but for the title and the remark below it.
func parse(content string) (notes []Note) {
	for line := range strings.Lines(content) {
		line = text.Line(line)
		if line == "" || len(notes) == 0 && (strings.HasPrefix(line, "# ") || line[0] == '>') || strings.HasPrefix(line, "<!--") {
			continue
		}
		note := Note{Text: strings.TrimPrefix(strings.TrimPrefix(line, "- "), "* ")}
		if match := dated().FindStringSubmatch(note.Text); match != nil {
			date, _ := time.Parse(time.DateOnly, match[1]) // a wrong date costs only the date
			note = Note{Date: date, Kind: match[2], Text: match[3]}
		}
		notes = append(notes, note)
	}
	return notes
}

func (fileStore) Add(ctx context.Context, note Note) error {
	ws, name, err := locate(ctx)
	if err != nil {
		return err
	}
	if ws.IsDryRun() {
		return errDryRun
	}
	if work.Protected(ctx)(name) || ws.IsReadOnly(name) {
		return fmt.Errorf("%s is protected", name)
	}
	for { // until no other run has written between this one's reading and its writing
		err := appendTo(ctx, ws, name, note)
		if _, raced := errors.AsType[*host.ConflictError](err); !raced || ctx.Err() != nil {
			return err
		}
	}
}

func appendTo(ctx context.Context, ws *work.Space, name string, note Note) error {
	change, err := ws.Prepare(ctx, name, tool.Modify)
	if err != nil {
		return err
	}
	data := change.Before
	content, err := textfile.Decode(data)
	if err != nil || slices.ContainsFunc(parse(content), note.Same) {
		return err
	}
	if note.Date.IsZero() {
		note.Date = time.Now()
	}
	line := "- [" + note.Date.Format(time.DateOnly) + "] " + strings.TrimPrefix(text.Line(note.Kind+": "+note.Text), ": ") + "\n"
	if content == "" {
		line = title + line
	} else if !strings.HasSuffix(content, "\n") {
		line = "\n" + line
	}
	addition := encodeLike(data, line)
	if len(data)+len(addition) > textfile.MaxSize {
		return fmt.Errorf("%s: %w", name, errFull)
	}
	change.After = slices.Concat(data, addition)
	return ws.WriteAside(ctx, host.Write{Changes: []host.Change{ledger.FromTool(change)}})
}

// encodeLike gives text the line ends and the encoding of the file that it is added to.
func encodeLike(file []byte, text string) []byte {
	if bytes.Contains(file, []byte("\r\n")) || bytes.Contains(file, []byte("\r\x00\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return textfile.EncodeLike(file, []byte(text))
}
