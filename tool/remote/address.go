package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os/exec"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/process"
)

// A Shell starts sh -c with a line on some machine, and returns its input and output as one stream, as a [Dialer] does.
// Its standard error must stay out of the stream. If it fails, the last Read should return what it said there.
type Shell func(ctx context.Context, line string) (io.ReadWriteCloser, error)

// through returns a Shell that puts sh -c and the line after a program's arguments.
func through(program string, args ...string) Shell {
	return func(_ context.Context, line string) (io.ReadWriteCloser, error) {
		return start(exec.Command(program, slices.Concat(args, []string{"sh", "-c", line})...))
	}
}

// At returns a Dialer for a folder on another machine. It goes through your own ssh, docker, podman or kubectl, so
// their settings apply. The address is one of:
//
//	ssh://[USER@]HOST[:PORT]/PATH    a PATH that starts with ~/ is in the home folder
//	docker://CONTAINER/PATH
//	podman://CONTAINER/PATH
//	k8s://NAMESPACE/POD[:CONTAINER]/PATH
//
// HostBinary is as in [Shell.Host].
func At(address, hostBinary string) (Dialer, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	place, dir, _ := strings.Cut(rest, "/")
	var pod string
	if scheme == "k8s" {
		pod, dir, _ = strings.Cut(dir, "/")
	}
	isName := func(name string) bool { return name != "" && !strings.HasPrefix(name, "-") }
	if !isName(place) || dir == "" || strings.Contains(dir, "\n") || scheme == "k8s" && !isName(pod) {
		return nil, badAddress(address)
	}
	var shell Shell
	switch scheme {
	case "ssh":
		server, err := url.Parse("ssh://" + place)
		if err != nil || strings.Contains(server.User.String(), ":") || !isName(server.Hostname()) {
			return nil, errors.New("an ssh address has a host, may have a user and a port, and has no password")
		}
		shell = overSSH(server)
	case "docker", "podman":
		shell = through(scheme, "exec", "-i", place)
	case "k8s":
		pod, container, _ := strings.Cut(pod, ":")
		shell = through("kubectl", "exec", "-i", "--quiet", "--namespace="+place, "--container="+container, pod, "--")
	default:
		return nil, badAddress(address)
	}
	if inHome, ok := strings.CutPrefix(dir, "~/"); ok {
		return shell.serve(hostBinary, "", `"$HOME"/`+process.Quote(inHome)), nil
	}
	return shell.Host("/"+dir, hostBinary), nil
}

func badAddress(address string) error {
	return fmt.Errorf("%q is no address of a workspace: write ssh://user@host/path, docker://container/path, podman://container/path or k8s://namespace/pod/path", address)
}

func overSSH(server *url.URL) Shell {
	args := []string{"-T"}
	if server.Port() != "" {
		args = append(args, "-p", server.Port())
	}
	if server.User != nil {
		args = append(args, "-l", server.User.Username())
	}
	return func(_ context.Context, line string) (io.ReadWriteCloser, error) {
		// The user's login shell reads the command, and may quote in a way of its own. So the line goes in the input.
		stream, err := start(exec.Command("ssh", slices.Concat(args, []string{"--", server.Hostname(), `sh -c 'read -r line && eval "$line"'`})...))
		if err == nil {
			_, _ = io.WriteString(stream, line+"\n") // if ssh has ended, the first read says why
		}
		return stream, err
	}
}
