// Package local is the host for a folder on this machine.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/buildtools"
	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/host/journal"
	"github.com/architect-sdk/architect/internal/host/sandbox"
	"github.com/architect-sdk/architect/internal/host/scan"
	"github.com/architect-sdk/architect/internal/mask"
)

// A Host is a folder on this machine.
type Host struct {
	*journal.Journal
	root    files.Root
	spelled string // the folder's path before links were resolved
	info    host.Info
	scanner scan.Scanner
	secrets *secrets
	lookout *lookout
	temp    string  // as in Options
	forked  *forked // nil unless it came from Fork

	mu       sync.Mutex
	sessions map[host.Series]*sandbox.Session
	// warnings wait for a command that can show them.
	warnings []string
	// The rest only saves work.
	names     *host.Folder // the newest scan of any kind
	view      view
	committed map[string]bool // by path and content
}

var _ host.Host = (*Host)(nil)

// Options are the settings of a [Host].
type Options struct {
	// Checkpoints is the folder for all workspaces' journals. Without it, the journal lasts until the host is closed.
	Checkpoints string
	// Own files are written by this process, as its log is, and never count as changed.
	Own []fs.FileInfo
	// Temp is a temporary folder for all commands, in the place of one for each series. It must hold nothing of the host's.
	Temp string

	// id, if set, takes the place of the folder's own identity.
	id string
}

// Open opens an existing folder. It writes nothing there.
func Open(dir string, options Options) (*Host, error) {
	if dir == "" {
		return nil, errors.New(`the folder's name is empty; "." is the current one`)
	}
	spelled, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(spelled); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", dir)
	}
	root, err := files.Open(disk.RealPath(spelled))
	if err != nil {
		return nil, err
	}
	h := &Host{root: root, spelled: spelled, scanner: scan.Scanner{Root: root, Indexes: &git.Indexes{}}, secrets: newSecrets(nil), lookout: newLookout(root)}
	h.sessions, h.committed = map[host.Series]*sandbox.Session{}, map[string]bool{}
	h.info = host.Info{ID: cmp.Or(options.id, root.Identity()), Dir: root.Dir, OS: runtime.GOOS, Arch: runtime.GOARCH, Local: true}
	h.temp = options.Temp
	h.info.Home, _ = os.UserHomeDir() // without one, ~ means nothing
	if repository, ok := git.Project(root.Dir); ok {
		h.info.Prefix = strings.TrimSuffix(repository.Prefix(root.Dir), "/")
	}
	if options.Checkpoints != "" {
		options.Checkpoints = disk.RealPath(options.Checkpoints)
	}
	h.Journal = journal.New(h.scanner, journal.Options{
		ID: h.info.ID, Home: options.Checkpoints, Own: options.Own, Secrets: h.secretsForJournal, Entries: h.entriesSeen, KeyFile: keyFile(),
		Recover: h.cleanAfterKill,
	})
	h.info.Store = h.Folder()
	return h, nil
}

// keyFile returns where the key of this user's journals lies, or "". That is apart from the folders that people share or back up.
func keyFile() string { return disk.InCache("journal-v1.key") }

// Info implements [host.Host].
func (h *Host) Info() host.Info { return h.info }

// Secrets implements [host.Host].
func (h *Host) Secrets() *mask.Masker {
	h.refreshSecrets()
	return h.secrets.Masker
}

// Facts implements [host.Host].
func (h *Host) Facts(ctx context.Context, want host.Fact) (facts host.Facts, _ error) {
	if want&host.WantBranch != 0 {
		if repository, ok := git.Find(h.root.Dir); ok {
			facts.Branch = repository.Branch()
		}
	}
	if want&host.WantTools != 0 {
		facts.Tools = slices.DeleteFunc(buildtools.All(), func(name string) bool {
			_, err := exec.LookPath(name)
			return err != nil
		})
	}
	if want&host.WantPath != 0 {
		facts.Path = h.ownPath()
	}
	if want&host.WantCommits != 0 {
		facts.Commits = h.tips(ctx)
	}
	if want&host.WantHead != 0 {
		if repository, ok := h.project(); ok {
			facts.Head = repository.Head(ctx)
		}
	}
	if want&host.WantUnderWay != 0 {
		if repository, ok := git.Find(h.root.Dir); ok {
			facts.UnderWay = repository.UnderWay(ctx)
		}
	}
	return facts, nil
}

// ownPath returns the folders of PATH that a model could write. Those in the workspace are absolute.
func (h *Host) ownPath() (dirs []string) {
	for _, dir := range filepath.SplitList(lookUp(h.inFork(os.Environ()), "PATH")) {
		if !filepath.IsAbs(dir) {
			dirs = append(dirs, dir)
		} else if _, inside := h.relative(disk.RealPath(dir)); inside {
			dirs = append(dirs, disk.RealPath(dir))
		}
	}
	return dirs
}

// Close implements [host.Host].
func (h *Host) Close() error {
	h.mu.Lock()
	sessions := h.sessions
	h.sessions = nil
	h.mu.Unlock()
	var closing sync.WaitGroup
	closing.Go(h.lookout.close) // the kernel takes a while to free its watches, as it does the journal's
	for _, session := range sessions {
		session.Close()
	}
	h.Journal.Close()
	closing.Wait()
	err := h.root.Close()
	if h.forked != nil {
		h.forked.remove()
	}
	return err
}
