package work

import (
	"cmp"
	"context"

	"github.com/architect-sdk/architect/internal/host"
)

// A Sandbox is the inside of a sandbox.Sandbox: its settings, and what it can enforce.
type Sandbox struct {
	settings host.Sandbox
	here     host.Confinement // what it can enforce on this machine
	unprobed bool
}

// ProbedSandbox returns one that has been tried on this machine.
func ProbedSandbox(settings host.Sandbox, here host.Confinement) *Sandbox {
	return &Sandbox{settings: settings, here: here}
}

// UnprobedSandbox returns one that is tried on each machine when a run first uses it.
func UnprobedSandbox(settings host.Sandbox) *Sandbox {
	return &Sandbox{settings: settings, here: host.Confinement{Kind: cmp.Or(settings.Kind, host.Auto)}, unprobed: true}
}

// Settings returns those that it was made with. Do not change them.
func (b *Sandbox) Settings() *host.Sandbox { return &b.settings }

// Kind returns the sandbox in use on this machine.
func (b *Sandbox) Kind() host.SandboxKind { return b.here.Kind }

// Confinement returns what it can enforce on the machine of the workspace in ctx.
func (b *Sandbox) Confinement(ctx context.Context) (host.Confinement, error) {
	if ws := From(ctx); ws != nil && (b.unprobed || !ws.Info().Local) {
		return ws.Host().Probe(ctx, b.settings)
	}
	return b.here, nil
}

// Share lets the file tools and the hooks of the run in ctx see what the commands of a series see: their temporary
// folder, their kept output and their toolchains. With no confinement it does nothing.
func (b *Sandbox) Share(ctx context.Context, series host.Series) error {
	ws := From(ctx)
	confinement, err := b.Confinement(ctx)
	if ws == nil || err != nil || confinement.Kind == host.Off {
		return err
	}
	view := host.View{Sandbox: b.settings, Series: series}
	view.Sandbox.Kind = confinement.Kind
	return ws.share(ctx, view)
}
