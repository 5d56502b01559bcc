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
	"syscall"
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

func (w *world) onTerminal(args ...string) *screen { return w.onTerminalOf(80, w.command(args...)) }

func (w *world) onTerminalOf(columns uint16, cmd *exec.Cmd) *screen {
	s := &screen{w: w, cmd: cmd}
	s.start(columns, &syscall.SysProcAttr{Setsid: true, Setctty: true})
	return s
}

func (s *screen) start(columns uint16, attributes *syscall.SysProcAttr) {
	w := s.w
	var err error
	s.closed = make(chan struct{})
	s.tty, err = pty.StartWithAttrs(s.cmd, &pty.Winsize{Rows: 24, Cols: columns}, attributes)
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
	m := w.model(writes("yes"), writes("no"), writes("no either"), writes("always"), writes("unasked"), says("The answer."))
	s := w.onTerminal(m.args("run", "go")...)
	s.await("\x1b[32m+alpha\\x1b[8m\x1b[0m", "") // in colour, with the file's own escape spelled out
	s.await("Allow?", "\r")
	s.await("Allow?", "Y\r")
	s.await("Allow?", "a sentence\r")
	s.await("Allow?", "no, use docs/\r")
	s.await("Allow?", "a\r")
	w.Equal(s.exitCode(), 0)
	entries, err := filepath.Glob("*")
	w.NoErr(err)
	w.Equal(entries, []string{"always", "unasked", "yes"})
	w.holds(m.last().body, "a sentence", "use docs/")
	w.Equal(strings.Count(s.shown, "The answer."), 1)
}

func TestRunShowsLiveProgressAndNotesUnreadInput(t *testing.T) {
	w := newWorld(t)
	m := w.model(calls("run_command", `{"command":"echo $((40+2)); until [ -e go ]; do sleep 0.05; done; seq 30; echo 'x.go:3: broken'; seq 100 130; exit 1"}`), says("**Sorry**"))
	cmd := w.command(m.args("run", "go", "-m", "yolo", "--allow-commands", "--allow-dangerous", "--no-sandbox")...)
	cmd.Stdin = strings.NewReader("a diff")
	s := &screen{w: w, cmd: cmd}
	s.start(80, &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1})
	s.await("stdin was not read", "")
	s.await("  42", "")
	s.await("Running a command", "")
	w.write("go", "")
	s.await("✗ run_command", "")
	s.await("  x.go:3: broken\r\n", "")
	s.await("\x1b[1mSorry\x1b[0m", "")
	w.Equal(s.exitCode(), 0)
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
