package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/text"
)

// Docker makes containers with your own docker command, so its context and settings apply.
// RunFlags are added to those of docker run, such as "--runtime=runsc".
func Docker(runFlags ...string) Machines { return engine{"docker", runFlags} }

// Podman is like [Docker].
func Podman(runFlags ...string) Machines { return engine{"podman", runFlags} }

type engine struct {
	program  string
	runFlags []string
}

// containerUser owns no file of any image.
const containerUser = "65532:65532"

func (e engine) Make(ctx context.Context, name string, spec Spec) (Shell, error) {
	args := []string{
		"run", "--detach", "--rm", "--name=" + name, "--label=architect.machine=true",
		"--network=none", "--user=" + containerUser, "--cap-drop=ALL", "--security-opt=no-new-privileges",
		fmt.Sprintf("--memory=%dm", spec.MemoryMB), fmt.Sprintf("--memory-swap=%dm", spec.MemoryMB), fmt.Sprint("--pids-limit=", spec.Processes),
		// Docker refuses --cpus if the machine has fewer, and takes any quota.
		"--cpu-period=100000", fmt.Sprint("--cpu-quota=", max(1000, int(spec.CPUs*100000))),
		"--no-healthcheck", "--workdir=/tmp", "--entrypoint=sh",
	}
	if e.program == "podman" {
		args = append(args, "--http-proxy=false", "--stop-timeout=0") // it would pass on this machine's proxy, with any password in that
	}
	args = slices.Concat(args, e.runFlags, []string{"--", spec.Image, "-c", spec.MainLine()})
	_, err := e.run(ctx, args...)
	if err != nil && strings.Contains(err.Error(), "already in use") && e.Delete(ctx, name) == nil { // by one that has stopped
		_, err = e.run(ctx, args...)
	}
	if err != nil {
		return nil, err
	}
	return e.shell(name), nil
}

func (e engine) shell(name string) Shell { return through(e.program, "exec", "-i", name) }

func (e engine) Find(ctx context.Context, name string) (Shell, error) {
	id, err := e.run(ctx, "ps", "--quiet", "--filter=status=running", "--filter=name=^"+name+"$")
	if err == nil && id == "" {
		err = ErrNoMachine
	}
	if err != nil {
		return nil, err
	}
	return e.shell(name), nil
}

func (e engine) Delete(ctx context.Context, name string) error {
	_, err := e.run(ctx, "rm", "--force", "--volumes", "--", name)
	if err == nil {
		return nil
	}
	if _, findErr := e.Find(ctx, name); errors.Is(findErr, ErrNoMachine) { // it was gone, or is removing itself
		return nil
	}
	return err
}

func (e engine) run(ctx context.Context, args ...string) (string, error) {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, e.program, args...)
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("%s %s: %s", e.program, args[0], text.Ends(cmp.Or(text.Line(complaint.String()), err.Error()), 1000)))
	}
	return strings.TrimSpace(string(output)), nil
}
