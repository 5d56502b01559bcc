package chat

import (
	"context"
	"strings"

	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/internal/text"
)

// offerToStoreKey asks a person who has no key for one. If they give none, opening the agent says what else to do.
func (c *chat) offerToStoreKey(ctx context.Context) (err error) {
	vendor, missing := c.Config.MissingKey()
	if !missing || c.person == nil {
		return nil
	}
	c.Stderr.Line(terminal.Plain, "No API key was found. Store one now, in a file that only you can read? Enter skips.")
	if vendor == "" {
		vendor, err = c.person.Ask(ctx, "Provider (anthropic, openai, gemini, …): ")
	}
	if vendor == "" || err != nil {
		return ctx.Err()
	}
	skipped := false
	file, err := c.Config.StoreKey(ctx, strings.ToLower(vendor), func() (string, error) {
		key, err := c.person.AskHidden(ctx, "Key for "+text.Line(vendor)+" (not shown): ")
		skipped = key == ""
		return key, err
	})
	if skipped {
		return ctx.Err()
	}
	if err == nil {
		c.Stderr.Line(terminal.Dim, "stored in %s", file)
	}
	return err
}
