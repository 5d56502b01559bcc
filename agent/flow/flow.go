// Package flow combines agents: several rounds until the checks pass, the best of several attempts, one after another,
// or side by side.
//
// Each flow is an agent itself, so flows nest. It gives its agents child sessions that start from the conversation
// so far, and ends by answering with their result. A flow can pause for approval and go on in another process, since
// the children are stored inside the session.
//
// [BestOf], [Parallel] and [Isolated] work in forks of the workspace in the context. The usual way to have one there,
// and a budget, guardrails and a store for all attempts together, is to use the flow as middleware:
//
//	bestOfThree := func(next agent.Agent) agent.Agent {
//		return flow.BestOf([]agent.Agent{next, next, next})
//	}
//	a, err := architect.New(model, architect.WithWorkspace("."), architect.WithMiddleware(bestOfThree, eval.Gates(tests)))
//
// To try different models, make one agent for each with architect.WithWorkspacePerRun, and run the flow under
// workspace.With. To write a flow of your own, use [agent.Session.Fork] and [agent.Session.Child] for the
// conversations, and [workspace.Workspace.Fork], Merge and Replay for the files.
package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// An Attempt is the work of one agent in a flow: a round, a candidate or a stage.
type Attempt struct {
	// Session has its answer, its outcome, its checks' results and, if it worked in a fork, its changes.
	Session *agent.Session
	// Chosen says that the flow's result came from it.
	Chosen bool
}

// progress is what a session remembers of its latest flow.
type progress struct {
	Children []string `json:"children"`
	Chosen   []string `json:"chosen,omitempty"`
}

var progressKey = tool.Key[progress]{Name: state.Unforked("flow.progress"), Scope: tool.PerRequest}

// Attempts returns, in order, the attempts of the latest flow that ran for the session's current request.
func Attempts(session *agent.Session) (attempts []Attempt) {
	p, _ := tool.Get(session.Context(context.Background()), progressKey) // what cannot be read is no attempt
	for _, name := range p.Children {
		if child := session.Child(name, nil); child != nil {
			attempts = append(attempts, Attempt{Session: child, Chosen: slices.Contains(p.Chosen, name)})
		}
	}
	return attempts
}

// Result returns the session that did the work for the current request, through any nested flows: the chosen attempt,
// or if none was chosen the last. With no flow it is the session itself.
func Result(session *agent.Session) *agent.Session {
	attempts := Attempts(session)
	if len(attempts) == 0 {
		return session
	}
	result := attempts[len(attempts)-1]
	for _, attempt := range attempts {
		if attempt.Chosen {
			result = attempt
		}
	}
	return Result(result.Session)
}

// A run is one flow at work on one session.
type run struct {
	session *agent.Session
	prefix  string // of its children's names
	earlier int    // attempts in the waves before this one
}

// newFlow makes an agent of a flow's body, which is not called if the session is answered already.
func newFlow(agents []agent.Agent, body func(context.Context, run) error) agent.Agent {
	return agent.Chain(agent.Func(func(ctx context.Context, s *agent.Session) error {
		if len(agents) == 0 || slices.Contains(agents, nil) {
			return errors.New("a flow needs at least one agent, and none may be nil")
		}
		if s.Answered() {
			return nil
		}
		// The history does not grow until the flow ends, so its length names the same children after a resume,
		// and new ones when a check sends the flow back.
		r := run{session: s, prefix: fmt.Sprintf("flow/%d/", len(s.Messages()))}
		attempts, proposal := proposalNames(s)
		s.DropChildren(func(name string) bool {
			isProposed := name == proposal || attempts != "" && strings.HasPrefix(name, attempts)
			return strings.HasPrefix(name, "flow/") && !strings.HasPrefix(name, r.prefix) && !isProposed
		})
		return body(ctx, r)
	}))
}

func (r run) name(i int) string { return fmt.Sprint(r.prefix, r.earlier+i) }

// child returns the session of attempt i. A new one starts from the conversation, and is told the note.
func (r run) child(ctx context.Context, i int, note string) (*agent.Session, error) {
	child := r.session.Child(r.name(i), func() *agent.Session {
		fork := r.session.Fork()
		fork.Note("flow", note)
		return fork
	})
	return child, tool.Update(ctx, progressKey, func(p *progress) {
		if len(p.Children) > 0 && !strings.HasPrefix(p.Children[0], r.prefix) {
			*p = progress{}
		}
		if !slices.Contains(p.Children, r.name(i)) {
			p.Children = append(p.Children, r.name(i))
		}
	})
}

// finish answers the request with the work of the given attempts.
func (r run) finish(ctx context.Context, answer string, chosen ...int) error {
	err := tool.Update(ctx, progressKey, func(p *progress) {
		p.Chosen = nil
		for _, i := range chosen {
			p.Chosen = append(p.Chosen, r.name(i))
		}
	})
	if err != nil {
		return err
	}
	return r.session.Append(provider.Message{Role: provider.Assistant, Parts: []tool.Part{{Text: cmp.Or(answer, "Done.")}}})
}

// advance runs an agent on a child, unless an earlier run of the flow has ended it already.
func advance(ctx context.Context, a agent.Agent, child *agent.Session) error {
	if ended, err := endOf(child); ended {
		return err
	}
	err := agent.Chain(a).Run(ctx, child)
	if err == nil && !child.Answered() {
		err = errors.New("an agent of the flow returned without an answer: wrap its step in agent.Loop")
	}
	return err
}

// endOf reports whether a child has ended for good, and how. One that paused or was interrupted can go on.
func endOf(child *agent.Session) (bool, error) {
	switch outcome := child.Outcome(); {
	case outcome.Status == agent.Succeeded:
		return true, nil
	case outcome.Status == agent.Stopped && fellShort(outcome.Stop):
		return true, fmt.Errorf("%w%s", outcome.Stop, strings.TrimPrefix(outcome.Error, outcome.Stop.Error()))
	}
	return false, nil
}

// fellShort reports the errors of an attempt that another attempt might not meet.
func fellShort(err error) bool {
	return slices.ContainsFunc([]error{
		agent.ErrCheckFailed, agent.ErrMaxSteps, agent.ErrLoop, agent.ErrMaxTokens, agent.ErrContextFull, agent.ErrUnfinished,
	}, func(stop error) bool { return errors.Is(err, stop) })
}
