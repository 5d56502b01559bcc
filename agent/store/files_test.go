package store_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/provider/providertest"
)

func converse(ctx context.Context, to store.Store, s *agent.Session, request, answer string) error {
	s.Say(request)
	return agent.Chain(agent.Step(providertest.New(providertest.Say(answer))), agent.Loop(1)).Run(agent.ContextWithStore(ctx, to), s)
}

func TestATornTailLosesThatRecordOnly(t *testing.T) {
	is := is.New(t)
	dir, s := t.TempDir(), agent.NewSession()
	files, path := store.Files(dir), filepath.Join(dir, s.ID()+".jsonl")
	is.NoErr(converse(t.Context(), files, s, "first", "one"))
	whole, err := os.ReadFile(path)
	is.NoErr(err)
	for _, tail := range []string{`{"version":1,"ses`, "\x00\x00\x00\x00\n", `{"version":1}`} {
		is.NoErr(os.WriteFile(path, append(whole, tail...), 0o600))
		loaded, err := files.Load(t.Context(), s.ID())
		is.NoErr(err)
		is.Equal(loaded.Answer(), "one")
		is.NoErr(converse(t.Context(), files, loaded, "second", "two"))
		loaded, err = files.Load(t.Context(), s.ID())
		is.NoErr(err)
		is.Equal(len(loaded.Messages()), 4)
	}

	is.NoErr(os.WriteFile(path, append([]byte("damage\n"), whole...), 0o600))
	_, err = files.Load(t.Context(), s.ID())
	is.True(strings.Contains(err.Error(), "line 1")) // damage elsewhere is reported, not skipped
}

func TestAMovedSessionIsTheLastOfItsNewWorkspace(t *testing.T) {
	is := is.New(t)
	dir, s := t.TempDir(), agent.NewSession()
	files := store.Files(dir)
	is.NoErr(converse(t.Context(), files, s, "first", "one"))
	for _, size := range []int{1, 20 << 10, 1 << 20} {
		is.NoErr(s.Move(t.TempDir()))
		s.Say(strings.Repeat("x", size))
		is.NoErr(agent.Save(t.Context(), files, s))
		id, err := store.Find(t.Context(), files, "last", s.Workspace())
		is.NoErr(err)
		is.Equal(id, s.ID())
	}

	path := filepath.Join(dir, s.ID()+".jsonl")
	whole, err := os.ReadFile(path)
	is.NoErr(err)
	is.NoErr(os.WriteFile(path, append(whole, `{"version":3,"workspace":"/torn`...), 0o600))
	_, err = store.Find(t.Context(), files, "last", s.Workspace())
	is.NoErr(err)
}

func TestSessionsArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no Unix modes")
	}
	is := is.New(t)
	dir, s := filepath.Join(t.TempDir(), "sessions"), agent.NewSession()
	is.NoErr(converse(t.Context(), store.Files(dir), s, "first", "one"))
	for _, path := range []string{dir, filepath.Join(dir, s.ID()+".jsonl")} {
		info, err := os.Stat(path)
		is.NoErr(err)
		is.Equal(info.Mode().Perm()&0o077, os.FileMode(0))
	}
}

func TestASessionPastTheLimitIsRefusedUnread(t *testing.T) {
	is, dir := is.New(t), t.TempDir()
	path := filepath.Join(dir, "big.jsonl")
	is.NoErr(os.WriteFile(path, []byte("{}\n"), 0o600))
	is.NoErr(os.Truncate(path, 1<<30+1))
	_, err := store.Files(dir).Load(t.Context(), "big")
	is.True(strings.Contains(err.Error(), "at most 1 GB"))
}

func TestFind(t *testing.T) {
	is := is.New(t)
	files := store.Files(t.TempDir())
	for id, workspace := range map[string]string{"abc1": "/one", "abc2": "/two"} {
		is.NoErr(files.Append(t.Context(), &agent.Record{Version: 1, Session: id, Workspace: workspace, Changes: []byte("{}")}))
	}
	for typed, want := range map[string]string{"abc1": "abc1", "ABC2": "abc2", "last": "abc1", "abc": "", "": "", "z": ""} {
		id, err := store.Find(t.Context(), files, typed, "/one")
		is.Equal(id, want)
		is.Equal(err != nil, want == "")
	}
	_, err := store.Find(t.Context(), files, "last", "/three")
	is.True(errors.Is(err, store.ErrNotFound))
}

func Example() {
	dir, _ := os.MkdirTemp("", "sessions")
	defer os.RemoveAll(dir)
	sessions := store.Files(dir)
	ctx := agent.ContextWithStore(context.Background(), sessions) // or architect.WithStore

	session := agent.NewSession()
	session.Say("Remember me.")
	_ = agent.Step(providertest.New(providertest.Say("I will."))).Run(ctx, session)

	loaded, err := sessions.Load(ctx, session.ID())
	fmt.Println(loaded.Answer(), err)
	// Output: I will. <nil>
}
