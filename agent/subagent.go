package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/tool"
)

// AsTool lets a model hand a task to another agent, which starts with an empty history and gives back its answer.
//
// The sub-agent works under its parent's guardrails, hooks, approver and budget, and shares its workspace, spend and
// counters. Its session is stored inside the parent's, so it can pause and resume.
func AsTool(name, description string, sub Agent) tool.Tool {
	return &subagent{agent: sub, spec: tool.Spec{
		Name: name, Description: description, Schema: tool.SchemaFor[delegation](), Delegates: true,
	}}
}

type delegation struct {
	Task string `json:"task" jsonschema:"The whole task. The agent sees nothing of this conversation."`
}

type subagent struct {
	agent Agent
	spec  tool.Spec
}

func (t *subagent) Spec() tool.Spec { return t.spec }

func (t *subagent) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	var in delegation
	if err := json.Unmarshal(call.Args, &in); err != nil {
		return tool.Result{}, err
	}
	child := Current(ctx).delegate(call.ID, in.Task)
	err := manage(guard.WithApprover(ctx, nil), child, t.agent)
	switch {
	case err == nil:
		return tool.Text(child.Answer()), nil
	case errors.Is(err, ErrPaused) || errors.Is(err, ErrUnfinished) || child.Answer() == "":
		return tool.Result{}, fmt.Errorf("the sub-agent did not finish: %w", err)
	}
	return tool.Result{}, fmt.Errorf("the sub-agent did not finish: %w\nIt last said: %s", err, child.Answer())
}

// delegate returns the session of the sub-agent for a call: the one that was left off, or a new one.
func (s *Session) delegate(callID, task string) *Session {
	child := NewSession()
	child.Say(task)
	if s == nil {
		return child
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.child != nil && s.head.Flight.CallID == callID:
		return s.child
	case s.isOpen(callID):
		was := s.head.Flight
		s.head.Flight, s.child = flight{CallID: callID, Started: was.Started, Token: was.Token, Foreseen: was.Foreseen}, child
	}
	return child
}
