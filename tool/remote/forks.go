package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/link"
	"github.com/architect-sdk/architect/internal/host/local"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool/workspace"
)

// ForkIn returns a view of a workspace on this machine, whose forks each lie in a new machine. So under flow.Isolated
// nothing of the project runs here. Closing a fork deletes its machine. If this process dies, one that runs [Spec.MainLine]
// ends a minute later. HostBinary is as in [Shell.Host].
func ForkIn(ws *workspace.Workspace, machines Machines, spec Spec, hostBinary string) *workspace.Workspace {
	space := (*work.Space)(ws)
	return (*workspace.Workspace)(space.ForkingWith(func(ctx context.Context, rules host.Rules) (host.Host, error) {
		m := machine{Machines: machines, name: "architect-" + strings.ToLower(rand.Text()[:16]), hostBinary: hostBinary, spec: spec, isPrivate: true}
		return forkIn(ctx, space.Host(), rules, m)
	}))
}

func forkIn(ctx context.Context, origin host.Host, rules host.Rules, m machine) (host.Host, error) {
	own, isLocal := origin.(*local.Host)
	if !isLocal {
		return nil, errors.New("only a workspace on this machine can be copied into a new one")
	}
	// The copy stays, so that a machine that is lost is made again from the same files.
	copied, err := own.ForkAs(ctx, rules, m.name)
	if err != nil {
		return nil, err
	}
	if err := copied.TakeUsersGit(ctx); err != nil {
		return nil, errors.Join(err, copied.Close())
	}
	closed := func() error { return errors.Join(m.delete(ctx), copied.Close()) }
	furnishing := &link.Furnishing{Name: m.name, Files: copied.Archive, Subfolder: own.Info().Prefix}
	// The work is done in a fork of that, which can tell what would be delivered from what would not.
	return link.OpenFork(ctx, link.Options{Connect: m.connect, Furnishing: furnishing, Closed: closed}, own.Secrets())
}
