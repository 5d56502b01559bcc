// Package journal records what changes in a workspace, and keeps what is needed to take it back.
//
// All work happens in a transaction, whose life [host.State] shows. Begin looks at the files and repositories, End
// looks again, and the difference is a record. Content is kept once, under the name that git would give it. What git
// has already is kept as a hard link to git's own file.
//
// # Invariants
//
//  1. Before work begins, what it could destroy is stored, and so is the open transaction. So after a crash, any
//     process can end the transaction. What cannot be stored has a version that says so.
//  2. A change belongs to one record. Each new record is told to the transactions that are still open, and they leave
//     it out.
//  3. A record's state is changed only by Keep and Revert. It is never inferred from the files.
//  4. A revert destroys nothing. It stores what it replaces, and its own record, before the first write. If it stops
//     halfway, it can be repeated.
//  5. Content is deleted only if every record and manifest was listed and read, and none of them names it.
//  6. A request's records are dropped together, and never those of the newest request.
//  7. Recording writes nothing in a repository, but to mend a file that git can no longer read. A revert puts objects
//     back, and removes one only with a whole repository that the reverted work made.
//  8. No secret file's content is stored, and no key that the rules name. A secret of the workspace's that any other
//     item holds is cut out of it, and kept encrypted.
//
// # Lock order
//
// A lock is taken only while holding none that comes later here.
//
//  1. The turn, which a transaction with the scope [host.Everything] holds from Begin to End. It is a lock file.
//  2. Journal.mu, for this process.
//  3. The shelf's lock, for all processes that share the store. [Journal.exclusive] takes 2 and 3.
//  4. The write lock, while files are replaced. It is a lock file, for processes that share no store.
//  5. The mutexes inside the store and the shelf.
//
// The hold on an open transaction is no part of this order, as nobody waits for it. It only shows that its process lives.
package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/history"
	"github.com/architect-sdk/architect/internal/host/scan"
	"github.com/architect-sdk/architect/internal/lockfile"
	"github.com/architect-sdk/architect/internal/mask"
)

// The limits. docs/journal.md states them.
const (
	maxEntries      = 1_000_000 // files and folders in a workspace
	maxHomeEntries  = 50_000    // the same, if the workspace is the user's home folder
	maxListedBytes  = 8 << 30   // of the files that git would show
	maxIgnoredBytes = 1 << 30   // of ignored files; the largest are not stored
	maxBuiltBytes   = 100 << 20 // the same, for those that a build writes
	maxHistoryCopy  = 2 << 30   // of git's objects, where they cannot be linked
	maxRecords      = 500
	maxRecordBytes  = 1 << 30 // of old content that only records need
)

// A Journal is the record of one workspace. Several processes may use one stored journal at once.
type Journal struct {
	root    files.Root
	id      string
	scanner scan.Scanner
	own     []fs.FileInfo
	home    string // the folder of all workspaces' stores, or ""

	findSecrets func(host.Rules, *host.Folder) *mask.Masker
	recoverNote func(host.Rules, []byte, time.Time)
	vault       vault
	lastSecrets atomic.Pointer[ownSecrets] // it only saves work

	mu      sync.Mutex
	store   *store
	located bool       // the store has been found, and is in the present format
	rules   host.Rules // of the operation under way
	history history.Reader
	open    map[host.Token]*transaction
	mark    *host.Folder // in a fork, the files that it began with
	// The rest only saves work.
	entriesSeen func() int
	tree        *host.Folder // the newest scan
	watch       scan.Watch
	snapshot    snapshot
	request     string // of the newest scan
	states      map[host.Path]storedState
	newest      entry       // the record that this process pushed last
	counted     []stack     // those whose counter this process has checked
	added       int64       // bytes, since the last clean-up
	sealedFor   *ownSecrets // what sealOlder last dealt with
	live        int         // records, after the last clean-up
}

// Options are the settings of a [Journal].
type Options struct {
	// ID is the workspace's identity.
	ID string
	// Home holds the stores of all workspaces. Without it, the store is a temporary file that ends with the process.
	Home string
	// Own files are written by this process, as its log is, and never count as changed.
	Own []fs.FileInfo
	// Secrets returns the workspace's secrets. It is given each new scan, or else nil.
	Secrets func(rules host.Rules, scanned *host.Folder) *mask.Masker
	// Entries returns about how many files and folders the workspace has, or 0.
	Entries func() int
	// KeyFile holds the key with which a stored journal encrypts those. It should lie outside Home.
	KeyFile string
	// Recover acts on a note that [Journal.LeaveNote] stored for a process that died. Ended is the latest time at which that lived.
	Recover func(rules host.Rules, note []byte, ended time.Time)
}

// New returns the journal of the scanner's folder. Nothing is written until it is needed.
func New(scanner scan.Scanner, options Options) *Journal {
	j := &Journal{
		root: scanner.Root, id: options.ID, scanner: scanner, own: options.Own, home: options.Home,
		history: history.Reader{Root: scanner.Root, Indexes: scanner.Indexes},
		open:    map[host.Token]*transaction{}, states: map[host.Path]storedState{},
		store: &store{shelf: &scratchShelf{}}, located: true, findSecrets: options.Secrets, entriesSeen: options.Entries, vault: newVault(""),
		recoverNote: options.Recover,
	}
	if j.home != "" {
		j.store.shelf, j.located = &folderShelf{dir: j.Folder()}, false
		j.vault = newVault(options.KeyFile)
	}
	return j
}

// Folder returns where the journal is stored, or "".
func (j *Journal) Folder() string {
	if j.home == "" {
		return ""
	}
	return filepath.Join(j.home, j.id)
}

// Close frees the journal's open files. A transaction that is still open is left as a crash would leave it.
func (j *Journal) Close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, t := range j.open {
		j.release(t)
	}
	j.watch.Close()
	j.store.closePacks()
	j.store.close()
}

// exclusive runs do while nothing else uses the journal, in this process or another.
// It first ends the transactions of processes that were killed.
func (j *Journal) exclusive(ctx context.Context, rules host.Rules, do func() error) error {
	return j.locked(ctx, rules, func() error {
		if err := j.recoverAll(ctx, rules); err != nil {
			return err
		}
		return do()
	})
}

func (j *Journal) locked(ctx context.Context, rules host.Rules, do func() error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.rules = rules
	if !j.located {
		j.adoptStore()
	}
	unlock, err := j.store.lock(ctx)
	if ctx.Err() != nil && err != nil {
		return ctx.Err()
	}
	if err != nil {
		return storageError(err)
	}
	defer unlock()
	defer j.store.closePacks()
	if !j.located {
		if err := j.migrate(rules); err != nil {
			return err
		}
		j.located = true
	}
	return do()
}

// unused reports a journal that has never been written, so that reading it need not create it.
func (j *Journal) unused() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.located {
		return false
	}
	j.adoptStore()
	_, err := os.Stat(j.Folder())
	return errors.Is(err, fs.ErrNotExist)
}

// lockAcross takes one of the locks that hold for all processes on this machine, whatever their stores.
// With no temporary folder to keep the lock in, it goes on without it.
func (j *Journal) lockAcross(ctx context.Context, purpose string) (unlock func(), err error) {
	lock, err := lockfile.Wait(ctx, filepath.Join(os.TempDir(), fmt.Sprintf("architect-%d-%s.%s", os.Getuid(), j.id, purpose)))
	if err != nil {
		return func() {}, ctx.Err()
	}
	return lock.Delete, nil
}

func storageError(err error) error {
	if err == nil || errors.Is(err, host.ErrStorage) {
		return err
	}
	return fmt.Errorf("%w: %w", host.ErrStorage, err)
}
