//go:build unix

package cli_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A screen is the command on a real pseudo-terminal.
type screen struct {
	w   *world
	cmd *exec.Cmd
	tty *os.File

	mu     sync.Mutex
	shown  string
	passed int
	closed chan struct{}
}

func (w *world) onTerminal(args ...string) *screen {
	s := &screen{w: w, cmd: w.command(args...), closed: make(chan struct{})}
	var err error
	s.tty, err = pty.StartWithSize(s.cmd, &pty.Winsize{Rows: 24, Cols: 80})
	w.NoErr(err)
	w.t.Cleanup(func() { s.tty.Close() })
	go func() {
		defer close(s.closed)
		for buffer := make([]byte, 4096); ; {
			n, err := s.tty.Read(buffer)
			s.mu.Lock()
			s.shown += string(buffer[:n])
			s.mu.Unlock()
			if err != nil {
				return
			}
		}
	}()
	return s
}

// await waits for text to appear after what was awaited before, and then types.
func (s *screen) await(text, keys string) {
	s.w.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		s.mu.Lock()
		shown := s.shown
		s.mu.Unlock()
		if at := strings.Index(shown[s.passed:], text); at >= 0 {
			s.passed += at + len(text)
			break
		}
		if time.Now().After(deadline) {
			s.w.t.Fatalf("%q did not appear in:\n%q", text, shown)
		}
	}
	_, err := s.tty.WriteString(keys)
	s.w.NoErr(err)
}

func (s *screen) exitCode() int {
	_ = s.cmd.Wait() // the code is what counts
	<-s.closed
	return s.cmd.ProcessState.ExitCode()
}

func writes(name string) modelTurn {
	return calls("write_file", `{"path":"`+name+`","content":"alpha\u001b[8m\n"}`)
}

func TestApprovalsOnATerminal(t *testing.T) {
	w := newWorld(t)
	m := w.model(writes("yes"), writes("no"), writes("always"), writes("unasked"), says("The answer."))
	s := w.onTerminal(m.args("run", "go")...)
	s.await("\x1b[32m+alpha\\x1b[8m\x1b[0m", "") // in colour, with the file's own escape spelled out
	s.await("Allow?", "a sentence\r")
	s.await("Allow?", "Y\r")
	s.await("Allow?", "no, use docs/\r")
	s.await("Allow?", "a\r")
	w.Equal(s.exitCode(), 0)
	entries, err := filepath.Glob("*")
	w.NoErr(err)
	w.Equal(entries, []string{"always", "unasked", "yes"})
	w.holds(m.last().body, "use docs/")
	w.Equal(strings.Count(s.shown, "The answer."), 1)
}

func TestTheAnswerShowsOnceThoughTheJudgeIsRetried(t *testing.T) {
	w := newWorld(t)
	m := w.model(says("The answer."), fails(http.StatusServiceUnavailable), says(`{"completed":true,"confidence":1}`))
	s := w.onTerminal(m.args("run", "go", "--self-eval", "basic")...)
	w.Equal(s.exitCode(), 0)
	w.Equal(strings.Count(s.shown, "The answer."), 1)
}

func TestQuittingAtACommandsApproval(t *testing.T) {
	for _, keys := range []string{"q\r", "\x03", "\x04"} {
		w := newWorld(t)
		t.Setenv("NO_COLOR", "1")
		m := w.model(calls("run_command", `{"command":"touch made"}`), says("never"))
		s := w.onTerminal(m.args("run", "go", "--allow-commands", "--no-sandbox")...)
		s.await("$ touch made", "")
		s.await("Allow?", keys)
		w.Equal(s.exitCode(), 130)
		w.Equal(len(m.requests), 1)
		_, err := os.Stat("made")
		w.True(os.IsNotExist(err))
		w.True(!strings.Contains(s.shown, "\x1b[0m"))
	}
}

func TestChatOnATerminal(t *testing.T) {
	w := newWorld(t)
	asked, steered, hanging := make(chan struct{}), make(chan struct{}), make(chan struct{})
	slow := func(out http.ResponseWriter, r modelRequest) {
		close(asked)
		<-steered
		writes("a.txt")(out, r)
	}
	m := w.model(slow, says("First done."), func(out http.ResponseWriter, r modelRequest) { close(hanging); hangs(out, r) },
		calls("ask_user", `{"question":"Which?","options":["red","blue"]}`), says("Third done."))
	s := w.onTerminal(m.args("chat")...)
	s.await("> ", "fix: \x1b[200~one\r\ntwo\x1b[201~\r")
	<-asked
	s.await("", "use tabs\r")
	s.await("next step", "by the wa")
	s.await("by the wa", "")
	close(steered)
	s.await("needs approval", "y\r") // it ends the word, and approves nothing
	s.await("Allow?", "y\r")
	s.await("First done.", "")
	w.holds(m.last().body, `fix: one\ntwo`, "use tabs", "by the way")
	s.await("cost: $", "")

	s.await("> ", "dropped\x03second\r")
	<-hanging
	s.await("", "\x03")
	s.await("stopped", "")
	s.await("> ", "\x1b[A again\r") // the history has the last message
	s.await("Which?", "")
	s.await("arrow", "\x1b[A\x1b[A\r")
	s.await("Third done.", "")
	w.holds(m.last().body, "second again")
	w.holds(string(m.last().Messages[len(m.last().Messages)-1].Content), "blue")
	w.True(!strings.Contains(m.last().body, "dropped"))
	s.await("> ", "\x04")
	w.Equal(s.exitCode(), 0)
}

func TestAKillAtAnyMomentLeavesAValidSessionAndWholeFiles(t *testing.T) {
	w := newWorld(t)
	random := rand.New(rand.NewPCG(1, 2))
	content := strings.Repeat("0123456789abcde\n", 2000)
	for round := range 50 {
		dir, reached, turns := t.TempDir(), make(chan struct{}), 1+random.IntN(4)
		var once sync.Once
		m := w.model(func(out http.ResponseWriter, r modelRequest) {
			calls("write_file", fmt.Sprintf(`{"path":"f%d","content":%s}`, len(r.Messages), quoted(content)))(out, r)
			if len(r.Messages) >= 2*turns {
				once.Do(func() { close(reached) })
			}
		})
		cmd := w.command(m.args("run", fmt.Sprint("round ", round), "-m", "yolo", "-w", dir, "--max-steps", "0")...)
		w.NoErr(cmd.Start())
		<-reached
		time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
		w.NoErr(cmd.Process.Kill())
		_ = cmd.Wait() // killed

		resumed := w.model(says("resumed")) // it refuses a history that is not valid
		w.task(0, resumed, "--session", "last", "-w", dir)
		w.holds(resumed.last().body, fmt.Sprint("round ", round))
		w.True(len(resumed.last().Messages) >= len(m.last().Messages)) // no finished step is lost
		files, err := filepath.Glob(filepath.Join(dir, "f*"))
		w.NoErr(err)
		w.True(len(files) >= turns-1)
		for _, file := range files {
			w.True(w.read(file) == content)
		}
	}
}
