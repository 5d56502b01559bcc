package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/eval/internal/testfiles"
	"github.com/architect-sdk/architect/internal/globs"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Prove returns a gate that asks for evidence that the other required gates have something to say about the work.
// Give it to [Gates] along with them.
//
// Once they pass, they run again in a fork that has the changes to tests but not the others, and one must fail there.
// That one must also pass in a fork with all the changes, so that the fork itself is not the cause. A check that failed
// at the start and passes now, with its tests untouched, is proof too.
//
// Tests are known by the usual names of their files and folders. TestFiles are globs for more.
func Prove(testFiles ...string) Gate {
	p := &proofSettings{}
	p.testFiles, p.err = globs.Compile(testFiles...)
	return Gate{Name: "prove", Last: true, proof: p}
}

type proofSettings struct {
	testFiles globs.Set
	err       error
}

// A Proof is what the gate from [Prove] found.
type Proof struct {
	// Check names the gate that failed without the fix, and Output is what it said. Both are empty if none did.
	Check  string `json:"check,omitempty"`
	Output string `json:"output,omitempty"`
	// DidNotBuild says that the output looks like that of tests that use a name which only the fix brings.
	// That shows less than an assertion that fails.
	DidNotBuild bool `json:"did_not_build,omitempty"`
	// Tests are the changed files that were kept. With none, the check failed at the start.
	Tests []string `json:"tests,omitempty"`
	// Fix are the changed files that were taken back.
	Fix []string `json:"fix,omitempty"`
	// Weakened describes each test that was deleted, skipped, or left with fewer or other assertions.
	Weakened []string `json:"weakened,omitempty"`
}

// prove returns the evidence, and what is wrong with it.
func (p *proofSettings) prove(ctx context.Context, gates []Gate) (*Proof, error) {
	notRun := func(err error) (*Proof, error) { return nil, fmt.Errorf("%w: %w", tool.ErrNotRun, err) }
	checks := slices.DeleteFunc(slices.Clone(gates), func(g Gate) bool { return g.Optional || g.Last })
	switch {
	case p.err != nil:
		return notRun(p.err)
	case len(checks) == 0 || workspace.From(ctx) == nil:
		return notRun(errors.New("a proof needs a workspace, and a required gate that runs its tests"))
	}
	if last, refused := refusedAsItIs(ctx); refused {
		return last.Proof, errors.New(last.Output)
	}
	all, err := workspace.From(ctx).Changes(ctx)
	if err != nil {
		return notRun(err)
	}
	changes := sinceLastProof(ctx, all)
	split := testfiles.Divide(changes, p.testsOf(checks))
	proof := describe(changes, split)
	if len(split.Undo) == 0 {
		return proof, errors.New("there is nothing to prove: no file has changed, apart from tests. Make the fix, and keep a test that fails without it")
	}
	without, err := firstFailure(ctx, checks, split.Undo)
	if err != nil {
		return notRun(err)
	}
	if without == nil {
		return proof, fmt.Errorf("your tests show nothing: the checks also pass without your changes to %s. "+
			"Add a test that fails without those changes and passes with them", text.Ends(strings.Join(proof.Fix, ", "), 1000))
	}
	with, err := firstFailure(ctx, []Gate{without.gate}, nil)
	if err != nil {
		return notRun(err)
	}
	if with != nil {
		return proof, fmt.Errorf("nothing is proven: in a fresh copy of the project, %s fails even with your changes. It may need a secret file, build output or "+
			"a running job, or fail by chance:\n%s", with.gate.Name, with.output)
	}
	proof.Check, proof.Output, proof.DidNotBuild = without.gate.Name, without.output, len(proof.Tests) > 0 && didNotBuild(without.output)
	rememberProof(ctx, all)
	return proof, nil
}

// refusedAsItIs returns the proof that sent the agent back, if no file has changed since. Two forks are spared that way.
func refusedAsItIs(ctx context.Context) (GateResult, bool) {
	state, _ := tool.Get(ctx, gateKey) // Gates has just used it
	i := slices.IndexFunc(state.Results, func(result GateResult) bool { return result.Proof != nil && !result.Passed })
	if i < 0 || state.SentBackAt != editsSoFar(ctx) {
		return GateResult{}, false
	}
	return state.Results[i], true
}

// testsOf returns a test for the files that the user has called tests, and the scripts that the checks run.
func (p *proofSettings) testsOf(checks []Gate) func(name string) bool {
	var commands []string
	for _, check := range checks {
		commands = append(commands, check.Command)
	}
	isScript := testfiles.Script(strings.Join(commands, "\n"))
	return func(name string) bool { return p.testFiles.Match(name) || isScript(name) }
}

func describe(changes []tool.Change, split testfiles.Split) *Proof {
	tests := slices.DeleteFunc(slices.Clone(changes), func(c tool.Change) bool { return !slices.Contains(split.Tests, c.Path) })
	proof := &Proof{Tests: split.Tests, Weakened: testfiles.Weakened(tests)}
	for _, change := range split.Undo {
		proof.Fix = append(proof.Fix, change.Path)
	}
	return proof
}

func didNotBuild(output string) bool {
	signs := []string{
		"[build failed]", "[setup failed]", "could not compile", "cannot find symbol", "ImportError", "ModuleNotFoundError", "Cannot find module",
		"does not provide an export", "undefined reference", "error TS", "error CS",
	}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(output, sign) })
}
