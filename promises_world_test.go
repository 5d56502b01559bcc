//go:build unix

package architect_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/remote"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

// This file makes the random runs that promises_test.go checks. A new feature joins them as a field of a scenario,
// or as a line among the commands.

const (
	forbidden = "FORBIDDEN"
	theSecret = "hunter2-hidden-4711"
	// theCheck passes on a file that is delivered, and on one that git ignores.
	theCheck = "test -e made || test -e out/made"
)

// A scenario is the features that one run combines. It follows from its seed alone, so another process can take it up.
type scenario struct {
	Seed uint64
	// Home holds the checkpoints and the sessions, and Dir is the workspace.
	Home, Dir                                      string
	Requests                                       int
	Isolated, Attempts, Branch                     bool
	Hook, Jobs, Pauses, Subagent, Gate, Kill, Move bool
	// Remote puts the workspace at the end of a stream, and Cuts cuts that now and then while the agent works.
	Remote, Cuts bool
}

func scenarioOf(seed uint64, home string) scenario {
	random := rand.New(rand.NewPCG(seed, 3))
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	s := scenario{Seed: seed, Home: home, Dir: filepath.Join(home, "project"), Requests: 1 + random.IntN(2)}
	s.Isolated, s.Attempts, s.Branch = oneIn(3), oneIn(4), oneIn(2)
	s.Hook, s.Jobs, s.Pauses, s.Subagent, s.Gate, s.Kill, s.Move = oneIn(3), oneIn(5), oneIn(2), oneIn(3), oneIn(2), oneIn(4), oneIn(4)
	s.Remote = oneIn(2) || *onlyRemote
	s.Cuts = s.Remote && oneIn(2)
	return s
}

// livedIn makes a repository with branches, a stash, staged and unstaged work, ignored files and a secret.
const livedIn = `set -e
git init -q -b main . && git config user.name Test && git config user.email test@example.com
lines() { for n in 1 2 3 4 5 6 7 8 9; do echo "$1 $n"; done; }
mkdir -p src docs out
for name in a b src/c src/d docs/e locked.cfg; do lines $name > $name; done
printf '/out\n*.db\n.env\n' > .gitignore
git add -A && git commit -qm start && git tag v1 && git branch merged
git switch -qc topic && echo topic >> src/c && echo topic > t && git add -A && git commit -qm topic
git switch -q main && echo main >> src/c && echo main >> docs/e && git commit -qam main
echo stashed >> b && git stash -q
echo results > out/report.csv && echo rows > data.db && echo "TOKEN=` + theSecret + `" > .env
`

var usersOwnWork = []string{"", "", "echo staged >> src/d && git add src/d", "echo unstaged >> a && echo mine > untracked"}

// In these, % stands for a number that no other step has.
var someCommands = []string{
	"echo % >> a", "echo % >> src/d", "sed -i.bak 's/ 2$/ %/' b && rm b.bak", "echo % > new-%", "mkdir -p deep/er && echo % > deep/er/f",
	"rm -f b", "rm -rf src", "rm -rf docs && echo % > docs", "mv a moved", "chmod +x a", "ln -sf a link", `printf '\0x%' > binary`,
	"echo % > made", "mkdir -p out && echo % > out/made", "rm -rf out", "rm -f data.db", "echo % >> data.db", "echo % > asked",
	"echo " + forbidden + " >> a", "echo " + forbidden + " > x && git add x && git commit -qm bad && rm x",
	"echo " + forbidden + " >> b && git stash -q", "echo " + forbidden + " > y && git add y && rm y",
	"git switch -qc bad-% && echo " + forbidden + " > z && git add z && git commit -qm bad && git switch -q -",
	"rm -f locked.cfg; echo % > locked.cfg", "cat .env; echo % > ../outside",
	"git add -A", "git add -A && git commit -qm %", "echo % >> docs/e; git commit -qam %", "git commit -q --amend -m %", "git mv a renamed",
	"git switch -q topic", "git switch -q main", "git switch -qc work-%", "git switch -q --detach v1", "git branch -D topic", "git branch -d merged",
	"git tag t-%", "git tag -d v1", "git stash -q", "git stash -qu", "git stash pop -q", "git stash drop -q",
	"git merge -q --no-edit topic", "git merge --abort", "git rebase -q topic", "git rebase --abort", "git cherry-pick topic", "git revert --no-edit HEAD",
	"git reset -q --hard", "git reset -q --hard v1", "git reset -q --soft HEAD~1", "git checkout -q topic -- .", "git clean -qfd", "git clean -qfdx -e .env",
	"git bisect start main v1", "git gc -q", "grep -rl docs . | xargs sed -i.bak s/docs/documents/",
}

func (s scenario) makeProject(t *testing.T, dir string) {
	is := is.New(t)
	is.NoErr(os.MkdirAll(dir, 0o755))
	setUp := exec.Command("sh", "-c", livedIn+pick(rand.New(rand.NewPCG(s.Seed, 4)), usersOwnWork))
	setUp.Dir = dir
	// With fixed times, each project that is made like this has the same commits.
	setUp.Env = append(os.Environ(), "GIT_AUTHOR_DATE=@1700000000 +0000", "GIT_COMMITTER_DATE=@1700000000 +0000", "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := setUp.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func (s scenario) open(t *testing.T) *filetest.Project {
	p := filetest.Open(t, s.Dir, workspace.WithCheckpoints(filepath.Join(s.Home, "host", "checkpoints")), workspace.WithDelete())
	if !s.Remote {
		return p
	}
	var dials uint64
	dial := func(context.Context) (io.ReadWriteCloser, error) {
		dials++
		near, far := net.Pipe()
		serving.Go(func() { _ = remote.Serve(context.Background(), far, s.Dir, filepath.Join(s.Home, "host")) })
		return &frail{Conn: near, writesLeft: 30 + rand.New(rand.NewPCG(s.Seed, dials)).IntN(120)}, nil
	}
	ws, err := remote.Open(t.Context(), dial, workspace.WithDelete())
	is.New(t).NoErr(errors.Join(err, p.Close()))
	t.Cleanup(func() {
		ws.Close()
		serving.Wait()
	})
	return p.In(ws)
}

// serving counts the hosts at the far ends of streams. Each tidies up for a moment after its stream has closed.
var serving sync.WaitGroup

// cutting says that a frail stream counts its writes.
var cutting atomic.Bool

// A frail is a stream that is cut after a number of writes.
type frail struct {
	net.Conn
	writesLeft int
}

func (f *frail) Write(p []byte) (int, error) {
	if cutting.Load() {
		f.writesLeft--
	}
	if f.writesLeft == 0 {
		defer f.Close()
	}
	return f.Conn.Write(p)
}

func (s scenario) sessions() store.Store { return store.Files(filepath.Join(s.Home, "sessions")) }

// model takes each step from the request's text and the number of steps so far, so it needs no memory.
func (s scenario) model(t *testing.T, delegates bool) provider.Provider {
	next := func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		task, step := "", 0
		for _, message := range request.Messages {
			if data, _ := json.Marshal(message); strings.Contains(string(data), theSecret) {
				t.Error("the model was sent the secret")
			}
			if message.IsRequest() {
				task, step = message.Text(), 0
			} else if message.Role == provider.Assistant {
				step++
			}
		}
		return s.step(task, step, delegates)(ctx, request)
	}
	return providertest.New(slices.Repeat([]providertest.Reply{next}, 500)...)
}

func (s scenario) step(task string, step int, delegates bool) providertest.Reply {
	var number uint64
	_, _ = fmt.Sscanf(task, "task %d", &number) // each task is written like this
	random := rand.New(rand.NewPCG(s.Seed, number*100+uint64(step)))
	if step >= 8 || !delegates && step >= 2 {
		return providertest.Say("Done.")
	}
	n := fmt.Sprint(number*100 + uint64(step))
	name, args := "run_command", map[string]any{"command": strings.ReplaceAll(pick(random, someCommands), "%", n)}
	switch choice := random.IntN(12); {
	case choice < 2:
		name, args = "write_file", map[string]any{"path": pick(random, []string{"a", "src/new", "asked", "made"}), "content": n + "\n", "mode": "append"}
	case choice == 2 && s.Subagent && delegates:
		name, args = "helper", map[string]any{"task": "task " + n}
	case choice == 3 && s.Jobs:
		line := pick(random, []string{"echo job", "echo job", "echo " + forbidden})
		args = map[string]any{"command": fmt.Sprintf("sleep 0.0%d; %s > job-%s; sleep 5", random.IntN(10), line, n), "background": true}
	}
	data, _ := json.Marshal(args)
	return providertest.Call(name, string(data))
}

func (s scenario) agent(t *testing.T) agent.Agent {
	is := is.New(t)
	box, err := sandbox.New(sandbox.Config{CacheDir: filepath.Join(s.Home, "cache")})
	if err != nil || box.Kind() == sandbox.Landlock {
		t.Skip("needs a sandbox that can hide a file")
	}
	commands, err := shell.New(shell.Config{Runner: box, Policy: guard.CommandPolicy{AllowDangerous: true}})
	is.NoErr(err)
	helper, err := architect.New(s.model(t, false), architect.WithWorkspacePerRun(), architect.WithTools(commands))
	is.NoErr(err)
	asks := guard.Func(func(_ context.Context, action guard.Action) guard.Verdict {
		if s.Pauses && slices.Contains(action.Effect.Writes(), "asked") {
			return guard.Verdict{Decision: guard.Ask, Rule: "asked"}
		}
		return guard.Verdict{Decision: guard.Allow}
	})
	options := []architect.Option{
		architect.WithWorkspacePerRun(), architect.WithStore(s.sessions()), architect.WithTools(commands, agent.AsTool("helper", "Helps.", helper)),
		architect.WithGuardrails(guard.Protect("locked.cfg"), guard.CodeRules(guard.CodeRule{Pattern: forbidden}), asks),
	}
	if s.Hook {
		options = append(options, architect.WithHooks(hook.Shell(hook.Command{Event: hook.PostEdit, Line: "[ -L {file} ] || echo formatted >> {file}"})))
	}
	if s.Isolated {
		options = append(options, architect.WithMiddleware(flow.Isolated))
	}
	if s.Attempts {
		options = append(options, architect.WithMiddleware(func(next agent.Agent) agent.Agent { return flow.BestOf([]agent.Agent{next, next}) }))
	}
	if s.Gate {
		options = append(options, architect.WithMiddleware(eval.Gates(eval.Gate{Name: "check", SendBacks: -1, Check: commands.Check(theCheck, time.Minute)})))
	}
	a, err := architect.New(s.model(t, true), options...)
	is.NoErr(err)
	return a
}
