package store_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/internal/filetest"
)

// The file in testdata is what a release stored, with /project in the place of its workspace.
func TestASessionOfFormatOneKeepsItsDiff(t *testing.T) {
	is, dir := is.New(t), t.TempDir()
	p := filetest.New(t, filetest.Files{"a.txt": "three\n", "sub/b.txt": "new\n"})
	names, _ := filepath.Glob("testdata/v1-edits/*.jsonl")
	data, err := os.ReadFile(names[0])
	is.NoErr(err)
	is.NoErr(os.WriteFile(filepath.Join(dir, filepath.Base(names[0])), []byte(strings.ReplaceAll(string(data), `"/project"`, strconv.Quote(p.Dir()))), 0o600))
	s, err := store.Files(dir).Load(t.Context(), strings.TrimSuffix(filepath.Base(names[0]), ".jsonl"))
	is.NoErr(err)

	is.Equal(s.FilesChanged(), []string{"a.txt", "gone.txt", "sub/b.txt"})
	patch, err := s.Diff()
	is.NoErr(err)
	start := filetest.New(t, filetest.Files{"a.txt": "one\n", "gone.txt": "bye\n"})
	start.Git(patch, "apply")
	is.Equal(start.Snapshot(), p.Snapshot())
}
