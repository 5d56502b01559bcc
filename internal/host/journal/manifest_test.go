package journal

import (
	"io/fs"
	"testing"

	"github.com/matryer/is"
)

func FuzzManifest(f *testing.F) {
	inner := &folder{entries: []node{{name: "a", settled: true, stamp: stamp{1, 2, 3, 4, 0o644}, version: VersionOf(0o644, []byte("a"))}}}
	f.Add((&folder{entries: []node{{name: "dir", version: VersionOf(fs.ModeDir, nil), folder: inner}}}).encode([]byte(manifestHeader)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if tree, err := decodeManifest(data); err == nil {
			again, err := decodeManifest(tree.encode([]byte(manifestHeader)))
			is.New(t).NoErr(err)
			is.New(t).Equal(again, tree)
		}
	})
}

func FuzzSeal(f *testing.F) {
	f.Add([]byte("a key-0123456789 k\x00e\x00y"), "key-0123456789", "key")
	f.Fuzz(func(t *testing.T, content []byte, a, b string) {
		whole, err := Seal(content, []string{a, b}).Open([]string{a, b}, func() []byte { return nil })
		is.New(t).NoErr(err)
		is.New(t).Equal(string(whole), string(content))
	})
}
