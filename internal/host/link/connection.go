package link

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/mask"
)

// A connection is the controller's side of one stream.
type connection struct {
	stream *conn
	http   *http.ClientConn
	// info is about the host's own workspace, and machine is as in [Settings].
	info    host.Info
	machine bool
}

// greetingTime is how long a host may take to say that it is there.
const greetingTime = 20 * time.Second

// shakeHands takes a stream over. It closes it if no host of this protocol is there.
func shakeHands(ctx context.Context, stream io.ReadWriteCloser) (*connection, error) {
	waiting, cancel := context.WithTimeoutCause(ctx, greetingTime, fmt.Errorf("no host answered within %v", greetingTime))
	defer cancel()
	stop := context.AfterFunc(waiting, func() { stream.Close() })
	lines := bufio.NewReaderSize(stream, 64<<10)
	err := awaitGreeting(lines)
	if !stop() {
		err = context.Cause(waiting)
	}
	c := &connection{stream: &conn{Reader: lines, WriteCloser: stream}}
	if err == nil {
		transport := &http.Transport{
			Protocols: onlyHTTP2(), HTTP2: streamLimits(), DisableCompression: true,
			DialContext: func(context.Context, string, string) (net.Conn, error) { return c.stream, nil },
		}
		c.http, err = transport.NewClientConn(ctx, "http", "host:80")
	}
	if err != nil {
		stream.Close()
		return nil, err
	}
	return c, nil
}

func (c *connection) isAlive() bool {
	return c != nil && c.http.Err() == nil && c.stream.whyEnded() == nil
}

func (c *connection) close() {
	_ = c.http.Close() // it may be closed already
	_ = c.stream.Close()
}

// An exchange is one operation under way.
type exchange[Out any] struct {
	ctx     context.Context
	on      *connection
	body    io.ReadCloser
	secrets *mask.Masker
	closed  atomic.Bool
}

// Close ends the operation, and any wait for its next output.
func (e *exchange[Out]) Close() error {
	e.closed.Store(true)
	return e.body.Close()
}

// begin sends an operation's input, and then what more has, which may be nil.
// It returns when the first frame of the response has been sent.
func (op *operation[In, Out]) begin(ctx context.Context, on *connection, h header, in In, more io.ReadCloser, secrets *mask.Masker) (*exchange[Out], error) {
	var frame bytes.Buffer
	if err := writeFrame(&frame, marshal(h), marshal(in)); err != nil {
		return nil, err
	}
	var body io.Reader = &frame
	if more != nil {
		body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(&frame, more), more}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://host/"+op.name, body)
	if err != nil {
		return nil, err
	}
	e := &exchange[Out]{ctx: ctx, on: on, secrets: secrets}
	response, err := on.http.RoundTrip(request) //nolint:bodyclose // the exchange closes it
	if err != nil {
		return nil, e.broke(err)
	}
	e.body = response.Body
	return e, nil
}

// next returns the next output. After the last, ok is false and the error is the operation's own.
func (e *exchange[Out]) next() (out Out, ok bool, err error) {
	frame, err := readFrame(e.body)
	if err != nil {
		return out, false, e.broke(err)
	}
	wrapper, err := next[envelope](frame)
	if err == nil && !wrapper.Last {
		out, err = next[Out](frame)
	}
	if err != nil {
		return out, false, e.broke(err)
	}
	const mostSecrets = 1000 // of one output
	e.secrets.Learn(wrapper.Secrets[:min(len(wrapper.Secrets), mostSecrets)])
	return out, !wrapper.Last, wrapper.Err
}

// broke explains why an operation got no proper end. Unless it was cancelled, the connection is of no more use.
func (e *exchange[Out]) broke(err error) error {
	if e.ctx.Err() != nil {
		return e.ctx.Err()
	}
	if e.closed.Load() {
		return fs.ErrClosed
	}
	why := e.on.stream.whyEnded()
	e.on.close()
	if errors.Is(err, errNonsense) {
		return fmt.Errorf("%w: %w", host.ErrUnreachable, err)
	}
	if why == io.EOF { //nolint:errorlint // one that is wrapped says more
		return host.ErrCut
	}
	return fmt.Errorf("%w (%v)", host.ErrCut, cmp.Or(why, err)) //nolint:errorlint // the stream's error must not pass for the host's
}

// each gives all the outputs to receive, until that returns an error.
func (e *exchange[Out]) each(receive func(Out) error) error {
	defer e.Close()
	for {
		out, ok, err := e.next()
		if !ok {
			return err
		}
		if err := receive(out); err != nil {
			return err
		}
	}
}

// direct performs an operation with one output on a connection that is not yet in use.
func (op *operation[In, Out]) direct(ctx context.Context, on *connection, h header, in In, more io.ReadCloser) (out Out, err error) {
	e, err := op.begin(ctx, on, h, in, more, nil)
	if err != nil {
		return out, err
	}
	err = e.each(func(only Out) error {
		out = only
		return nil
	})
	return out, err
}
