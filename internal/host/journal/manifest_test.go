package journal

import (
	"io/fs"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/host"
)

func FuzzManifest(f *testing.F) {
	file := host.Node{Name: "a", Flags: host.Settled, Stamp: host.Stamp{Size: 1, Inode: 4, Mode: 0o644}, Version: host.VersionOf(0o644, []byte("a"))}
	dir := host.Node{Name: "dir", Stamp: host.Stamp{Mode: fs.ModeDir}, Folder: &host.Folder{Entries: []host.Node{file}}}
	f.Add(encodeFolder([]byte(manifestHeader), &host.Folder{Entries: []host.Node{dir}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if tree, err := decodeManifest(data); err == nil {
			again, err := decodeManifest(encodeFolder([]byte(manifestHeader), tree))
			is.New(t).NoErr(err)
			is.New(t).Equal(again, tree)
		}
	})
}
