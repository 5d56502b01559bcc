package journal

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"time"
)

// A manifest is a stored scan. The next process starts from the newest, and a watch that was killed is finished from its own.
const manifestHeader = "architect manifest 1\n"

// A snapshot is the manifest that this process last read or wrote.
type snapshot struct {
	name  string
	tree  *folder
	epoch string // of the store when it was; see collect
}

var errManifest = errors.New("the manifest cannot be read")

// baseline returns the newest scan that is known, or nil.
func (j *Journal) baseline() *folder {
	epoch := j.epoch()
	if j.tree != nil && j.snapshot.epoch == epoch && j.store.has(manifestsDir+"/"+j.snapshot.name) {
		return j.tree
	}
	j.tree, j.snapshot = nil, snapshot{epoch: epoch}
	if names := j.store.list(manifestsDir); len(names) > 0 {
		if tree, err := j.readManifest(slices.Max(names)); err == nil { // without one, every file is read again
			j.tree, j.snapshot.name, j.snapshot.tree = tree, slices.Max(names), tree
		}
	}
	return j.tree
}

// sinceSnapshot returns how the tree differs from a stored manifest. It writes a new one when that is about as cheap.
func (j *Journal) sinceSnapshot(tree *folder, renew bool) ([]File, error) {
	if j.snapshot.tree != nil && !renew {
		files := compare(nil, ".", j.snapshot.tree, tree)
		if int64(len(files)) <= 50+tree.count/100 && sameSkips(j.snapshot.tree, tree) {
			return files, nil
		}
	}
	name := strconv.FormatInt(time.Now().UnixNano(), 10)
	if err := j.store.put(manifestsDir+"/"+name, tree.encode(append(make([]byte, 0, 100*tree.count), manifestHeader...)), false); err != nil {
		return nil, storageError(err)
	}
	j.snapshot.name, j.snapshot.tree = name, tree
	j.removeOldManifests(name)
	return nil, nil
}

// sameSkips reports whether two scans looked into the same folders, of those that both found.
func sameSkips(a, b *folder) bool {
	if a == b || a == nil || b == nil {
		return true
	}
	for i := range b.entries {
		n := &b.entries[i]
		if old := a.find(n.name); old == nil && n.skipped != notSkipped || old != nil && (old.skipped != n.skipped || !sameSkips(old.folder, n.folder)) {
			return false
		}
	}
	return true
}

func (j *Journal) removeOldManifests(newest string) {
	used := []string{newest}
	for _, p := range j.pendings() {
		used = append(used, p.Manifest)
	}
	for _, name := range j.store.list(manifestsDir) {
		if !slices.Contains(used, name) {
			j.store.remove(manifestsDir + "/" + name)
		}
	}
}

func (f *folder) encode(data []byte) []byte {
	data = binary.AppendVarint(data, int64(len(f.entries)))
	for i := range f.entries {
		n := &f.entries[i]
		flags := int64(n.skipped) << 2
		if n.settled {
			flags |= 1
		}
		if n.folder != nil {
			flags |= 2
		}
		for _, number := range [...]int64{
			flags, n.stamp.size, n.stamp.modified, n.stamp.changed, int64(n.stamp.inode), int64(n.stamp.mode),
			int64(n.version.Mode), n.version.Size, int64(len(n.name)), int64(len(n.version.ID)),
		} {
			data = binary.AppendVarint(data, number)
		}
		if data = append(append(data, n.name...), n.version.ID...); n.folder != nil {
			data = n.folder.encode(data)
		}
	}
	return data
}

func (j *Journal) readManifest(name string) (*folder, error) {
	data, err := read(j.store, manifestsDir+"/"+name)
	if err != nil {
		return nil, err
	}
	return decodeManifest(data)
}

func decodeManifest(data []byte) (*folder, error) {
	d := &decoder{data: data, text: string(data)}
	if d.string(int64(len(manifestHeader))) != manifestHeader {
		return nil, errManifest
	}
	if tree := d.folder(); !d.failed && d.at == len(data) {
		return tree, nil
	}
	return nil, errManifest
}

type decoder struct {
	data   []byte
	text   string // the same bytes, which all names share
	at     int
	failed bool
}

func (d *decoder) number() int64 {
	value, n := binary.Varint(d.data[d.at:])
	d.at, d.failed = d.at+max(n, 0), d.failed || n <= 0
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

func (d *decoder) folder() *folder {
	const smallestNode = 10
	count := d.number()
	if d.failed = d.failed || count < 0 || count > int64(len(d.data)-d.at)/smallestNode; d.failed {
		return &folder{}
	}
	f := &folder{entries: make([]node, count), count: count}
	for i := 0; i < len(f.entries) && !d.failed; i++ {
		n, flags := &f.entries[i], d.number()
		n.settled, n.skipped = flags&1 != 0, skip(flags>>2)
		n.stamp = stamp{d.number(), d.number(), d.number(), uint64(d.number()), fs.FileMode(d.number())}
		n.version = Version{Mode: fs.FileMode(d.number()), Size: d.number()}
		nameLength, idLength := d.number(), d.number()
		if n.name, n.version.ID = d.string(nameLength), d.string(idLength); flags&2 != 0 {
			n.folder = d.folder()
			f.count += n.folder.count
		}
	}
	return f
}
