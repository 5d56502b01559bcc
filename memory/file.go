package memory

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/tool/workspace"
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
func File() Store { return &fileStore{} }

type fileStore struct{ writing sync.Mutex }

func locate(ctx context.Context) (*workspace.Workspace, string, error) {
	ws := workspace.From(ctx)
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

func (*fileStore) Notes(ctx context.Context) ([]Note, error) {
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

func (s *fileStore) Add(ctx context.Context, note Note) error {
	ws, name, err := locate(ctx)
	if err != nil {
		return err
	}
	if ws.IsDryRun() {
		return errDryRun
	}
	if guard.Protected(ctx)(name) || ws.IsReadOnly(name) {
		return fmt.Errorf("%s is protected", name)
	}
	root, err := os.OpenRoot(ws.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if info, err := root.Lstat(name); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", name)
	}
	file, err := root.OpenFile(name, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	if err := errors.Join(s.appendTo(ctx, file, note), file.Close()); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (s *fileStore) appendTo(ctx context.Context, file *os.File, note Note) error {
	if err := lock(ctx, file); err != nil {
		return err
	}
	s.writing.Lock() // for systems where lock does nothing
	defer s.writing.Unlock()
	data, err := io.ReadAll(io.LimitReader(file, textfile.MaxSize))
	if err != nil {
		return err
	}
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
		return errFull
	}
	_, err = file.Write(addition)
	return err
}

// encodeLike gives text the line ends and the encoding of the file that it is added to.
func encodeLike(file []byte, text string) []byte {
	if bytes.Contains(file, []byte("\r\n")) || bytes.Contains(file, []byte("\r\x00\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return textfile.EncodeLike(file, []byte(text))
}
