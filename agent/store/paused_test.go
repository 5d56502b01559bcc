package store_test

import (
	"os"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent/internal/replicatest"
	"github.com/architect-sdk/architect/agent/store"
)

func TestThePausesOfFormatTwoGoOn(t *testing.T) {
	dir := t.TempDir()
	is.New(t).NoErr(os.CopyFS(dir, os.DirFS("testdata/v2-paused")))
	replicatest.ResumeReleased(t, store.Files(dir), 3)
}
