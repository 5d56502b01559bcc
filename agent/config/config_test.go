package config_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"
	"golang.org/x/text/encoding/unicode"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/guard"
)

func load(t *testing.T, source string, flags ...config.Setting) (*config.Config, error) {
	t.Setenv("ARCHITECT_HOME", t.TempDir())
	t.Chdir(t.TempDir())
	is.New(t).NoErr(os.WriteFile("c.yaml", []byte(source), 0o644))
	return config.Load(t.Context(), config.Sources{Files: []string{"c.yaml"}, Settings: flags})
}

func TestAFaultNamesItsFileLineAndKey(t *testing.T) {
	for source, want := range map[string]string{
		"llm:\n  model: a\n  timout: 5":                                `c.yaml:3: llm.timout: unknown key. Did you mean "timeout"?`,
		"LLM:\n  model: a":                                             `c.yaml:1: LLM: unknown key. Did you mean "llm"?`,
		"run:\n  mode: yolo":                                           "c.yaml:1: run: unknown key",
		"llm:\n  timeout: 5s":                                          "c.yaml:2: llm.timeout: must be a plain number",
		"llm:\n  retries: 1.5":                                         "c.yaml:2: llm.retries: must be a whole number",
		"llm:\n  retries: -1":                                          "c.yaml:2: llm.retries: must be at least 0",
		"llm:\n  stream: maybe":                                        "c.yaml:2: llm.stream: must be true or false",
		"llm:\n\n  api_base: localhost:1":                              "c.yaml:3: llm.api_base: must be a URL",
		"llm:\n  fallbacks:\n    - api_base: http://a":                 "c.yaml:3: llm.fallbacks[0].model: must be set",
		"llm:\n  fallbacks:\n    - {model: a, api: rest}":              "c.yaml:3: llm.fallbacks[0].api:",
		"commands:\n  network:\n    - a.test\n    - https://b.test":    `c.yaml:4: commands.network[1]: "https://b.test" is not a host`,
		"llm: gpt-4o":                                                  "c.yaml:1: llm: must hold keys",
		"- a":                                                          "c.yaml: must hold keys",
		"llm:\n  model: a\n  model: b":                                 "c.yaml:3: not valid YAML",
		"llm: {}\n---\nweb: {}":                                        "c.yaml:3: a second YAML document",
		"costs:\n  budget_usd: 0,50":                                   "c.yaml:2: costs.budget_usd: must be a plain number",
		"costs:\n  budget_usd: .nan":                                   "c.yaml:2: costs.budget_usd: must be a plain number",
		"agents:\n  a.b:\n    confirm_mode: yolo!":                     `c.yaml:3: agents.a.b.confirm_mode: "yolo!" is not a valid value. Did you mean "yolo"?`,
		"agents:\n  a: {subagents: [b]}\n  b: {subagents: [a]}":        "c.yaml:2: agents.a.subagents[0]: a would be its own sub-agent",
		"guardrails:\n  blocked_commands:\n    - ok\n    - 'a('":       "c.yaml:4: guardrails.blocked_commands[1]: error parsing regexp",
		"guardrails:\n  protected_files: ['[a']":                       "c.yaml:2: guardrails.protected_files[0]: pattern",
		"guardrails:\n  protected_files: .env":                         "c.yaml:2: guardrails.protected_files: must be a list",
		"hooks:\n  post_edit:\n    - name: a":                          "c.yaml:3: hooks.post_edit[0].command: must be set",
		"hooks:\n  on_error:\n    - command: a\n      timeout: 301":    "c.yaml:4: hooks.on_error[0].timeout: must be at most 300",
		"mcp:\n  servers:\n    - {name: a, url: http://a, command: b}": "c.yaml:3: mcp.servers[0].url: give either url or command",
		strings.Repeat("# padding\n", 200_000):                         "limit of 1 MB",
	} {
		t.Run(want, func(t *testing.T) {
			if _, err := load(t, source); err == nil || !strings.Contains(err.Error(), want) {
				t.Fatalf("got %v", err)
			}
		})
	}
}

func TestAKeyInTheWrongPlaceIsNotShown(t *testing.T) {
	is := is.New(t)
	for _, source := range []string{"llm:\n  api_key_env: sk-secret", "llm:\n  api_key: sk-secret", "llm:\n  api_key: \"sk-secret\n"} {
		_, err := load(t, source)
		is.True(err != nil && !strings.Contains(err.Error(), "sk-secret"))
	}
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	is := is.New(t)
	const clean = "---\nllm:\n  model: señor\n  stream: no\nevaluation:\n  mode: Off\nweb:\nhooks:\n  post_edit:\n    - &h {command: a, enabled: Yes}\n  on_error:\n    - <<: *h\n      timeout: 5\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	is.NoErr(err)
	for _, source := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16} {
		c, err := load(t, source)
		is.NoErr(err)
		is.Equal([]string{c.LLM.Model, c.Evaluation.Mode}, []string{"señor", "off"})
		is.True(!c.LLM.Stream)
		is.Equal(c.Hooks.OnError, []config.Hook{{Command: "a", Enabled: true, Timeout: 5}})
	}
	for _, empty := range []string{"", "# nothing\n", "---\n"} {
		_, err := load(t, empty)
		is.NoErr(err)
	}
}

func TestFlagsBeatVariablesWhichBeatTheFile(t *testing.T) {
	is := is.New(t)
	t.Setenv("ARCHITECT_TIMEOUT", "2")
	t.Setenv("ARCHITECT_RETRIES", "2")
	t.Setenv("ARCHITECT_APPROVAL", "dry-run")
	t.Setenv("ARCHITECT_FAILOVER", "1")
	c, err := load(t, "llm: {timeout: 1, retries: 1, max_tokens: 1}\nlogging: {file: ~/log}", config.Setting{Key: "llm.retries", Value: "3", Origin: "--retries"})
	is.NoErr(err)
	is.Equal([]int{c.LLM.MaxTokens, int(c.LLM.Timeout), c.LLM.Retries}, []int{1, 2, 3})
	is.True(c.Run.DryRun && c.LLM.Fallbacks.Auto)
	home, _ := os.UserHomeDir()
	is.Equal(c.Logging.File, filepath.Join(home, "log"))

	t.Setenv("ARCHITECT_BUDGET", "$5")
	_, err = load(t, "")
	is.True(strings.HasPrefix(err.Error(), "ARCHITECT_BUDGET: must be a plain number"))
}

func TestAnOverrideInheritsTheRest(t *testing.T) {
	is := is.New(t)
	c, err := load(t, "agents:\n  build: {max_steps: 0}\n  plan: {allowed_tools: [write_file]}\n  none: {allowed_tools: []}")
	is.NoErr(err)
	want := agent.Build()
	want.MaxSteps = 0
	profiles := c.Profiles()
	is.Equal(profiles[0], want)
	is.Equal(profiles[1].Mode, guard.ConfirmSensitive) // it may write now, so it asks
	is.True(profiles[4].Tools != nil && len(profiles[4].Tools) == 0)
}

func FuzzLoad(f *testing.F) {
	f.Add("llm:\n  model: a\n  fallbacks: [{model: b}]\nagents:\n  x: &x {subagents: [plan]}\n  y: *x\n")
	f.Add("hooks:\n  post_edit:\n    - command: |\n        a\n      file_patterns: ['*.go']\nmcp: {servers: [{name: a, command: b, env: {A: 1}}]}")
	file := filepath.Join(f.TempDir(), "c.yaml")
	f.Fuzz(func(t *testing.T, source string) {
		is := is.New(t)
		is.NoErr(os.WriteFile(file, []byte(source), 0o644))
		_, err := config.Load(t.Context(), config.Sources{Files: []string{file}})
		is.True(err == nil || strings.Contains(err.Error(), "c.yaml"))
	})
}

func TestTheNetworkIsASwitchOrAList(t *testing.T) {
	for value, want := range map[string]config.Network{
		"true": {All: true}, "off": {}, "registries,*.a.test": {Hosts: []string{"registries", "*.a.test"}},
	} {
		c, err := load(t, "commands:\n  network: [b.test]", config.Setting{Key: "commands.network", Value: value, Origin: "--allow-network"})
		is.New(t).NoErr(err)
		is.New(t).Equal(c.Commands.Network, want)
	}
}

func TestTheAutonomousModeTurnsOnWhatIsNotTurnedOff(t *testing.T) {
	for source, want := range map[string][2]bool{
		"": {true, true}, "workspace:\n  allow_delete: false": {true, false}, "commands:\n  enabled: false": {false, true}, "commands:\n  network: true": {true, true},
	} {
		c, err := load(t, source, config.Setting{Key: "run.mode", Value: "autonomous", Origin: "--mode"})
		is.New(t).NoErr(err)
		ws, err := c.OpenWorkspace(t.Context())
		is.New(t).NoErr(err)
		_, refusal := ws.PrepareDelete(t.Context(), "missing")
		is.New(t).Equal([2]bool{c.CommandsOn(), errors.Is(refusal, fs.ErrNotExist)}, want)
		c.Close()
	}
}
