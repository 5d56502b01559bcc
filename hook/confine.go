package hook

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// Where says whether a [Command] runs in the sandbox. A formatter or a linter loads the project's own files as code,
// and the model may have written those.
type Where uint8

// The choices.
const (
	// ByMode runs it in the sandbox if it follows a tool's call in the autonomous mode, and else outside.
	ByMode Where = iota
	// Inside always runs it in the sandbox.
	Inside
	// Outside never does.
	Outside
)

func (h *commandHook) isPre() bool { return h.Event == PreToolUse || h.Event == PreLLMCall }

func (h *commandHook) isConfined(ctx context.Context) bool {
	if work.From(ctx) == nil || h.Sandbox.Kind == host.Off {
		return false
	}
	return h.Where == Inside || h.Where == ByMode && h.onTools() && !h.isPre() && guard.IsAutonomous(ctx)
}

// A place is what some hooks in one workspace share for a run.
type place struct {
	host    host.Host
	series  host.Series
	running sync.WaitGroup // the hooks that nothing else waits for

	probe sync.Once
	kind  host.SandboxKind
	err   error
}

type placeKey struct {
	host  host.Host
	isPre bool
	kind  host.SandboxKind
}

func (p *place) Close() {
	p.running.Wait()
	p.host.Release(p.series)
}

// place returns one with no series when the run's lifetime has ended.
func (h *commandHook) place(ctx context.Context) *place {
	on := work.From(ctx).Host()
	kept, err := tool.Keep(ctx, placeKey{on, h.isPre(), h.Sandbox.Kind}, func() (*place, error) {
		return &place{host: on, series: host.Series(rand.Text())}, nil
	})
	if err != nil {
		return &place{host: on}
	}
	return kept
}

// confine gives a command the sandbox of the run's commands, or else the hook's own. One that follows a call shares
// their folders. One that decides about a call gets a home and a /tmp in which the model has planted nothing.
func (h *commandHook) confine(ctx context.Context, command *host.Command) (err error) {
	ws, p := work.From(ctx), h.place(ctx)
	settings, series := host.Sandbox(h.Sandbox), p.series
	if view := ws.View(ctx); view != nil {
		settings = view.Sandbox
		if !h.isPre() && !h.Async {
			series = view.Series
		}
	} else {
		p.probe.Do(func() {
			confinement, err := p.host.Probe(ctx, settings)
			p.kind, p.err = confinement.Kind, err
		})
		settings.Kind, err = p.kind, p.err
	}
	if errors.Is(err, host.ErrNoSandbox) {
		return fmt.Errorf("%w; to run it outside, the user can give it sandbox: false", err)
	}
	if err != nil {
		return err
	}
	command.Sandbox, command.Series, command.FreshHome, command.Outlives = &settings, series, h.isPre(), host.NotItsShell
	command.Limits, err = ws.Limits(ctx)
	return err
}

// runBeside starts a command in the sandbox or on another machine. There it would end with the run or the connection, so
// the end of the run waits for it.
func (h *commandHook) runBeside(ctx context.Context, command host.Command) error {
	p := h.place(ctx)
	p.running.Go(func() {
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), h.Timeout)
		defer cancel()
		_, _ = work.From(ctx).RunAsIs(limited, command, host.Streams{}) // it has no say
	})
	if p.series == "" {
		p.running.Wait()
	}
	return nil
}
