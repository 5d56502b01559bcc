package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/guard/trust"
)

func (a *app) trustCommand() *cli.Command {
	return &cli.Command{
		Name: "trust", Usage: "Show what the project's config, .mcp.json and .claude/settings.json would run, loosen or redirect, and accept it",
		Flags:  []cli.Flag{switchFlag("yes", "accept without asking", "y"), switchFlag("revoke", "take the trust back, and forget the saved approvals")},
		Action: a.action(a.trust),
	}
}

func (a *app) trust(ctx context.Context, cmd *cli.Command) error {
	cfg := a.Config
	if cmd.Bool("revoke") {
		saved, err := cfg.Consents(ctx)
		if err != nil {
			return err
		}
		if err := errors.Join(cfg.Trust(ctx), saved.Clear()); err != nil {
			return err
		}
		a.Stdout.Printf("this project is no longer trusted\n")
		return nil
	}
	var files []trust.File
	isNew := false
	for _, g := range append([]*config.Gated{cfg.Project.Config, cfg.Project.MCP}, cfg.Project.Settings...) {
		switch {
		case g == nil:
		case g.Err != nil:
			a.Stderr.Warn("skipped %s: %v", g.Name, g.Err)
		default:
			a.showGated(g)
			files, isNew = append(files, g.File), isNew || !g.Trusted
		}
	}
	switch {
	case len(files) == 0:
		a.Stdout.Printf("there is nothing to trust: this workspace has no %s or %s\n", config.ProjectFile, config.MCPFile)
		return nil
	case !isNew:
		a.Stdout.Printf("trusted already\n")
		return nil
	case cfg.Run.DryRun:
		return nil
	case !cmd.Bool("yes"):
		if err := a.askForTrust(ctx); err != nil {
			return err
		}
	}
	if err := cfg.Trust(ctx, files...); err != nil {
		return err
	}
	a.Stdout.Printf("trusted, until the content changes\n")
	return nil
}

func (a *app) showGated(g *config.Gated) {
	a.Stdout.Line(terminal.Bold, "%s:", g.Name)
	if g.Name == config.MCPFile {
		for line := range strings.Lines(g.Content) {
			if line = strings.TrimRight(strings.ReplaceAll(line, "\t", "  "), " \n"); line != "" {
				a.Stdout.Printf("  %s\n", spelledOut(line))
			}
		}
	} else if len(g.NeedsTrust) == 0 {
		a.Stdout.Printf("  only restrictions, which hold without trust\n")
	}
	for _, v := range g.NeedsTrust {
		a.Stdout.Printf("  %s: %s\n", spelledOut(v.Key), spelledOut(v.Value))
	}
	for _, key := range g.Unconfined {
		a.Stdout.Line(terminal.Yellow, "  %s runs outside the sandbox, with your rights", key)
	}
}

// spelledOut quotes text that a terminal would not show as it is, as a person must see all that they accept.
func spelledOut(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func (a *app) askForTrust(ctx context.Context) error {
	person := a.Terminal(false)
	if person == nil {
		return report.Usagef("nothing was trusted, as there is no terminal to ask at: if you accept the above, pass --yes")
	}
	answer, err := person.Ask(ctx, "MCP servers, and any hooks marked above, run outside the sandbox. Trust this? [y/N] ")
	if err != nil {
		return fmt.Errorf("nothing was trusted: %w", err)
	}
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was trusted")
	}
	return nil
}
