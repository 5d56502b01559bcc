// Package terminal shows runs to a person and asks for their answers. The commands and the chat share it.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool/shell"
)

// A UI is a configuration, and the streams of the process.
type UI struct {
	Config *config.Config
	// Secrets knows every key that has been read.
	Secrets        *redact.Masker
	Stdin          io.Reader
	Stdout, Stderr *Stream
	// Quit ends the run under way, for a person who is being asked something.
	Quit func()

	display  *Progress // the newest, or nil
	prices   cost.Prices
	cleanups []func()
}

// New returns a UI whose configuration is still to be loaded.
func New(stdin io.Reader, stdout, stderr io.Writer) *UI {
	secrets := redact.New()
	return &UI{Secrets: secrets, Stdin: stdin, Stdout: newStream(stdout, secrets), Stderr: newStream(stderr, secrets)}
}

// Another returns a UI on the same streams, for a configuration of its own.
func (u *UI) Another() *UI {
	return &UI{Secrets: u.Secrets, Stdin: u.Stdin, Stdout: u.Stdout, Stderr: u.Stderr}
}

// Load reads the configuration.
func (u *UI) Load(ctx context.Context, sources config.Sources) (err error) {
	sources.Secrets, sources.Warn = u.Secrets, func(message string) { u.Stderr.Warn("%s", message) }
	for _, file := range []*os.File{u.Stdout.file, u.Stderr.file} { // either may have been sent to a file in the workspace
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			sources.OwnFiles = append(sources.OwnFiles, info)
		}
	}
	if u.Config, err = config.Load(ctx, sources); err == nil {
		u.OnClose(u.Config.Close)
	}
	return err
}

// OnClose has Close run cleanup.
func (u *UI) OnClose(cleanup func()) { u.cleanups = append(u.cleanups, cleanup) }

// Close frees what was opened, the last first.
func (u *UI) Close() {
	for _, cleanup := range slices.Backward(u.cleanups) {
		cleanup()
	}
	u.cleanups = nil
}

// FrontEnd returns how an agent reaches this terminal. Person answers questions, and may be nil.
// Call it before the workspace is opened, which must know of the log file.
func (u *UI) FrontEnd(person *Editor, options ...architect.Option) (config.FrontEnd, error) {
	log, client, err := u.Logging()
	if log != nil {
		options = append([]architect.Option{architect.WithHooks(log)}, options...)
	}
	u.prices, _ = u.Config.Prices() // making the agent reports a bad file
	return config.FrontEnd{
		Approvals:  func(mode guard.Mode) (guard.Approver, agent.Middleware) { return u.Approvals(person, mode) },
		Unattended: person == nil, AskUser: u.selector(person), ShowTodos: u.checklist, HTTPClient: client, Options: options,
		ShowPort: u.showPort,
	}, err
}

func (u *UI) showPort(port shell.Port) {
	if port.Err != nil {
		u.Stderr.Warn("%s", port)
	} else {
		u.Stderr.Line(Dim, "%s", port)
	}
}

// Modes lists the modes with a few words for a menu, the strictest first.
func Modes() []Choice {
	mode := func(mode guard.Mode, detail string) Choice {
		return Choice{Value: string(mode), Label: string(mode), Detail: detail}
	}
	return []Choice{
		mode(guard.ConfirmAll, "Asks before every call"), mode(guard.ConfirmSensitive, "Asks before changes"),
		mode(guard.Yolo, "Asks only about dangerous commands"), mode(guard.Autonomous, "Works alone, with commands in a sandbox"),
	}
}

// Reading returns a context in which the project's files are read as a run would read them.
func (u *UI) Reading(ctx context.Context) context.Context {
	ctx, _ = u.Config.Reading(ctx) // the agent has been made, so the workspace and the rules are sound
	return ctx
}

// Expand returns the prompt that "/NAME arguments" stands for, and any other message as it is.
func (u *UI) Expand(ctx context.Context, message string) (string, error) {
	if !strings.HasPrefix(strings.TrimSpace(message), "/") {
		return message, nil
	}
	prompt, err := u.Config.SkillLibrary().Expand(u.Reading(ctx), message)
	switch {
	case errors.Is(err, skill.ErrNoCommand):
		return message, nil
	case err != nil:
		return "", report.Usage(err)
	}
	return prompt, nil
}

// unlessCancelled waits for a read that cannot be interrupted, or for ctx to end.
func unlessCancelled[T any](ctx context.Context, read func() (T, error)) (none T, err error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return value, err
	}
}

// ReadStdin returns all of standard input as text.
func (u *UI) ReadStdin(ctx context.Context) (string, error) {
	data, err := u.ReadStdinBytes(ctx, maxPrompt)
	if err != nil {
		return "", err
	}
	return textfile.Decode(data)
}

// ReadStdinBytes reads all of stdin as it is, and refuses more than limit bytes.
func (u *UI) ReadStdinBytes(ctx context.Context, limit int) ([]byte, error) {
	data, err := unlessCancelled(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(u.Stdin, int64(limit)+1)) })
	if err != nil {
		return nil, fmt.Errorf("read stdin: %w", err)
	}
	if len(data) > limit {
		return nil, report.Usagef("stdin has more than the limit of %d MB", limit>>20)
	}
	return data, nil
}

// maxPrompt is the size in bytes of the longest message.
const maxPrompt = 8 << 20

// NoteUnreadStdin says so if stdin is a pipe or a file, for a command that is not going to read it.
func (u *UI) NoteUnreadStdin(hint string) {
	file, _ := u.Stdin.(*os.File)
	info, err := file.Stat()
	// Under CI and other programs stdin is often an idle pipe, so a pipe is mentioned only if it holds something or a person is there.
	if err == nil && (info.Size() > 0 || info.Mode()&os.ModeNamedPipe != 0 && (u.Stderr.terminal || hasInput(file))) {
		u.Stderr.Warn("stdin was not read: %s", hint)
	}
}
