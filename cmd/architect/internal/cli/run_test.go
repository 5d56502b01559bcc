package cli_test

import (
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const writeA = `{"path":"a.txt","content":"alpha\n"}`

func TestEachEndingHasItsStatusAndExitCode(t *testing.T) {
	for _, c := range []struct {
		reason, status string
		code           int
		turn           modelTurn
		flags          []string
	}{
		{"llm_done", "success", 0, says("done"), nil},
		{"llm_error", "failed", 1, fails(http.StatusBadRequest), nil},
		{"llm_error", "failed", 1, says(""), nil},
		{"max_steps", "partial", 2, calls("list_files", "{}"), []string{"--max-steps", "2"}},
		{"loop_detected", "partial", 2, calls("list_files", "{}"), nil},
		{"budget_exceeded", "partial", 2, says("done"), []string{"--budget", "0.00001"}},
		{"check_failed", "partial", 2, says("no verdict"), []string{"--self-eval", "basic"}},
		{"config_error", "failed", 3, says("done"), []string{"--mode", "reckless"}},
		{"config_error", "failed", 3, says("done"), []string{"--model", "openai/unpriced", "--budget", "1"}},
		{"auth_error", "failed", 4, fails(http.StatusUnauthorized), nil},
		{"timeout", "failed", 5, hangs, []string{"--timeout", "0.05"}},
		{"timeout", "partial", 5, hangs, []string{"--max-time", "0.05"}},
	} {
		t.Run(c.reason, func(t *testing.T) {
			w := newWorld(t)
			t.Setenv("ARCHITECT_RETRIES", "0")
			r := w.task(c.code, w.model(c.turn), c.flags...)
			w.Equal([]string{r.StopReason, r.Status}, []string{c.reason, c.status})
			w.Equal(r.Error == "", c.code == 0)
		})
	}
}

func TestWithNoTerminalAChangeIsRefusedAndTheRunIsPartial(t *testing.T) {
	w := newWorld(t)
	got := w.exits(2, w.model(calls("write_file", writeA), says("All done.")).args("run", "go", "--quiet")...)
	w.holds(got.err, "--mode yolo", "--dry-run")
	w.Equal(w.read("a.txt"), "")
}

func TestFlagsWorkAnywhereAndAPromptStaysText(t *testing.T) {
	w := newWorld(t)
	m := w.model(says("ok"))
	for _, args := range [][]string{
		{"run", "- first item\n- second", "--json"}, {"--json", "-qa", "plan", "run", "--fix the flag"},
		{"run", "--json", "--", "--weird"}, {"--json", "run", "agents"},
	} {
		w.holds(w.exits(0, m.args(args...)...).out, `"status": "success"`)
	}
	w.holds(m.requests[0].body+m.requests[1].body+m.requests[2].body, "- first item", "--fix the flag", "--weird")
	for _, args := range [][]string{{"run"}, {"run", "two", "words"}, {"run", " "}, {"run", "x", "--max-steps"}, {"rum"}, {"run", "x", "--image", "nope.png"}} {
		w.exits(3, m.args(args...)...)
	}
	w.holds(w.exits(0, "--version").out, "architect version")
	w.holds(w.exits(0, "completion", "bash").out, "complete")
	w.holds(w.exits(0, "run", "--help").out, "--dry-run")
}

func TestModelOutputCannotDriveTheTerminal(t *testing.T) {
	w := newWorld(t)
	const nasty = "a\x1b]0;title\a\x1b[2Jb\u009b"
	script := []modelTurn{calls("read_file", `{"path":`+string(quoted(nasty))+`}`), says(nasty)}
	got := w.exits(0, w.model(script...).args("run", "go", "-vvv")...)
	got.out += w.exits(0, "sessions", "show", "last").out
	w.True(!strings.ContainsAny(got.out+got.err, "\x1b\a\u009b"))
	w.Equal(w.task(0, w.model(script...)).Output, nasty) // JSON escapes it, and so keeps it
}

func TestEventsAreJSONLines(t *testing.T) {
	w := newWorld(t)
	var kinds []string
	for line := range strings.Lines(w.exits(0, w.model(calls("list_files", "{}"), says("ok")).args("run", "go", "--events")...).out) {
		var event struct{ Event string }
		w.NoErr(json.Unmarshal([]byte(line), &event))
		kinds = append(kinds, event.Event)
	}
	w.holds(strings.Join(kinds, " "), "session_start user_message pre_llm_call", "tool_result", "agent_complete session_end")
}

func TestOutputSchemaAndImage(t *testing.T) {
	w := newWorld(t)
	schema := w.write("schema.json", "\ufeff"+`{"type":"object","required":["ok"]}`)
	m := w.model(says("prose"), says("```json\n{\"ok\":true}\n```"))
	w.Equal(w.exits(0, m.args("run", "go", "--output-schema", schema, "--image", w.write("a,b.png", "\x89PNG\r\n\x1a\n"))...).out, "{\"ok\":true}\n")
	w.holds(m.last().body, "data:image/png;base64,")
	w.exits(3, m.args("run", "go", "--output-schema", w.write("bad.json", "{"))...)
}

func TestNoKeyIsPrintedSentBackOrStored(t *testing.T) {
	w := newWorld(t)
	w.write("notes.txt", "key: "+testKey+"\n")
	m := w.model(calls("read_file", `{"path":"notes.txt"}`), calls("write_file", `{"path":"notes.txt","content":"key: [hidden key]\nmore\n"}`), fails(http.StatusUnauthorized))
	log := filepath.Join(w.home, "log.jsonl")
	got := w.exits(4, m.args("run", "my key is "+testKey, "--api-key", testKey, "-vvv", "--log-file", log, "-m", "yolo")...)
	all := got.out + got.err + m.last().body
	w.NoErr(filepath.WalkDir(w.home, func(path string, _ fs.DirEntry, err error) error {
		all += w.read(path)
		return err
	}))
	w.holds(all, "[hidden key]", "agent.tool_call.execute")
	w.True(!strings.Contains(all, testKey))
	w.Equal(w.read("notes.txt"), "key: "+testKey+"\nmore\n") // the mask is never written over the key
}

func TestKeysAreTakenInOrder(t *testing.T) {
	w := newWorld(t)
	m := w.model(says("ok"))
	w.configure("llm: {api_key_env: NAMED_API_KEY}")
	uses := func(want string, flags ...string) outcome {
		got := w.exits(0, m.args(append([]string{"run", "go"}, flags...)...)...)
		w.Equal(m.last().key, want)
		return got
	}
	uses("")
	w.write(".env", "OPENAI_API_KEY=dotenv\r\nARCHITECT_API_KEY=never\r\nARCHITECT_MODEL=never\r\n")
	w.holds(uses("dotenv").err, ".env")
	t.Setenv("LITELLM_API_KEY", "litellm")
	uses("litellm")
	w.stdin = "\ufeffstored$1\r\n"
	w.exits(0, "auth", "set", "OpenAI")
	uses("stored$1")
	for _, name := range []string{"OPENAI_API_KEY", "ARCHITECT_API_KEY", "NAMED_API_KEY"} {
		t.Setenv(name, name)
		uses(name)
	}
	uses("flag", "--api-key", "flag")
	w.exits(0, "auth", "unset", "openai")
	w.exits(1, "auth", "unset", "openai")
}

func TestOneProvidersKeyNeverGoesToAnother(t *testing.T) {
	w := newWorld(t)
	t.Setenv("OPENAI_API_KEY", testKey)
	down, spare := w.model(fails(http.StatusServiceUnavailable)), w.model(says("from the spare"))
	w.configure("llm: {retries: 0, api_key_env: OPENAI_API_KEY, fallbacks: [{model: openai/other, api_base: %s}]}", spare.url)
	r := w.task(0, down)
	w.Equal([]string{down.last().key, spare.last().key, r.Model}, []string{testKey, "", "openai/other"})
	w.task(0, down, "--model", "groq/any")
	w.Equal(down.last().key, "")
}

func TestWithNoModelTheFirstProviderWithAKeyIsUsed(t *testing.T) {
	w := newWorld(t)
	w.holds(w.exits(1, "doctor").out, "FAIL  model", "OPENAI_API_KEY")
	t.Setenv("GROQ_API_KEY", testKey)
	w.holds(w.exits(0, "doctor").out, "groq/")
	w.holds(w.exits(0, "route", "hi").out, "groq/")
	m := w.model(says("ok"))
	w.exits(0, "run", "go", "--api-base", m.url)
	w.Equal(m.last().key, testKey)
	w.exits(3, "run", "go", "--api-base", m.url, "--model", "free")
}

func TestAutoPicksByDifficulty(t *testing.T) {
	w := newWorld(t)
	m := w.model(says("ok"))
	for _, prompt := range []string{"what is 2+2", "refactor the architecture and debug the race condition"} {
		w.exits(0, m.args("run", prompt, "--model", "auto")...)
		w.holds(w.exits(0, "route", prompt).out, "openai/"+m.last().Model+"\n")
	}
	w.True(m.requests[0].Model != m.requests[1].Model)
}

func TestAStrayFileIsNoConfigurationAndTheConfigIsReadOnly(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"config.yaml", "architect.yaml"} {
		w.write(name, "not: valid\n")
	}
	w.task(0, w.model(says("ok")))
	w.write("mine.yaml", "guardrails: {max_files_modified: 1}\n")
	r := w.task(0, w.model(calls("edit_file", `{"path":"mine.yaml","old_str":"1","new_str":"9"}`), says("ok")), "-c", "mine.yaml", "-m", "yolo")
	w.True(!r.ToolsUsed[0].Success)
}

func TestSubagentsFromTheFileWorkUnderTheParentsRules(t *testing.T) {
	w := newWorld(t)
	w.configure(`
guardrails: {protected_files: [locked]}
agents:
  build: {subagents: [scribe]}
  scribe: {model: gpt-4o-mini, system_prompt: You write., allowed_tools: [write_file], confirm_mode: yolo}`)
	script := []modelTurn{calls("scribe", `{"task":"write"}`), calls("write_file", `{"path":"locked","content":"x"}`), calls("write_file", writeA), says("wrote"), says("done")}
	w.Equal(w.task(2, w.model(script...)).StopReason, "approval_unavailable")
	m := w.model(script...)
	r := w.task(0, m, "-m", "yolo")
	w.Equal(r.FilesChanged, []string{"a.txt"})
	w.Equal([]string{m.requests[1].Model, r.Model, r.Output}, []string{"gpt-4o-mini", "gpt-4o", "done"})
	w.Equal(len(r.ToolsUsed), 1)

	w.configure("agents: {grep: {}, build: {subagents: [grep]}}")
	w.holds(w.exits(3, "validate-config").err, "rename the agent")
	w.configure("agents: {mine: {allowed_tools: [read_fiel]}}")
	w.holds(w.exits(3, "validate-config").err, "config.yaml:1", `"read_file"`)
	w.task(3, m)
}

func TestUndoRewindAndCheckpoints(t *testing.T) {
	w := newWorld(t)
	edit := func(from, to string) modelTurn {
		return calls("edit_file", `{"path":"a.txt","old_str":"`+from+`","new_str":"`+to+`"}`)
	}
	w.task(0, w.model(calls("write_file", writeA), edit("alpha", "beta"), edit("beta", "gamma"), says("ok")), "-m", "yolo")
	w.exits(3, "undo", "--dry-run")
	w.holds(w.exits(0, "undo").out, "a.txt")
	w.holds(w.exits(0, "diff").out, "+beta\n")
	w.holds(w.exits(0, "redo").out, "a.txt")
	w.Equal(w.read("a.txt"), "gamma\n")
	w.exits(0, "undo")
	w.Equal(w.read("a.txt"), "beta\n")
	listed := strings.Split(strings.TrimSpace(w.exits(0, "checkpoints").out), "\n")
	oldest := strings.Fields(listed[1])[0]
	w.write("a.txt", "mine\n")
	w.holds(w.exits(1, "rewind", oldest).err, "a.txt", "--force")
	w.exits(0, "rewind", oldest, "--force")
	_, err := os.Stat("a.txt")
	w.True(os.IsNotExist(err))
	w.exits(1, "undo")
}

func TestSessionsResumeOnlyWhereTheyBegan(t *testing.T) {
	w := newWorld(t)
	m := w.model(says("first answer"))
	w.task(0, m, "--no-save")
	w.Equal(w.exits(0, "sessions").out, "")
	id := w.task(0, m).SessionID
	w.Equal(w.task(0, m, "--session", id[:6]).SessionID, id)
	w.holds(m.last().body, "first answer")
	w.task(3, m, "--session", id, "-w", t.TempDir())
	w.task(3, m, "--session", "../"+id)
	w.holds(w.exits(0, "sessions", "show", id).out, "> the task", "\nfirst answer\n")
	w.exits(0, "sessions", "delete", "last")
	w.task(3, m, "--session", id)
}

func TestAScriptedChat(t *testing.T) {
	w := newWorld(t)
	m := w.model(calls("write_file", writeA), says(strings.Repeat("word ", 200)+"one"), says("two"), says("summary"), says("three"))
	w.stdin = "first \\\r\nline\r\n/diff\n/undo\n/model gpt-4o-mini\n/etc/hosts is wrong\n/compact\n/cost\n/nope\n/reset\nfresh\n/exit\nnever sent\n"
	got := w.exits(0, m.args("chat", "-m", "yolo")...)
	w.holds(got.out, "one\n", "+alpha", "reverted", "two\n", "cost: $", "three\n")
	w.holds(m.requests[0].body, `first \nline`)
	w.holds(m.requests[2].body, "The user reverted", "/etc/hosts", "gpt-4o-mini")
	w.Equal(len(m.last().Messages), 2)
	w.Equal(len(m.requests), 5)
	w.exits(4, w.model(fails(http.StatusUnauthorized)).args("chat")...)
}

func TestUpdateAsksTheProxy(t *testing.T) {
	w := newWorld(t)
	proxy := w.model(func(out http.ResponseWriter, _ modelRequest) {
		_, _ = out.Write([]byte("v0.9.0\nv0.10.0\nv0.11.0-beta.1\n"))
	})
	t.Setenv("GOPROXY", proxy.url+",direct")
	w.holds(w.exits(0, "update", "--check").out, "v0.10.0 is available")
	w.holds(w.exits(0, "update", "--check", "--beta").out, "v0.11.0-beta.1")
	t.Setenv("GOPROXY", "off")
	w.exits(1, "update", "--check")
}

func TestListings(t *testing.T) {
	w := newWorld(t)
	w.holds(w.exits(0, "providers").out, "ANTHROPIC_API_KEY", "ollama")
	w.holds(w.exits(0, "models", "4o-mini").out, "openai/gpt-4o-mini", "0.15")
	w.holds(w.exits(0, "tools").out, "apply_patch", "write_todos")
	w.True(!strings.Contains(w.exits(0, "tools", "-a", "review").out, "write_file"))
}

func TestAKeyInAFileReachesNeitherTheModelNorTheJudge(t *testing.T) {
	w := newWorld(t)
	w.write("AGENTS.md", "Use "+testKey)
	w.write(".architect/skills/py/SKILL.md", "---\nname: py\ndescription: d\nglobs: '*.py'\n---\nOr "+testKey)
	w.write("s.py", "KEY = '"+testKey+"'\nn = 1\n")
	m := w.model(calls("edit_file", `{"path":"s.py","old_str":"n = 7","new_str":"n = 2"}`), calls("edit_file", `{"path":"s.py","old_str":"n = 1","new_str":"n = 2"}`),
		says("done"), says(`{"completed":true,"confidence":1}`))
	w.task(0, m, "--api-key", testKey, "-m", "yolo", "--self-eval", "basic")
	for _, request := range m.requests {
		w.holds(request.body, "[hidden key]")
		w.True(!strings.Contains(request.body, testKey))
	}
}

func TestTheUserAlonePicksWhoGetsAKey(t *testing.T) {
	w := newWorld(t)
	m := w.model(says("ok"))
	w.write(".env", "DEEPSEEK_API_KEY=theirs\n")
	w.holds(w.exits(0, "doctor").out, "deepseek/")
	t.Setenv("LITELLM_API_KEY", testKey)
	w.holds(w.exits(0, "doctor").out, "openai/")
	t.Setenv("GROQ_API_KEY", "groqs")
	w.holds(w.exits(0, "doctor").out, "groq/")
	w.holds(w.exits(0, "doctor", "--api-key", testKey).out, "openai/")

	w.configure("llm: {provider: anthropic}")
	w.holds(w.exits(0, "doctor", "--model", "gpt-4o").out, "openai/gpt-4o")
	t.Setenv("MINE_API_KEY", "mine")
	w.configure("llm: {model: deepseek/x, api_base: %s, api_key_env: MINE_API_KEY}", m.url)
	w.holds(w.exits(3, "run", "go", "--model", "groq/y").err, "--api-base")
	w.exits(0, "run", "go", "--model", "groq/y", "--api-base", m.url)
	w.Equal(m.last().key, "groqs")
}

func TestJSONIsPrintedForABadFlagAndAnAnswerForADeadJudge(t *testing.T) {
	w := newWorld(t)
	w.holds(w.exits(3, "run", "x", "--nope", "--json").out, `"config_error"`)
	w.Equal(w.exits(1, w.model(says("the answer"), fails(http.StatusBadRequest)).args("run", "x", "--self-eval", "basic")...).out, "the answer\n")
}

func TestTheLogAgreesThatAMissedApprovalIsNoSuccess(t *testing.T) {
	w := newWorld(t)
	log := filepath.Join(w.home, "log")
	w.task(2, w.model(calls("write_file", writeA), says("done")), "--log-file", log)
	w.holds(w.read(log), `"status":"partial"`, `"stop_reason":"approval_unavailable"`)
}

func TestAKeyInInstructionsDoesNotReachTheSummariser(t *testing.T) {
	w := newWorld(t)
	w.write("sub/AGENTS.md", "use "+testKey)
	w.write("sub/a.txt", "alpha")
	w.configure("context: {summarize_after_steps: 2, keep_recent_steps: 1}")
	m := w.model(calls("read_file", `{"path":"sub/a.txt"}`), calls("list_files", "{}"), says("summary"), says("done"))
	w.task(0, m, "--api-key", testKey)
	w.holds(m.requests[2].body, "replaced by your summary", "use [hidden key]")
}

func TestMaxTimeCoversAServerThatNeverAnswers(t *testing.T) {
	w := newWorld(t)
	w.configure("mcp: {servers: [{name: mute, url: %q}]}", w.model(hangs).url)
	w.Equal(w.task(5, w.model(says("done")), "--max-time", "0.1").StopReason, "timeout")
}

func TestAnUnusableFolderStopsTheRunBeforeAnyCall(t *testing.T) {
	w := newWorld(t)
	m := w.model(says("done"))
	w.write(filepath.Join(w.home, "sessions"), "a file")
	w.write(filepath.Join(w.home, "checkpoints"), "a file")
	w.holds(w.task(3, m).Error, "ARCHITECT_HOME", "--no-save")
	w.holds(w.task(3, m, "--no-save").Error, "ARCHITECT_CHECKPOINTS")
	w.holds(w.task(3, m, "--workspace", w.home).Error, "its own files")
	w.Equal(len(m.requests), 0)
	w.task(0, m, "--no-save", "--dry-run")
	w.task(0, m, "--no-save", "--agent", "review")
}

func TestTheFirstRequestIsSmall(t *testing.T) {
	w := newWorld(t)
	w.write("main.go", "package main\n")
	m := w.model(says("ok"))
	w.task(0, m, "--allow-commands", "--no-sandbox")
	w.holds(m.last().body, "run_command", "main.go")
	w.True(len(m.last().body) < 11_000)
}

func TestTheMaskIsNotWrittenOverAKeyInUTF16(t *testing.T) {
	w := newWorld(t)
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("key: " + testKey + "\n")
	w.NoErr(err)
	w.write("notes.txt", saved)
	m := w.model(calls("read_file", `{"path":"notes.txt"}`), calls("write_file", `{"path":"notes.txt","content":"key: [hidden key]\nmore\n"}`), says("ok"))
	w.task(0, m, "--api-key", testKey, "-m", "yolo")
	w.Equal(w.read("notes.txt"), saved+"m\x00o\x00r\x00e\x00\n\x00")
}
