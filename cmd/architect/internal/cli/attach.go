package cli

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/agent/attach"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/tool"
)

// attachments reads the files of --image and --attach.
func (a *app) attachments(ctx context.Context, cmd *cli.Command) (parts []tool.Part, err error) {
	stdinTaken := cmd.Args().First() == "-"
	for _, flag := range []string{"image", "attach"} {
		for _, path := range cmd.StringSlice(flag) {
			if path == "-" && stdinTaken {
				return nil, report.Usagef("--%s -: stdin can be read only once", flag)
			}
			stdinTaken = stdinTaken || path == "-"
			part, err := a.readAttachment(ctx, path)
			switch {
			case ctx.Err() != nil:
				return nil, context.Cause(ctx)
			case err != nil:
				return nil, report.Usagef("--%s: %w", flag, err)
			case flag == "image" && part.Image == nil:
				return nil, report.Usagef("--image: %s is not a PNG, JPEG, GIF or WebP image", path)
			}
			parts = append(parts, part)
		}
	}
	return parts, nil
}

func (a *app) readAttachment(ctx context.Context, path string) (tool.Part, error) {
	if path != "-" {
		return attach.File(path)
	}
	data, err := a.ReadStdinBytes(ctx, attach.MaxSize)
	if err != nil {
		return tool.Part{}, err
	}
	return attach.Bytes("stdin", data)
}
