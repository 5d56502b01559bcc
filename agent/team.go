package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool"
)

// errHandedOff ends the part of a team's member. It passes that member's checks by, as there is no answer to check yet.
var errHandedOff = errors.New("the conversation was handed to another agent")

// Team returns an agent whose members hand the conversation to each other with the tools from [HandOff]. The first
// member begins. Whoever has the conversation sees all of it, and keeps it for later requests and after a pause.
//
// Each member needs a name of its own: see [Named]. Each works under its own guardrails, hooks and checks, so put those
// that must always hold around the team. The steps of all members count toward each one's limit.
func Team(first Agent, others ...Agent) Agent {
	t := &team{members: append([]Agent{first}, others...)}
	for i, member := range t.members {
		name := nameOf(member)
		if name == "" || slices.Contains(t.names, name) {
			t.err = fmt.Errorf("member %d of the team needs a name of its own", i+1)
		}
		t.names = append(t.names, name)
	}
	return &chain{run: t, inner: first}
}

type team struct {
	members []Agent
	names   []string
	err     error
}

// A seat tells the members' tools of their team. A sub-agent has another session, and so is no member.
type seat struct {
	team    *team
	session *Session
}

type seatKey struct{}

func (t *team) Run(ctx context.Context, s *Session) error {
	if t.err != nil {
		return t.err
	}
	ctx = context.WithValue(ctx, seatKey{}, seat{t, s})
	if r := currentRun(ctx); r.onErrand() {
		return t.doErrand(ctx, r)
	}
	for {
		err := t.members[t.leader(s)].Run(ctx, s)
		if !errors.Is(err, errHandedOff) {
			return err
		}
	}
}

// doErrand asks the members in turn, as the one that has the conversation may have no workspace.
func (t *team) doErrand(ctx context.Context, r *run) (err error) {
	for _, member := range t.members {
		err = member.Run(ctx, r.session)
		if r.root.errand.Done {
			break
		}
	}
	return err
}

// leader returns which member has the conversation. If that one has left the team, the first takes it.
func (t *team) leader(s *Session) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(0, slices.Index(t.names, s.head.Agent))
}

// HandOff returns the tool transfer_to_NAME, with which a member of a [Team] gives the conversation to the member of
// that name. The description says when to do so. The other calls of the step finish first.
func HandOff(name, description string) tool.Tool {
	return tool.Func("transfer_to_"+name, description, func(ctx context.Context, _ struct{}) (string, error) {
		s := Current(ctx)
		seated, _ := ctx.Value(seatKey{}).(seat)
		if s == nil || seated.session != s || !slices.Contains(seated.team.names, name) {
			return "", fmt.Errorf("%w: this agent is in no agent.Team with a member named %s", tool.ErrFatal, name)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.head.HandOff != "" && s.head.HandOff != name {
			return "", fmt.Errorf("the conversation goes to %s already", s.head.HandOff)
		}
		s.head.HandOff = name
		return "You are now the agent " + name + ". Go on with the user's request.", nil
	}, tool.ReadOnly())
}

// handOff ends the step in which the model handed the conversation on, once all its calls have their results.
func (r *run) handOff(ctx context.Context) error {
	s := r.session
	s.mu.Lock()
	to := s.head.HandOff
	if to != "" {
		s.head.Agent, s.head.HandOff = to, ""
	}
	s.mu.Unlock()
	if to == "" {
		return nil
	}
	hook.Emit(ctx, &hook.Event{Kind: hook.HandOff, Text: to})
	return errHandedOff
}
