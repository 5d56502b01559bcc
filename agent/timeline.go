package agent

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A PastStep is one reply of the model with its calls, and with what their sub-agents did.
type PastStep struct {
	// Reply is the index of the model's message in [Session.Messages].
	Reply int
	// Began is zero, and the rest empty, for a step that an older version stored, that a fork has inherited, or that
	// ran with neither a store nor a workspace.
	Began time.Time
	Took  time.Duration
	Spend []Spend
	Diffs []FileDiff
}

// A FileDiff is what one step did to one file.
type FileDiff struct {
	Path string
	Op   tool.Op
	// Text is as from [workspace.FormatChanges].
	Text string
	// Undone says that the user has taken it back since.
	Undone bool
}

// stepLog is what a session keeps of a step besides its messages. Its key ends in the index of the reply.
type stepLog struct {
	Began  time.Time     `json:"began,omitzero"`
	Took   time.Duration `json:"took,omitempty"`
	Spend  []Spend       `json:"spend,omitempty"`
	Tokens []host.Token  `json:"tokens,omitempty"`
}

const stepPrefix = "agent.step-log:"

// logStep changes the log of the newest step or, with upcoming, of the one whose reply is still to come.
func (s *Session) logStep(upcoming bool, change func(*stepLog)) {
	s.mu.Lock()
	at := len(s.messages)
	for i := at - 1; i >= 0 && !upcoming; i-- {
		if s.messages[i].Role == provider.Assistant {
			at = i
			break
		}
	}
	s.mu.Unlock()
	_ = state.Update(&s.state, state.Name{Life: state.Session, Key: stepPrefix + strconv.Itoa(at)}, change) // a damaged log only spoils a report
}

// caller returns the session whose call this sub-agent works for, and for any other session itself.
func (s *Session) caller() *Session {
	for s.belongsToCall() && s.Parent() != nil {
		s = s.Parent()
	}
	return s
}

// logsSteps is false for a run with no store and no workspace, which leaves nothing to look back at and must stay cheap.
func (r *run) logsSteps() bool {
	return r != nil && (r.root.store != nil || r.session.Workspace() != "")
}

func (r *run) logTime(began time.Time) {
	if !r.logsSteps() || r.session.belongsToCall() {
		return
	}
	r.session.logStep(false, func(log *stepLog) {
		if log.Began.IsZero() {
			log.Began = began.UTC()
		}
		log.Took += time.Since(began)
	})
}

func (r *run) logSpend(call Spend) {
	if r.logsSteps() {
		r.session.caller().logStep(call.Source == provider.SourceAgent, func(log *stepLog) { log.Spend = withCall(log.Spend, call) })
	}
}

func (r *run) logTransaction(t *work.Transaction) {
	if r != nil && t != nil {
		r.session.caller().logStep(false, func(log *stepLog) { log.Tokens = append(log.Tokens, t.Token) })
	}
}

// Timeline returns the session's steps, oldest first. A child that worked in the folder of the sessions above it, as a
// round of a flow does, has its changes on their account: pass those as owners.
func (s *Session) Timeline(owners ...*Session) (steps []PastStep, err error) {
	for i, message := range s.Messages() {
		if message.Role == provider.Assistant {
			steps = append(steps, PastStep{Reply: i})
		}
	}
	if len(steps) == 0 {
		return nil, nil
	}
	stepOf := map[host.Token]*PastStep{}
	for _, key := range s.state.Keys(stepPrefix) {
		log, _, _ := state.Get[stepLog](&s.state, state.Name{Life: state.Session, Key: stepPrefix + key}) // a damaged log is none
		index, _ := strconv.Atoi(key)
		at, _ := slices.BinarySearchFunc(steps, index, func(step PastStep, index int) int { return step.Reply - index })
		step := &steps[min(at, len(steps)-1)]
		step.Spend, step.Took = append(step.Spend, log.Spend...), step.Took+log.Took
		if !log.Began.IsZero() {
			step.Began = log.Began
		}
		for _, token := range log.Tokens {
			stepOf[token] = step
		}
	}
	for _, owner := range append([]*Session{s}, owners...) {
		err = errors.Join(err, owner.addDiffs(stepOf))
	}
	return steps, err
}

// addDiffs gives each step the changes that its transactions have on this session's account.
func (s *Session) addDiffs(stepOf map[host.Token]*PastStep) error {
	if len(stepOf) == 0 {
		return nil
	}
	ctx, source := s.synced(), ledger.Source{}
	if ws := work.Detached(ctx, false); ws != nil {
		defer ws.Host().Close()
		source = ws.Source(ctx)
	}
	var found []host.Token
	wanted := func(token host.Token) bool { return stepOf[token] != nil }
	err := ledger.Open(ctx, ledger.Home{}, false).EachStep(source, wanted, func(token host.Token, change host.Change, undone bool) {
		shown, step := ledger.ToTool(change), stepOf[token]
		text := redact.From(ctx).Mask(workspace.FormatChanges([]tool.Change{shown}))
		step.Diffs, found = append(step.Diffs, FileDiff{Path: shown.Path, Op: shown.Op, Text: text, Undone: undone}), append(found, token)
	})
	for _, token := range found {
		delete(stepOf, token) // or an owner that has merged the work would add it again
	}
	return err
}
