package link

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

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
	begun    map[host.Token]*connection
	deferred map[host.Token]*amendment
	// changes counts the operations that may have changed a file.
	changes int
	known
}

// known is what saves a round trip for as long as a connection lasts.
type known struct {
	// facts hold those in have. Only the lasting ones are still true after factsTime, or after a change.
	facts   host.Facts
	have    host.Fact
	factsAt time.Time
	probes  map[string]host.Confinement
	trees   map[bool]numberedTree // by whether they are for commands
	// forms are those of the files that the last End reported, and afterWork what lies around them. A change clears both.
	forms     map[string]host.Form
	afterWork *seen
}

var _ host.Host = (*Host)(nil)

func newHost(c *client) *Host {
	return &Host{client: c, secrets: mask.New(), begun: map[host.Token]*connection{}, deferred: map[host.Token]*amendment{}}
}

// ready returns a connection on which the workspace exists, with the work of the session in ctx.
func (h *Host) ready(ctx context.Context) (on *connection, err error) {
	err = host.DespiteCuts(func() (err error) {
		on, err = h.client.connection(ctx)
		if err == nil {
			err = h.moveTo(ctx, on)
		}
		if err == nil {
			err = host.Restore(ctx, h)
		}
		if err == nil && !on.isAlive() {
			return host.ErrCut
		}
		return err
	})
	return on, err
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
		err := fork.each(ctx, h.parent, h.forkRules, h.fork, func(made host.Info, madeOn *connection) error {
			info, on = made, madeOn // after a cut, that is a later one
			return nil
		})
		if err != nil {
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
		h.forms, h.afterWork, h.have = nil, nil, h.have&lasting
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

const (
	lasting   = host.WantTools | host.WantPath
	allFacts  = lasting | host.WantBranch | host.WantHead | host.WantCommits | host.WantUnderWay
	factsTime = 2 * time.Second
)

type factsOutput struct {
	Facts host.Facts
	// Usual is what the sandbox with no settings enforces. It comes with the lasting facts, if one works.
	Usual *host.Confinement
}

var facts = single("facts", repeatable, func(ctx context.Context, c call, want host.Fact) (out factsOutput, err error) {
	if want&lasting != 0 {
		if usual, err := c.probe(ctx, host.Sandbox{}); err == nil {
			out.Usual = &usual
		}
	}
	out.Facts, err = c.Facts(ctx, want)
	return out, err
})

// Facts implements [host.Host]. Whoever wants one soon wants the others, so it asks for all.
func (h *Host) Facts(ctx context.Context, want host.Fact) (host.Facts, error) {
	if _, err := h.ready(ctx); err != nil {
		return host.Facts{}, err
	}
	h.mu.Lock()
	held, have := h.facts, h.have
	if time.Since(h.factsAt) > factsTime {
		have &= lasting
	}
	h.mu.Unlock()
	if want&^have == 0 {
		return held, nil
	}
	out, err := facts.call(ctx, h, host.Rules{}, allFacts&^(have&lasting))
	if err := cmp.Or(err, checkFacts(out.Facts)); err != nil {
		return host.Facts{}, err
	}
	if have&lasting != 0 {
		out.Facts.Tools, out.Facts.Path = held.Tools, held.Path
	}
	if out.Usual != nil {
		h.noteProbe(host.Sandbox{}, *out.Usual)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.facts, h.have, h.factsAt = out.Facts, allFacts, time.Now()
	return out.Facts, nil
}

func (c call) probe(ctx context.Context, settings host.Sandbox) (host.Confinement, error) {
	if c.server.Machine {
		return inMachine(), nil
	}
	return c.Probe(ctx, settings)
}

var probe = single("probe", repeatable, func(ctx context.Context, c call, settings host.Sandbox) (host.Confinement, error) {
	return c.probe(ctx, settings)
})

// probeKey is the same for settings that a probe cannot tell apart.
func probeKey(settings host.Sandbox) string {
	return fmt.Sprint(cmp.Or(settings.Kind, host.Auto), settings.Network, settings.Hosts)
}

// Probe implements [host.Runner].
func (h *Host) Probe(ctx context.Context, settings host.Sandbox) (host.Confinement, error) {
	h.mu.Lock()
	confinement, isKnown := h.probes[probeKey(settings)]
	h.mu.Unlock()
	if isKnown {
		return confinement, nil
	}
	confinement, err := probe.call(ctx, h, host.Rules{}, settings)
	if err != nil {
		return confinement, err
	}
	return h.noteProbe(settings, confinement), nil
}

func (h *Host) noteProbe(settings host.Sandbox, confinement host.Confinement) host.Confinement {
	confinement.Machine = h.client.Furnishing != nil
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.probes == nil {
		h.probes = map[string]host.Confinement{}
	}
	h.probes[probeKey(settings)] = confinement
	return confinement
}

var fork = single("fork", repeatable, func(ctx context.Context, c call, name string) (host.Info, error) {
	if old := c.server.space(name); old != nil && name != "" { // an answer was lost, and the new fork needs the old one's folder
		_ = c.server.remove(old.Host)
	}
	made, err := c.ForkAs(ctx, c.rules, name)
	if err != nil {
		return host.Info{}, err
	}
	if err := c.server.add(ctx, name, made); err != nil {
		return host.Info{}, err
	}
	if ctx.Err() != nil { // the controller will never close it, and may be waiting to make it again
		return host.Info{}, errors.Join(ctx.Err(), c.server.remove(made))
	}
	return made.Info(), nil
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
	if _, err := made.ready(ctx); err != nil {
		return nil, err
	}
	return made, nil
}

var closeFork = single("close", once, func(_ context.Context, c call, _ nothing) (nothing, error) {
	return false, c.server.remove(c.Host)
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
