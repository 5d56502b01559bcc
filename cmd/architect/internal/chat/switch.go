package chat

import (
	"context"
	"fmt"

	"github.com/architect-sdk/architect/cmd/architect/internal/setup"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/guard"
)

func (c *chat) switchModel(ctx context.Context, name string) error {
	if name != "" {
		if err := c.useModel(name); err != nil {
			return err
		}
	}
	c.Stdout.Line(terminal.Plain, "model: %s", c.modelName(ctx))
	return nil
}

func (c *chat) useModel(name string) error {
	if name == "auto" || name == "free" {
		return fmt.Errorf("name one model here: to route, start the chat with --model %s", name)
	}
	err := c.UseModel(name, c.rebuild)
	if err == nil {
		c.model = name
	}
	return err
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
		err = c.UseAgent(ctx, name, c.Config.Run.Mode, c.rebuild)
	}
	return c.showAgent(err)
}

func (c *chat) switchMode(ctx context.Context, mode string) (err error) {
	if mode == "" && c.screen != nil {
		var list []terminal.Choice
		for _, m := range setup.Modes() {
			list = append(list, terminal.Choice{Value: string(m.Mode), Label: string(m.Mode), Detail: m.Description})
		}
		if mode, err = c.screen.Pick(ctx, "Go on in which mode?", list); err != nil {
			return err
		}
	}
	if mode != "" {
		err = c.UseAgent(ctx, c.Config.Run.Agent, guard.Mode(mode), c.rebuild)
	}
	return c.showAgent(err)
}

func (c *chat) showAgent(err error) error {
	if err == nil {
		c.Stdout.Line(terminal.Plain, "agent: %s, mode: %s", c.Config.Run.Agent, c.Profile().Mode)
	}
	return err
}
