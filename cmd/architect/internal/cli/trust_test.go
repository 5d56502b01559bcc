package cli_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func TestInitThenTrust(t *testing.T) {
	w := newWorld(t)
	w.write("go.mod", "module a\n")
	w.holds(w.exits(0, "init").out, "go test ./...", "gofmt -w {file}")
	w.holds(w.exits(0, "validate-config").err, "architect trust", "guardrails.quality_gates, hooks.post_edit")
	w.holds(w.exits(3, "trust").out, "quality_gates[1].command: go test ./...")
	w.holds(w.exits(0, "validate-config").err, "architect trust")

	w.exits(0, "trust", "--yes")
	got := w.exits(0, "validate-config")
	w.Equal(got.err, "")
	w.holds(got.out, "go test ./...", ".architect/config.yaml:8")

	changed := w.read(".architect/config.yaml") + "  on_error: [{command: \"a\\rb\"}]\n"
	w.write(".architect/config.yaml", changed)
	w.holds(w.exits(0, "init").err, "architect trust")
	w.Equal(w.read(".architect/config.yaml"), changed)
	w.holds(w.exits(0, "trust", "--yes").out, `"a\rb"`)
	w.exits(0, "trust", "--revoke")
	w.holds(w.exits(0, "validate-config").err, "architect trust")
}

func TestNoToolCreatesAFileThatNeedsTrust(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{".mcp.json", ".architect/config.yaml", ".Architect/CONFIG.yaml"} {
		r := w.task(0, w.model(calls("write_file", fmt.Sprintf(`{"path":%q,"content":"{}"}`, name)), says("ok")), "-m", "yolo")
		w.True(!r.ToolsUsed[0].Success && w.read(name) == "")
	}
}

func TestACommandThatCreatesOneIsRevertedEvenIfGitIgnoresIt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts need sh")
	}
	w := newWorld(t)
	w.write(".gitignore", ".mcp.json\n.architect\n")
	w.write("other/config.yaml", "{}")
	run := func(script string) bool {
		w.write("script.sh", script)
		m := w.model(calls("run_command", `{"command":"sh script.sh"}`), says("ok"))
		return w.task(0, m, "-m", "yolo", "--allow-commands", "--allow-dangerous", "--no-sandbox").ToolsUsed[0].Success
	}
	for _, script := range []string{"echo {} > .mcp.json", "mkdir .architect; echo {} > .architect/config.yaml", "ln -s other .architect"} {
		w.True(!run(script))
		w.Equal(w.read(".mcp.json")+w.read(".architect/config.yaml"), "")
	}
	w.True(run("mkdir .architect; echo note > .architect/notes.md"))
}

func TestDoctorListsEverySetupFile(t *testing.T) {
	w := newWorld(t)
	for name, content := range map[string]string{
		"AGENTS.md": "a", "CLAUDE.md": "c", ".mcp.json": `{"mcpServers":{}}`, ".claude/settings.json": "{}", ".claude/commands/fix.md": "Fix",
		".claude/agents/review.md": "---\nname: review\ntools: Write\n---\nWrite.", ".claude/agents/bad.md": "no keys",
	} {
		w.write(name, content)
	}
	w.holds(w.exits(1, w.model(says("ok")).args("doctor")...).out, "AGENTS.md: loaded", "CLAUDE.md: not loaded: AGENTS.md", ".mcp.json: not loaded: it waits",
		"settings.json: loaded", "the saved prompt /fix", "review.md: not loaded: a built-in", "bad.md: not loaded: it needs front matter")
	w.True(!strings.Contains(w.exits(0, "tools", "-a", "review").out, "write_file"))
}

func TestASavedPromptRunsInRunAndChat(t *testing.T) {
	w := newWorld(t)
	w.write(".claude/commands/fix-it.md", "Fix ticket $ARGUMENTS.")
	m := w.model(says("ok"))
	w.exits(0, m.args("run", "/fix-it 1")...)
	w.holds(m.last().body, "Fix ticket 1.")
	w.stdin = "/fix-it 2 and 3\n"
	w.exits(0, m.args("chat")...)
	w.holds(m.last().body, "Fix ticket 2 and 3.")
}
