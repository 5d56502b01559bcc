//go:build unix

package config_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"
	"golang.org/x/text/encoding/unicode"

	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/trust"
	"github.com/architect-sdk/architect/tool"
)

// TestMain keeps the settings of whoever runs the tests out of them.
func TestMain(m *testing.M) {
	os.Setenv("CLAUDE_CONFIG_DIR", os.DevNull)
	os.Exit(m.Run())
}

// A claudeProject is a repository, and a home folder beside it.
type claudeProject struct {
	*is.I
	t              *testing.T
	home, dir, sub string
	warnings       string
}

func newClaudeProject(t *testing.T, settings string) *claudeProject {
	home, err := filepath.EvalSymlinks(t.TempDir())
	p := &claudeProject{I: is.New(t), t: t, home: home, dir: filepath.Join(home, "work")}
	p.NoErr(err)
	t.Setenv("HOME", home)
	t.Setenv("ARCHITECT_HOME", "")
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	p.write("work/.claude/settings.json", settings)
	return p
}

func (p *claudeProject) write(name, content string) {
	p.NoErr(os.MkdirAll(filepath.Dir(filepath.Join(p.home, name)), 0o755))
	p.NoErr(os.WriteFile(filepath.Join(p.home, name), []byte(content), 0o644))
}

func (p *claudeProject) load() (*config.Config, error) {
	c, err := config.Load(p.t.Context(), config.Sources{
		Settings: []config.Setting{{Key: "workspace.root", Value: filepath.Join(p.dir, p.sub)}},
		Warn:     func(message string) { p.warnings += message + "\n" },
	})
	if err == nil {
		p.t.Cleanup(c.Close)
		c.WarnOfLeftOut()
	}
	return c, err
}

func (p *claudeProject) open() (*config.Config, context.Context) {
	c, err := p.load()
	p.NoErr(err)
	ctx, err := c.Reading(p.t.Context())
	p.NoErr(err)
	return c, ctx
}

// action reads "read PATH", "write PATH", "run LINE", "fetch URL" or "call NAME".
func action(ctx context.Context, words string) guard.Action {
	verb, rest, _ := strings.Cut(words, " ")
	switch verb {
	case "read":
		return guard.Action{Call: tool.Call{Name: "read_file"}, Effect: tool.Effect{Reads: []string{rest}}}
	case "write":
		return guard.Action{Call: tool.Call{Name: "apply_patch"}, Effect: tool.Effect{Changes: []tool.Change{{Op: tool.Create, Path: rest}}}}
	case "run":
		effect, _ := guard.CommandPolicy{AllowDangerous: true}.Preview(ctx, tool.Command{Line: rest})
		return guard.Action{Call: tool.Call{Name: "run_command"}, Effect: effect}
	case "fetch":
		return guard.Action{Call: tool.Call{Name: "fetch_page"}, Effect: tool.Effect{URL: rest}}
	}
	return guard.Action{Call: tool.Call{Name: rest, Args: []byte(`{"task":"t"}`)}}
}

func decide(ctx context.Context, words string) guard.Decision {
	verdict, _ := guard.Check(ctx, action(ctx, words))
	return verdict.Decision
}

func TestDenyAndAskRulesHoldWithoutTrust(t *testing.T) {
	for rule, cases := range map[string][2]string{ // what it covers, and what it does not
		"Read(./payroll/**)":            {"read payroll/june.csv", "read docs/payroll/a"},
		"Read(payroll/**)":              {"read docs/payroll/a", "read payrolls"},
		" read ( payroll\\june.csv ) ":  {"write payroll/june.csv", "read payroll/may.csv"},
		"Read(//**/*.csv)":              {"read a/b.csv", "read a/b.txt"},
		"Read(~/work/private)":          {"read private/a", "read public/a"},
		"Edit(/deploy/**)":              {"write deploy/a", "read deploy/a"},
		"Write(*.lock)":                 {"run echo x > a/b.lock", "write a/lock"},
		"Edit":                          {"write a", "read a"},
		"Bash(git push:*)":              {"run make && env X=1 git -C . 'push'", "run git pushd"},
		"Bash(git * main)":              {"run git merge main", "run git merge dev"},
		"Bash(npm publish)":             {"run npm  publish", "run npm publish --dry-run"},
		"Bash":                          {"run ls", "read a"},
		"WebFetch(domain:*.evil.test)":  {"fetch https://A.evil.test./x", "fetch https://evil.test.org/"},
		"mcp__issue_tracker":            {"call mcp_issue_tracker_close", "call mcp_issues_close"},
		"mcp__issue_tracker__close_all": {"call mcp_issue_tracker_close_all", "call mcp_issue_tracker_close"},
		"Agent(Explore)":                {"call explore", "call auditor"},
		"Task":                          {"call auditor", "call grep"},
	} {
		for list, want := range map[string]guard.Decision{"deny": guard.Deny, "ask": guard.Ask} {
			quoted, _ := json.Marshal(rule)
			p := newClaudeProject(t, fmt.Sprintf(`{"permissions": {%q: [%s]}}`, list, quoted))
			if _, ctx := p.open(); decide(ctx, cases[0]) != want || decide(ctx, cases[1]) != guard.Allow || p.warnings != "" {
				t.Errorf("%s %s: %v, %v, %s", list, rule, decide(ctx, cases[0]), decide(ctx, cases[1]), p.warnings)
			}
		}
	}
}

func TestRulesOfTheUserAndOfFoldersAboveHoldToo(t *testing.T) {
	p := newClaudeProject(t, `{"permissions": {"deny": ["Read(./api/keys/**)"]}, "hooks": {"PreToolUse": [{"hooks": [{"command": "./a"}]}]}}`)
	p.write(".claude/settings.json", `{"permissions": {"deny": ["Bash(terraform *)", "Read(~/notes/**)"]}, "hooks": {"Notification": [{"hooks": [{"command": "beep"}]}]}}`)
	p.write("work/api/.claude/settings.local.json", `{"permissions": {"ask": "Edit(go.mod)"}}`)
	p.NoErr(exec.CommandContext(t.Context(), "git", "init", "-q", p.dir).Run())
	p.sub = "api"
	c, ctx := p.open()
	p.Equal([]guard.Decision{decide(ctx, "read keys/a"), decide(ctx, "run terraform"), decide(ctx, "write go.mod")}, []guard.Decision{guard.Deny, guard.Deny, guard.Ask})
	p.Equal(p.warnings, "the hooks in ../.claude/settings.json are left out, as they are for its own folder and this workspace is below that\n")
	ws, err := c.OpenWorkspace(ctx)
	p.NoErr(err)
	_, err = ws.Prepare(ctx, ".claude/settings.local.json")
	p.True(errors.Is(err, os.ErrPermission))
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	const clean = `{"permissions": {"deny": ["Read(a)"]}}`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, content := range []string{
		"\uFEFF" + clean + "\r\n", wide, `{"Permissions": {"Deny": "Read(a)", "ask": null}}`,
		`{"permissions": {"deny": ["Read(a)"], "deny": []}, "permissions": {}}`,
	} {
		if _, ctx := newClaudeProject(t, content).open(); decide(ctx, "read a") != guard.Deny {
			t.Errorf("%q does not hold", content)
		}
	}
	for content, want := range map[string]string{
		"{\n\"permissions\": {\"deny\": [\"Read(a)\",]}}":                     "settings.json:2: not valid JSON",
		`{"permissions": ["Read(a)"]}`:                                        "must each be an object",
		`{"permissions": {"deny": [{"tool": "Read"}]}}`:                       "must be a list of rules",
		`{"hooks": {"PreToolUse": [{"command": "x"}]}}`:                       "hooks.PreToolUse[0] must look like",
		`{"permissions": {"denied": ["Read(a)"]}}`:                            "permissions.denied is not known",
		`{"deny": ["Read(a)"]}`:                                               "only inside",
		`{"permissions": {"deny": ["Bsah"]}}`:                                 `Did you mean "Bash"?`,
		`{"permissions": {"deny": ["Read(a"]}}`:                               "not closed",
		`{"permissions": {"ask": ["Read(!a)"]}}`:                              "exception",
		`{"permissions": {"deny": ["Read(//etc/*.conf)"]}}`:                   "name a whole file or folder",
		`{"hooks": {"UserPromptSubmit": [{"hooks": [{"command": "x"}]}]}}`:    "UserPromptSubmit hooks do not run",
		`{"hooks": {"PreToolUse": [{"hooks": [{"type": "prompt"}]}]}}`:        `type "prompt"`,
		`{"hooks": {"PreToolUse": [{"hooks": [{"command": "./guard.sh"}]}]}}`: "until you run architect trust",
	} {
		p := newClaudeProject(t, content)
		if _, err := p.load(); !strings.Contains(fmt.Sprint(err, p.warnings), want) {
			t.Errorf("%s: %v %s", content, err, p.warnings)
		}
	}
}

func TestAllowRulesWaitForTrustAndCoverOnlyWhatTheyName(t *testing.T) {
	p := newClaudeProject(t, `{"permissions": {"allow": ["Bash(npm test *)", "Bash(tail:*)", "Edit(docs/**)"], "ask": ["Bash(npm test --update)"]}}`)
	asks := func(mode guard.Mode, words string) bool {
		c, ctx := p.open()
		ctx, a := guard.With(ctx, mode), action(ctx, words)
		why, _ := guard.Check(ctx, a)
		return c.Approver(mode, func(context.Context, guard.Action, guard.Verdict) error { return errors.New("asked") })(ctx, a, why) != nil
	}
	p.True(asks(guard.ConfirmSensitive, "run npm test"))
	c, ctx := p.open()
	p.NoErr(c.Trust(ctx, []trust.File{c.Project.Settings[0].File}...))
	for words, want := range map[string]bool{
		"run npm test": false, "run npm test -- a 2>&1 | tail -5": false, "write docs/a.md": false,
		"write src/docs/a.md": true, "run npm test && make": true, "run npm test $(make)": true, "run npm test > a": true, "run npm test & make": true,
		"run npm test\nmake": true, "run npm test 'a; tail b'; make": true, "run X=1 npm test": true, "run npm test --update": true,
	} {
		if asks(guard.ConfirmSensitive, words) != want {
			t.Errorf("%q: asked is not %v", words, want)
		}
	}
	p.True(asks(guard.ConfirmAll, "run npm test"))
}

func TestPatternsWithSlipsStillProtect(t *testing.T) {
	for _, pattern := range []string{`deploy\**`, `.\deploy\prod.yml`, " deploy/** ", "docs/**, deploy/**", "deploy/**\u00a0"} {
		if decide(guard.With(t.Context(), guard.Protect(pattern)), "write deploy/prod.yml") != guard.Deny {
			t.Errorf("%q protects nothing", pattern)
		}
	}
	is.New(t).Equal(decide(guard.With(t.Context(), guard.BlockCommands(" git push ")), "run git push"), guard.Deny)
}

func TestAnEditorsApprovalIsNotEnoughForAPush(t *testing.T) {
	p := newClaudeProject(t, "")
	c, ctx := p.open()
	c.Attend(ctx, config.Editor)
	if !c.CommandsOn() {
		t.Skip("there is no sandbox")
	}
	ctx, err := c.Reading(t.Context())
	p.NoErr(err)
	p.Equal([]guard.Decision{decide(ctx, "run git push"), decide(ctx, "run make")}, []guard.Decision{guard.Deny, guard.Allow})
	more := action(ctx, "run make")
	more.Effect.Command.Hosts = []string{"example.test"}
	verdict, _ := guard.Check(ctx, more)
	p.Equal(verdict.Rule, "editor")

	for settings, on := range map[string]bool{"commands: {enabled: true}": true, "commands: {enabled: false}": false, "commands: {sandbox: 'off'}": false} {
		p.write(".architect/config.yaml", settings)
		c, ctx = p.open()
		c.Attend(ctx, config.Editor)
		p.Equal(c.CommandsOn(), on)
		ctx, _ = c.Reading(t.Context())
		p.True(!on || decide(ctx, "run git push") == guard.Allow) // which leaves it to the mode
	}
}
