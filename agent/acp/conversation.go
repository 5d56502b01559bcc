package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
)

// A conversation is one session that an editor has open.
type conversation struct {
	ctx         context.Context
	cancel      context.CancelFunc
	endLifetime func()
	editor      *protocol.AgentSideConnection
	setup       *Setup
	session     *agent.Session
	dir         string
	showsForms  bool

	running    sync.Mutex // held for a prompt, and guards the next two
	worker     agent.Agent
	workerMode string

	mu   sync.Mutex
	mode string // as the user last chose it
}

func (c *conversation) id() protocol.SessionId { return protocol.SessionId(c.session.ID()) }

// send drops its error: if the editor is gone, the server ends and cancels the run.
func (c *conversation) send(update protocol.SessionUpdate) {
	_ = c.editor.SessionUpdate(context.WithoutCancel(c.ctx), protocol.SessionNotification{SessionId: c.id(), Update: update})
}

func (c *conversation) close() {
	c.cancel()
	c.running.Lock()
	defer c.running.Unlock()
	c.endLifetime()
	if c.setup.Close != nil {
		c.setup.Close()
	}
}

func (c *conversation) offerCommands() {
	commands := []protocol.AvailableCommand{}
	for _, command := range c.setup.Commands {
		offered := protocol.AvailableCommand{Name: command.Name, Description: command.Description}
		if command.Hint != "" {
			offered.Input = &protocol.AvailableCommandInput{Unstructured: &protocol.UnstructuredCommandInput{Hint: command.Hint}}
		}
		commands = append(commands, offered)
	}
	c.send(protocol.SessionUpdate{AvailableCommandsUpdate: &protocol.SessionAvailableCommandsUpdate{AvailableCommands: commands}})
}

func (c *conversation) modes() *protocol.SessionModeState {
	if len(c.setup.Modes) == 0 {
		return nil
	}
	state := &protocol.SessionModeState{CurrentModeId: protocol.SessionModeId(c.chosenMode())}
	for _, mode := range c.setup.Modes {
		state.AvailableModes = append(state.AvailableModes, protocol.SessionMode{Id: protocol.SessionModeId(mode.ID), Name: mode.Name, Description: &mode.Description})
	}
	return state
}

const modeOption = "mode"

// configOptions offers the modes in the protocol's newer form. An editor uses whichever of the two forms it knows.
func (c *conversation) configOptions() []protocol.SessionConfigOption {
	if len(c.setup.Modes) == 0 {
		return nil
	}
	var choices protocol.SessionConfigSelectOptionsUngrouped
	for _, mode := range c.setup.Modes {
		choices = append(choices, protocol.SessionConfigSelectOption{Value: protocol.SessionConfigValueId(mode.ID), Name: mode.Name, Description: &mode.Description})
	}
	return []protocol.SessionConfigOption{{Select: &protocol.SessionConfigOptionSelect{
		Id: modeOption, Name: "Mode", Type: "select", Category: new(protocol.SessionConfigOptionCategoryMode),
		CurrentValue: protocol.SessionConfigValueId(c.chosenMode()), Options: protocol.SessionConfigSelectOptions{Ungrouped: &choices},
	}}}
}

func (c *conversation) chosenMode() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.mode
}

func (c *conversation) chooseMode(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mode = id
}

// setMode takes effect at once between prompts, and otherwise with the next prompt.
func (c *conversation) setMode(id string) error {
	if !slices.ContainsFunc(c.setup.Modes, func(mode Mode) bool { return mode.ID == id }) {
		return failure(codeInvalid, fmt.Errorf("there is no mode %q", id))
	}
	c.chooseMode(id)
	if !c.running.TryLock() {
		return nil
	}
	defer c.running.Unlock()
	if err := c.prepare(); err != nil {
		c.chooseMode(c.workerMode)
		return failure(codeInternal, err)
	}
	return nil
}

// prepare makes the agent for the chosen mode, unless it has that one.
func (c *conversation) prepare() error {
	mode := c.chosenMode()
	if c.worker != nil && mode == c.workerMode {
		return nil
	}
	worker, err := c.setup.Agent(mode)
	if err == nil {
		c.worker, c.workerMode = worker, mode
	}
	return err
}

func (c *conversation) prompt(request context.Context, blocks []protocol.ContentBlock) (protocol.StopReason, error) {
	c.running.Lock() // a prompt that was just cancelled may still be ending
	defer c.running.Unlock()
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	defer context.AfterFunc(request, cancel)()
	if request.Err() != nil || ctx.Err() != nil {
		return protocol.StopReasonCancelled, nil
	}
	if err := c.prepare(); err != nil {
		return "", failure(codeInternal, err)
	}
	parts, err := c.partsOf(ctx, blocks)
	if err != nil {
		return "", failure(codeInvalid, err)
	}
	c.session.SayParts(parts...)

	t := &turn{conversation: c, stop: cancel, open: map[protocol.ToolCallId]*shownCall{}}
	approver := guard.Remember(t.askPermission)
	if c.setup.Approver != nil {
		approver = c.setup.Approver(approver)
	}
	ctx = guard.WithApprover(hook.With(context.WithValue(ctx, turnKey{}, t), t), approver)
	ctx = guard.With(ctx, guard.Func(t.awaitAnswer))
	err = c.worker.Run(eval.InConversation(ctx), c.session)
	t.failOpenCalls()
	return c.ending(ctx, err)
}

// ending reports end_turn only for a success, so that an editor never shows unfinished work as done.
func (c *conversation) ending(ctx context.Context, err error) (protocol.StopReason, error) {
	switch {
	case ctx.Err() != nil:
		if !c.session.Answered() {
			c.session.Note("stop", "The user stopped you here. Do not go on with that request unless they ask again.")
		}
		return protocol.StopReasonCancelled, nil
	case err == nil:
		return protocol.StopReasonEndTurn, nil
	case errors.Is(err, agent.ErrMaxSteps):
		return protocol.StopReasonMaxTurnRequests, nil
	case errors.Is(err, agent.ErrMaxTokens):
		return protocol.StopReasonMaxTokens, nil
	}
	// The reason "refusal" is not used: it promises that the prompt is gone from the history.
	return "", failure(codeInternal, err)
}

// replay shows a loaded conversation from its start.
func (c *conversation) replay() {
	for _, message := range c.session.Messages() {
		for _, part := range message.Parts {
			switch {
			case message.Origin != "":
			case part.Call != nil:
				c.send(startOf(protocol.ToolCallId(part.Call.ID), part.Call, nil))
			case part.Result != nil:
				c.send(protocol.UpdateToolCall(protocol.ToolCallId(part.Result.CallID),
					protocol.WithUpdateStatus(statusOf(part.Result)), protocol.WithUpdateContent(fenced(part.Result.Text()))))
			case part.Reasoning != nil && part.Reasoning.Text != "":
				c.send(protocol.UpdateAgentThoughtText(part.Reasoning.Text))
			case part.Image != nil:
				c.send(protocol.UpdateUserMessage(imageBlock(part.Image)))
			case part.Text != "" && message.Role == provider.User:
				c.send(protocol.UpdateUserMessageText(part.Text))
			case part.Text != "":
				c.send(protocol.UpdateAgentMessageText(part.Text))
			}
		}
	}
	for _, call := range c.session.OpenCalls() {
		c.send(protocol.UpdateToolCall(protocol.ToolCallId(call.ID), protocol.WithUpdateStatus(protocol.ToolCallStatusFailed)))
	}
}
