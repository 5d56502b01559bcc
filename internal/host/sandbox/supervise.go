package sandbox

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/text"
)

// A supervisor sees to what a sandbox cannot settle before a command starts. What it has to say goes into the
// command's output, in brackets.
type supervisor struct {
	command  Command
	policy   *policy
	restorer *restorer // nil with the sandbox off
	git      *gitWork  // the same

	mu     sync.Mutex
	notes  io.Writer
	failed bool // the command changed a protected file
}

// killed is the exit code of a command that SIGKILL ended.
const killed = 128 + 9

func (b *box) supervise(ctx context.Context, cmd *exec.Cmd, p *policy, command Command) (code int, err error) {
	s := &supervisor{command: command, policy: p}
	finish, err := s.connect(cmd, b.config.Kind)
	if err != nil {
		return -1, err
	}
	if b.config.Kind != host.Off {
		s.git = command.Session.git.begin(p, command, b.config.Kind)
		defer s.git.end()
		withdraw, err := s.git.leaveNote(command)
		if err != nil {
			finish()
			return -1, err
		}
		defer withdraw()
		s.restorer = b.newRestorer(p, command)
	}
	if p.home != nil && p.home.lost != "" && !command.ReadOnly && command.Session.isNews("overlay") {
		s.note(p.home.lost)
	}
	if lingering := p.lingering; lingering != nil {
		p.lingering = func(code int) { lingering(s.settle(code)) }
	}
	w := b.newWatch(s)
	p.started = w.start
	code, err = b.launch(ctx, cmd, p)
	finish()
	if breach := w.stop(); breach != "" {
		s.note(breach)
		code = killed
	}
	return s.settle(code), err
}

// starting returns a function that starts the command, and then its watch.
func (p *policy) starting(cmd *exec.Cmd, start func() error) func() error {
	return func() error {
		err := start()
		if err == nil {
			p.started(cmd)
		}
		return err
	}
}

// connect gives cmd its streams. Call finish after it has ended.
func (s *supervisor) connect(cmd *exec.Cmd, kind host.SandboxKind) (finish func(), err error) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.command.Input, s.command.Output, s.command.Errors
	last := &cmd.Stdout
	if cmd.Stderr != nil {
		last = &cmd.Stderr
	}
	if *last != nil {
		s.notes = &lockedWriter{to: *last}
		*last = s.notes
	}
	if !s.command.Terminal {
		return func() {}, nil
	}
	return s.policy.useTerminal(cmd, kind)
}

// A lockedWriter lets a note in between two writes of the command.
type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}

func (w *lockedWriter) sendTo(to io.Writer) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.to = to
}

func (s *supervisor) note(message string) {
	if s.notes != nil {
		fmt.Fprintf(s.notes, "\n[%s]\n", text.Ends(message, 2000))
	}
}

// settle runs when the shell has ended, and again when all that it started has. It returns the code to report.
func (s *supervisor) settle(code int) int {
	s.command.Session.reportPorts()
	if s.git == nil {
		return code
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	notes, warning, changedHooks := s.git.settle()
	if warning != "" && s.command.Warn != nil {
		s.command.Warn(warning)
	}
	for _, note := range notes {
		s.note(note)
	}
	if restored := s.restorer.restore(); len(restored) > 0 {
		s.note("Protected files are read-only, and the command changed some: " + strings.Join(restored, "; "))
		s.failed = true
	}
	if s.failed || changedHooks {
		return max(code, 1)
	}
	return code
}
