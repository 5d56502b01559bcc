package temporal_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.temporal.io/sdk/worker"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/filetest"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

// With fixed times, the same work gives the same commits.
const commit = "GIT_AUTHOR_DATE='@1800000000 +0000' GIT_COMMITTER_DATE='@1800000000 +0000' git -c user.name=Test -c user.email=test@example.com commit -qam "

var gitWork = []string{
	"echo 2 >> a; rm gone; " + commit + "one", "git switch -qc topic; echo 1 > new; git add new", commit + "two; echo 3 >> a",
	"echo 4 >> a; git add a; echo 5 >> a", "git log --format='%H %s'; git status --porcelain --branch; git ls-files --stage; cat a",
}

// workInClone is a worker whose disk is the empty folder disk. A run's tenant is the repository to clone.
func workInClone(w *world, disk string, stalls bool) error {
	var replies []pt.Reply
	for _, line := range gitWork {
		args, _ := json.Marshal(filetest.Args{"command": line})
		replies = append(replies, pt.Call("run_command", string(args)))
	}
	commands, err := shell.New(shell.Config{Policy: guard.CommandPolicy{AllowDangerous: true}})
	if err != nil {
		return err
	}
	stall := hook.On(hook.PreLLMCall, func(_ context.Context, event *hook.Event) error {
		if stalls && event.Step == 4 {
			fmt.Println("stalled")
			select {}
		}
		return nil
	})
	a, err := architect.New(byTurn(append(replies, pt.Say("done"))...), architect.WithWorkspacePerRun(), architect.WithTools(commands), architect.WithHooks(stall))
	if err != nil {
		return err
	}
	return serve(w, worker.Options{}, func(ctx context.Context, repository string, s *agent.Session) error {
		dir := filepath.Join(disk, s.ID())
		if err := exec.Command("git", "clone", "-q", repository, dir).Run(); err != nil {
			return err
		}
		ws, err := workspace.Open(dir, workspace.WithCheckpoints(filepath.Join(disk, "checkpoints")))
		if err != nil {
			return err
		}
		defer ws.Close()
		if err := s.Move(dir); err != nil {
			return err
		}
		return a.Run(workspace.With(ctx, ws), s)
	})
}

func TestARunEndsTheSameOnAWorkerWithAnEmptyDisk(t *testing.T) {
	w, lostDisk := newWorld(t), t.TempDir()
	repository := filetest.Repository(t, filetest.Files{"a": "1\n", "gone": "1\n"}).Dir()
	victim := w.spawn("cloning until step 4", lostDisk)
	moved := w.start(repository, "work")
	w.is.True(victim.says("stalled"))
	victim.kill()
	w.is.NoErr(os.RemoveAll(lostDisk))
	w.spawn("cloning", t.TempDir())

	var ends []string
	for _, id := range []string{moved, w.start(repository, "work")} {
		s, err := w.runs.Wait(w.ctx, id)
		w.is.NoErr(err)
		ends = append(ends, results(s.Messages())[len(gitWork)-1].Text())
	}
	w.is.Equal(ends[0], ends[1])
	w.is.True(strings.Contains(ends[0], " two\n") && strings.Contains(ends[0], "1\n2\n3\n4\n5\n"))
}
