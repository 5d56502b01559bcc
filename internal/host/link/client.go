package link

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/mask"
)

// Options say how to reach a host.
type Options struct {
	// Connect opens a stream to it, again after each cut.
	Connect func(ctx context.Context) (io.ReadWriteCloser, error)
	// Furnishing is set for a host that serves a whole machine.
	Furnishing *Furnishing
	// Closed, if set, is called when the workspace has been closed.
	Closed func() error
}

// A client keeps up the connection that a workspace and its forks share.
type client struct {
	Options
	id string
	// connecting is held while a connection is made. It is a channel, so that the wait for it can be cancelled.
	connecting chan struct{}
	sending    sync.WaitGroup // the operations that nobody waits for

	mu      sync.Mutex
	current *connection
	closed  bool
	// unsent holds the keeps that the host has not confirmed.
	unsent []kept
}

// Open connects to a host, and returns its workspace.
func Open(ctx context.Context, options Options) (*Host, error) {
	c := &client{Options: options, id: rand.Text(), connecting: make(chan struct{}, 1)}
	first, err := c.connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", host.ErrUnreachable, err)
	}
	c.current = first
	h := newHost(c)
	h.on, h.info, h.closesAll = first, first.info, true
	return h, nil
}

// OpenFork is [Open] for one who needs only a fork of the workspace. Closing that closes all, as does an error.
// The fork also masks the secrets of its origin.
func OpenFork(ctx context.Context, options Options, origin *mask.Masker) (host.Host, error) {
	whole, err := Open(ctx, options)
	if err != nil {
		return nil, errors.Join(err, options.Closed())
	}
	whole.secrets = mask.Joined(origin)
	fork, err := whole.forkOf(ctx, host.Rules{})
	if err != nil {
		return nil, errors.Join(err, whole.Close())
	}
	fork.closesAll = true
	return fork, nil
}

func (c *client) connect(ctx context.Context) (*connection, error) {
	stream, err := c.Connect(ctx)
	if err != nil {
		return nil, err
	}
	made, err := shakeHands(ctx, stream)
	if err != nil {
		return nil, err
	}
	if err := c.introduce(ctx, made); err != nil {
		made.close()
		return nil, err
	}
	return made, nil
}

func (c *client) introduce(ctx context.Context, made *connection) error {
	in := helloInput{Controller: c.id}
	if c.Furnishing != nil {
		in.Subfolder = c.Furnishing.Subfolder
	}
	waiting, cancel := context.WithTimeout(ctx, 2*greetingTime)
	defer cancel()
	out, err := hello.direct(waiting, made, header{}, in, nil)
	if err != nil {
		return err
	}
	// Only a machine that this side has made gets its network from here.
	made.info, made.machine = out.Info, c.Furnishing != nil
	if out.Machine != made.machine {
		return errNonsense
	}
	if out.Empty && made.machine {
		if made.info, err = c.Furnishing.furnish(ctx, made); err != nil {
			return err
		}
	}
	if made.machine {
		made.info.Machine, made.info.Disposable = c.Furnishing.Name, true
	}
	made.info, err = checkInfo(made.info)
	return err
}

// patience is how long a cut connection is tried again.
const patience = 15 * time.Second

// connection returns one that was alive when last heard from.
func (c *client) connection(ctx context.Context) (*connection, error) {
	if current, err := c.alive(); current != nil || err != nil {
		return current, err
	}
	select {
	case c.connecting <- struct{}{}:
		defer func() { <-c.connecting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	began := time.Now()
	for wait := 100 * time.Millisecond; ; wait *= 2 {
		if current, err := c.alive(); current != nil || err != nil {
			return current, err
		}
		err := c.reconnect(ctx)
		switch {
		case err == nil:
			continue
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case time.Since(began)+wait > patience, errors.Is(err, ErrFinal):
			return nil, fmt.Errorf("%w: %w", host.ErrUnreachable, err)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// ErrFinal marks an error of [Options.Connect] after which there is no use in trying again.
var ErrFinal = errors.New("it cannot be opened again")

func (c *client) alive() (*connection, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closed:
		return nil, fs.ErrClosed
	case c.current.isAlive():
		return c.current, nil
	}
	return nil, nil
}

func (c *client) reconnect(ctx context.Context) error {
	c.mu.Lock()
	old := c.current
	c.mu.Unlock()
	old.close()
	made, err := c.connect(ctx)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		made.close()
		return fs.ErrClosed
	}
	if made.info.Dir != old.info.Dir {
		made.close()
		return fmt.Errorf("%w: its folder was %s, and is now %s", ErrFinal, old.info.Dir, made.info.Dir)
	}
	made.info.Machine = old.info.Machine // sessions know the workspace by this name
	c.current = made
	return nil
}

// keeps returns those that the next operation must carry.
func (c *client) keeps() []kept {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.unsent)
}

func (c *client) confirm(done []kept) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unsent = slices.DeleteFunc(c.unsent, func(k kept) bool { return slices.Contains(done, k) })
}

// inBackground performs an operation that nobody waits for, if there is a connection.
func (c *client) inBackground(do func(context.Context, *connection)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if on := c.current; !c.closed && on.isAlive() {
		c.sending.Go(func() {
			ctx, cancel := context.WithTimeout(context.Background(), quietFor+deadFor)
			defer cancel()
			do(ctx, on)
		})
	}
}

// keep has the host keep a transaction before it does anything else for this controller.
func (c *client) keep(k kept) {
	c.mu.Lock()
	c.unsent = append(c.unsent, k)
	c.mu.Unlock()
	c.inBackground(func(ctx context.Context, on *connection) {
		keeps := c.keeps()
		if _, err := ping.direct(ctx, on, header{Keep: keeps}, false, nil); err == nil {
			c.confirm(keeps)
		}
	})
}

var ping = single("ping", repeatable, func(context.Context, call, nothing) (nothing, error) { return false, nil })

func (c *client) close() error {
	c.mu.Lock()
	wasClosed := c.closed
	c.closed = true
	c.mu.Unlock()
	if wasClosed {
		return nil
	}
	if keeps := c.keeps(); len(keeps) > 0 && c.current.isAlive() {
		ctx, cancel := context.WithTimeout(context.Background(), quietFor+deadFor)
		defer cancel()
		_, _ = ping.direct(ctx, c.current, header{Keep: keeps}, false, nil) // else those records stay as they were found
	}
	c.current.close() // the host then frees all that it holds
	c.sending.Wait()
	if c.Closed != nil {
		return c.Closed()
	}
	return nil
}

// start begins an operation in a workspace.
func (op *operation[In, Out]) start(ctx context.Context, h *Host, rules host.Rules, in In, more io.ReadCloser) (*exchange[Out], error) {
	on, err := h.ready(ctx)
	if err != nil {
		return nil, err
	}
	if op.kind == once && h.wasCut(rules.Within, on) { // nothing would record what it does
		return nil, host.ErrCut
	}
	keeps := h.client.keeps()
	e, err := op.begin(ctx, on, header{Fork: h.fork, Rules: rules, Keep: keeps}, in, more, h.secrets)
	if err == nil {
		h.client.confirm(keeps)
	}
	return e, err
}

// each performs an operation, and gives its outputs to receive.
func (op *operation[In, Out]) each(ctx context.Context, h *Host, rules host.Rules, in In, receive func(Out, *connection) error) error {
	var final error
	err := host.DespiteCuts(func() error {
		received := false
		e, err := op.start(ctx, h, rules, in, nil)
		if err == nil {
			err = e.each(func(out Out) error {
				received = true
				return receive(out, e.on)
			})
		}
		if op.kind == once || received && op.streams {
			final = err
			return nil
		}
		return err
	})
	return cmp.Or(final, err)
}

// call performs an operation that has one output.
func (op *operation[In, Out]) call(ctx context.Context, h *Host, rules host.Rules, in In) (out Out, err error) {
	err = op.each(ctx, h, rules, in, func(only Out, _ *connection) error {
		out = only
		return nil
	})
	return out, err
}
