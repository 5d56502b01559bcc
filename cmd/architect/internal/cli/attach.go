package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/tool"
)

const (
	maxAttachment     = 20 << 20
	maxTextAttachment = 8 << 20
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
	if path == "-" {
		data, err := a.ReadStdinBytes(ctx, maxAttachment)
		if err != nil {
			return tool.Part{}, err
		}
		return attachment("stdin", data)
	}
	data, err := readAtMost(path)
	if err != nil {
		return tool.Part{}, err
	}
	return attachment(path, data)
}

func readAtMost(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (info.Size() > maxAttachment || !info.Mode().IsRegular()) {
		return nil, fmt.Errorf("%s is not a file of at most %d MB", path, maxAttachment>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxAttachment))
}

// attachment goes by the content, as a name may be wrong or missing.
func attachment(name string, data []byte) (tool.Part, error) {
	switch mediaType := http.DetectContentType(data); mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return tool.Part{Image: &tool.Image{MediaType: mediaType, Data: data}}, nil
	case "application/pdf":
		if name = filepath.Base(name); !strings.EqualFold(filepath.Ext(name), ".pdf") {
			name += ".pdf" // some APIs go by the name
		}
		return tool.Part{Document: &tool.Document{Name: name, MediaType: mediaType, Data: data}}, nil
	}
	if textfile.IsBinary(data) {
		return tool.Part{}, errors.New(name + " is not text, a PDF, or a PNG, JPEG, GIF or WebP image")
	}
	if len(data) > maxTextAttachment {
		return tool.Part{}, fmt.Errorf("%s has more than the limit of %d MB for text", name, maxTextAttachment>>20)
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return tool.Part{}, fmt.Errorf("%s: %w", name, err)
	}
	if strings.TrimSpace(text) == "" {
		return tool.Part{}, errors.New(name + " is empty")
	}
	return tool.Part{Text: fmt.Sprintf("\n\n<attachment name=%q>\n%s\n</attachment>", name, strings.TrimSuffix(text, "\n"))}, nil
}
