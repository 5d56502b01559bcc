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
		Flags:       []cli.Flag{switchFlag("continue", "go on with this folder's newest conversation"), sessionFlag()},
		Action:      a.action(a.chat),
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
