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
// in any letter case, in the workspace of ctx. In a subfolder of a repository, those of the folders above come first.
// A file that one of them imports with @path follows it, if it is inside the repository and not secret.
// A file that cannot be read, or is cut at 32 kB, gives a [hook.Warning].
func Instructions(ctx context.Context) (string, error) {
	ws := workspace.From(ctx)
	if ws == nil {
		return "", nil
	}
	r := newInstructionReader(projectOf(ctx, ws))
	var sections []string
	for _, dir := range append(r.above(), r.prefix) {
		switch file, content := r.firstIn(dir, ".architect.md", "AGENTS.md", "CLAUDE.md"); {
		case content == "":
		case dir == r.prefix:
			sections = append(sections, "# Project instructions\n\n"+content)
		default:
			sections = append(sections, "# Instructions from "+file+", above the workspace\n\n"+content)
		}
	}
	return strings.Join(sections, "\n\n"), nil
}

// An instructionReader reads one set of instructions, in which each file appears once.
type instructionReader struct {
	project
	seen     map[string]bool
	imported int // bytes
}

func newInstructionReader(p project) *instructionReader {
	return &instructionReader{project: p, seen: map[string]bool{}}
}

// firstIn returns the first of the named files in dir that can be read, with its imports.
// Dir is a path from the project's top, and file one from the workspace.
func (r *instructionReader) firstIn(dir string, names ...string) (file, content string) {
	for _, file := range textfile.Find(r.project, dir, names...) {
		if r.seen[file] {
			break
		}
		if content, ok := r.read(file); ok {
			return r.shown(file), content + r.imports(file, content, 1)
		}
	}
	return "", ""
}

func (r *instructionReader) read(file string) (content string, ok bool) {
	r.seen[file] = true
	content, _, err := textfile.Read(r.project, file)
	if err != nil {
		hook.Warn(r.ctx, "skipped the instructions in %s: %v", r.shown(file), err)
		return "", false
	}
	if content = strings.TrimSpace(content); len(content) > pageSize {
		hook.Warn(r.ctx, "%s is cut at %d kB: move detail to skills, or to an AGENTS.md in the folder that it concerns", r.shown(file), pageSize>>10)
		content = text.Head(content, pageSize) + fmt.Sprintf("\n[Cut here: the rest is in %s.]", r.shown(file))
	}
	return content, true
}
