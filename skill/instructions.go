package skill

import (
	"context"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/tool/workspace"
)

// pageSize is the most bytes of one file that reach the model at once.
const pageSize = 32 << 10

// Instructions is the section that opens the system prompt: the first of .architect.md, AGENTS.md and CLAUDE.md,
// in any letter case, in the workspace of ctx. A file that cannot be read, or is cut at 32 kB, gives a [hook.Warning].
func Instructions(ctx context.Context) (string, error) {
	if _, content := instructionsIn(ctx, ".", ".architect.md", "AGENTS.md", "CLAUDE.md"); content != "" {
		return "# Project instructions\n\n" + content, nil
	}
	return "", nil
}

// instructionsIn returns the first of the named files in dir that can be read.
func instructionsIn(ctx context.Context, dir string, names ...string) (file, content string) {
	ws := workspace.From(ctx)
	if ws == nil {
		return "", ""
	}
	fsys := visible{ctx, ws}
	for _, file := range textfile.Find(fsys, dir, names...) {
		content, _, err := textfile.Read(fsys, file)
		if err != nil {
			hook.Warn(ctx, "skipped the instructions in %s: %v", file, err)
			continue
		}
		if content = strings.TrimSpace(content); len(content) > pageSize {
			hook.Warn(ctx, "%s is cut at %d kB: move detail to skills, or to an AGENTS.md in the folder that it concerns", file, pageSize>>10)
			content = text.Head(content, pageSize) + fmt.Sprintf("\n[Cut here: the rest is in %s.]", file)
		}
		return file, content
	}
	return "", ""
}
