package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/chat"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
)

func (a *app) chatCommand() *cli.Command {
	return &cli.Command{
		Name: "chat", Usage: "Talk with the agent", ArgsUsage: "[PROMPT]",
		Description: "PROMPT is the first message. In the chat, /help lists the commands and keys.",
		Flags:       []cli.Flag{switchFlag("continue", "go on with this folder's newest session"), sessionFlag()},
		Action:      a.action(a.chat),
	}
}

func (a *app) resumeCommand() *cli.Command {
	return &cli.Command{
		Name: "resume", Usage: "Go on with a session, which you pick from a list unless you name it", ArgsUsage: "[ID]",
		Flags: []cli.Flag{switchFlag("last", "take this folder's newest")},
		Action: a.action(func(ctx context.Context, cmd *cli.Command) error {
			start := chat.Start{Resume: cmd.Args().First()}
			if start.Resume == "" && (cmd.Bool("last") || a.Terminal(false) == nil || !a.Stderr.CanRedraw()) {
				start.Resume = "last"
			}
			start.Pick = start.Resume == ""
			return chat.Converse(ctx, a.UI, start)
		}),
	}
}

func (a *app) chat(ctx context.Context, cmd *cli.Command) error {
	start := chat.Start{Resume: cmd.String("session"), Prompt: cmd.Args().First()}
	if cmd.Bool("continue") {
		if start.Resume != "" {
			return report.Usagef("give --continue or --session, not both")
		}
		start.Resume = "last"
	}
	return chat.Converse(ctx, a.UI, start)
}
