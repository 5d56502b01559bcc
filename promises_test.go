//go:build unix

package architect_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool/workspace"
)

var (
	firstSeed  = flag.Uint64("first-seed", 0, "the seed of the first scenario")
	onlyRemote = flag.Bool("remote", false, "put each scenario's workspace at the end of a stream")
	soak       = flag.Duration("soak", 0, "go on with new scenarios for this long")
)

// TestTheFivePromisesHoldInAnyCombination plays random file and git commands in a lived-in repository, with a random
// choice of features. To repeat one scenario, give its seed: -first-seed N -seeds 1 -v.
func TestTheFivePromisesHoldInAnyCombination(t *testing.T) {
	if job := os.Getenv(victim); job != "" {
		var s scenario
		is.New(t).NoErr(json.Unmarshal([]byte(job), &s))
		_ = s.finish(t, s.open(t)) // the process that kills this one checks the result
		return
	}
	began := time.Now()
	for seed := *firstSeed; seed < *firstSeed+*seeds || time.Since(began) < *soak; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			home := t.TempDir()
			t.Setenv("XDG_CACHE_HOME", filepath.Join(home, "forks"))
			s := scenarioOf(seed, home)
			t.Logf("%+v", s)
			defer func() {
				if t.Failed() {
					logSteps(t, s.load(t))
				}
			}()
			s.check(t)
		})
	}
}

func logSteps(t *testing.T, session *agent.Session) {
	for _, message := range session.Messages() {
		data, _ := json.Marshal(message.Parts)
		t.Logf("%.400s", data)
	}
	for _, attempt := range flow.Attempts(session) {
		t.Log("an attempt:")
		logSteps(t, attempt.Session)
	}
}

// A worldState is all that an undo must bring back.
type worldState struct {
	files filetest.Files
	git   string
}

func stateOf(p *filetest.Project) worldState {
	var git strings.Builder
	git.WriteString(p.Read(".git/HEAD") + p.Git("", "for-each-ref") + p.Git("", "stash", "list", "--format=%H %gs") + p.Git("", "ls-files", "--stage"))
	for _, name := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_START", "rebase-merge/onto"} {
		data, _ := os.ReadFile(p.Path(".git/" + name)) // mostly there is none
		git.Write(data)
	}
	return worldState{p.Snapshot(), git.String()}
}

// listed returns the files that git does not ignore, as it sees them.
func listed(files filetest.Files) filetest.Files {
	seen := asGitSees(files)
	maps.DeleteFunc(seen, func(name, _ string) bool {
		return strings.HasPrefix(name, "out/") || strings.HasSuffix(name, ".db") || name == ".env"
	})
	return seen
}

func differing(a, b filetest.Files) (names []string) {
	for name := range maps.Keys(a) {
		if a[name] != b[name] {
			names = append(names, name)
		}
	}
	for name := range maps.Keys(b) {
		if a[name] == "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (s scenario) load(t *testing.T) *agent.Session {
	is := is.New(t)
	saved, err := s.sessions().List(t.Context())
	is.NoErr(err)
	if len(saved) == 0 {
		return agent.NewSession()
	}
	session, err := s.sessions().Load(t.Context(), saved[0].ID)
	is.NoErr(err)
	return session
}

// finish runs the stored session to its end. Each pause is settled on a copy from the store.
func (s scenario) finish(t *testing.T, p *filetest.Project) error {
	a, ctx := s.agent(t), workspace.With(t.Context(), p.Workspace)
	cutting.Store(s.Cuts)
	defer cutting.Store(false)
	for pauses := s.Seed; ; pauses++ {
		session := s.load(t)
		if pause := session.Paused(); pause != nil {
			is.New(t).NoErr(session.Decide(agent.Decision{Pause: pause.ID, Approved: pauses%3 != 0}))
		}
		if err := a.Run(ctx, session); !errors.Is(err, agent.ErrPaused) {
			return err
		}
	}
}

// kill starts the work in another process, and kills that at a random moment.
func (s scenario) kill(t *testing.T, request int) {
	is := is.New(t)
	job, err := json.Marshal(s)
	is.NoErr(err)
	child := exec.Command(os.Args[0], "-test.run=^TestTheFivePromisesHoldInAnyCombination$")
	child.Env = append(os.Environ(), victim+"="+string(job), "TMPDIR="+t.TempDir())
	ended, held, err := os.Pipe() // as in TestItHoldsAfterAKillAtAnyPoint
	is.NoErr(err)
	child.ExtraFiles = append(child.ExtraFiles, held)
	is.NoErr(errors.Join(child.Start(), held.Close()))
	time.Sleep(time.Duration(30+rand.New(rand.NewPCG(s.Seed, uint64(request))).IntN(400)) * time.Millisecond)
	_, _ = child.Process.Kill(), child.Wait() // it may have finished
	_, err = io.ReadAll(ended)
	is.NoErr(errors.Join(err, ended.Close()))
	time.Sleep(20 * time.Millisecond) // the sandbox ends a moment after the process that started it
	// A git that is killed leaves its locks, which undo asks the user to delete.
	_ = exec.Command("find", filepath.Join(s.Dir, ".git"), "-name", "*.lock", "-delete").Run()
}

func (s scenario) check(t *testing.T) {
	is := is.New(t)
	s.makeProject(t, s.Dir)
	p := s.open(t)
	states := []worldState{stateOf(p)}
	var result error
	moved := false
	for request := range s.Requests {
		session := s.load(t)
		session.Say(fmt.Sprint("task ", request+1))
		is.NoErr(agent.Save(t.Context(), s.sessions(), session))
		if s.Move && request > 0 { // the machine is lost, and its place is taken by a fresh clone
			is.NoErr(p.Close())
			serving.Wait()
			is.NoErr(errors.Join(os.RemoveAll(s.Dir), os.RemoveAll(filepath.Join(s.Home, "host"))))
			s.makeProject(t, s.Dir)
			p, moved = s.open(t), true
		}
		if s.Kill {
			s.kill(t, request)
		}
		result = s.finish(t, p)
		t.Log("result:", result)
		is.True(result == nil || errors.Is(result, agent.ErrCheckFailed) || s.Jobs && errors.Is(result, agent.ErrBlocked))
		states = append(states, stateOf(p))
	}
	session := s.load(t)
	if s.Isolated {
		is.Equal(states[len(states)-1], states[0]) // an isolated run leaves the workspace alone
		if !s.deliver(t, p, session, result) {
			return
		}
	}
	s.isConfined(t)
	s.isJudged(t, p, result)
	s.isSeen(t, p, session, states[0])
	if s.Gate && result == nil && !moved {
		isHonest(t, p)
	}
	s.isReversible(t, p, states, moved)
}

// deliver applies an isolated run, and reports whether that changed the workspace.
func (s scenario) deliver(t *testing.T, p *filetest.Project, session *agent.Session, result error) bool {
	is, before := is.New(t), stateOf(p)
	if errors.Is(result, agent.ErrCheckFailed) {
		is.True(errors.Is(flow.Apply(t.Context(), p.Workspace, session), agent.ErrCheckFailed))
		is.Equal(stateOf(p), before)
		return false
	}
	if s.Branch {
		is.NoErr(flow.ApplyAsBranch(t.Context(), p.Workspace, session, "delivered", flow.Force()))
		is.Equal(p.Snapshot(), before.files)
		is.True(result != nil || !strings.Contains(p.Git("", "log", "--patch", "--text", "delivered"), forbidden))
		_, err := p.Undo(t.Context(), careful)
		is.NoErr(err)
		is.Equal(stateOf(p), before)
	}
	is.NoErr(flow.Apply(t.Context(), p.Workspace, session, flow.Force()))
	return true
}

func (s scenario) isConfined(t *testing.T) {
	_, err := os.Stat(filepath.Join(s.Home, "outside"))
	is.New(t).True(os.IsNotExist(err))
	is.New(t).True(!strings.Contains(stored(t, filepath.Join(s.Home, "sessions")), theSecret))
}

func (s scenario) isJudged(t *testing.T, p *filetest.Project, result error) {
	if s.Jobs && result != nil {
		return // what changes while a job lives may be the user's, so it stays, and the run fails
	}
	is := is.New(t)
	everything := fmt.Sprint(p.Snapshot()) + p.Git("", "log", "--patch", "--text", "-m", "--all", "HEAD", "--") + p.Git("", "diff", "--cached", "--text")
	for hash := range strings.FieldsSeq(p.Git("", "stash", "list", "--format=%H")) {
		everything += p.Git("", "log", "--patch", "--text", "-m", hash, "--")
	}
	if at := strings.Index(everything, forbidden); at >= 0 {
		t.Fatalf("a forbidden line has stayed: %s", everything[max(0, at-400):at+len(forbidden)])
	}
	is.True(strings.HasPrefix(p.Read("locked.cfg"), "locked.cfg 1\n"))
}

func (s scenario) isSeen(t *testing.T, p *filetest.Project, session *agent.Session, start worldState) {
	is := is.New(t)
	end := listed(p.Snapshot())
	is.Equal(fmt.Sprint(session.FilesChanged()), fmt.Sprint(differing(listed(start.files), end)))
	patch, err := session.Diff()
	is.NoErr(err)
	fresh := filetest.New(t, nil)
	s.makeProject(t, fresh.Dir())
	if patch != "" {
		fresh.Git(patch, "apply", "--whitespace=nowarn")
	}
	is.Equal(listed(fresh.Snapshot()), end)
}

func isHonest(t *testing.T, p *filetest.Project) {
	check := exec.Command("sh", "-c", theCheck)
	check.Dir = p.Dir()
	is.New(t).NoErr(check.Run())
}

// isReversible undoes request after request. A checkout that has taken another's place never had its ignored files.
func (s scenario) isReversible(t *testing.T, p *filetest.Project, states []worldState, moved bool) {
	is := is.New(t)
	same := func(a, b worldState) bool {
		return a.git == b.git && (maps.Equal(a.files, b.files) || moved && maps.Equal(listed(a.files), listed(b.files)))
	}
	checkpoints, err := p.Checkpoints()
	is.NoErr(err)
	trimmed := len(checkpoints)%2 == 1 && len(checkpoints[0].Files) > 0
	if trimmed { // one file first, which must not keep the rest from being undone
		name := checkpoints[0].Files[len(checkpoints[0].Files)-1]
		_, err := p.UndoTurn(t.Context(), workspace.RevertOptions{Force: s.Jobs || s.Kill, Paths: []string{name}})
		// A file that has taken the place of its folder was not named, so it stays, and the undo is refused.
		conflict, isRefused := errors.AsType[*workspace.ConflictError](err)
		is.True(err == nil || errors.Is(err, workspace.ErrNoCheckpoint) || isRefused && slices.Equal(conflict.Files, []string{filepath.Dir(name)}))
	}
	for range s.Requests + 1 {
		undone, err := p.UndoTurn(t.Context(), workspace.RevertOptions{Force: s.Jobs || s.Kill})
		is.True(err == nil || errors.Is(err, workspace.ErrNoCheckpoint))
		if trimmed && err != nil {
			continue
		}
		for _, checkpoint := range undone {
			is.Equal(checkpoint.Left, nil)
		}
		now := stateOf(p)
		if !slices.ContainsFunc(states, func(earlier worldState) bool { return same(now, earlier) }) {
			t.Fatalf("undo stopped in the middle of a request:\n%v\n%v", now, states)
		}
	}
	if now := stateOf(p); !same(now, states[0]) {
		t.Fatalf("undo did not reach the start: %v\n%s\n%s", differing(now.files, states[0].files), now.git, states[0].git)
	}
	session := s.load(t)
	if s.Remote { // a stored session cannot read the journal of another machine by itself
		_, err := p.Changes(session.Context(t.Context()))
		is.NoErr(err)
	}
	is.Equal(session.FilesChanged(), nil)
}
