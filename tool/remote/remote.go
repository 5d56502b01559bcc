package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/link"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A Dialer opens a stream to a host. It is called again whenever the stream has been cut.
// The stream must outlast ctx, and closing it must end a Read or Write that is under way.
type Dialer func(ctx context.Context) (io.ReadWriteCloser, error)

// ErrUnreachable means that no host answers, or that it does not keep to the protocol. A run stops on it.
var ErrUnreachable = host.ErrUnreachable

// Open connects to a host, and returns its workspace. The host keeps the checkpoints in its own home folder, whatever
// the options say, and an absolute path in them means nothing there.
func Open(ctx context.Context, dial Dialer, options ...workspace.Option) (*workspace.Workspace, error) {
	return open(ctx, link.Options{Connect: dial}, options)
}

func open(ctx context.Context, reach link.Options, options []workspace.Option) (*workspace.Workspace, error) {
	var settings work.Options
	for _, option := range options {
		option(&settings)
	}
	h, err := link.Open(ctx, reach)
	if err != nil {
		return nil, err
	}
	space, err := work.New(ctx, h, settings.Settings)
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return (*workspace.Workspace)(space), nil
}

// Stream returns a Dialer for a stream that is open already. After a cut, the workspace is unreachable.
func Stream(stream io.ReadWriteCloser) Dialer {
	var used atomic.Bool
	return func(context.Context) (io.ReadWriteCloser, error) {
		if used.Swap(true) {
			return nil, fmt.Errorf("the stream has ended, and %w", link.ErrFinal)
		}
		return stream, nil
	}
}

// Serve is the other end of [Open]. It serves the folder dir until the stream or ctx ends, and then closes the stream.
// It keeps checkpoints in the folder home, which is ARCHITECT_HOME or ~/.architect if empty.
//
// Whoever is at the other end can run any command as this process's user.
func Serve(ctx context.Context, stream io.ReadWriteCloser, dir, home string) error {
	return link.Serve(ctx, stream, link.Settings{Dir: dir, Home: home})
}

// Main is all that the program architect-host does with its arguments, its input and its output.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	return link.Main(ctx, args, stdin, stdout, stderr)
}
