package link

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/proxy"
)

// A pipe carries bytes both ways between the controller and something on the host.
type pipe struct {
	*pieces
	to *io.PipeWriter
}

func (p *pipe) Write(data []byte) (int, error) { return p.to.Write(data) }

// CloseWrite says that the controller has no more to send.
func (p *pipe) CloseWrite() error { return p.to.Close() }

func (p *pipe) Close() error { return errors.Join(p.to.Close(), p.pieces.Close()) }

// openPipe begins an operation that ends in [join].
func openPipe(start func(more io.ReadCloser) (*exchange[piece], error)) (*pipe, error) {
	more, to := io.Pipe()
	e, err := start(more)
	if err != nil {
		return nil, errors.Join(err, to.Close())
	}
	p := &pipe{&pieces{from: e}, to}
	p.fill()
	if p.err != nil {
		return nil, errors.Join(p.err, p.Close())
	}
	return p, nil
}

type pieceWriter func(piece) error

func (send pieceWriter) Write(p []byte) (int, error) { return len(p), send(piece{Data: p}) }

// join is the host's side of a pipe. Its first output is empty, and says that the pipe is open.
func join(ctx context.Context, c call, end io.ReadWriteCloser, send func(piece) error) error {
	if err := send(piece{}); err != nil {
		return errors.Join(err, end.Close())
	}
	if input, ok := end.(writeOnly); ok {
		defer input.Close()
		defer context.AfterFunc(ctx, func() { input.Close() })()
		_, err := io.Copy(input, c.body)
		return err
	}
	proxy.Splice(ctx, pieceWriter(send), c.body, end)
	return nil
}

// writeOnly is a command's input.
type writeOnly struct{ *os.File }

// offer names something that the controller can attach to, until ctx ends.
func (s *server) offer(ctx context.Context, end io.ReadWriteCloser) string {
	name := rand.Text()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pipes[name] = end
	context.AfterFunc(ctx, func() {
		s.take(name)
		end.Close()
	})
	return name
}

func (s *server) take(name string) io.ReadWriteCloser {
	s.mu.Lock()
	defer s.mu.Unlock()
	end := s.pipes[name]
	delete(s.pipes, name)
	return end
}

var attach = streaming("attach", once, func(ctx context.Context, c call, name string, send func(piece) error) error {
	end := c.server.take(name)
	if end == nil {
		return fs.ErrClosed
	}
	return join(ctx, c, end, send)
})

func attachTo(ctx context.Context, on *connection, name string) (*pipe, error) {
	return openPipe(func(more io.ReadCloser) (*exchange[piece], error) {
		return attach.begin(ctx, on, header{}, name, more, nil)
	})
}

type dialInput struct {
	Series host.Series
	Port   uint16
}

var dial = streaming("dial", once, func(ctx context.Context, c call, in dialInput, send func(piece) error) error {
	end, err := c.Dial(ctx, in.Series, in.Port)
	if err != nil {
		return err
	}
	return join(ctx, c, end, send)
})

// Dial implements [host.Runner].
func (h *Host) Dial(ctx context.Context, series host.Series, port uint16) (io.ReadWriteCloser, error) {
	p, err := openPipe(func(more io.ReadCloser) (*exchange[piece], error) {
		return dial.start(ctx, h, host.Rules{}, dialInput{series, port}, more)
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}
