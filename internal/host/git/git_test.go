package git_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
)

// history makes a repository of many similar files, so that a pack of it holds chains of deltas.
func history(t testing.TB, init ...string) (p *filetest.Project, contents []string) {
	p = filetest.New(t, nil)
	p.Git("", append([]string{"init", "-q"}, init...)...)
	text := strings.Repeat("a line that all of them share\n", 100)
	for i := range 30 {
		text += fmt.Sprintln("line", i)
		p.Write(fmt.Sprintf("dir/file%d", i), text)
		contents = append(contents, text)
	}
	p.Git("", "add", "-A")
	p.Git("", "commit", "-qm", "start")
	return p, contents
}

func packOf(t testing.TB, p *filetest.Project) (index, data []byte) {
	names, _ := filepath.Glob(p.Path(".git/objects/pack/*.idx"))
	index, err := os.ReadFile(names[0])
	is.New(t).NoErr(err)
	data, err = os.ReadFile(strings.TrimSuffix(names[0], "idx") + "pack")
	is.New(t).NoErr(err)
	return index, data
}

func TestEveryBlobOfAPackIsRead(t *testing.T) {
	for _, byOffset := range []string{"true", "false"} {
		is := is.New(t)
		p, contents := history(t)
		p.Git("", "-c", "repack.useDeltaBaseOffset="+byOffset, "repack", "-adq")
		index, data := packOf(t, p)
		pack, err := git.OpenPack(bytes.NewReader(index), bytes.NewReader(data))
		is.NoErr(err)
		for _, content := range contents {
			got, err := pack.Read(host.BlobHash([]byte(content)))
			is.NoErr(err)
			is.Equal(string(got), content)
		}
		is.True(!pack.Has(host.BlobHash([]byte("other"))))
	}
}

func TestEveryKindOfIndexIsRead(t *testing.T) {
	for _, hash := range []string{"sha1", "sha256"} {
		p, _ := history(t, "--object-format="+hash)
		p.Write("new", "")
		p.Git("", "add", "--intent-to-add", "new")
		for _, version := range []string{"3", "4"} {
			p.Git("", "update-index", "--index-version", version)
			for _, split := range []string{"--no-split-index", "--split-index"} {
				p.Git("", "update-index", split)
				repository, _ := git.Find(p.Dir())
				index, err := repository.ReadIndex()
				is.New(t).NoErr(err)
				var names []string
				for _, entry := range index.Entries {
					names = append(names, entry.Path)
				}
				is.New(t).Equal(names, strings.Fields(p.Git("", "ls-files")))
			}
		}
	}
}

func FuzzIndex(f *testing.F) {
	p, _ := history(f)
	f.Add([]byte(p.Read(".git/index")))
	p.Git("", "update-index", "--index-version", "4")
	f.Add([]byte(p.Read(".git/index")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if index, err := git.ParseIndex(string(data), func(string) string { return string(data) }); err == nil && index != nil {
			is.New(t).True(len(index.Entries) <= len(data))
		}
	})
}

func FuzzNoObjectIsSoundWithAByteMore(f *testing.F) {
	p := filetest.Repository(f, filetest.Files{"a": "1\n"})
	hash := strings.TrimSpace(p.Git("", "rev-parse", "HEAD"))
	name := hash[:2] + "/" + hash[2:]
	isSound := func(name string, data []byte) bool {
		return git.IsSoundObject(name, bytes.NewReader(data), int64(len(data)))
	}
	whole := []byte(p.Read(".git/objects/" + name))
	is.New(f).True(isSound(name, whole))
	f.Add(whole)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{name, "pack/pack-1.pack"} {
			is.New(t).True(!isSound(name, data) || !isSound(name, append(bytes.Clone(data), 0)))
		}
	})
}

func FuzzPack(f *testing.F) {
	p, contents := history(f)
	p.Git("", "repack", "-adq")
	index, data := packOf(f, p)
	f.Add(index, data)
	f.Fuzz(func(t *testing.T, index, data []byte) {
		if pack, err := git.OpenPack(bytes.NewReader(index), bytes.NewReader(data)); err == nil {
			id := host.BlobHash([]byte(contents[3]))
			_, err := pack.Read(id)
			is.New(t).True(err != nil || pack.Has(id))
		}
	})
}
