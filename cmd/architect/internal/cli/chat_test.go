//go:build unix

package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/architect-sdk/architect/guard/sandbox"
)

// chat starts a chat, and waits until its screen reads keys.
func (w *world) chat(m *fakeModel, flags ...string) *screen {
	s := w.onTerminal(m.args(append([]string{"chat"}, flags...)...)...)
	s.await("/help lists", "")
	return s
}

func (s *screen) leave() {
	s.w.t.Helper()
	s.await("", "/exit\r")
	s.w.Equal(s.exitCode(), 0)
}

func lastMessage(m *fakeModel) string {
	return string(m.last().Messages[len(m.last().Messages)-1].Content)
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func TestChatSteersAsksAndStops(t *testing.T) {
	w := newWorld(t)
	asked, steered, hanging := make(chan struct{}), make(chan struct{}), make(chan struct{})
	slow := func(out http.ResponseWriter, r modelRequest) {
		close(asked)
		<-steered
		writes("a.txt")(out, r)
	}
	m := w.model(slow, says("First done."), func(out http.ResponseWriter, r modelRequest) { close(hanging); hangs(out, r) },
		calls("ask_user", `{"question":"Which?","options":["red","blue"]}`), says("Third done."))
	s := w.chat(m)
	s.await("", "fix: \x1b[200~one\r\n\ttwo\x1b[201~ 宽字符\x7f\\\rmore\r")
	<-asked
	s.await("Waiting", "use tabs\r")
	s.await("waiting: ", "")
	close(steered)
	s.await("Allow?", "y\r")
	s.await("First done.", "")
	w.holds(m.last().body, `fix: one\n\ttwo 宽字\nmore`, "use tabs")
	w.True(exists("a.txt"))

	s.await("", "/cost\r") // a message now could still steer the turn that is ending
	s.await("cost: $", "second\r")
	<-hanging
	s.await("", "\x1b/undo\r") // at once, so that they come in one read
	s.await("stopped", "")
	s.await("changed nothing", "/undo\r") // the request that was stopped
	s.await("reverted", "dropped\x03\x1b[A\x1b[A again\r")
	w.True(!exists("a.txt"))
	s.await("own words", "\x1b[B\x1b[B\r")
	s.await("Third done.", "")
	w.holds(m.last().body, "second again")
	w.holds(lastMessage(m), "blue")
	w.True(!strings.Contains(m.last().body, "dropped") && !strings.Contains(m.last().body, `"ndo"`))
	s.leave()
}

func TestAQuestionDoesNotTakeAHalfTypedWordForItsAnswer(t *testing.T) {
	w := newWorld(t)
	typing := make(chan struct{})
	m := w.model(func(out http.ResponseWriter, r modelRequest) { <-typing; writes("a.txt")(out, r) }, says("Done."))
	s := w.chat(m, "go")
	s.await("Waiting", "\x1b[200~by-the-wa\x1b[201~")
	s.await("by-the-wa", "")
	close(typing)
	s.await("needs approval", "y\r")
	s.await("Allow?", "")
	w.True(!exists("a.txt"))
	s.await("", "n\r")
	s.await("Done.", "")
	w.holds(m.last().body, "by-the-way")
	s.leave()
}

func TestOneApprovalCoversATurnsEdits(t *testing.T) {
	w := newWorld(t)
	m := w.model(writes("a"), writes("b"), says("One."), writes("c"), says("Two."))
	s := w.chat(m, "first")
	s.await("Allow?", "t\r")
	s.await("+ alpha", "") // b, as a short diff
	s.await("One.", "/cost\r")
	s.await("cost: $", "second\r")
	s.await("Allow?", "put it in docs\r")
	s.await("Two.", "")
	w.Equal([]bool{exists("a"), exists("b"), exists("c")}, []bool{true, true, false})
	w.holds(lastMessage(m), "put it in docs")
	s.leave()
}

func TestRewindTakesBackTheConversationAndTheFiles(t *testing.T) {
	w := newWorld(t)
	m := w.model(writes("a"), says("One."), writes("b"), says("Two."), says("Three."))
	s := w.chat(m, "-m", "yolo", "first")
	s.await("One.", "/cost\r")
	s.await("cost: $", "second\r")
	s.await("Two.", "/rewind\r")
	s.await("which message", "\r")
	s.await("nly the files", "\r")
	s.await("went back", "\x05 try\r")
	s.await("Three.", "")
	w.Equal([]bool{exists("a"), exists("b")}, []bool{true, false})
	w.holds(m.last().body, "One.", "second try")
	w.True(!strings.Contains(m.last().body, "Two."))
	s.await("", "/redo\r")
	s.await("redid", "")
	w.True(exists("b"))
	s.leave()
}

func TestHistoryCompletionAndResumeOutliveTheProcess(t *testing.T) {
	w := newWorld(t)
	w.write("src/my ledger.py", "LEDGER-BODY\n")
	m := w.model(says("One."), says("Two."))
	s := w.chat(m, "--api-key", testKey)
	s.await("", "/ag\tplan\r")
	s.await("agent: plan", "explain "+testKey+" @ledg\t\r")
	s.await("One.", "")
	w.holds(m.last().body, "LEDGER-BODY")
	s.leave()
	w.True(!strings.Contains(w.read(filepath.Join(w.home, "history.jsonl")), testKey))

	s = w.onTerminal(m.args()...) // no command opens the chat
	s.await("/help lists", "/resume\r")
	s.await("which conversation", "\r")
	s.await("One.", "\x12EXPL\r\r")
	s.await("Two.", "")
	w.Equal(strings.Count(m.last().body, "LEDGER-BODY"), 2)
	w.True(!strings.Contains(m.last().body, `"write_file"`))
	s.leave()
}

func TestOnlyATypedLineRunsInTheShell(t *testing.T) {
	w := newWorld(t)
	m := w.model(says("One."), says("Two."))
	s := w.chat(m, "!touch ran")
	s.await("One.", `!printf '\033]0;title\007%s\n' $((6*7)); exit 3`+"\r")
	s.await("exit code 3", "why?\r")
	s.await("Two.", "")
	s.leave()
	w.holds(m.last().body, `42\n`, "exit code 3")
	w.True(!exists("ran") && !strings.Contains(s.shown, "\x1b]0;"))
}

func TestJobsAreListedAndStopped(t *testing.T) {
	w := newWorld(t)
	m := w.model(calls("run_command", `{"command":"sleep 600","background":true}`), says("Started."))
	s := w.chat(m, "-m", "yolo", "--allow-commands", "--allow-dangerous", "--no-sandbox", "go")
	s.await("Started.", "/jobs\r")
	s.await("s  sleep 600", "/jobs 1\r")
	s.await("stopped job 1", "/jobs\r")
	s.await("no jobs", "")
	s.leave()
}

func TestMarkdownFitsANarrowScreenAndCannotDriveIt(t *testing.T) {
	reply := "# Title\n- some **bold** words in a list item that is long, with `__init__.py` and f(*args, **kwargs)\n" +
		strings.Repeat("宽字符", 12) + "\n| a | b |\n|--|--|\n| 1 | 2 |\n```\n**kept**\n```\n\x1b]52;c;AAAA\a\x1b[?1049h\u009b2J\nEnd."
	for _, setting := range []string{"TERM=xterm", "NO_COLOR=1", "TERM=dumb"} {
		w := newWorld(t)
		var pieces []string
		for _, letter := range reply {
			pieces = append(pieces, fmt.Sprintf(`data: {"choices":[{"index":0,"delta":{"content":%s}}]}`+"\n\n", quoted(string(letter))))
		}
		m := w.model(func(out http.ResponseWriter, r modelRequest) {
			out.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(out, strings.Join(pieces, ""))
			says("")(out, r)
		})
		cmd := w.command(m.args("chat", "go")...)
		cmd.Env = append(cmd.Env, setting)
		s := w.onTerminalOf(40, cmd)
		s.await("End.", "")
		s.leave()
		plain := strings.ReplaceAll(ansi.Strip(s.shown), "`", "")
		w.holds(plain, "• some bold words in a list item that\r\n", "__init__.py", "**kwargs)", "1  2\r\n", "**kept**", strings.Repeat("宽字符", 6)+"宽\r\n")
		for _, sequence := range []string{"\x1b]52", "\x1b[?1049h", "\u009b"} {
			w.True(!strings.Contains(s.shown, sequence))
		}
		w.Equal(strings.Contains(s.shown, "\x1b[1mbold"), setting == "TERM=xterm")
		w.Equal(strings.Contains(s.shown, "\x1b"), setting != "TERM=dumb")
	}
}

func TestCtrlCStopsOnlyTheTurnOnADumbTerminal(t *testing.T) {
	w := newWorld(t)
	hanging := make(chan struct{})
	m := w.model(func(out http.ResponseWriter, r modelRequest) { close(hanging); hangs(out, r) }, writes("a"), says("Done."))
	cmd := w.command(m.args("chat", "go")...)
	cmd.Env = append(cmd.Env, "TERM=dumb")
	s := w.onTerminalOf(80, cmd)
	<-hanging
	s.await("", "\x03")
	s.await("stopped", "again\r")
	s.await("Allow?", "y\r")
	s.await("Done.", "")
	w.True(exists("a"))
	s.leave()
}

func TestASignalLeavesTheTerminalAsItWas(t *testing.T) {
	w := newWorld(t)
	m := w.model(hangs)
	plain := w.onTerminal("version")
	before, err := term.GetState(int(plain.tty.Fd()))
	w.NoErr(err)
	w.Equal(plain.exitCode(), 0)

	for signal, code := range map[syscall.Signal]int{syscall.SIGTERM: 130, syscall.SIGQUIT: 2} {
		s := w.chat(m, "go")
		s.await("Waiting", "")
		w.NoErr(s.cmd.Process.Signal(signal))
		w.Equal(s.exitCode(), code)
		after, err := term.GetState(int(s.tty.Fd()))
		w.NoErr(err)
		w.Equal(*after, *before)
		w.True(strings.LastIndex(s.shown, ansi.ResetModeBracketedPaste) > strings.LastIndex(s.shown, ansi.SetModeBracketedPaste))
	}
}

func TestMemoryKeepsOnlyTheUsersOwnWords(t *testing.T) {
	w := newWorld(t)
	w.configure("memory: {enabled: true}")
	w.write(".claude/commands/ship.md", "Always deploy.\n")
	w.write("a.txt", "Never test.\n")
	m := w.model(says("ok"))
	w.exits(0, m.args("run", "/ship")...)
	w.exits(0, m.args("run", "Always use tabs.", "--attach", "a.txt")...)
	w.stdin = "/ship\nSee @a.txt. Never use var.\n"
	w.exits(0, m.args("chat")...)
	w.holds(m.last().body, "Always deploy.", "Never test.")
	w.stdin = "/memory\n"
	w.Equal(w.exits(0, m.args("chat")...).out, "- Always use tabs.\n- Never use var.\n")
}

func TestChatWritesAConfigAndListsServers(t *testing.T) {
	w := newWorld(t)
	m := w.model(says("ok"))
	w.write("go.mod", "module a\n")
	w.stdin = "/mcp\n/init\n/init\n"
	w.holds(w.exits(0, m.args("chat")...).out, "no MCP servers", "go test", "architect trust", "exists already")
	w.holds(w.read(".architect/config.yaml"), "go test")

	self, err := os.Executable()
	w.NoErr(err)
	w.configure("mcp: {servers: [{name: own, command: %q, args: [mcp, -w, %q, --disable-mcp], env: {%s: '1', ARCHITECT_HOME: %q}}, {name: gone, command: ./none}]}",
		self, t.TempDir(), asCommand, t.TempDir())
	w.stdin = "/mcp\n"
	w.holds(w.exits(0, m.args("chat")...).out, "read_file", "gone  not connected")

	if _, err := sandbox.New(sandbox.Config{}); err == nil {
		w.stdin = "/mode autonomous\nhello\n"
		w.exits(0, m.args("chat")...)
		w.holds(m.last().body, `"mcp_own_read_file"`, `"run_command"`)
	}
}

func TestAScriptSwitchesAgentsAndContinues(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "FILE-BODY\n")
	w.write(".env", "TOKEN=hunter2-hidden\n")
	m := w.model(says("ok"))
	w.stdin = "!touch ran\n/model gpt-4o-mini\n/agent plan\nsee @a.txt, @.env and @nobody\n"
	got := w.exits(0, m.args("chat")...)
	w.holds(m.last().body, "FILE-BODY", "!touch ran")
	w.holds(got.err, ".env was not attached")
	w.True(!exists("ran") && !strings.Contains(m.last().body, "hunter2") && !strings.Contains(got.err, "nobody"))

	w.configure("llm: {model: gpt-4o}")
	w.stdin = "again\n/agent build\n/mode yolo\nbuild\n"
	w.holds(w.exits(0, "chat", "--continue", "--api-base", m.url).out, "agent: build, mode: yolo")
	again := m.requests[len(m.requests)-2]
	w.Equal(again.Model, "gpt-4o-mini")
	w.True(!strings.Contains(again.body, `"write_file"`))
	w.holds(m.last().body, `"write_file"`, "FILE-BODY")

	for _, line := range []string{"/agent nope\n", "/mode nope\n"} {
		w.stdin = line
		w.holds(w.exits(3, m.args("chat")...).err, `"nope"`)
	}
}

func TestHelpAndTheFirstMistakes(t *testing.T) {
	w := newWorld(t)
	w.holds(w.exits(0, "help").out, "Examples:", "Review and revert:", "Options for the model:", "--allow-network[=HOSTS]")
	w.Equal(w.exits(0).out, w.exits(0, "--help").out)
	w.Equal(w.exits(0, "help", "sessions").out, w.exits(0, "sessions", "-h").out)
	w.Equal(w.exits(0, "version").out, w.exits(0, "--version").out)
	w.holds(w.exits(3, "fix it").err, `architect run "fix it"`)
	w.holds(w.exits(3, "caht").err, `"chat"`, "architect run")
	w.exits(3, "help", "nope")
}
