package store_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
)

func TestLastNeverPassesOverADamagedSession(t *testing.T) {
	is := is.New(t)
	dir := t.TempDir()
	sessions, older, newest := store.Files(dir), agent.NewSession(), agent.NewSession()
	is.NoErr(converse(t.Context(), sessions, older, "older", "a"))
	is.NoErr(os.Chtimes(filepath.Join(dir, older.ID()+".jsonl"), time.Time{}, time.Now().Add(-time.Hour)))
	is.NoErr(converse(t.Context(), sessions, newest, "newest", "b"))
	path := filepath.Join(dir, newest.ID()+".jsonl")
	whole, err := os.ReadFile(path)
	is.NoErr(err)
	for _, damaged := range []string{"garbage" + string(whole[7:]), string(whole[:20]), "", "{}\n"} {
		is.NoErr(os.WriteFile(path, []byte(damaged), 0o600))
		_, err := store.Find(t.Context(), sessions, "last", "")
		is.True(err != nil && strings.Contains(err.Error(), newest.ID()+", is damaged"))
	}
	is.NoErr(sessions.Delete(t.Context(), newest.ID()))
	id, err := store.Find(t.Context(), sessions, "last", "")
	is.NoErr(err)
	is.Equal(id, older.ID())
}
