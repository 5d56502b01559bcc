package acp

import (
	"cmp"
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

// AskUser puts a question to the editor's user. Pass it to [interact.AskUser].
//
// An editor that can show forms gets one. In any other, the question ends the turn, and the next prompt answers it.
// It is never sent as a permission request, because some editors approve those without showing them.
func AskUser(ctx context.Context, question interact.Question) (string, error) {
	t, ok := ctx.Value(turnKey{}).(*turn)
	if !ok {
		return "", errors.New("no editor is there to show the question: ask in your reply")
	}
	if t.showsForms {
		return t.askInForm(ctx, question)
	}
	return "", t.askInReply(ctx, question)
}

func (t *turn) askInForm(ctx context.Context, question interact.Question) (string, error) {
	const field = "answer"
	reply, err := t.editor.CreateElicitation(ctx, protocol.CreateElicitationRequest{Form: &protocol.CreateElicitationForm{
		Mode: "form", Message: question.Text, Session: &protocol.ElicitationSessionScope{SessionId: t.id()},
		RequestedSchema: protocol.ElicitationSchema{Type: "object", Required: []string{field}, Properties: map[string]protocol.ElicitationPropertySchema{
			field: {String: &protocol.ElicitationPropertySchemaString{Type: "string", Enum: question.Options}},
		}},
	}})
	switch {
	case err != nil && ctx.Err() == nil:
		return "", t.askInReply(ctx, question)
	case reply.Accept == nil || reply.Accept.Content[field].String == nil:
		return "", cmp.Or(err, errors.New("the user did not answer. Do nothing that needs the answer"))
	}
	return string(*reply.Accept.Content[field].String), nil
}

// askInReply ends the turn with the question. Its error tells the model so.
func (t *turn) askInReply(ctx context.Context, question interact.Question) error {
	words := question.Text + "\n"
	for i, option := range question.Options {
		words += fmt.Sprintf("\n%d. %s", i+1, option)
	}
	if agent.Current(ctx) != t.session { // the user cannot answer a sub-agent
		return errors.New("the user cannot be asked from here. Do nothing that needs the answer, and put the question in your reply")
	}
	t.send(protocol.UpdateAgentMessageText("\n\n" + words + "\n"))
	t.asked.Store(true)
	if err := agent.Finish(ctx, words); err != nil {
		return err
	}
	return errors.New("the question has no answer yet. It was shown, and the user will answer in their next message")
}

// awaitAnswer is the guardrail that keeps the calls which came with a question from acting before its answer.
func (t *turn) awaitAnswer(_ context.Context, action guard.Action) guard.Verdict {
	if t.asked.Load() && !action.Observed && !action.Effect.ReadOnly() {
		return guard.Verdict{Rule: "ask_user", Reason: "the user has not answered your question yet"}
	}
	return guard.Verdict{Decision: guard.Allow}
}
