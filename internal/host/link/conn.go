package link

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

// A stream that carries nothing for the first of these is pinged, and one that does not answer in the second is dead.
const (
	quietFor = 5 * time.Second
	deadFor  = 15 * time.Second
)

func onlyHTTP2() *http.Protocols {
	protocols := &http.Protocols{}
	protocols.SetUnencryptedHTTP2(true)
	return protocols
}

func streamLimits() *http.HTTP2Config {
	return &http.HTTP2Config{
		SendPingTimeout: quietFor, PingTimeout: deadFor, MaxConcurrentStreams: 2000,
		// With more room for all than for one, an operation that nobody reads cannot hold the others up.
		MaxReceiveBufferPerStream: 2 << 20, MaxReceiveBufferPerConnection: 1 << 30,
	}
}

// A conn makes a stream a [net.Conn] with no deadlines.
type conn struct {
	io.Reader
	io.WriteCloser
	closed func() // may be nil

	mu      sync.Mutex
	readErr error
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if err != nil {
		c.mu.Lock()
		c.readErr = err
		c.mu.Unlock()
	}
	return n, err
}

// whyEnded returns the error that reading ended in, if it has.
func (c *conn) whyEnded() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.readErr
}

func (c *conn) Close() error {
	if c.closed != nil {
		c.closed()
	}
	return c.WriteCloser.Close()
}

func (*conn) LocalAddr() net.Addr              { return &net.UnixAddr{} }
func (*conn) RemoteAddr() net.Addr             { return &net.UnixAddr{} }
func (*conn) SetDeadline(time.Time) error      { return nil }
func (*conn) SetReadDeadline(time.Time) error  { return nil }
func (*conn) SetWriteDeadline(time.Time) error { return nil }

// A queue is a [net.Listener] whose connections are handed to it. It is closed when its context ends.
type queue struct {
	conns chan net.Conn
	done  <-chan struct{}
}

func newQueue(ctx context.Context) *queue {
	return &queue{conns: make(chan net.Conn), done: ctx.Done()}
}

func (q *queue) add(c net.Conn) {
	select {
	case q.conns <- c:
	case <-q.done:
		c.Close()
	}
}

func (q *queue) Accept() (net.Conn, error) {
	select {
	case c := <-q.conns:
		return c, nil
	case <-q.done:
		return nil, net.ErrClosed
	}
}

func (*queue) Close() error   { return nil }
func (*queue) Addr() net.Addr { return &net.UnixAddr{} }
