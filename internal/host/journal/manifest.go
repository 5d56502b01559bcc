package journal

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"github.com/architect-sdk/architect/internal/host"
)

// A manifest is a stored scan. The next process starts from the newest, and a transaction that was killed is ended
// from its own.
const manifestHeader = "architect manifest 2\n"

// A snapshot is the manifest that this process last read or wrote.
type snapshot struct {
	name  string
	tree  *host.Folder
	epoch string // of the store at that time; see collect
}

var errManifest = errors.New("the manifest cannot be read")

// baseline returns the newest scan whose content is known to be stored, or nil. Without one, every file is read again.
func (j *Journal) baseline() *host.Folder {
	epoch := j.epoch()
	if j.tree != nil && j.snapshot.epoch == epoch && j.store.has(manifestsDir+"/"+j.snapshot.name) {
		return j.tree
	}
	j.tree, j.snapshot, j.request = nil, snapshot{epoch: epoch}, ""
	clear(j.states)
	if names, _ := j.store.list(manifestsDir); len(names) > 0 {
		newest := slices.Max(names)
		if tree, err := j.readManifest(newest); err == nil {
			j.tree, j.snapshot.name, j.snapshot.tree = tree, newest, tree
		}
	}
	return j.tree
}

// sinceSnapshot returns how the tree differs from a stored manifest. It writes a new one when that is about as cheap.
func (j *Journal) sinceSnapshot(tree *host.Folder) ([]host.Change, error) {
	if j.snapshot.tree != nil && sameKinds(j.snapshot.tree, tree) {
		changes := compare(nil, ".", j.snapshot.tree, tree)
		if len(changes) <= 50+tree.Count/100 {
			return changes, nil
		}
	}
	return nil, j.writeManifest(tree)
}

// sameKinds reports whether two scans agree on what is ignored and what is recorded, as a list of changes cannot say that.
func sameKinds(before, after *host.Folder) bool {
	const kinds = host.Ignored | host.Generated | host.Bulky | host.Private
	same := true
	pairs(before, after, func(a, b *host.Node) {
		inBoth := a.Name == b.Name
		if inBoth && a.Flags&kinds != b.Flags&kinds || !inBoth && b.Is(host.Generated|host.Bulky|host.Private) {
			same = false
		}
		if same && !b.Is(host.Generated|host.Bulky) {
			same = sameKinds(a.Folder, b.Folder)
		}
	})
	return same
}

func (j *Journal) writeManifest(tree *host.Folder) error {
	const usualEntry = 100 // bytes
	name := strconv.FormatInt(time.Now().UnixNano(), 10)
	data := append(make([]byte, 0, usualEntry*tree.Count), manifestHeader...)
	if err := j.store.put(manifestsDir+"/"+name, encodeFolder(data, tree), false); err != nil {
		return storageError(err)
	}
	j.snapshot.name, j.snapshot.tree = name, tree
	return j.removeManifests(name)
}

// removeManifests deletes all but the newest and those of open transactions.
func (j *Journal) removeManifests(newest string) error {
	open, err := j.pendings()
	if err != nil {
		return err
	}
	names, err := j.store.list(manifestsDir)
	for _, name := range names {
		inUse := slices.ContainsFunc(open, func(p *pending) bool { return p.Manifest == name })
		if name != newest && !inUse {
			j.store.remove(manifestsDir + "/" + name)
		}
	}
	return err
}

// kinds gives each kind of version its number in a manifest.
var kinds = []host.Kind{host.Absent, host.Dir, host.Blob, host.Unread, host.GitObject}

func encodeFolder(data []byte, f *host.Folder) []byte {
	data = appendStamp(data, f.Listed)
	data = binary.AppendVarint(data, int64(f.Rules))
	data = binary.AppendVarint(data, int64(len(f.Entries)))
	for i := range f.Entries {
		n := &f.Entries[i]
		data = appendStamp(appendText(data, n.Name), n.Stamp)
		data = appendText(data, n.Version.Hash)
		entered := int64(0)
		if n.Folder != nil {
			entered = 1
		}
		for _, number := range [...]int64{int64(slices.Index(kinds, n.Version.Kind)), int64(n.Version.Mode), n.Version.Size, int64(n.Flags), entered} {
			data = binary.AppendVarint(data, number)
		}
		if n.Folder != nil {
			data = encodeFolder(data, n.Folder)
		}
	}
	return data
}

func appendText(data []byte, text string) []byte {
	return append(binary.AppendVarint(data, int64(len(text))), text...)
}

func appendStamp(data []byte, s host.Stamp) []byte {
	for _, number := range [...]int64{s.Size, s.Modified, s.Changed, int64(s.Inode), int64(s.Mode)} {
		data = binary.AppendVarint(data, number)
	}
	return data
}

func (j *Journal) readManifest(name string) (*host.Folder, error) {
	data, err := read(j.store, manifestsDir+"/"+name)
	if err != nil {
		return nil, err
	}
	return decodeManifest(data)
}

func decodeManifest(data []byte) (*host.Folder, error) {
	d := &decoder{data: data, text: string(data)}
	var tree *host.Folder
	switch d.string(int64(len(manifestHeader))) {
	case manifestHeader:
		tree = d.folder()
	case manifest1Header:
		tree = d.folder1()
	}
	if tree == nil || d.failed || d.at != len(data) {
		return nil, errManifest
	}
	return tree, nil
}

type decoder struct {
	data   []byte
	text   string // the same bytes, which all names share
	at     int
	failed bool
}

func (d *decoder) number() int64 {
	value, n := binary.Varint(d.data[d.at:])
	if n <= 0 {
		d.failed = true
		return 0
	}
	d.at += n
	return value
}

func (d *decoder) string(length int64) string {
	if length < 0 || length > int64(len(d.data)-d.at) {
		d.failed = true
		return ""
	}
	d.at += int(length)
	return d.text[d.at-int(length) : d.at]
}

func (d *decoder) stamp() host.Stamp {
	return host.Stamp{Size: d.number(), Modified: d.number(), Changed: d.number(), Inode: uint64(d.number()), Mode: fs.FileMode(d.number())}
}

// entries makes room for as many entries as the next number says, if the rest of the data could hold them.
func (d *decoder) entries() []host.Node {
	const smallestNode = 10
	count := d.number()
	if count < 0 || count > int64(len(d.data)-d.at)/smallestNode {
		d.failed = true
		return nil
	}
	return make([]host.Node, count)
}

func (d *decoder) folder() *host.Folder {
	f := &host.Folder{Listed: d.stamp(), Rules: uint64(d.number()), Entries: d.entries()}
	for i := 0; i < len(f.Entries) && !d.failed; i++ {
		n := &f.Entries[i]
		n.Name, n.Stamp = d.string(d.number()), d.stamp()
		n.Version.Hash = d.string(d.number())
		n.Version.Kind = kinds[uint64(d.number())%uint64(len(kinds))]
		n.Version.Mode, n.Version.Size = fs.FileMode(d.number()), d.number()
		n.Flags = host.Flags(d.number())
		if d.number() != 0 {
			n.Folder = d.folder()
		}
	}
	f.Sum()
	return f
}
