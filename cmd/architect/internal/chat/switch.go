package chat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

func (c *chat) switchModel(ctx context.Context, name string) (err error) {
	if name == "" && c.screen != nil {
		var list []terminal.Choice
		for _, model := range c.worker.ModelChoices(ctx) {
			list = append(list, terminal.Choice{Value: model, Label: model})
		}
		name, err = c.screen.Pick(ctx, "Go on with which model? For another, use /model NAME.", list)
		if err != nil {
			return err
		}
	}
	if name != "" {
		if err := c.useModel(ctx, name); err != nil {
			return err
		}
	}
	c.Stdout.Line(terminal.Plain, "model: %s", c.modelName(ctx))
	return nil
}

func (c *chat) useModel(ctx context.Context, name string) error {
	if name == "auto" || name == "free" {
		return fmt.Errorf("name one model here: to route, start the chat with --model %s", name)
	}
	return c.use(ctx, func(choice *config.Choice) { choice.Model = name })
}

// use goes on with a new agent, unless it cannot be made.
func (c *chat) use(ctx context.Context, change func(*config.Choice)) error {
	choice := c.worker.Choice()
	change(&choice)
	worker, err := c.worker.Switch(ctx, choice)
	if err != nil {
		return err
	}
	c.worker, c.Config = worker, worker.Config
	if !c.Config.CommandsOn() {
		for _, job := range shell.Jobs(workspace.With(ctx, worker.Workspace)) {
			job.Stop() // the new agent could not reach it
		}
	}
	return nil
}

func (c *chat) switchAgent(ctx context.Context, name string) (err error) {
	if name == "" && c.screen != nil {
		var list []terminal.Choice
		for _, profile := range c.Config.Profiles() {
			list = append(list, terminal.Choice{Value: profile.Name, Label: profile.Name, Detail: profile.Description})
		}
		if name, err = c.screen.Pick(ctx, "Go on with which agent?", list); err != nil {
			return err
		}
	}
	if name != "" {
		err = c.use(ctx, func(choice *config.Choice) { choice.Agent = name })
	}
	return c.showAgent(err)
}

func (c *chat) switchMode(ctx context.Context, mode string) (err error) {
	if mode == "next" {
		return c.nextMode(ctx)
	}
	if mode == "" && c.screen != nil {
		if mode, err = c.screen.Pick(ctx, "Go on in which mode?", terminal.Modes()); err != nil {
			return err
		}
	}
	if mode != "" {
		err = c.use(ctx, func(choice *config.Choice) { choice.Mode = guard.Mode(mode) })
	}
	return c.showAgent(err)
}

func (c *chat) showAgent(err error) error {
	if err == nil {
		c.Stdout.Line(terminal.Plain, "agent: %s, mode: %s", c.Config.Run.Agent, c.Config.Profile().Mode)
	}
	return err
}

// nextMode goes on in the next mode that can work here, and after the loosest in the strictest.
func (c *chat) nextMode(ctx context.Context) (err error) {
	modes := terminal.Modes()
	at := slices.IndexFunc(modes, func(mode terminal.Choice) bool { return mode.Value == string(c.Config.Profile().Mode) })
	for step := 1; step < len(modes); step++ {
		mode := modes[(at+step)%len(modes)]
		err = c.use(ctx, func(choice *config.Choice) { choice.Mode = guard.Mode(mode.Value) })
		if err == nil {
			c.Stdout.Line(terminal.Plain, "mode: %s (%s)", mode.Value, strings.ToLower(mode.Detail))
			break
		}
	}
	return err
}

// plan goes on with the planning agent. With no task, it goes back to the earlier agent if that one is at work.
func (c *chat) plan(ctx context.Context, task string) error {
	name, present := "plan", c.Config.Run.Agent
	if present == name && task == "" {
		name = cmp.Or(c.beforePlan, "build")
	} else if present != name {
		c.beforePlan = present
	}
	if err := c.showAgent(c.use(ctx, func(choice *config.Choice) { choice.Agent = name })); err != nil || name != "plan" {
		return err
	}
	var err error
	if task != "" {
		err = c.turn(ctx, tool.Part{Text: task}, c.typed)
	}
	c.Stderr.Line(terminal.Dim, "Nothing can be changed until you type /plan again.")
	return err
}

// review gives one turn to the reviewing agent. Its findings stay in the conversation, for the earlier agent to act on.
func (c *chat) review(ctx context.Context, what string) error {
	worker := c.worker
	reviewer, err := worker.Switch(ctx, config.Choice{Agent: "review", Model: worker.Choice().Model})
	if err != nil {
		return err
	}
	c.worker = reviewer
	defer func() { c.worker = worker }()
	return c.turn(ctx, tool.Part{Text: "Review " + cmp.Or(what, "the uncommitted changes")}, c.typed)
}
