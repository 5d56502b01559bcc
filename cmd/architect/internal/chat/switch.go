package chat

import (
	"context"
	"fmt"

	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

func (c *chat) switchModel(ctx context.Context, name string) error {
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
