package workspace_test

import (
	"context"
	"errors"
	"os"
	"strconv"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/workspace"
)

var careful, forced = workspace.RevertOptions{}, workspace.RevertOptions{Force: true}

// change makes a change as a checkpoint of its own.
func change(p *filetest.Project, name, content string) error {
	return p.Apply(p.Ctx, prepare(p, name, content))
}

func TestRewindRefusesToEraseLaterWork(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, tree{"a": "0"}, workspace.WithCheckpoints(t.TempDir()))
	is.NoErr(change(p, "a", "1"))
	p.Write("a", "1, and the user's")
	is.NoErr(change(p, "a", "2"))
	is.NoErr(change(p, "new/b", "1"))
	p.Write("new/mine", "mine")
	before := p.Snapshot()

	_, err := p.Rewind(p.Ctx, "1", careful)
	conflict, _ := errors.AsType[*workspace.ConflictError](err)
	is.Equal(conflict.Files, []string{"a"})
	is.Equal(p.Snapshot(), before)

	reverted, err := p.Rewind(p.Ctx, "2", careful)
	is.NoErr(err)
	is.Equal(len(reverted), 2)
	is.Equal(p.Read("a")+p.Read("new/mine"), "1, and the user'smine")

	_, err = p.Undo(p.Ctx, forced)
	is.NoErr(err)
	is.Equal(p.Read("a"), "0")
	_, err = p.Undo(p.Ctx, careful)
	is.True(errors.Is(err, workspace.ErrNoCheckpoint))
}

func TestAFormatterIsNotTheUser(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, nil, workspace.WithCheckpoints(t.TempDir()))
	p.Ctx = hook.With(p.Ctx, hook.On(hook.PostEdit, func(context.Context, *hook.Event) error { p.Write("a", "x = 1\n"); return nil }))
	p.OK(files.Write(), filetest.Args{"path": "a", "content": "x=1"})
	is.True(p.WasRead(p.Ctx, "a", []byte("x = 1\n")))
	_, err := p.Undo(p.Ctx, careful)
	is.NoErr(err)
	is.Equal(p.Snapshot(), tree{})
}

func TestUndoKeepsTheUsersChmod(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, tree{"a": "0"}, workspace.WithCheckpoints(t.TempDir()))
	is.NoErr(change(p, "a", "1"))
	is.NoErr(os.Chmod(p.Path("a"), 0o700))
	_, err := p.Undo(p.Ctx, careful)
	is.NoErr(err)
	is.Equal(p.Snapshot(), tree{"a": `-rwx------ "0"`})
}

func TestACallThatChangedNothingLeavesNoTrace(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, tree{"a": "0"}, workspace.WithCheckpoints(t.TempDir()))
	failing := tool.Func("fail", "", func(context.Context, struct{}) (string, error) { return "", errors.New("no") },
		tool.WithPreview(func(context.Context, struct{}) (tool.Effect, error) {
			return tool.Effect{Changes: prepare(p, "a", "1")}, nil
		}))
	p.Refused(failing, nil, "no")
	p.Write("a", "the user's")
	list, err := p.Checkpoints()
	is.NoErr(err)
	diff, err := p.Diff(p.Ctx)
	is.NoErr(err)
	is.True(len(list) == 0 && diff == "")
}

func TestNoCheckpointMeansNoChange(t *testing.T) {
	blocked := filetest.New(t, tree{"file": ""}).Path("file")
	p := filetest.New(t, nil, workspace.WithCheckpoints(blocked))
	is.New(t).True(errors.Is(change(p, "a", "1"), workspace.ErrJournal))
}

func TestCheckpointsArePrivateBoundedAndApart(t *testing.T) {
	is := is.New(t)
	dir := t.TempDir()
	p, other := filetest.New(t, nil, workspace.WithCheckpoints(dir)), filetest.New(t, nil, workspace.WithCheckpoints(dir))
	for n := range 600 {
		is.NoErr(change(p.In(p.Workspace), "a", strconv.Itoa(n))) // each in a request of its own
	}
	list, err := p.Checkpoints()
	is.NoErr(err)
	is.Equal([]any{len(list), list[0].ID, list[0].Files}, []any{500, "600", []string{"a"}})
	for name, state := range filetest.Open(t, dir).Snapshot() {
		if state[4:10] != "------" {
			t.Fatalf("%s: %s", name, state)
		}
	}
	is.NoErr(change(other, "a", "1"))
	is.NoErr(p.ClearCheckpoints())
	list, _ = p.Checkpoints()
	others, _ := other.Checkpoints()
	is.True(len(list) == 0 && len(others) == 1)
}
