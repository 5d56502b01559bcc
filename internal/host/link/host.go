package link

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/mask"
)

// A Host is a workspace at the far end of a stream.
type Host struct {
	client  *client
	secrets *mask.Masker
	// closesAll says that the connection ends with it.
	closesAll bool
	// These are set for a fork. Its name decides its folder, so one that is made again after a cut has the same.
	fork      string
	parent    *Host
	forkRules host.Rules
	forking   sync.Mutex

	mu   sync.Mutex
	on   *connection // the one that the rest is true for
	info host.Info
	// begun holds the connection that each open transaction was begun on.
	begun map[host.Token]*connection
	// changes counts the operations that may have changed a file.
	changes int
	known
}

// known is what saves a round trip for as long as a connection lasts.
type known struct {
	facts  *host.Facts // those that do not change by themselves
	probes map[string]host.Confinement
	trees  map[bool]numberedTree // by whether they are for commands
	// forms are those of the files that the last End reported.
	forms map[string]host.Form
}

var _ host.Host = (*Host)(nil)

func newHost(c *client) *Host {
	return &Host{client: c, secrets: mask.New(), begun: map[host.Token]*connection{}}
}

// ready returns a connection on which the workspace exists, with the work of the session in ctx.
func (h *Host) ready(ctx context.Context) (*connection, error) {
	on, err := h.client.connection(ctx)
	if err != nil {
		return nil, err
	}
	if err := h.moveTo(ctx, on); err != nil {
		return nil, err
	}
	return on, host.Restore(ctx, h)
}

func (h *Host) moveTo(ctx context.Context, on *connection) (err error) {
	h.forking.Lock()
	defer h.forking.Unlock()
	h.mu.Lock()
	isThere := h.on == on
	h.mu.Unlock()
	if isThere || !on.isAlive() {
		return nil
	}
	info := on.info
	if h.parent != nil {
		if info, err = fork.call(ctx, h.parent, h.forkRules, h.fork); err != nil {
			return err
		}
		info.Machine = on.info.Machine
		if info, err = checkInfo(info); err != nil {
			return err
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.on, h.info, h.known = on, info, known{}
	h.changes++
	return nil
}

// wasCut reports a transaction that was begun on an earlier connection.
func (h *Host) wasCut(token host.Token, now *connection) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	on, isOpen := h.begun[token]
	return isOpen && on != now
}

// changing notes that files may be about to change. Call the result when they have.
func (h *Host) changing() (done func()) {
	count := func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.changes++
		h.forms = nil
	}
	count()
	return count
}

// Info implements [host.Host]. Its ID changes if the workspace was lost, and has been made again.
func (h *Host) Info() host.Info {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.info
}

// Secrets implements [host.Host].
func (h *Host) Secrets() *mask.Masker { return h.secrets }

var facts = single("facts", repeatable, func(ctx context.Context, c call, want host.Fact) (host.Facts, error) {
	return c.Facts(ctx, want)
})

// Facts implements [host.Host].
func (h *Host) Facts(ctx context.Context, want host.Fact) (host.Facts, error) {
	const lasting = host.WantTools | host.WantPath
	if _, err := h.ready(ctx); err != nil || want == 0 {
		return host.Facts{}, err
	}
	h.mu.Lock()
	held := h.facts
	h.mu.Unlock()
	if held != nil && want&^lasting == 0 {
		return *held, nil
	}
	if held == nil {
		want |= lasting
	}
	found, err := facts.call(ctx, h, host.Rules{}, want)
	if err == nil && held == nil {
		h.mu.Lock()
		h.facts = &host.Facts{Tools: found.Tools, Path: found.Path}
		h.mu.Unlock()
	}
	return found, errors.Join(err, checkFacts(found))
}

var probe = single("probe", repeatable, func(ctx context.Context, c call, settings host.Sandbox) (host.Confinement, error) {
	if c.server.Machine {
		return inMachine(), nil
	}
	return c.Probe(ctx, settings)
})

// Probe implements [host.Runner].
func (h *Host) Probe(ctx context.Context, settings host.Sandbox) (host.Confinement, error) {
	if h.parent != nil {
		return h.parent.Probe(ctx, settings)
	}
	key := string(marshal(settings))
	h.mu.Lock()
	confinement, isKnown := h.probes[key]
	h.mu.Unlock()
	if isKnown {
		return confinement, nil
	}
	confinement, err := probe.call(ctx, h, host.Rules{}, settings)
	if err != nil {
		return confinement, err
	}
	confinement.Machine = h.client.Furnishing != nil
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.probes == nil {
		h.probes = map[string]host.Confinement{}
	}
	h.probes[key] = confinement
	return confinement, nil
}

var fork = single("fork", repeatable, func(ctx context.Context, c call, name string) (host.Info, error) {
	made, err := c.ForkAs(ctx, c.rules, name)
	if err != nil {
		return host.Info{}, err
	}
	if ctx.Err() != nil { // the controller will never close it
		return host.Info{}, errors.Join(ctx.Err(), made.Close())
	}
	return made.Info(), c.server.add(ctx, name, made)
})

// Fork implements [host.Host].
func (h *Host) Fork(ctx context.Context, rules host.Rules) (host.Host, error) {
	made, err := h.forkOf(ctx, rules)
	if err != nil {
		return nil, err
	}
	return made, nil
}

func (h *Host) forkOf(ctx context.Context, rules host.Rules) (*Host, error) {
	made := newHost(h.client)
	made.fork, made.parent, made.forkRules = rand.Text()[:12], h, rules
	made.secrets = mask.Joined(h.secrets)
	for made.Info().ID == "" {
		if _, err := made.ready(ctx); err != nil {
			return nil, err
		}
	}
	return made, nil
}

var closeFork = single("close", once, func(_ context.Context, c call, _ nothing) (nothing, error) {
	return false, c.server.remove(c.space)
})

// Close implements [host.Host].
func (h *Host) Close() error {
	if h.closesAll {
		return h.client.close()
	}
	h.client.inBackground(func(ctx context.Context, on *connection) {
		_, _ = closeFork.direct(ctx, on, header{Fork: h.fork}, false, nil) // else it goes with the connection
	})
	return nil
}
