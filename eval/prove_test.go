package eval_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/eval/report"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/filetest"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/shell"
)

func ExampleProve() {
	sh, _ := shell.New(shell.Config{})
	tests := eval.Gate{Name: "tests", Command: "go test ./...", Check: sh.Check("go test ./...", 0)}
	_, _ = architect.New(pt.New(), architect.WithWorkspace("."), architect.WithMiddleware(eval.Gates(tests, eval.Prove())))
}

// A bugged project has two functions that subtract where they should add.
type bugged struct {
	*filetest.Project
	t       *testing.T
	sh      *shell.Shell
	session *agent.Session
	model   *pt.Provider
	around  []agent.Middleware
}

func newBugged(t *testing.T, test string) *bugged {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	box, err := sandbox.New(sandbox.Config{Kind: sandbox.Off})
	is.New(t).NoErr(err)
	sh, err := shell.New(shell.Config{Runner: box, Policy: guard.CommandPolicy{AllowDangerous: true}})
	is.New(t).NoErr(err)
	return &bugged{t: t, sh: sh, session: agent.NewSession(), Project: filetest.New(t, filetest.Files{
		"calc.sh":   "add() { echo $(($1 - $2)); }\nsum() { echo $(($1 - $2)); }\n",
		"verify.sh": ". ./calc.sh\nassert() { [ $1 = $2 ] || { echo got $1, want $2; exit 1; }; }\n" + test + "\n",
	})}
}

// ask has the model run each command, or answer for "", and then answer until the run ends.
func (b *bugged) ask(commands ...string) (results []eval.GateResult, err error) {
	var script []pt.Reply
	for _, command := range append(commands, "", "", "", "") {
		reply := pt.Say("Done.")
		if command != "" {
			reply = pt.Call("run_command", `{"command":`+strconv.Quote(command)+`}`)
		}
		script = append(script, reply)
	}
	b.model = pt.New(script...)
	tests := eval.Gate{Name: "tests", Command: "sh verify.sh", Check: b.sh.Check("sh verify.sh", 0)}
	a, err := architect.New(b.model, architect.WithOpenWorkspace(b.Workspace), architect.WithTools(b.sh),
		architect.WithMiddleware(b.around...), architect.WithMiddleware(eval.Gates(eval.Prove(), tests)))
	b.Must(err)
	b.session.Say("fix it")
	err = a.Run(b.t.Context(), b.session)
	return eval.GateResults(flow.Result(b.session)), err
}

func fix(function string) string {
	return "sed '/^" + function + "/s/ - / + /' calc.sh > new && mv new calc.sh"
}

func assert(line string) string { return "echo 'assert " + line + "' >> verify.sh" }

func TestATestThatNeedsTheFixIsProof(t *testing.T) {
	for name, around := range map[string][]agent.Middleware{"in place": nil, "in a fork": {flow.Isolated}} {
		t.Run(name, func(t *testing.T) {
			is, b := is.New(t), newBugged(t, "")
			b.around = around
			results, err := b.ask(fix("add"), "echo x > made; ln -s made link", assert("$(add 2 3) 5"))
			is.NoErr(err)
			proof := results[1].Proof
			is.Equal([]any{proof.Check, proof.Tests, proof.Fix}, []any{"tests", []string{"verify.sh"}, []string{"calc.sh", "link", "made"}})
			is.True(strings.Contains(b.model.Requests()[0].System, "- sh verify.sh"))

			page, err := report.Of(b.session)
			is.NoErr(err)
			is.Equal(len(page.Changes), 4) // the forks have left no trace
			is.True(strings.Contains(page.Markdown(), "got -1, want 5"))
			is.Equal(strings.Contains(b.Read("calc.sh"), "+"), around == nil)
		})
	}
}

func TestWhatIsNoProof(t *testing.T) {
	for name, c := range map[string]struct {
		test     string
		commands []string
		want     string
	}{
		"a test that passes anyway": {"", []string{fix("add"), assert("$(add 5 0) 5")}, "your tests show nothing"},
		"no test":                   {"", []string{fix("add")}, "your tests show nothing"},
		"no change":                 {"", nil, "nothing to prove"},
		"a failing test, removed":   {"assert $(add 2 3) 5", []string{fix("sum"), "echo true > verify.sh"}, "your tests show nothing"},
		"a fork that always fails":  {"test -e .env", []string{fix("add")}, "fails even with your changes"},
	} {
		t.Run(name, func(t *testing.T) {
			is, b := is.New(t), newBugged(t, c.test)
			b.Write(".env", "A=1\n")
			results, err := b.ask(c.commands...)
			is.True(errors.Is(err, agent.ErrCheckFailed))
			is.True(results[0].Passed && strings.Contains(results[1].Output, c.want))
			is.Equal(len(results[1].Proof.Weakened) > 0, strings.Contains(name, "removed"))
			requests := b.model.Requests()
			told := requests[len(requests)-1].Messages
			is.True(strings.Contains(told[len(told)-1].Text(), c.want))
		})
	}
}

func TestEachRequestNeedsItsOwnProof(t *testing.T) {
	is, b := is.New(t), newBugged(t, "assert $(add 2 3) 5")
	results, err := b.ask(fix("add"))
	is.NoErr(err) // it failed at the start, and its tests are untouched
	is.Equal(len(results[1].Proof.Tests), 0)

	_, err = b.ask(fix("sum"))
	is.True(errors.Is(err, agent.ErrCheckFailed))
	results, err = b.ask(assert("$(sum 1 1) 2")) // the fix is that of the request before
	is.NoErr(err)
	is.True(strings.Contains(results[1].Proof.Output, "got 0, want 2"))
}

func TestACheckThatWasFailingSendsBackOnceUnlessFilesChange(t *testing.T) {
	const broken = "assert $(add 2 3) 5"
	for name, c := range map[string]struct {
		test     string
		commands []string
		calls    int
		before   bool
	}{
		"a question":         {broken, nil, 2, true},
		"other work":         {broken, []string{"echo 1 > a"}, 3, true},
		"two tries":          {broken, []string{"", "echo 1 > a"}, 4, true},
		"broken by the work": {"", []string{assert("1 2")}, 5, false},
	} {
		t.Run(name, func(t *testing.T) {
			is, b := is.New(t), newBugged(t, c.test)
			results, err := b.ask(c.commands...)
			is.True(errors.Is(err, agent.ErrCheckFailed))
			is.Equal(len(b.model.Requests()), c.calls)
			is.Equal([]bool{results[0].FailedBefore, strings.Contains(err.Error(), "already failed")}, []bool{c.before, c.before})

			results, _ = b.ask("echo 2 > b")
			is.True(results[0].FailedBefore) // as the last request left it failing
		})
	}
}

func TestWhatAnEarlierRoundBrokeDidNotFailBefore(t *testing.T) {
	is, b := is.New(t), newBugged(t, "")
	b.around = []agent.Middleware{func(next agent.Agent) agent.Agent { return flow.Until(next, 2) }}
	results, err := b.ask(assert("1 2"), "", "", "", "")
	is.True(errors.Is(err, agent.ErrCheckFailed))
	is.Equal([]any{len(flow.Attempts(b.session)), results[0].FailedBefore}, []any{2, false})
}
