// Package terminal shows runs to a person and asks for their answers. The commands and the chat share it.
package terminal

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/architect-sdk/architect/cmd/architect/internal/setup"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/textfile"
)

// A UI is an [Env] with the streams of the process.
type UI struct {
	*setup.Env
	Stdin          io.Reader
	Stdout, Stderr *Stream
	// Quit ends the run under way, for a person who is being asked something.
	Quit func()

	display *Progress // the newest, or nil
	prices  cost.Prices
}

// New returns a UI whose configuration is still to be loaded.
func New(stdin io.Reader, stdout, stderr io.Writer) *UI {
	secrets := redact.New()
	u := &UI{Stdin: stdin, Stdout: newStream(stdout, secrets), Stderr: newStream(stderr, secrets)}
	u.Env = &setup.Env{Secrets: secrets, Warn: u.Stderr.Warn}
	u.ownFile(u.Stdout.file)
	u.ownFile(u.Stderr.file)
	return u
}

// ownFile keeps output that is sent to a file in the workspace from counting as the agent's change.
func (u *UI) ownFile(file *os.File) {
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		u.OwnFiles = append(u.OwnFiles, info)
	}
}

// Connect opens what the configuration names, with this UI as the front end. Person answers questions, and may be nil.
func (u *UI) Connect(ctx context.Context, person *Editor) (*setup.Rig, error) {
	front, err := u.frontEnd(person)
	if err != nil {
		return nil, err
	}
	rig, err := u.Rig(ctx, front)
	if err == nil {
		u.prices = rig.Prices
	}
	return rig, err
}

// frontEnd returns how an agent reaches this terminal.
func (u *UI) frontEnd(person *Editor) (setup.FrontEnd, error) {
	log, client, err := u.Logging()
	return setup.FrontEnd{Log: log, HTTPClient: client, AskUser: u.selector(person), ShowTodos: u.checklist}, err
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
		return nil, setup.Usagef("stdin has more than the limit of %d MB", limit>>20)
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
