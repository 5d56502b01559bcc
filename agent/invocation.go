package agent

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// An invocation is one time that a tool is called, and is the context that the tool gets.
//
// A pause can arise inside it: in an agent that the tool runs, in a [Call] that it makes, or in [Await]. The run then
// pauses, whatever the tool does with the error. A Go function cannot be stored, so on resuming the tool is called
// again. What it had finished is not repeated: agents, calls and [Once] give their stored results, and what the tool
// writes in the workspace on its way back to the pause is taken back.
type invocation struct {
	context.Context
	attempt *attempt

	mu      sync.Mutex
	over    bool
	paused  bool
	running int            // agents
	taken   []int          // the numbers of the runs that this invocation has begun or taken up
	seen    map[string]int // how often it has done each thing
	// replay records what the tool writes until it is back at its pause.
	replay *work.Transaction
}

func (i *invocation) Value(key any) any {
	if key == (runinfo.InvocationKey{}) {
		return i
	}
	return i.Context.Value(key)
}

// CallID implements [runinfo.Invocation].
func (i *invocation) CallID() string { return i.attempt.call.ID }

func (i *invocation) session() *Session { return i.attempt.session() }

// invocationIn returns the invocation that ctx belongs to, if its run can remember what happens in it.
func invocationIn(ctx context.Context) *invocation {
	i, _ := ctx.Value(runinfo.InvocationKey{}).(*invocation)
	if i == nil || i.attempt.key == "" || i.attempt.run != currentRun(ctx) {
		return nil
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.over {
		return nil
	}
	return i
}

// keyFor names a thing that the tool does. The same thing gets the same key when the tool is called again.
func (i *invocation) keyFor(what ...string) (key, short string) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", what))
	short = fmt.Sprintf("%x", sum[:6])
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.seen == nil {
		i.seen = map[string]int{}
	}
	i.seen[short]++
	short = fmt.Sprintf("%s_%d", short, i.seen[short])
	return i.attempt.key + below + short, short
}

// note passes on an error, and remembers if it is a pause.
func (i *invocation) note(err error) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.paused = i.paused || errors.Is(err, ErrPaused)
	return err
}

// end reports whether something inside the invocation paused.
func (i *invocation) end() (paused bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.over = true
	return i.paused
}

func memoName(key string) state.Name { return state.Name{Life: state.Session, Key: callPrefix + key} }

// recall decodes what remember has stored under a key, and reports whether there is any.
func (i *invocation) recall(key string, into any) (found bool, err error) {
	boxed, found, err := state.Get[[1]json.RawMessage](&i.session().state, memoName(key))
	if err != nil || !found {
		return false, err
	}
	return true, json.Unmarshal(boxed[0], into)
}

func (i *invocation) remember(key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	i.session().updateFlight(i.attempt.key, func(f *flight) { f.Remembers = true })
	return state.Set(&i.session().state, memoName(key), [1]json.RawMessage{data}) // in a list, as a stored null is no value
}

// call is [Call] from inside the tool.
func (i *invocation) call(ctx context.Context, a *attempt) (result tool.Result, err error) {
	key, short := i.keyFor("call", a.call.Name, string(a.call.Args))
	if done, err := i.recall(key, &result); done || err != nil {
		return result, err
	}
	a.key, a.call.ID = key, i.CallID()+"_"+short
	if err := i.catchUp(); err != nil {
		return tool.Result{}, err
	}
	result, err = a.do(ctx)
	if a.result == nil || errors.Is(err, ErrPaused) {
		return result, i.note(err)
	}
	if err := i.remember(key, result); err != nil {
		return result, err
	}
	s := i.session()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.land(key)
	return result, err
}

// beginReplay readies a call that has paused inside before.
func (i *invocation) beginReplay() (err error) {
	a, s := i.attempt, i.session()
	s.mu.Lock()
	s.head.Flights = slices.DeleteFunc(slices.Clone(s.head.Flights), func(f flight) bool {
		return f.Key != a.key && isWithin(f.Key, a.key) && f.waits() && f.Held == nil // the tool asks again, if it still wants to know
	})
	s.mu.Unlock()
	if a.transaction == nil || a.trial().amidJobs {
		return nil
	}
	scope := host.Everything
	if a.transaction.Scope == host.Files {
		scope = host.Files
	}
	i.replay, err = work.From(i).Begin(i.Context, a.label(), scope, nil)
	if err == nil {
		i.Context = i.replay.Context(i.Context)
	}
	return err
}

// catchUp is called before work that the tool has not done before. What it has written up to here, it wrote the first time too.
func (i *invocation) catchUp() error {
	_, err := i.endReplay(true)
	return err
}

func (i *invocation) endReplay(repeated bool) (sentence, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.replay == nil {
		return sentence{}, nil
	}
	t := i.attempt.trial()
	t.Transaction, t.repeated, i.replay = i.replay, repeated, nil
	return i.attempt.run.judge(context.WithoutCancel(i.attempt.admitted), t)
}

// A toolWrapper is what [WrapTools] takes.
type toolWrapper = func(ctx context.Context, call tool.Call, next tool.Tool) (tool.Result, error)

type wrappersKey struct{}

// WrapTools has wrap called in place of every tool below it, with the members of sets and the tools of sub-agents.
// Wrap calls next with a context of its choice, such as one with a span or a database transaction.
//
// It sees only calls that have passed the guardrails, and so it may not change their arguments. A hook on
// [hook.PreToolUse] can.
func WrapTools(wrap func(ctx context.Context, call tool.Call, next tool.Tool) (tool.Result, error)) Middleware {
	return func(next Agent) Agent {
		return Func(func(ctx context.Context, s *Session) error {
			outer, _ := ctx.Value(wrappersKey{}).([]toolWrapper)
			return next.Run(context.WithValue(ctx, wrappersKey{}, append(slices.Clip(outer), wrap)), s)
		})
	}
}

// wrapped is a tool behind the wrappers that have not had their turn.
type wrapped struct {
	tool.Tool
	wrappers []toolWrapper
	args     json.RawMessage // as they were judged
}

func (w wrapped) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	switch {
	case !bytes.Equal(call.Args, w.args):
		return tool.Result{}, errors.New("middleware changed the arguments after they were judged, so the call was not run")
	case len(w.wrappers) == 0:
		return w.Tool.Call(ctx, call)
	}
	call.Args = slices.Clone(call.Args)
	return w.wrappers[0](ctx, call, wrapped{w.Tool, w.wrappers[1:], w.args})
}

func (w wrapped) Unwrap() tool.Tool { return w.Tool }
