package guard_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

func edit(path, before, after string) guard.Action {
	return guard.Action{Effect: tool.Effect{Changes: []tool.Change{{Op: tool.Modify, Path: path, Before: []byte(before), After: []byte(after)}}}}
}

func ExampleProtect() {
	verdict := guard.Protect("deploy/**").Check(context.Background(), edit("deploy/prod.yaml", "a", "b"))
	fmt.Println(verdict.Rule, verdict.Decision == guard.Deny)
	// Output: protected_files true
}

func TestProtect(t *testing.T) {
	is, ctx := is.New(t), project(t)
	rule := guard.Protect("deploy/**", "Dockerfile", "vendor", "*.lock", "short/**", "docs/")
	for _, path := range []string{"deploy/a/b", "DEPLOY/a", "deploy", "sub/dockerfile", "vendor/x/y.go", "a/b.lock", "deep/er/c.txt", "docs/a.md"} {
		is.Equal(rule.Check(ctx, edit(path, "", "x")).Decision, guard.Deny)
	}
	for _, path := range []string{"deployment/a", "src/deploy", "Dockerfile.md", "deep/other"} {
		is.Equal(rule.Check(ctx, edit(path, "", "x")).Decision, guard.Allow)
	}
	linked := edit("elsewhere", "", "x")
	linked.Effect.Changes[0].Alias = "Dockerfile"
	is.Equal(rule.Check(ctx, linked).Decision, guard.Deny)
	is.Equal(rule.Check(ctx, guard.Action{Effect: tool.Effect{Command: &tool.Command{Writes: []string{"Dockerfile"}}}}).Decision, guard.Deny)
	is.Equal(rule.Check(ctx, guard.Action{Effect: tool.Effect{Reads: []string{"Dockerfile"}}}).Decision, guard.Allow)
}

func TestSensitiveBarsReadingAndHides(t *testing.T) {
	is, ctx := is.New(t), guard.With(project(t), guard.Sensitive("alias/**"))
	verdict, _ := guard.Check(ctx, guard.Action{Effect: tool.Effect{Reads: []string{"secrets/k"}}})
	is.Equal(verdict.Decision, guard.Deny)
	is.Equal(verdict.Rule, "sensitive_files")
	is.True(workspace.From(ctx).Hidden(ctx, "secrets/k"))
	is.True(!workspace.From(ctx).Hidden(ctx, "a.txt"))
}

func TestABrokenRuleDeniesEverything(t *testing.T) {
	is := is.New(t)
	for _, rule := range []guard.Guardrail{
		guard.Protect("[a"), guard.Sensitive(""), guard.BlockCommands("("), guard.MaxFiles(-1), guard.CodeRules(guard.CodeRule{Pattern: "("}),
	} {
		is.True(rule.(interface{ Validate() error }).Validate() != nil)
		is.Equal(rule.Check(t.Context(), guard.Action{}).Decision, guard.Deny)
	}
}

func TestLimitsCountWhatHappened(t *testing.T) {
	is, ctx := is.New(t), agent.NewSession().Context(t.Context())
	ctx = guard.With(ctx, guard.MaxFiles(1), guard.MaxLines(5), guard.MaxCommands(1), guard.BlockCommands("docker rm"))
	try := func(action guard.Action) string {
		verdict, _ := guard.Check(ctx, action)
		if verdict.Decision == guard.Allow {
			is.NoErr(count(ctx, action.Effect))
		}
		return verdict.Rule
	}
	run := func(line string) guard.Action {
		return guard.Action{Effect: tool.Effect{Command: &tool.Command{Line: line}}}
	}
	is.Equal(try(edit("a", "", "1\n")), "")
	is.Equal(try(edit("b", "", "1\n")), "max_files_modified")
	is.Equal(try(edit("a", "1\n", strings.Repeat("x\n", 4))), "max_lines_changed")
	is.Equal(try(edit("a", "1\n", strings.Repeat("x\n", 3))), "")
	is.Equal(try(run("docker  'rm' x")), "blocked_commands")
	is.Equal(try(run("ls")), "")
	is.Equal(try(run("ls")), "max_commands_executed")
	is.Equal(try(guard.Action{}), "")
}

func TestCodeRulesSeeAddedLinesOnly(t *testing.T) {
	is, ctx := is.New(t), t.Context()
	rule := guard.CodeRules(guard.CodeRule{Pattern: `eval\(.*\)$`, Message: "no eval"}, guard.CodeRule{Pattern: "TODO", Message: "marker", Warn: true})
	is.Equal(rule.Check(ctx, edit("a", "eval(x)\n", "eval(x)\ny\n")), guard.Verdict{Decision: guard.Allow, Rule: "code_rules"})
	is.Equal(rule.Check(ctx, edit("a", "", "x\n# TODO\n")), guard.Verdict{Decision: guard.Allow, Rule: "code_rules", Reason: "marker (a: # TODO)"})
	for _, code := range []string{"eval(x)\n", "eval(x)\r\ny\r\n", "\xff\xfee\x00v\x00a\x00l\x00(\x00)\x00"} {
		is.Equal(rule.Check(ctx, edit("a", "", code)).Decision, guard.Deny)
	}
}

// count has a call with this effect succeed.
func count(ctx context.Context, effect tool.Effect) error {
	_, err := agent.Call(ctx, tool.Func("do", "", func(context.Context, struct{}) (string, error) { return "", nil },
		tool.WithPreview(func(context.Context, struct{}) (tool.Effect, error) { return effect, nil })), tool.Call{})
	return err
}
