// Package journal records what changes in a folder, and keeps what is needed to take it back.
//
// A [Watch] compares the folder before and after one call, and commits the difference as a [Record]. Content is kept
// once, under the name that git would give it. What git has already is kept as a hard link to git's own file.
// The journal never writes in a repository, except to bring back one that a call destroyed.
package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
)

// The limits. docs/files.md states them.
const (
	// MaxFileSize is the size of the largest file whose content is kept.
	MaxFileSize = 64 << 20

	maxEntries        = 1_000_000 // files and folders in a workspace
	maxHomeEntries    = 50_000    // the same, if the workspace is the user's home folder
	maxIgnoredEntries = 50_000    // in one ignored folder; a larger one is left out
	maxListedBytes    = 8 << 30   // of the files that git would show
	maxIgnoredBytes   = 1 << 30   // of ignored files; the content of further ones is not kept
	maxHistoryCopy    = 2 << 30   // of git's objects, where they cannot be linked

	maxRecords     = 500
	maxRecordBytes = 1 << 30 // of old content that only records need
)

var (
	// ErrStorage means that the journal could not write its own files.
	ErrStorage = errors.New("the journal cannot be written, so no change could be undone")
	// ErrTooLarge means that the folder is past the limits.
	ErrTooLarge = errors.New("the workspace is too large to record what commands change")
)

// A Journal is the record of one folder. Several processes may use one stored journal at once.
type Journal struct {
	root  *os.Root
	dir   string
	store *store

	glanced sync.Map // spares each of a call's hooks from reading the same files again

	mu sync.Mutex
	// These spare a scan from reading again what has not changed.
	tree     *folder
	snapshot snapshot
	indexes  map[string]cachedIndex
	added    int64 // bytes, since the last clean-up
	watching bool  // this process has scanned the tree
}

// Rules are what one use of the journal must leave out.
type Rules struct {
	// Private paths are not looked at.
	Private []string
	// Guarded, if set, names paths that count as listed even where git ignores them, so that their changes are judged.
	Guarded func(name string) bool
	// Own files are written by this process, as its log is, and never count as changed.
	Own []fs.FileInfo
	// Secrets are cut out of all content that is stored.
	Secrets []string
}

// New returns the journal of the folder dir, which root has open. It is stored in the folder at, or if that is "",
// in a temporary file that lasts no longer than the process. Nothing is written until it is needed.
func New(root *os.Root, dir, at string) *Journal {
	var s shelf = &folderShelf{dir: at}
	if at == "" {
		s = &scratchShelf{}
	}
	return &Journal{root: root, dir: dir, store: &store{shelf: s}}
}

// Close frees the journal's open files. A journal with no folder is gone afterwards.
func (j *Journal) Close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.store.closePacks()
	j.store.close()
}

// Exclusive runs do while nothing else uses the journal, in this process or another.
func (j *Journal) Exclusive(ctx context.Context, do func() error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	unlock, err := j.store.lock(ctx)
	if err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return storageError(err)
	}
	defer unlock()
	defer j.store.closePacks()
	return do()
}

func storageError(err error) error {
	if err == nil || errors.Is(err, ErrStorage) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrStorage, err)
}
