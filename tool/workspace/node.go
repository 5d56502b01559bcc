package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/journal"
	"github.com/architect-sdk/architect/internal/state"
)

// MaxFileSize is the size in bytes of the largest file that can be changed, deleted or read whole.
const MaxFileSize = 16 << 20

// A node is what is at a path: a file, a link (Data is its target), a folder or nothing.
// A dry run stores these in its session.
type node struct {
	Exists bool        `json:"exists"`
	Mode   fs.FileMode `json:"mode,omitempty"`
	Data   []byte      `json:"data,omitempty"`
	// Holes is where keys were cut out of Data, in a node that is stored.
	Holes []journal.Hole `json:"holes,omitempty"`

	usualMode bool // a new file, whose mode the umask decides
}

// same compares kind and content, not permissions.
func (n node) same(other node) bool {
	return n.Exists == other.Exists && n.Mode.Type() == other.Mode.Type() && bytes.Equal(n.Data, other.Data)
}

func (n node) version() journal.Version {
	if !n.Exists {
		return journal.Version{}
	}
	return journal.VersionOf(n.Mode, n.Data)
}

// The tables that a workspace keeps in a session. Each has one key for each path.
const (
	overlayTable = "overlay" // *node, shared with sub-agents
	knownTable   = "known"   // the digest of the content that the model has seen
)

func (w *Workspace) key(table, name string) state.Name {
	if w.dryRun {
		table = "dry-" + table
	}
	return state.Name{Life: state.Session, Key: "workspace." + w.id + "." + table + ":" + name}
}

// stored returns the node that a shared table holds for a path, or nil.
func (w *Workspace) stored(ctx context.Context, table, name string) (*node, error) {
	n, _, err := state.Get[*node](state.From(ctx).ForWorkspace(), w.key(table, name))
	if n == nil || len(n.Holes) == 0 {
		return n, err
	}
	data, err := journal.Sealed{Data: n.Data, Holes: n.Holes}.Open(redact.From(ctx).Values(), func() []byte {
		_, onDisk := w.journal.Peek(name)
		return onDisk
	})
	return &node{Exists: n.Exists, Mode: n.Mode, Data: data}, err
}

func (w *Workspace) store(ctx context.Context, table, name string, n *node) error {
	sealed := journal.Seal(n.Data, redact.From(ctx).Values())
	return state.Set(state.From(ctx).ForWorkspace(), w.key(table, name), &node{Exists: n.Exists, Mode: n.Mode, Data: sealed.Data, Holes: sealed.Holes})
}

// storedPaths lists a shared table's paths in order.
func (w *Workspace) storedPaths(ctx context.Context, table string) []string {
	return state.From(ctx).ForWorkspace().Keys(w.key(table, "").Key)
}

// overlaid returns what a dry run has put at a path, or nil if the disk decides.
func (w *Workspace) overlaid(ctx context.Context, name string) (*node, error) {
	for at := name; w.dryRun && at != "."; at = path.Dir(at) {
		n, err := w.stored(ctx, overlayTable, at)
		if err != nil || n != nil && at == name {
			return n, err
		}
		if n != nil {
			return &node{}, nil // a folder that the run made or removed has nothing on disk below it
		}
	}
	return nil, nil
}

func (w *Workspace) lstat(ctx context.Context, name string) (fs.FileInfo, error) {
	n, err := w.overlaid(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case n == nil:
		return w.root.Lstat(name)
	case !n.Exists:
		return nil, syscall.ENOENT
	}
	return nodeInfo{path.Base(name), n}, nil
}

// load reads what is at a resolved path. It does not follow a link there.
func (w *Workspace) load(ctx context.Context, name string) (node, error) {
	info, err := w.lstat(ctx, name)
	if disk.IsMissing(err) {
		return node{}, nil
	} else if err != nil {
		return node{}, explain(name, err)
	}
	if overlaid, ok := info.(nodeInfo); ok {
		return *overlaid.node, nil
	}
	n := node{Exists: true, Mode: info.Mode()}
	switch {
	case n.Mode.IsDir():
	case n.Mode&fs.ModeSymlink != 0:
		var target string
		target, err = w.root.Readlink(name)
		n.Data = []byte(target)
	default:
		n.Data, err = w.readWhole(name, info)
	}
	if err != nil {
		return node{}, explain(name, err)
	}
	return n, nil
}

var (
	errTooLarge = fmt.Errorf("larger than %d MB, the limit for changing a file or reading it whole", MaxFileSize>>20)
	errSpecial  = errors.New("a pipe, socket or device, not a file")
)

func (w *Workspace) readWhole(name string, info fs.FileInfo) ([]byte, error) {
	if info.Size() > MaxFileSize {
		return nil, errTooLarge
	}
	file, err := w.open(name, info)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(file, MaxFileSize+1)); err != nil {
		return nil, err
	}
	if data.Len() > MaxFileSize {
		return nil, errTooLarge
	}
	return data.Bytes(), nil
}

func (w *Workspace) open(name string, info fs.FileInfo) (*os.File, error) {
	if !info.Mode().IsRegular() && !info.IsDir() {
		return nil, errSpecial
	}
	return w.root.OpenFile(name, os.O_RDONLY|nonBlocking, 0)
}

type nodeInfo struct {
	name string
	node *node
}

func (i nodeInfo) Name() string       { return i.name }
func (i nodeInfo) Size() int64        { return int64(len(i.node.Data)) }
func (i nodeInfo) Mode() fs.FileMode  { return i.node.Mode }
func (i nodeInfo) ModTime() time.Time { return time.Time{} }
func (i nodeInfo) IsDir() bool        { return i.node.Mode.IsDir() }
func (i nodeInfo) Sys() any           { return nil }
