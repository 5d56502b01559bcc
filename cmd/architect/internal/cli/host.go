package cli

import (
	"context"
	"errors"
	"flag"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/tool/remote"
)

func (a *app) hostCommand() *cli.Command {
	return &cli.Command{
		Name: "host", Usage: "Serve a workspace to an agent on another machine, on stdin and stdout", ArgsUsage: "DIR", SkipFlagParsing: true,
		Action: func(ctx context.Context, cmd *cli.Command) error {
			err := remote.Main(ctx, cmd.Args().Slice(), a.Stdin, a.Stdout.Unfiltered(), a.Stderr.Unfiltered())
			if errors.Is(err, flag.ErrHelp) || err == nil {
				return nil
			}
			return report.Usage(err)
		},
	}
}
