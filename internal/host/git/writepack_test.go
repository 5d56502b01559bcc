package git_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
)

func TestAWrittenPackIsOneThatGitAccepts(t *testing.T) {
	is, stem := is.New(t), filepath.Join(t.TempDir(), "written")
	blobs := map[string][]byte{}
	for _, size := range []int{0, 1, 15, 16, 41, 2047, 2048, 70_000} {
		content := bytes.Repeat([]byte{'a'}, size)
		blobs[host.BlobHash(content)] = content
	}
	data, index := git.WritePack(blobs)
	is.NoErr(os.WriteFile(stem+".pack", data, 0o600))
	is.NoErr(os.WriteFile(stem+".idx", index, 0o600))
	is.NoErr(exec.Command("git", "verify-pack", stem+".idx").Run())

	pack, err := git.OpenPack(bytes.NewReader(index), bytes.NewReader(data))
	is.NoErr(err)
	for hash, content := range blobs {
		read, err := pack.Read(hash)
		is.NoErr(err)
		is.True(bytes.Equal(read, content))
	}
}
