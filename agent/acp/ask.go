package acp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/interact"
)

var errRefused = errors.New("the user said no")

// choose asks the editor's user, and returns the index of the option that they chose.
func (t *turn) choose(ctx context.Context, about protocol.ToolCallUpdate, options []protocol.PermissionOption) (int, error) {
	for i := range options {
		options[i].OptionId = protocol.PermissionOptionId(strconv.Itoa(i))
	}
	reply, err := t.editor.RequestPermission(ctx, protocol.RequestPermissionRequest{SessionId: t.id(), ToolCall: about, Options: options})
	if err != nil {
		return 0, fmt.Errorf("the editor gave no answer: %w", err)
	}
	if reply.Outcome.Cancelled != nil {
		t.stop()
		return 0, context.Canceled
	}
	i := slices.IndexFunc(options, func(o protocol.PermissionOption) bool {
		return reply.Outcome.Selected != nil && o.OptionId == reply.Outcome.Selected.OptionId
	})
	if i < 0 {
		return 0, errors.New("the editor chose an option that was not offered")
	}
	return i, nil
}

func (t *turn) askPermission(ctx context.Context, action guard.Action, why guard.Verdict) (guard.Consent, error) {
	session := t.session
	if current := agent.Current(ctx); current != nil {
		session = current
	}
	if action.Cause != "" { // an editor can only ask about a call
		action.Call = tool.Call{ID: rand.Text(), Name: action.Cause, Args: []byte("{}")}
	}
	t.showing.Lock()
	id := t.announce(session.ID(), &action.Call, &action.Effect)
	t.showing.Unlock()

	offers := guard.Offers(ctx, action)
	options := []protocol.PermissionOption{{Kind: protocol.PermissionOptionKindAllowOnce, Name: "Allow"}}
	for _, offer := range offers {
		options = append(options, protocol.PermissionOption{Kind: protocol.PermissionOptionKindAllowAlways, Name: "Allow " + offer.Covers})
	}
	options = append(options, protocol.PermissionOption{Kind: protocol.PermissionOptionKindRejectOnce, Name: "Refuse"})
	chosen, err := t.choose(ctx, protocol.ToolCallUpdate{
		ToolCallId: id, Title: protocol.PatchSet(titleOf(&action.Call)), Kind: protocol.PatchSet(kindOf(&action.Call, &action.Effect)),
		RawInput: protocol.PatchSet(action.Call.Args), Locations: protocol.PatchSet(t.locations(&action.Effect)),
		Content: protocol.PatchSet(append(t.diffs(ctx, action.Effect.Changes), fencedWhole(describe(action, why))...)),
	}, options)
	switch {
	case err != nil, chosen == 0:
		return guard.Once, err
	case chosen > len(offers):
		return guard.Once, errRefused
	}
	return offers[chosen-1].Consent, nil
}

// describe gives what a diff and a title of one line leave out.
func describe(action guard.Action, why guard.Verdict) string {
	lines := []string{"Needs approval: " + why.Reason}
	if c := action.Effect.Command; c != nil {
		if c.Dir != "" && c.Dir != "." {
			lines = append(lines, "in "+c.Dir)
		}
		lines = append(append(lines, c.Env...), "$ "+c.Line)
	} else if len(action.Effect.Changes) == 0 {
		lines = append(lines, string(action.Call.Args))
	}
	return strings.Join(lines, "\n")
}

// ShowPlan shows a checklist as the editor's plan. Pass it to [interact.WriteTodos].
func ShowPlan(ctx context.Context, todos []interact.Todo) {
	t, ok := ctx.Value(turnKey{}).(*turn)
	if !ok {
		return
	}
	statuses := map[interact.Status]protocol.PlanEntryStatus{
		interact.Pending: protocol.PlanEntryStatusPending, interact.InProgress: protocol.PlanEntryStatusInProgress, interact.Done: protocol.PlanEntryStatusCompleted,
	}
	entries := []protocol.PlanEntry{}
	for _, todo := range todos {
		entries = append(entries, protocol.PlanEntry{Content: todo.Title, Priority: protocol.PlanEntryPriorityMedium, Status: statuses[todo.Status]})
	}
	t.send(protocol.UpdatePlan(entries...))
}

// AskUser shows a question's options as buttons in the editor. Pass it to [interact.AskUser].
// For a question without options, it tells the model to ask in its reply.
func AskUser(ctx context.Context, question interact.Question) (string, error) {
	t, ok := ctx.Value(turnKey{}).(*turn)
	if !ok || len(question.Options) == 0 {
		return "", errors.New("only a question with options can be shown here: give some, or ask in your reply")
	}
	var options []protocol.PermissionOption
	for _, option := range question.Options {
		options = append(options, protocol.PermissionOption{Kind: protocol.PermissionOptionKindAllowOnce, Name: option})
	}
	options = append(options, protocol.PermissionOption{Kind: protocol.PermissionOptionKindRejectOnce, Name: "None of these"})
	id := protocol.ToolCallId("question-" + rand.Text())
	t.send(protocol.StartToolCall(id, question.Text))
	chosen, err := t.choose(ctx, protocol.ToolCallUpdate{ToolCallId: id, Title: protocol.PatchSet(question.Text)}, options)
	t.send(protocol.UpdateToolCall(id, protocol.WithUpdateStatus(statusOf(&tool.Result{Failed: err != nil}))))
	if err != nil {
		return "", err
	}
	return options[chosen].Name, nil
}
