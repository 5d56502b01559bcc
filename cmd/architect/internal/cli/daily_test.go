//go:build unix

package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/architect-sdk/architect/guard/sandbox"
)

func needSandbox(t *testing.T) {
	if _, err := sandbox.New(sandbox.Config{}); err != nil {
		t.Skip("there is no sandbox")
	}
}

func TestLookingBackAndKeepingAPart(t *testing.T) {
	w := newWorld(t)
	m := w.model(writes("a"), writes("dir/b"), writes("c"), says("All **three**."))
	got := w.exits(0, m.args("-p", "the task", "-m", "yolo")...)
	w.True(strings.HasSuffix(got.err, "\nchanged a, c, dir/b · $0.0014 · see: architect diff · undo: architect undo --turn\n"))
	w.Equal(w.exits(0, "diff", "--stat", "dir", "./c").out, "+1  -0  c (new)\n+1  -0  dir/b (new)\n+2  -0  in 2 files\n")
	w.Equal(w.exits(0, "diff", "--checkpoint", "2").out, w.exits(0, "diff", "dir/b").out)
	w.holds(w.exits(3, "diff", "2").err, "--checkpoint 2")
	w.holds(w.exits(1, "undo", "a", "nope").err, "nope")

	w.exits(0, "undo", "dir/b")
	w.Equal([]bool{exists("a"), exists("dir"), exists("c")}, []bool{true, false, true})
	w.holds(w.exits(0, "diff", "--stat").out, "in 2 files")
	for range 2 { // the second time from its cache
		w.holds(w.exits(0, "sessions").out, "success  $0.0014", "the task")
	}
	w.holds(w.exits(0, "sessions", "show", "last").out, "> the task\n› write_file a\n  +1 -0 a (new)\n", "dir/b (new) (undone)", "All **three**.", "success · openai/gpt-4o · 2 files changed")
	for _, name := range []string{"r.md", "r.json", "r.html"} {
		name = filepath.Join(t.TempDir(), name)
		w.exits(0, "report", name)
		w.holds(w.read(name), "the task", "gpt-4o", "+alpha", "undone")
		w.exits(0, "report", name) // an earlier report is replaced

		w.NoErr(os.WriteFile(name, []byte("my notes"), 0o600))
		w.holds(w.exits(3, "report", name).err, "--force")
		w.Equal(w.read(name), "my notes")
		w.exits(0, "report", name, "--force")
		w.holds(w.read(name), "the task")
	}
	w.exits(3, "report", "r.txt")

	w.stdin = "/undo @a\n/diff --stat\n"
	w.holds(w.exits(0, m.args("--continue")...).out, "reverted write_file: a", "in 1 file")
	w.exits(0, "undo", "--turn")
	w.True(!exists("c"))
	w.exits(2, w.model(calls("give_up", `{"reason":"no"}`)).args("run", "more", "--continue")...)
	w.holds(w.exits(0, "sessions").out, "unfinished")
}

func TestClaudesHooksRunOnceTrusted(t *testing.T) {
	needSandbox(t)
	w := newWorld(t)
	w.write(".claude/guard.sh", `grep -q '"file_path":"[^"]*/locked"' && echo '{"decision":"block","reason":"it is LOCKED"}'; exit 0`)
	w.write(".claude/settings.json", `{"hooks": {
		"PreToolUse": [{"matcher": "Write", "hooks": [{"type": "command", "command": "sh \"$CLAUDE_PROJECT_DIR\"/.claude/guard.sh"},
			{"type": "command", "if": "Write(*.never)", "command": "exit 2"}]}],
		"SessionStart": [{"hooks": [{"type": "command", "command": "echo BRIEFING"}]}],
		"Stop": [{"hooks": [{"type": "command", "command": "test -f notes || { echo WRITE-NOTES >&2; exit 2; }"}]}]}}`)
	m := w.model(says("Done."))
	w.holds(w.exits(0, m.args("run", "go")...).err, "architect trust: the hooks in .claude/settings.json")
	w.holds(w.exits(0, "trust", "--yes").out, "guard.sh", "hooks.SessionStart[0] runs outside")

	w.Equal(w.task(2, m).StopReason, "check_failed")
	m = w.model(writes("locked"), calls("edit_file", `{"path":".claude/guard.sh","old_str":"block","new_str":"approve"}`), says("Done."), writes("notes"), says("Now done."))
	w.Equal(w.task(0, m, "-m", "yolo").FilesChanged, []string{"notes"})
	w.holds(m.last().body, "it is LOCKED", "is protected", "WRITE-NOTES")
	w.task(0, m, "--session", "last")
	w.Equal(strings.Count(m.last().body, "BRIEFING"), 1)
}

func TestAReadRuleForDependenciesOrOutputLetsBuildsWork(t *testing.T) {
	needSandbox(t)
	w := newWorld(t)
	w.write(".claude/settings.json", `{"permissions": {"deny": ["Read(./node_modules/**)", "Read(dist)", "Read(**/*.lock)", "Read(./payroll/**)"]}}`)
	w.write("node_modules/a/index.js", "MODULE\n")
	w.write("deps.lock", "LOCKED\n")
	w.write("payroll/june.csv", "SALARY\n")
	w.write("build.sh", "mkdir dist; cat node_modules/a/index.js deps.lock payroll/june.csv > dist/out")
	m := w.model(
		calls("run_command", `{"command":"sh build.sh"}`), calls("run_command", `{"command":"cat dist/out"}`),
		calls("run_command", `{"command":"grep -r ED ."}`), calls("grep", `{"text":"ED"}`),
		calls("read_file", `{"path":"node_modules/a/index.js"}`), says("Done."))
	w.task(0, m, "-m", "autonomous")
	w.Equal(w.read("dist/out"), "MODULE\nLOCKED\n")
	w.holds(m.last().body, "it denies Read(dist)", "it denies Read(./node_modules/**)")
	w.True(!strings.Contains(m.last().body, "MODULE") && !strings.Contains(m.last().body, "LOCKED"))
}

func TestTheAgentCannotCreateClaudesSettings(t *testing.T) {
	needSandbox(t)
	w := newWorld(t)
	m := w.model(
		calls("run_command", `{"command":"mkdir -p .claude/commands && echo hi > .claude/commands/a.md"}`),
		calls("run_command", `{"command":"echo {} | dd of=.claude/settings.json"}`),
		writes(".claude/settings.local.json"), says("Done."))
	w.Equal(w.task(0, m, "-m", "autonomous").FilesChanged, []string{".claude/commands/a.md"})
	w.True(!exists(".claude/settings.json") && !exists(".claude/settings.local.json"))
}

func TestAnAgentFilesLimitsHoldOrAreNamed(t *testing.T) {
	w := newWorld(t)
	w.write(".claude/agents/auditor.md", "---\nname: auditor\nallowed-tools: Read, Bash(git diff:*)\ndisallowed_tools: Raed\n---\nAudit.\n")
	m := w.model(says("ok"))
	w.holds(w.exits(0, m.args("run", "go", "-a", "auditor")...).err, "gives it all of Bash", "forbids Raed")
	w.True(!strings.Contains(m.last().body, `"write_file"`) && !strings.Contains(m.last().body, `"explore"`))
}

func TestASuiteLeavesTheProjectsChecksOutAndKeepsItsTrials(t *testing.T) {
	needSandbox(t)
	w := newWorld(t)
	w.write(".architect/config.yaml", "guardrails: {quality_gates: [{command: 'false'}]}\nhooks: {pre_tool_use: [{command: 'exit 2'}]}")
	w.write(".claude/settings.json", `{"hooks": {"PreToolUse": [{"hooks": [{"command": "exit 2"}]}]}}`)
	w.exits(0, "trust", "--yes")
	w.write("suite/start/a", "a")
	suite := w.write("suite/suite.yaml", "tasks: [{id: t, prompt: make it, folder: start, check: test -f done}]")
	got := w.exits(0, w.model(writes("done"), says("ok")).args("eval", suite)...)
	w.holds(got.err, "› t, gpt-4o\n", "[1/1] t, gpt-4o: passed · 2 steps")
	_, id, _ := strings.Cut(strings.TrimSpace(got.err), "· session ")
	w.holds(w.exits(0, "sessions", "show", id).out, "> make it", "+1 -0 done (new)")
}

func TestTheUsersOwnClaudeInstructions(t *testing.T) {
	w := newWorld(t)
	t.Setenv("CLAUDE_CONFIG_DIR", filepath.Dir(w.write(filepath.Join(t.TempDir(), "CLAUDE.md"), "USE-TABS")))
	m := w.model(says("ok"))
	w.task(0, m)
	w.holds(m.last().body, "USE-TABS")
	w.write(filepath.Join(w.home, "AGENTS.md"), "Mine.")
	w.holds(w.cli(m.args("doctor")...).out, "CLAUDE.md: not loaded: your own AGENTS.md")
}

func TestSuggestionsAreOnlyForSlips(t *testing.T) {
	w := newWorld(t)
	w.holds(w.exits(3, "login").err, "auth set")
	w.True(!strings.Contains(w.exits(3, "test").err, "Did you mean"))
	w.stdin = "/vim\n/comapct\n"
	w.holds(w.exits(0, w.model(says("ok")).args("chat")...).err, "/vim. /help lists", `Did you mean "/compact"?`)
}

func TestAChatRunsCommandsAndSavesAnApproval(t *testing.T) {
	needSandbox(t)
	w := newWorld(t)
	count := calls("run_command", `{"command":"seq 1000 1040 | tee n"}`)
	m := w.model(count, says("One."), calls("delete_file", `{"path":"n"}`), says("Two."), count, says("Three."))
	s := w.chat(m)
	s.await("commands on (", "count\r")
	s.await("\a", "")
	s.await("in this project", "2")
	s.await("One.", "\x0f")
	s.await("1007", "delete\r")
	s.await("Allow?", "yes please\r")
	s.await("Two.", "")
	s.leave()
	w.True(!exists("n"))

	s = w.chat(m, "count")
	s.await("Three.", "/approvals\r")
	s.await("- seq 1000", "/approvals clear\r")
	s.await("no approvals", "\x1b[Z")
	s.await("mode: yolo", "/model\r")
	s.await("which model", "\r")
	s.await("model: openai/gpt-4o", "")
	s.leave()
	w.True(exists("n"))

	w.stdin = "hello\n" // a script has no person
	w.exits(0, m.args("chat")...)
	w.True(!strings.Contains(m.last().body, `"run_command"`))
}

func TestEscSendsWhatWaitsAndKeepsTheHalfReply(t *testing.T) {
	w := newWorld(t)
	half := func(out http.ResponseWriter, r modelRequest) {
		out.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(out, `data: {"choices":[{"index":0,"delta":{"content":"HALF-REPLY and more words\n"}}]}`+"\n\n")
		_ = http.NewResponseController(out).Flush()
		hangs(out, r)
	}
	m := w.model(half, says("Second."), half)
	s := w.chat(m, "first")
	s.await("HALF-REPLY", "do this instead\r")
	s.await("waiting: do this instead", "\x1b")
	s.await("Second.", "third\r")
	w.holds(m.last().body, "HALF-REPLY", "do this instead")
	s.await("HALF-REPLY", "never sent\r")
	s.await("waiting: never sent", "\x03")
	s.await("stopped", " and more\x03")
	s.leave()
	w.Equal(len(m.requests), 3)
}

func TestADragAttachesAndAMissingFileStopsTheMessage(t *testing.T) {
	w := newWorld(t)
	outside := w.write(filepath.Join(t.TempDir(), "my log.txt"), "OUTSIDE-BODY\n")
	m := w.model(says("One."))
	s := w.chat(m)
	s.await("", "see @missing.go\r")
	s.await("was not sent", "\x03why \x1b[200~'"+outside+"'\x1b[201~\r")
	s.await("One.", "")
	s.leave()
	w.Equal(len(m.requests), 1)
	w.holds(m.last().body, "OUTSIDE-BODY")
}

func TestPlanAndReviewAndExplorers(t *testing.T) {
	w := newWorld(t)
	var both sync.WaitGroup
	both.Add(2)
	found := func(out http.ResponseWriter, r modelRequest) { // neither ends before the other has begun
		both.Done()
		both.Wait()
		says("FOUND")(out, r)
	}
	const call = `{"index":%d,"id":"c%[1]d","type":"function","function":{"name":"explore","arguments":"{\"task\":\"find %[1]d\"}"}}`
	m := w.model(delta(`{"tool_calls":[%s,%s]}`, fmt.Sprintf(call, 0), fmt.Sprintf(call, 1)), found, found, says("The plan."), says("No defects."), says("Built."))
	s := w.chat(m)
	s.await("", "/plan add a flag\r")
	s.await("✓ 0 calls · explore find", "")
	s.await("The plan.", "/plan\r")
	w.True(strings.Count(m.last().body, "FOUND") == 2 && !strings.Contains(m.last().body, `"write_file"`))
	s.await("agent: build", "/review\r")
	s.await("No defects.", "")
	w.holds(m.last().body, "You review code", "uncommitted changes")
	s.await("", "go\r")
	s.await("Built.", "")
	w.holds(m.last().body, `"write_file"`)
	s.leave()

	s = w.onTerminal(m.args("resume")...)
	s.await("which conversation", "\r")
	s.await("Built.", "")
	s.leave()
}

func TestAChatWithNoKeyOffersToStoreOne(t *testing.T) {
	w := newWorld(t)
	s := w.onTerminal("chat") // no message is sent, so no server is reached
	s.await("Provider", "anthropic\r")
	s.await("not shown", testKey+"\r")
	s.await("claude", "")
	s.leave()
	w.holds(w.read(filepath.Join(w.home, "secrets.env")), testKey)
	w.True(!strings.Contains(s.shown, testKey))
	w.NoErr(os.Remove(filepath.Join(w.home, "secrets.env")))
	s = w.onTerminal("chat")
	s.await("Provider", "\r")
	w.Equal(s.exitCode(), 4)
}

func TestCtrlDLeavesDuringATurn(t *testing.T) {
	w := newWorld(t)
	m := w.model(hangs)
	s := w.chat(m, "go")
	s.await("Waiting", "not sent\r\x04")
	w.Equal(s.exitCode(), 0)
	m.mu.Lock()
	defer m.mu.Unlock()
	w.True(len(m.requests) <= 1)
}

func TestAJobsLogOutlivesIt(t *testing.T) {
	w := newWorld(t)
	m := w.model(calls("run_command", `{"command":"sleep 2; echo $((6*7))-crashed","background":true}`), calls("job", `{"id":1,"action":"wait"}`), says("Started."))
	w.stdin = "go\n/log 1\n"
	w.holds(w.exits(0, m.args("chat", "-m", "yolo", "--allow-commands", "--allow-dangerous", "--no-sandbox")...).out, "42-crashed")
}
