package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/link"
	"github.com/architect-sdk/architect/internal/host/local"
	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A Project gives each session a machine of its own, with a checkout of a repository.
//
// This process fetches the code and pushes the result, so git's credentials never reach the machine. A machine can be
// lost at any time. The session then goes on in a new one, where it makes its work again.
type Project struct {
	Machines Machines
	Spec     Spec
	// Repository is a URL or a folder, as git fetch takes it. Ref is a branch, a tag or a commit's full hash, and HEAD if empty.
	// A session stays on the commit that it began on.
	Repository, Ref string
	// Depth is how many commits of history the machine gets. It is 100 if zero, and all if negative.
	Depth int
	// Subfolder is the workspace's path in the repository, if that is not its top.
	Subfolder string
	// Setup is a shell line that runs once in each new machine, as to install dependencies. SetupHosts are those that it
	// may reach, written as in sandbox.Config. The agent's own commands reach those of their own sandbox.
	Setup      string
	SetupHosts []string
	// HostBinary is as in [Shell.Host].
	HostBinary string
	// Options are those of the workspace.
	Options []workspace.Option
}

// Wrap returns an agent that runs a in the session's machine. Make a with architect.WithWorkspacePerRun.
//
// The machine is made when a run needs it, and deleted when the run has ended or paused, or its user has cancelled it
// through package runs. After another interruption or a fault it stays until the end of its lifetime, so that another
// process can find it again.
func (p *Project) Wrap(a agent.Agent) agent.Agent { return inMachine{p, a} }

type inMachine struct {
	project *Project
	agent   agent.Agent
}

// Unwrap lets others find the agent's name and its secrets.
func (m inMachine) Unwrap() agent.Agent { return m.agent }

func (m inMachine) Run(ctx context.Context, session *agent.Session) error {
	if workspace.From(ctx) != nil && agent.Current(ctx) != nil { // it is part of a run that has one
		return m.agent.Run(ctx, session)
	}
	onErrand := runinfo.ErrandFrom(ctx) != nil
	if pause := session.Paused(); pause != nil && guard.ApproverFrom(ctx) == nil && !onErrand {
		return pause
	}
	ws, err := m.project.open(ctx, session)
	if err == nil {
		err = errors.Join(m.agent.Run(workspace.With(ctx, ws), session), ws.Close())
	}
	_, stopped := errors.AsType[agent.Stop](err)
	if err == nil || stopped || onErrand || errors.Is(context.Cause(ctx), runinfo.ErrCancelled) {
		if freeErr := m.project.Free(ctx, session); freeErr != nil {
			hook.Warn(ctx, "the machine stays until the end of its lifetime: %v", freeErr)
		}
	}
	return err
}

func (p *Project) machine(session *agent.Session) machine {
	name := fmt.Sprintf("architect-%.8x", sha256.Sum256([]byte(session.ID())))
	return machine{Machines: p.Machines, name: name, hostBinary: p.HostBinary, spec: p.Spec}
}

// open returns the session's workspace, and makes its machine if there is none. Closing it leaves the machine running.
func (p *Project) open(ctx context.Context, session *agent.Session) (*workspace.Workspace, error) {
	m := p.machine(session)
	furnishing := &link.Furnishing{Name: m.name, Subfolder: p.Subfolder}
	furnishing.Files = func(ctx context.Context, w io.Writer) error {
		return p.inCheckout(ctx, session, func(dir string) error { return local.Archive(ctx, w, dir) })
	}
	if p.Setup != "" {
		furnishing.Setup = &host.Command{Line: p.Setup, Sandbox: &host.Sandbox{Hosts: p.SetupHosts}}
	}
	ws, err := open(ctx, link.Options{Connect: m.connect, Furnishing: furnishing}, p.Options)
	if err != nil && session.Workspace() == "" { // it holds no work, and may never be asked for again
		_ = m.delete(ctx)
	}
	return ws, err
}

// Free deletes the session's machine, if it has one.
func (p *Project) Free(ctx context.Context, session *agent.Session) error {
	return p.machine(session).delete(ctx)
}

// Push makes a new branch in the repository, as [flow.ApplyAsBranch] does. It needs no machine, as the session holds its work.
func (p *Project) Push(ctx context.Context, session *agent.Session, branch string, options ...flow.ApplyOption) error {
	return p.inCheckout(ctx, session, func(dir string) error {
		// The branch that is checked out would stand in the way of a new one with its name.
		if err := git(ctx, dir, []string{"checkout", "--detach"}, []string{"branch", "-D", "--", workBranch}); err != nil {
			return err
		}
		ws, err := workspace.Open(filepath.Join(dir, p.Subfolder))
		if err != nil {
			return err
		}
		defer ws.Close()
		if err := flow.ApplyAsBranch(ctx, ws, session, branch, options...); err != nil {
			return err
		}
		ref := "refs/heads/" + branch
		// With this lease, the push fails if the branch is there already.
		return git(ctx, dir, []string{"push", "--force-with-lease=" + ref + ":", "--", p.repository(), ref + ":" + ref})
	})
}

func (p *Project) repository() string {
	if info, err := os.Stat(p.Repository); err == nil && info.IsDir() {
		return disk.RealPath(p.Repository)
	}
	return p.Repository
}

// workBranch is the one that a machine has checked out.
const workBranch = "work"

// inCheckout fetches the commit that the session begins on into a temporary folder.
func (p *Project) inCheckout(ctx context.Context, session *agent.Session, use func(dir string) error) error {
	dir, err := os.MkdirTemp("", "architect-checkout-")
	if err != nil {
		return err
	}
	defer disk.RemoveAll(dir)
	fetch := []string{"fetch", "--no-tags", "--no-recurse-submodules"}
	if p.Depth >= 0 {
		fetch = append(fetch, fmt.Sprint("--depth=", cmp.Or(p.Depth, 100)))
	}
	err = git(ctx, dir,
		[]string{"init", "--template="},
		append(fetch, "--", p.repository(), cmp.Or(session.Base(), p.Ref, "HEAD")),
		[]string{"-c", "core.autocrlf=false", "checkout", "-B", workBranch, "FETCH_HEAD"},
		[]string{"config", "user.name", "architect"}, []string{"config", "user.email", "architect@localhost"},
	)
	if err != nil {
		return fmt.Errorf("fetch the code: %w", err)
	}
	if err := os.Remove(filepath.Join(dir, ".git", "FETCH_HEAD")); err != nil { // it has the repository's address
		return err
	}
	return use(dir)
}

// git runs commands in turn. Its error shows no password from an address.
func git(ctx context.Context, dir string, commands ...[]string) error {
	for _, args := range commands {
		if _, err := local.GitAsUser(ctx, dir, "", args...); err != nil {
			secrets := mask.New()
			secrets.AddEmbedded(strings.Join(args, " "))
			return cmp.Or(ctx.Err(), errors.New(secrets.Mask(err.Error())))
		}
	}
	return nil
}
