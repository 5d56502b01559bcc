package workspace_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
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

func paths(names ...string) workspace.RevertOptions { return workspace.RevertOptions{Paths: names} }

func changed(p *filetest.Project) (names []string) {
	changes, _ := p.Changes(p.Ctx)
	for _, change := range changes {
		names = append(names, change.Path)
	}
	return names
}

func TestOnePathIsUndoneAndTheRestLater(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, tree{"a": "0", "b": "0", "ab": "0"}, workspace.WithCheckpoints(t.TempDir()))
	start := p.Snapshot()
	is.NoErr(p.Apply(p.Ctx, slices.Concat(prepare(p, "a", "1"), prepare(p, "ab", "1"), prepare(p, "b", "1"), prepare(p, "new/deep/c", "1"))))
	is.NoErr(change(p, "a", "2"))
	is.NoErr(change(p, "b", "2"))
	end := p.Snapshot()

	_, err := p.UndoTurn(p.Ctx, paths("a", "missing"))
	is.True(errors.Is(err, workspace.ErrNoCheckpoint))
	_, err = p.UndoTurn(p.Ctx, paths("../a"))
	is.True(err != nil)
	is.Equal(p.Snapshot(), end)

	reverted, err := p.UndoTurn(p.Ctx, paths("./a", filepath.Join(p.Dir(), "new", "deep", "c")))
	is.NoErr(err)
	is.Equal(reverted[1].Files, []string{"a", "new/deep/c"})
	is.Equal(p.Read("a")+p.Read("ab")+p.Read("b"), "012")
	_, err = os.Stat(filepath.Join(p.Dir(), "new"))
	is.True(os.IsNotExist(err))
	is.Equal(changed(p), []string{"ab", "b"})
	checkpoints, err := p.Checkpoints()
	is.NoErr(err)
	is.Equal(checkpoints[1].Files, []string{"ab", "b"})
	changes, err := checkpoints[0].Changes(workspace.With(p.Ctx, p.Workspace))
	is.NoErr(err)
	is.Equal(string(changes[0].Before)+string(changes[0].After), "12")

	_, err = p.Redo(p.Ctx, careful)
	is.NoErr(err)
	is.Equal(p.Snapshot(), end)
	is.Equal(changed(p), []string{"a", "ab", "b", "new/deep/c"})
	_, err = p.Undo(p.Ctx, careful) // the checkpoints have kept their order
	is.NoErr(err)
	is.Equal(p.Read("a")+p.Read("b"), "21")

	_, err = p.Undo(p.Ctx, paths("a")) // only the newest call
	is.NoErr(err)
	is.Equal(p.Read("a"), "1")
	_, err = p.Undo(p.Ctx, paths("a"))
	is.NoErr(err)
	p.Write("a", "the user's") // it is theirs again, so no conflict for the rest
	_, err = p.UndoTurn(p.Ctx, careful)
	is.NoErr(err)
	is.Equal(p.Read("a"), "the user's")
	is.Equal(changed(p), nil)

	_, err = p.Redo(p.Ctx, careful)
	is.NoErr(err)
	is.Equal(changed(p), []string{"ab", "b", "new/deep/c"})
	_, err = p.Rewind(p.Ctx, "none", paths("b"))
	is.True(errors.Is(err, workspace.ErrNoCheckpoint))
	_, err = p.UndoTurn(p.Ctx, paths("."))
	is.NoErr(err)
	p.Write("a", "0")
	is.Equal(p.Snapshot(), start)
}

func TestUndoOfAPathSparesTheUsersWork(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, tree{"a": "0", "b": "0"}, workspace.WithCheckpoints(t.TempDir()))
	is.NoErr(p.Apply(p.Ctx, slices.Concat(prepare(p, "a", "1"), prepare(p, "b", "1"))))
	p.Write("a", "mine")
	_, err := p.Undo(p.Ctx, paths("a"))
	conflict, _ := errors.AsType[*workspace.ConflictError](err)
	is.Equal(conflict.Files, []string{"a"})
	_, err = p.Undo(p.Ctx, paths("b"))
	is.NoErr(err)
	is.Equal(p.Read("a")+p.Read("b"), "mine0")
}
