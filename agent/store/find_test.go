package store_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
)

// withSessions stores sessions named s0, s1 and so on, the oldest first, each in a workspace named after it.
func withSessions(t testing.TB, count int) string {
	is, dir := is.New(t), t.TempDir()
	for n := range count {
		id, saved := fmt.Sprint("s", n), time.Unix(int64(n), 0)
		is.NoErr(store.Files(dir).Append(t.Context(), &agent.Record{Version: 1, Session: id, Title: "a task", Workspace: "/" + id}))
		is.NoErr(os.Chtimes(filepath.Join(dir, id+".jsonl"), saved, saved))
	}
	return dir
}

func TestFindLooksPastTheRecentSessions(t *testing.T) {
	is, sessions := is.New(t), store.Files(withSessions(t, 51))
	for _, c := range [][3]string{{"last", "/s50", "s50"}, {"last", "/s0", "s0"}, {"s50", "", "s50"}, {"s5", "", "s5"}} {
		id, err := store.Find(t.Context(), sessions, c[0], c[1])
		is.NoErr(err)
		is.Equal(id, c[2])
	}
}

func TestAListShowsWhatAnotherProcessHasSavedSinceTheLast(t *testing.T) {
	is, dir := is.New(t), withSessions(t, 1)
	sessions := store.Files(dir)
	_, err := sessions.List(t.Context())
	is.NoErr(err)
	is.NoErr(store.Files(dir).Append(t.Context(), &agent.Record{Version: 1, Seq: 1, Session: "s0", Workspace: "/moved"}))
	list, err := sessions.List(t.Context())
	is.NoErr(err)
	is.Equal(list[0].Workspace, "/moved")
}

func BenchmarkFindLast(b *testing.B) {
	for _, count := range []int{200, 2000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			dir := withSessions(b, count)
			b.ReportAllocs()
			for b.Loop() {
				_, err := store.Find(b.Context(), store.Files(dir), "last", fmt.Sprint("/s", count-1))
				is.New(b).NoErr(err)
			}
		})
	}
}
