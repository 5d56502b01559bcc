package link

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/proxy"
)

// runInput is a command, and which of its [host.Streams] are set.
type runInput struct {
	Command                                     host.Command
	Output, Errors, Input, Lingering, Listening bool
}

// An event is one thing that a running command has done.
type event struct {
	Kind eventKind
	Data []byte
	// Name is a refused host, or a pipe to attach to.
	Name  string
	Code  int
	Ports []uint16
}

type eventKind uint8

const (
	wroteOutput eventKind = iota
	wroteErrors
	started
	refused
	lingering
	listening
	wantsInput
	wantsProxy
	exited
	warned
)

// An eventWriter turns what is written into events.
type eventWriter struct {
	kind eventKind
	send func(event) error
}

func (w eventWriter) Write(p []byte) (int, error) {
	return len(p), w.send(event{Kind: w.kind, Data: p})
}

var run = streaming("run", once, func(ctx context.Context, c call, in runInput, send func(event) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, c.body) // it holds nothing, and ends when the command is to
		stop()
	}()
	tell := func(e event) { _ = send(e) } // if the controller has gone, ctx ends
	streams := host.Streams{
		Started: func() { tell(event{Kind: started}) },
		Refused: func(name string) { tell(event{Kind: refused, Name: name}) },
		Warn:    func(message string) { tell(event{Kind: warned, Data: []byte(message)}) },
	}
	if in.Output {
		streams.Output = eventWriter{wroteOutput, send}
	}
	if in.Errors {
		streams.Errors = eventWriter{wroteErrors, send}
	}
	if in.Lingering {
		streams.Lingering = func(code int) { tell(event{Kind: lingering, Code: code}) }
	}
	if in.Listening {
		streams.Listening = func(ports []uint16) { tell(event{Kind: listening, Ports: ports}) }
	}
	if c.server.Machine {
		in.Command = fitToMachine(in.Command)
		streams.Proxy = func(client net.Conn) { tell(event{Kind: wantsProxy, Name: c.server.offer(ctx, client)}) }
	}
	if in.Input {
		theirs, ours, err := os.Pipe()
		if err != nil {
			return err
		}
		defer theirs.Close()
		streams.Input = theirs
		tell(event{Kind: wantsInput, Name: c.server.offer(ctx, writeOnly{ours})})
	}
	code, err := c.Run(ctx, c.rules, in.Command, streams)
	return errors.Join(err, send(event{Kind: exited, Code: code}))
})

// Run implements [host.Runner].
func (h *Host) Run(ctx context.Context, rules host.Rules, command host.Command, streams host.Streams) (int, error) {
	if !command.ReadOnly {
		defer h.changing()()
		if err := h.beginDeferred(ctx); err != nil {
			return -1, err
		}
	}
	if _, err := h.ready(ctx); err != nil {
		return -1, err
	}
	return runCommand(ctx, command, streams, func(ctx context.Context, in runInput, alive io.ReadCloser) (*exchange[event], error) {
		return run.start(ctx, h, rules, in, alive)
	})
}

// runCommand returns only when the command has ended, even if ctx ends first, so that all of its changes are found.
func runCommand(ctx context.Context, command host.Command, streams host.Streams,
	start func(context.Context, runInput, io.ReadCloser) (*exchange[event], error),
) (int, error) {
	if err := ctx.Err(); err != nil {
		return -1, err
	}
	waiting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	r := &running{ctx: waiting, command: command, Streams: streams, code: -1}
	defer r.helpers.Wait()
	defer giveUp()
	alive, stop := io.Pipe()
	defer stop.Close()
	defer context.AfterFunc(ctx, func() {
		stop.Close()
		time.AfterFunc(quietFor+deadFor, giveUp)
	})()
	in := runInput{command, streams.Output != nil, streams.Errors != nil, streams.Input != nil, streams.Lingering != nil, streams.Listening != nil}
	e, err := start(waiting, in, alive)
	if err == nil {
		r.on = e.on
		err = e.each(r.handle)
	}
	switch {
	case ctx.Err() != nil && err != nil:
		return r.code, ctx.Err()
	case errors.Is(err, host.ErrCut):
		return -1, fmt.Errorf("%w. The command has ended with it, and may have run in part. It was not run again", err)
	}
	return r.code, err
}

// running is the controller's side of a command.
type running struct {
	host.Streams
	ctx     context.Context // ends with the command
	on      *connection
	command host.Command
	code    int
	clients *queue // of its proxy, once there is one
	helpers sync.WaitGroup
}

func (r *running) handle(e event) error {
	switch {
	case e.Kind == wroteOutput && r.Output != nil:
		_, _ = r.Output.Write(e.Data) // as with a local command, a writer that fails stops nothing
	case e.Kind == wroteErrors && r.Errors != nil:
		_, _ = r.Errors.Write(e.Data)
	case e.Kind == started && r.Started != nil:
		r.Started()
		r.Started = nil
	case e.Kind == refused && r.Refused != nil:
		r.Refused(e.Name)
	case e.Kind == warned && r.Warn != nil:
		r.Warn(string(e.Data))
	case e.Kind == lingering && r.Lingering != nil:
		r.Lingering(e.Code)
	case e.Kind == listening && r.Listening != nil:
		r.Listening(e.Ports)
	case e.Kind == wantsInput && r.Input != nil:
		go r.feed(e.Name, r.Input) // it ends when the caller closes the file
		r.Input = nil
	case e.Kind == wantsProxy && r.on.machine && r.command.Sandbox != nil:
		return r.proxy(e.Name)
	case e.Kind == exited:
		r.code = e.Code
	}
	return nil
}

func (r *running) feed(name string, input io.Reader) {
	p, err := attachTo(r.ctx, r.on, name)
	if err != nil {
		return
	}
	_, _ = io.Copy(p, input) // the command need not read it all
	_ = p.CloseWrite()
	<-r.ctx.Done()
	p.Close()
}

// proxy serves one connection of a command on a machine. The list of hosts is enforced here, out of the command's reach.
func (r *running) proxy(name string) error {
	if r.clients == nil {
		hosts, err := proxy.ParseHosts(slices.Concat(r.command.Sandbox.Hosts, r.command.Hosts)...)
		if err != nil {
			return err
		}
		if r.command.Sandbox.Network {
			hosts = append(hosts, proxy.AnyName()...)
		}
		server := proxy.New(hosts)
		server.Refused, r.clients = r.Refused, newQueue(r.ctx)
		r.helpers.Go(func() { server.Serve(r.ctx, r.clients) })
	}
	p, err := attachTo(r.ctx, r.on, name)
	if err != nil {
		return nil //nolint:nilerr // the client has hung up, or the next event reports a cut
	}
	// An HTTP server needs deadlines, which a pipe in memory has.
	ours, theirs := net.Pipe()
	r.helpers.Go(func() {
		defer ours.Close()
		proxy.Splice(r.ctx, p, p, ours)
		// Closing the pipe now would drop the end of the reply, which may still be on its way.
		_ = p.CloseWrite()
		context.AfterFunc(r.ctx, func() { p.Close() })
	})
	r.clients.add(theirs)
	return nil
}

type saveInput struct {
	Series host.Series
	Name   string
	Data   []byte
}

var save = single("save", once, func(ctx context.Context, c call, in saveInput) (string, error) {
	return c.Save(ctx, in.Series, in.Name, in.Data)
})

// Save implements [host.Runner].
func (h *Host) Save(ctx context.Context, series host.Series, name string, data []byte) (string, error) {
	return save.call(ctx, h, host.Rules{}, saveInput{series, name, data})
}

var release = single("release", once, func(_ context.Context, c call, series host.Series) (nothing, error) {
	c.Release(series)
	return false, nil
})

// Release implements [host.Runner].
func (h *Host) Release(series host.Series) {
	h.client.inBackground(func(ctx context.Context, on *connection) {
		_, _ = release.direct(ctx, on, header{Fork: h.fork}, series, nil) // else it goes with the connection
	})
}
