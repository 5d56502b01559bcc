package suite_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/eval/suite"
)

func FuzzLoad(f *testing.F) {
	f.Add("tasks:\n  - {id: a, folder: ., prompt: Fix it, check: make test}\n")
	f.Add("tasks:\n  ! #")
	file := filepath.Join(f.TempDir(), "suite.yaml")
	f.Fuzz(func(t *testing.T, content string) {
		is := is.New(t)
		is.NoErr(os.WriteFile(file, []byte(content), 0o644))
		if loaded, err := suite.Load(file); err == nil {
			is.True(len(loaded.Tasks) > 0) // an empty suite would pass without testing anything
		}
	})
}
