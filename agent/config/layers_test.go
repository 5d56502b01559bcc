package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent/config"
)

// layered writes a home file, a project's file and a -c file, and returns the function that loads them.
func layered(t *testing.T, home, project, named string) func() *config.Config {
	is := is.New(t)
	homeDir, dir := t.TempDir(), t.TempDir()
	t.Setenv("ARCHITECT_HOME", homeDir)
	t.Setenv("ARCHITECT_WORKSPACE", dir)
	t.Chdir(t.TempDir())
	is.NoErr(os.Mkdir(filepath.Join(dir, ".architect"), 0o755))
	for path, source := range map[string]string{filepath.Join(homeDir, "config.yaml"): home, filepath.Join(dir, config.ProjectFile): project, "c.yaml": named} {
		is.NoErr(os.WriteFile(path, []byte(source), 0o644))
	}
	return func() *config.Config {
		c, err := config.Load(t.Context(), config.Sources{Files: []string{"c.yaml"}})
		is.NoErr(err)
		return c
	}
}

func TestValuesOverrideAndRestrictionsAddUp(t *testing.T) {
	is := is.New(t)
	c := layered(t,
		"llm: {timeout: 1, retries: 1}\nguardrails: {protected_files: [a], max_files_modified: 3, require_test_after_edit: true}\n"+
			"hooks: {on_error: [{command: a}]}\nagents: {build: {max_steps: 9}}\nmcp: {servers: [{name: s, url: 'http://a', token_env: A}, {name: t, command: t}]}",
		"guardrails:\n  protected_files:\n    - a\n    - b\n  max_files_modified: 0",
		"llm: {timeout: 2}\nguardrails: {enabled: false, protected_files: [c]}\nhooks: {on_error: [{command: a}, {command: b}]}\n"+
			"agents: {build: {description: d}}\nmcp: {servers: [{name: s, url: 'http://b'}]}")()
	is.Equal([]int{int(c.LLM.Timeout), c.LLM.Retries, c.Guardrails.MaxFilesModified, len(c.Hooks.OnError), *c.Agents["build"].MaxSteps}, []int{2, 1, 3, 2, 9})
	is.True(c.Guardrails.Enabled && c.Guardrails.RequireTestAfterEdit)
	is.Equal(c.Guardrails.ProtectedFiles, []string{"a", "b"})
	is.Equal(c.MCP.Servers, []config.MCPServer{{Name: "s", URL: "http://b"}, {Name: "t", Command: "t"}})
	shown := fmt.Sprint(c.Values())
	is.True(strings.Contains(shown, "{guardrails.protected_files[1] b .architect/config.yaml:4}") && strings.Contains(shown, "{llm.timeout 2 c.yaml:1}"))
}

func TestAKeyStaysWithItsOwnEndpoint(t *testing.T) {
	const home = "llm: {model: gpt-4o, api_base: 'http://proxy', api_key_env: PROXY, headers: {X-Key: k}}"
	for later, want := range map[string]string{
		"{timeout: 5}":                         "gpt-4o http://proxy PROXY 1",
		"{model: gpt-4o-mini}":                 "gpt-4o-mini http://proxy PROXY 1",
		"{model: anthropic/claude-sonnet-4-5}": "anthropic/claude-sonnet-4-5   0",
		"{provider: gemini}":                   "   0",
		"{api_base: 'http://other'}":           "gpt-4o http://other  0",
		"{model: gpt-4o, api_key_env: OWN}":    "gpt-4o  OWN 0",
	} {
		llm := layered(t, home, "", "llm: "+later)().LLM
		is.New(t).Equal(fmt.Sprintf("%s %s %s %d", llm.Model, llm.APIBase, llm.APIKeyEnv, len(llm.Headers)), want)
	}
}

func TestAnUntrustedProjectLoosensNothing(t *testing.T) {
	const home = "costs: {budget_usd: 2}\ncommands: {allowed_only: true}\nguardrails: {max_lines_changed: 5}\nagents: {build: {confirm_mode: confirm-all}}\nmcp: {enabled: false}"
	settings := func(c *config.Config) string {
		return fmt.Sprint(c.LLM, c.Workspace.AllowDelete, c.Logging, c.MCP, c.Commands, c.Costs, c.Hooks, c.Guardrails, c.Web, c.Plugins, c.Checkpoints, c.Profiles(), c.Evaluation)
	}
	want := settings(layered(t, home, "", "")())
	for _, project := range []string{
		"llm: {api_base: 'http://a', model: gpt-4o, api_key_env: A, headers: {A: b}, fallbacks: auto}", "evaluation: {mode: full}",
		"costs: {budget_usd: 3, prices_file: p}", "costs: {budget_usd: 0, enabled: false}", "logging: {file: a}",
		"commands: {enabled: true, sandbox: 'off', network: [a.test], writable: [/], pass_env: [A], allowed_only: false, default_timeout: 0, safe_commands: [a]}",
		"guardrails: {enabled: false}", "guardrails: {max_lines_changed: 50, quality_gates: [{command: a}]}", "hooks: {session_start: [{command: a}]}",
		"agents: {build: {confirm_mode: confirm-sensitive, max_steps: 0}, review: {allowed_tools: [write_file]}, new: {max_steps: 1}, empty: {}}",
		"mcp: {enabled: true, servers: [{name: a, command: a}]}", "web: {enabled: true}", "plugins: {paths: [a]}",
		"checkpoints: {enabled: false}", "workspace: {allow_delete: true}",
	} {
		is.New(t).Equal(settings(layered(t, home, project, "")()), want)
	}
}

func TestRestrictionsHoldAtOnceAndTheRestWithTrust(t *testing.T) {
	is := is.New(t)
	load := layered(t, "web: {enabled: true}", "web: {enabled: false}\ncosts: {budget_usd: 1}\nagents: {build: {max_steps: 5}}\nplugins: {paths: [tools/a]}", "")
	c := load()
	is.True(!c.Web.Enabled && c.Costs.BudgetUSD == 1 && c.Profiles()[0].MaxSteps == 5 && c.Plugins.Paths == nil)
	is.Equal(leftOut(t), "left out until you run architect trust: plugins.paths in .architect/config.yaml")
	is.NoErr(c.Trust(t.Context(), c.Project.Config.File))
	c = load()
	is.Equal(c.Plugins.Paths, []string{filepath.Join(c.Workspace.Root, "tools/a")})
	is.Equal(leftOut(t), "")
}

func leftOut(t *testing.T) (warnings string) {
	c, err := config.Load(t.Context(), config.Sources{Warn: func(message string) { warnings += message }})
	is.New(t).NoErr(err)
	c.WarnOfLeftOut()
	return warnings
}
