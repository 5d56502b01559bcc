package runs

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/lockfile"
	"github.com/architect-sdk/architect/internal/sessionid"
)

// A fileLog keeps each session's log as ID.jsonl. An append is one line for each event, and then one for the head.
// What follows the last whole head was torn by a crash: readers ignore it, and the next append cuts it off.
// The folder "due" has an empty file for each session whose head may say Due.
type fileLog struct{ dir string }

const fileVersion = 1

var headPrefix = []byte(`{"head":`)

type headLine struct {
	Head    Head `json:"head"`
	Version int  `json:"version"`
}

func (f fileLog) path(session string) string     { return filepath.Join(f.dir, session+".jsonl") }
func (f fileLog) duePath(session string) string  { return filepath.Join(f.dir, "due", session) }
func (f fileLog) lockPath(session string) string { return filepath.Join(f.dir, "locks", session) }

func openFileLog(dir string) (fileLog, error) {
	return fileLog{dir}, errors.Join(os.MkdirAll(filepath.Join(dir, "due"), 0o700), os.MkdirAll(filepath.Join(dir, "locks"), 0o700))
}

func (f fileLog) lock(ctx context.Context, session string) (unlock func(), err error) {
	if err := sessionid.Check(session); err != nil {
		return nil, err
	}
	lock, err := lockfile.Wait(ctx, f.lockPath(session))
	return lock.Release, err
}

// open returns nil for a session that has no log.
func (f fileLog) open(session string) (*os.File, error) {
	if err := sessionid.Check(session); err != nil {
		return nil, err
	}
	file, err := os.Open(f.path(session))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return file, err
}

func (f fileLog) Head(_ context.Context, session string) (Head, error) {
	file, err := f.open(session)
	if file == nil {
		return Head{}, err
	}
	defer file.Close()
	head, _, err := newestHead(file, func(Head) bool { return true })
	return head, err
}

func (f fileLog) Lasts(ctx context.Context, sessions []string) ([]int64, error) {
	lasts := make([]int64, len(sessions))
	for i, session := range sessions {
		head, _ := f.Head(ctx, session) // its readers meet the error, and other sessions must not
		lasts[i] = head.Last
	}
	return lasts, nil
}

func (f fileLog) Append(ctx context.Context, session string, head Head, events []json.RawMessage) error {
	var lines []byte
	for _, event := range events {
		lines = append(append(lines, event...), '\n')
	}
	last, err := json.Marshal(headLine{head, fileVersion})
	if err != nil {
		return err
	}
	lines = append(append(lines, last...), '\n')

	unlock, err := f.lock(ctx, session)
	if err != nil {
		return err
	}
	defer unlock()
	file, err := os.OpenFile(f.path(session), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	stored, size, err := newestHead(file, func(Head) bool { return true })
	if err != nil {
		return err
	}
	if stored.Last != head.Last-int64(len(events)) {
		return agent.ErrStale
	}
	if head.Due && !stored.Due {
		if err := os.WriteFile(f.duePath(session), nil, 0o600); err != nil {
			return err
		}
	}
	if err := writeFrom(file, size, lines, head.Critical); err != nil {
		return err
	}
	if stored.Due && !head.Due {
		_ = os.Remove(f.duePath(session)) // or Due does
	}
	return nil
}

// writeFrom replaces the file's end.
func writeFrom(file *os.File, offset int64, data []byte, sync bool) error {
	info, err := file.Stat()
	if err == nil && info.Size() > offset {
		err = file.Truncate(offset)
	}
	if err == nil {
		_, err = file.WriteAt(data, offset)
	}
	if err == nil && sync {
		err = file.Sync()
	}
	return err
}

func (f fileLog) Read(_ context.Context, session string, after int64) iter.Seq2[json.RawMessage, error] {
	return func(yield func(json.RawMessage, error) bool) {
		if err := f.read(session, after, yield); err != nil {
			yield(nil, err)
		}
	}
}

func (f fileLog) read(session string, after int64, yield func(json.RawMessage, error) bool) error {
	file, err := f.open(session)
	if file == nil {
		return err
	}
	defer file.Close()
	_, end, err := newestHead(file, func(Head) bool { return true })
	if err != nil {
		return err
	}
	var before Head
	var start int64
	if after > 0 {
		before, start, err = newestHead(file, func(h Head) bool { return h.Last <= after })
	}
	if err != nil || start >= end {
		return err
	}
	lines := bufio.NewReader(io.NewSectionReader(file, start, end-start))
	for seq := before.Last; ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if bytes.HasPrefix(line, headPrefix) {
			continue
		}
		seq++
		if seq > after && !yield(line[:len(line)-1], nil) {
			return nil
		}
	}
}

// newestHead reads the file backwards. It returns the first head that wanted accepts, and the offset after its line.
// Both are zero if there is none.
func newestHead(file *os.File, wanted func(Head) bool) (_ Head, end int64, err error) {
	info, err := file.Stat()
	if err != nil {
		return Head{}, 0, err
	}
	var unread []byte // from offset on, less the lines that have been looked at
	offset := info.Size()
	for offset > 0 || len(unread) > 0 {
		start := bytes.LastIndexByte(unread[:max(0, len(unread)-1)], '\n') + 1
		if start == 0 && offset > 0 {
			more := make([]byte, min(offset, max(4096, int64(len(unread)))))
			offset -= int64(len(more))
			if _, err := file.ReadAt(more, offset); errors.Is(err, io.EOF) {
				return newestHead(file, wanted) // an append has cut off a torn end
			} else if err != nil {
				return Head{}, 0, err
			}
			unread = slices.Concat(more, unread)
			continue
		}
		var line headLine
		text := unread[start:]
		isHead := bytes.HasPrefix(text, headPrefix) && bytes.HasSuffix(text, []byte("\n")) && json.Unmarshal(text, &line) == nil
		if isHead && line.Version > fileVersion {
			return Head{}, 0, fmt.Errorf("%w (event log format %d; this one reads up to %d)", agent.ErrVersion, line.Version, fileVersion)
		}
		if isHead && wanted(line.Head) {
			return line.Head, offset + int64(len(unread)), nil
		}
		unread = unread[:start]
	}
	return Head{}, 0, nil
}

func (f fileLog) Due(ctx context.Context) (due []string, err error) {
	marks, err := os.ReadDir(filepath.Join(f.dir, "due"))
	for _, mark := range marks {
		if f.isDue(ctx, mark.Name()) {
			due = append(due, mark.Name())
		}
	}
	return due, err
}

// isDue removes a mark that a crash has left behind.
func (f fileLog) isDue(ctx context.Context, session string) bool {
	unlock, err := f.lock(ctx, session)
	if err != nil {
		return false
	}
	defer unlock()
	head, err := f.Head(ctx, session)
	if err == nil && !head.Due {
		_ = os.Remove(f.duePath(session)) // the next look tries again
	}
	return head.Due
}

func (f fileLog) Delete(ctx context.Context, session string) error {
	unlock, err := f.lock(ctx, session)
	if err != nil {
		return err
	}
	err = os.Remove(f.path(session))
	_ = os.Remove(f.lockPath(session)) // only its holder may; it is empty, so harmless if it stays
	unlock()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
