package chat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

// runShell runs the user's own command, outside the sandbox and the guardrails, and keeps its output for the model.
func (c *chat) runShell(ctx context.Context, line string) error {
	if line == "" {
		return errors.New("put a command after the !, as in !git status")
	}
	unconfined, err := sandbox.New(sandbox.Config{Kind: sandbox.Off})
	if err != nil {
		return err
	}
	command := sandbox.Command{Line: line, Dir: c.worker.Workspace.Dir()}
	if !c.Config.IsRemote() { // this machine's variables stay here
		command.HostEnv = os.Environ()
	}
	kept, shown := &keptOutput{}, c.Stderr.CommandOutput()
	masked := c.Secrets.Writer(io.MultiWriter(kept, shown))
	var code int
	err = c.await(workspace.With(ctx, c.worker.Workspace), func(ctx context.Context) (err error) {
		command.Output = masked
		code, err = unconfined.Run(ctx, command)
		return errors.Join(err, masked.Flush(), shown.Close())
	})
	if err != nil {
		return err
	}
	if code != 0 {
		c.Stderr.Line(terminal.Red, "exit code %d", code)
	}
	c.session.Note("shell", fmt.Sprintf("The user ran a command themselves:\n$ %s\n%s\n[exit code %d]", c.Secrets.Mask(line), kept, code))
	return nil
}

// keptOutput holds the start and the end of a command's output.
type keptOutput struct{ text string }

const outputKept = 24_000 // bytes

func (k *keptOutput) Write(p []byte) (int, error) {
	k.text += string(p)
	if len(k.text) > 2*outputKept {
		k.text = k.text[:outputKept] + k.text[len(k.text)-outputKept:]
	}
	return len(p), nil
}

func (k *keptOutput) String() string {
	if len(k.text) <= outputKept {
		return strings.ToValidUTF8(k.text, "?")
	}
	return strings.ToValidUTF8(k.text[:outputKept/2]+"\n[the middle is left out]\n"+k.text[len(k.text)-outputKept/2:], "?")
}

// jobs lists the running jobs, or stops the one with the given ID.
func (c *chat) jobs(ctx context.Context, id string) error {
	var rows [][]string
	for _, job := range shell.Jobs(workspace.With(ctx, c.worker.Workspace)) {
		if strconv.Itoa(job.ID) == id {
			job.Stop()
			c.Stdout.Line(terminal.Plain, "stopped job %s", id)
			return nil
		}
		rows = append(rows, []string{strconv.Itoa(job.ID), time.Since(job.Began).Round(time.Second).String(), terminal.Clip(job.Command, terminal.FailureShown)})
	}
	switch {
	case id != "":
		return fmt.Errorf("no job %s is running: /jobs lists them", id)
	case len(rows) == 0:
		c.Stdout.Line(terminal.Plain, "no jobs")
	}
	c.Stdout.Table(rows)
	return nil
}
