package store

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/internal/format"
	"github.com/architect-sdk/architect/internal/lockfile"
	"github.com/architect-sdk/architect/internal/sessionid"
)

const (
	extension = ".jsonl"
	maxSize   = 1 << 30 // a session is loaded whole
)

var errTooLarge = errors.New("a session may take at most 1 GB: begin a new one")

// Files returns a store that keeps each session in dir as ID.jsonl, one [agent.Record] a line, readable by the
// current user only. Lines are only appended, so a crash can tear the last one at most, and that one is then ignored.
// A session may take 1 GB. The folder is made at the first save.
func Files(dir string) Store { return &files{dir: dir, held: map[string]*log{}} }

type files struct {
	dir  string
	mu   sync.Mutex
	held map[string]*log // the sessions that this store has locked
	// described spares a service from opening every tenant's sessions each time that one lists its own.
	described map[string]description
}

// A description is what a session's file said when it had a size and a time.
type description struct {
	Info
	size int64
}

// Folder implements [agent.FolderStore].
func (f *files) Folder() string { return f.dir }

// path refuses any id that could be more than a file's name.
func (f *files) path(id string) (string, error) {
	if f.dir == "" {
		return "", errors.New("the store's folder has no name")
	}
	if err := sessionid.Check(id); err != nil {
		return "", fmt.Errorf("%w: %w", ErrNotFound, err)
	}
	return filepath.Join(f.dir, id+extension), nil
}

func (f *files) lockPath(id string) string { return filepath.Join(f.dir, ".locks", id) }

func (f *files) Lock(_ context.Context, id string) (unlock func(), err error) {
	path, err := f.path(id)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(f.lockPath(id)), 0o700); err != nil {
		return nil, err
	}
	lock, err := lockfile.Try(f.lockPath(id))
	if errors.Is(err, lockfile.ErrHeld) {
		return nil, agent.ErrBusy
	} else if err != nil {
		return nil, err
	}
	l := &log{path: path}
	f.mu.Lock()
	f.held[id] = l
	f.mu.Unlock()
	return sync.OnceFunc(func() {
		f.mu.Lock()
		delete(f.held, id)
		f.mu.Unlock()
		l.close()
		lock.Release()
	}), nil
}

func (f *files) Append(ctx context.Context, record *agent.Record) error {
	f.mu.Lock()
	l := f.held[record.Session]
	f.mu.Unlock()
	if l != nil {
		return l.append(record)
	}
	unlock, err := f.Lock(ctx, record.Session)
	if err != nil {
		return err
	}
	defer unlock()
	return f.Append(ctx, record)
}

// open opens a session's file for reading.
func (f *files) open(id string) (*os.File, error) {
	path, err := f.path(id)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && info.Size() > maxSize {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s", ErrNotFound, id)
	}
	return file, err
}

// Skim implements [format.Skimmer].
func (f *files) Skim(id string) (format.Ending, error) {
	file, err := f.open(id)
	if err != nil {
		return format.Ending{}, err
	}
	defer file.Close()
	return format.Skim(wholeLines(file))
}

func (f *files) Load(_ context.Context, id string) (*agent.Session, error) {
	file, err := f.open(id)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return agent.Restore(func(yield func(*agent.Record, error) bool) {
		count := 0
		for line, err := range wholeLines(file) {
			var record agent.Record
			if count++; err == nil {
				// A newer format need not fit these fields, and Restore says so better.
				if err = json.Unmarshal(line, &record); err != nil && record.Version <= 1 {
					err = fmt.Errorf("%s is damaged at line %d: %w", file.Name(), count, err)
				} else {
					err = nil
				}
			}
			if !yield(&record, err) {
				return
			}
		}
		if count == 0 {
			yield(nil, fmt.Errorf("%w: %s", ErrNotFound, id))
		}
	})
}

func (f *files) List(ctx context.Context) ([]Info, error) {
	return f.ListFrom(ctx, nil, Info{}, math.MaxInt)
}

// ListFrom implements [Pager]. It opens only as many files as it takes to fill the page.
func (f *files) ListFrom(_ context.Context, labels agent.Labels, after Info, limit int) ([]Info, error) {
	entries, err := os.ReadDir(f.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f.mu.Lock()
	earlier := f.described
	f.mu.Unlock()
	var all []Info
	sizes, described := make(map[string]int64, len(entries)), make(map[string]description, len(earlier))
	for _, entry := range entries {
		id, isSession := strings.CutSuffix(entry.Name(), extension)
		if !isSession || !entry.Type().IsRegular() {
			continue
		}
		stat, err := entry.Info()
		if err != nil { // it has just been deleted
			continue
		}
		all, sizes[id] = append(all, Info{ID: id, Updated: stat.ModTime()}), stat.Size()
		if known := earlier[id]; !known.Damaged && known.size == stat.Size() && known.Updated.Equal(stat.ModTime()) {
			described[id] = known
		}
	}
	page := choose(all, labels, after, limit, func(info Info) Info {
		if _, known := described[info.ID]; !known {
			described[info.ID] = description{f.describe(info), sizes[info.ID]}
		}
		return described[info.ID].Info
	})
	for i := range page {
		page[i].Labels = maps.Clone(page[i].Labels)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.described = described
	return page, nil
}

// describe reads a session's first records and its last one only. A damaged session is still listed, so that it can be deleted.
func (f *files) describe(info Info) Info {
	const titleWithin = 3 // records. A session may be saved before its first request
	info.Damaged = true
	file, err := os.Open(filepath.Join(f.dir, info.ID+extension))
	if err != nil {
		return info
	}
	defer file.Close()
	lines := bufio.NewReader(file)
	for read, sound := 0, 0; info.Title == "" && sound < titleWithin; read++ {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		var record agent.Record
		if err := json.Unmarshal(line, &record); err == nil && record.Version == 1 || record.Version > 1 { // Load explains a newer format
			info.Title, info.Workspace, info.Labels, info.Damaged = record.Title, record.Workspace, record.Labels, info.Damaged && read > 0
			sound++
		}
	}
	last := lastRecord(file) // the session may have moved
	info.Workspace, info.WorkspaceID = cmp.Or(last.Workspace, info.Workspace), last.WorkspaceID
	return info
}

func (f *files) Delete(ctx context.Context, id string) error {
	path, err := f.path(id)
	if err != nil {
		return err
	}
	unlock, err := f.Lock(ctx, id)
	if err != nil {
		return err
	}
	err = os.Remove(path)
	_ = os.Remove(f.lockPath(id)) // only its holder may; it is empty, so harmless if it stays
	unlock()
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %s", ErrNotFound, id)
	}
	return err
}
