package local

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/host/sandbox"
	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/process"
)

// Probe says what a sandbox with these settings can enforce on this machine.
func Probe(settings host.Sandbox) (host.Confinement, error) { return sandbox.Probe(settings) }

// Probe implements [host.Runner].
func (*Host) Probe(_ context.Context, settings host.Sandbox) (host.Confinement, error) {
	return Probe(settings)
}

// Run implements [host.Runner].
func (h *Host) Run(ctx context.Context, rules host.Rules, command host.Command, streams host.Streams) (_ int, err error) {
	command.Dir = cmp.Or(command.Dir, h.root.Dir)
	if command.Sandbox == nil {
		return RunAsIs(ctx, command, streams, rules.Keys...)
	}
	if command.Access == nil {
		if command.Access, err = h.Access(ctx, rules, command.Limits); err != nil {
			return -1, err
		}
	}
	if command.BaseEnv == nil {
		command.BaseEnv = append(h.environment(rules, command.PassEnv), "PWD="+command.Dir)
	}
	if command, err = h.withOwnCargoFolders(command); err != nil {
		return -1, err
	}
	session, err := h.session(command.Series)
	if err != nil {
		return -1, err
	}
	if command.Series == "" {
		defer session.Close()
	}
	boxed := sandbox.Command{
		Command: command, Workspace: h.root.Dir, Session: session, Input: inputOf(command, streams), Checkouts: h.checkouts,
		Refused: streams.Refused, Warn: streams.Warn, Lingering: streams.Lingering, Listening: streams.Listening, Proxy: streams.Proxy,
	}
	boxed.LeaveNote = func(note []byte) (func(), error) { return h.LeaveNote(ctx, rules, note) }
	if author := h.SessionAtWork(); author != "" {
		boxed.Adopt(author, func() []git.Worktree { return h.worktreesMadeBy(ctx, rules, author) })
	}
	boxed.OpenMade()
	h.showWarnings(streams.Warn)
	hides := host.Confinement{Kind: command.Sandbox.Kind}.HidesFiles()
	if command.SoleWorkOf != "" && hides {
		h.CouldNotWrite(command.SoleWorkOf, h.unwritable(boxed.Access))
	}
	output, flushOutput := h.secrets.masking(streams.Output, rules.Keys)
	defer flushOutput()
	complaints, flushComplaints := h.secrets.masking(streams.Errors, rules.Keys)
	defer flushComplaints()
	// Output that is kept apart from errors is for a program to read, and gets no note.
	seen, isExplained := &process.Output{MaxBytes: 16 << 10}, hides && output != nil && complaints == nil && len(command.Access.Hidden) > 0
	if isExplained {
		output = io.MultiWriter(output, seen)
	}
	boxed.Output, boxed.Errors = output, complaints
	code, err := sandbox.Run(ctx, boxed)
	if isExplained && err == nil {
		if note := explainHidden(command.Access.Hidden, command.Line, seen.String(), code != 0); note != "" {
			fmt.Fprintf(output, "\n[%s]\n", note)
		}
	}
	return code, err
}

// unwritable returns the paths in the workspace that a sandbox hides or protects.
func (h *Host) unwritable(access *host.Access) (names []string) {
	paths := slices.Clone(access.ReadOnly)
	for _, hidden := range access.Hidden {
		paths = append(paths, hidden.Real)
	}
	for _, abs := range paths {
		if name, inside := h.relative(abs); inside {
			names = append(names, name)
		}
	}
	return names
}

func inputOf(command host.Command, streams host.Streams) io.Reader {
	switch {
	case streams.Input != nil:
		return streams.Input
	case command.Input != nil:
		return bytes.NewReader(command.Input)
	}
	return nil
}

// RunAsIs runs one of the user's own programs on this machine, with this process's environment and no sandbox.
// It needs no workspace. Keys are those of [host.Rules].
func RunAsIs(ctx context.Context, command host.Command, streams host.Streams, keys ...string) (int, error) {
	cmd, err := sandbox.Program(command)
	if err != nil {
		return -1, err
	}
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = command.Dir, inputOf(command, streams), streams.Output, streams.Errors
	isWithheld := func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		isKey := mask.IsModelKey(name) || slices.Contains(keys, strings.TrimSpace(value))
		return command.WithoutKeys && isKey && !slices.Contains(command.PassEnv, name)
	}
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), isWithheld), command.Env...)
	if command.Outlives == host.TheHost { // it must need nothing more of this process, so its input is a file and not a pipe
		input, err := files.Nameless()
		if err != nil {
			return -1, err
		}
		defer input.Close()
		if _, err := input.WriteAt(command.Input, 0); err != nil {
			return -1, err
		}
		cmd.Stdin = input
	}
	start := func() error {
		err := cmd.Start()
		if err == nil && streams.Started != nil {
			streams.Started()
		}
		return err
	}
	return process.Run(ctx, cmd, process.Options{Start: start, KeepChildren: command.Outlives != host.NotItsShell})
}

// Git implements [host.Runner].
func (h *Host) Git(ctx context.Context, _ host.Rules, command host.Git) (host.Output, error) {
	return git.Run(ctx, h.root.Abs(command.Dir), command)
}

// GitAsUser runs git on this machine with the user's own settings, outside any workspace. See [git.AsUser].
func GitAsUser(ctx context.Context, dir, input string, args ...string) ([]byte, error) {
	output, err := git.AsUser(ctx, dir, host.Git{Args: args, Input: []byte(input)})
	return output.Data, err
}

// session returns what the commands of a series share. With no series it returns a new one, for the caller to close.
func (h *Host) session(series host.Series) (*sandbox.Session, error) {
	if series == "" {
		return sandbox.NewSession(h.temp)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sessions == nil {
		return nil, fs.ErrClosed
	}
	if h.sessions[series] != nil {
		return h.sessions[series], nil
	}
	session, err := sandbox.NewSession(h.temp)
	if err == nil {
		h.sessions[series] = session
	}
	return session, err
}

// Save implements [host.Runner].
func (h *Host) Save(_ context.Context, series host.Series, name string, data []byte) (string, error) {
	if series == "" || !filepath.IsLocal(name) {
		return "", fs.ErrInvalid
	}
	session, err := h.session(series)
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(filepath.Join(session.Dir(), name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Close())
}

// Dial implements [host.Runner].
func (h *Host) Dial(ctx context.Context, series host.Series, port uint16) (io.ReadWriteCloser, error) {
	h.mu.Lock()
	session := h.sessions[series]
	h.mu.Unlock()
	if session == nil {
		return nil, fs.ErrClosed
	}
	return session.Dial(ctx, port)
}

// Release implements [host.Runner].
func (h *Host) Release(series host.Series) {
	h.mu.Lock()
	session := h.sessions[series]
	delete(h.sessions, series)
	h.mu.Unlock()
	if session != nil {
		session.Close()
	}
}
