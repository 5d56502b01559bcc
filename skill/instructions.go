package skill

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/tool/workspace"
)

// pageSize is the most bytes of one file that reach the model at once.
const pageSize = 32 << 10

// rulesLimit is the most bytes of rules that go into every prompt.
const rulesLimit = 4 * pageSize

// Instructions is the section that opens the system prompt. From the workspace of ctx it takes the first of
// .architect.md, AGENTS.md and CLAUDE.md, in any letter case; then .claude/CLAUDE.md, CLAUDE.local.md, and the rules in
// .claude/rules and .cursor/rules that always apply. In a subfolder of a repository, those of the folders above come first.
// A file that one of them imports with @path follows it, if it is inside the repository and not secret.
// A file that cannot be read, or is cut at 32 kB, gives a [hook.Warning].
func Instructions(ctx context.Context) (string, error) { return New().Instructions(ctx) }

// Instructions is like the function [Instructions], and begins with the AGENTS.md of [WithPersonal].
func (l *Library) Instructions(ctx context.Context) (string, error) {
	sections, _ := l.instructions(ctx)
	return strings.Join(sections, "\n\n"), nil
}

func (l *Library) instructions(ctx context.Context) (sections []string, files []File) {
	if l.personal != "" {
		r := newInstructionReader(project{visible: visible{ctx: ctx}, top: l.personal, prefix: ".", personal: true})
		if _, content := r.firstIn(".", host.AgentsFile); content != "" {
			sections = append(sections, "# The user's instructions for every project\n\n"+content)
		}
		files = r.files
	}
	if l.claudeHome != "" {
		r := newInstructionReader(project{visible: visible{ctx: ctx}, top: l.claudeHome, prefix: ".", personal: true})
		found := textfile.Find(r.project, ".", host.ClaudeFile)
		if len(found) > 0 && len(sections) > 0 {
			r.files = []File{{Path: r.shown(found[0]), Note: "your own AGENTS.md is read in its place"}}
		} else if _, content := r.firstIn(".", host.ClaudeFile); content != "" {
			sections = append(sections, "# The user's instructions for every project\n\n"+content)
		}
		files = append(files, r.files...)
	}
	ws := workspace.From(ctx)
	if ws == nil {
		return sections, files
	}
	host.GlanceIn(ctx).Expect(host.Look{Names: []string{host.AgentsFile, host.ClaudeFile}, Want: host.WantData | host.WantEntries})
	r := newInstructionReader(projectOf(ctx, ws))
	for _, dir := range append(r.above(), r.prefix) {
		sections = append(sections, r.sectionsIn(dir)...)
	}
	sections = append(sections, r.standingRules(l.rules(ctx))...)
	return sections, append(files, r.files...)
}

func (r *instructionReader) sectionsIn(dir string) (sections []string) {
	file, main := r.firstIn(dir, ".architect.md", host.AgentsFile, host.ClaudeFile)
	switch {
	case main == "":
	case dir == r.prefix:
		sections = append(sections, "# Project instructions\n\n"+main)
	default:
		sections = append(sections, "# Instructions from "+file+", above the workspace\n\n"+main)
	}
	for _, name := range []string{".claude/" + host.ClaudeFile, host.ClaudeLocalFile} {
		// One is often a link to the main file, or a copy of it.
		if file, content := r.firstIn(path.Join(dir, path.Dir(name)), path.Base(name)); content != "" && content != main {
			sections = append(sections, "# Instructions from "+file+"\n\n"+content)
		}
	}
	return sections
}

func (r *instructionReader) standingRules(rules []rule) (sections []string) {
	size := 0
	for _, each := range rules {
		switch {
		case each.err != nil:
			r.skip("rule", each.file, each.err)
		case each.applies == byPath:
			r.files = append(r.files, File{Path: each.file, Loaded: true, Note: "a rule for " + strings.Join(each.Globs, ", ")})
		case each.applies == onRequest || r.seen[each.name]:
		case size >= rulesLimit:
			r.skip("rule", each.file, fmt.Errorf("the rules that always apply take %d kB at most: give some of them paths", rulesLimit>>10))
		default:
			section := each.heading() + r.ruleText(each)
			sections, size = append(sections, section), size+len(section)
			r.files = append(r.files, File{Path: each.file, Loaded: true, Note: "a rule that always applies"})
		}
	}
	return sections
}

func (r *instructionReader) ruleText(each rule) string {
	r.seen[each.name] = true
	body := r.fit(each.name, each.Body)
	return body + r.imports(each.name, body, 1)
}

// An instructionReader reads one set of instructions, in which each file appears once.
type instructionReader struct {
	project
	seen     map[string]bool
	imported int // bytes
	files    []File
}

func newInstructionReader(p project) *instructionReader {
	return &instructionReader{project: p, seen: map[string]bool{}}
}

// firstIn returns the first of the named files in dir that can be read, with its imports.
// Dir is a path from the project's top, and file one from the workspace.
func (r *instructionReader) firstIn(dir string, names ...string) (file, content string) {
	found := textfile.Find(r.project, dir, names...)
	for i, file := range found {
		if r.seen[file] {
			break
		}
		content, ok := r.read(file)
		if !ok {
			continue
		}
		content += r.imports(file, content, 1)
		for _, other := range found[i+1:] {
			if !r.seen[other] {
				r.files = append(r.files, File{Path: r.shown(other), Note: path.Base(file) + " is read in its place, and may import it with @" + path.Base(other)})
			}
		}
		return r.shown(file), content
	}
	return "", ""
}

func (r *instructionReader) read(file string) (content string, ok bool) {
	r.seen[file] = true
	content, _, err := textfile.Read(r.project, file)
	if err != nil {
		r.skip("instructions", r.shown(file), err)
		return "", false
	}
	r.files = append(r.files, File{Path: r.shown(file), Loaded: true, Note: "instructions"})
	return r.fit(file, strings.TrimSpace(content)), true
}

func (r *instructionReader) skip(kind, file string, err error) {
	hook.Warn(r.ctx, "skipped the %s in %s: %v", kind, file, err)
	r.files = append(r.files, File{Path: file, Err: err})
}

func (r *instructionReader) fit(file, content string) string {
	if len(content) <= pageSize {
		return content
	}
	hook.Warn(r.ctx, "%s is cut at %d kB: move detail to skills, or to an AGENTS.md in the folder that it concerns", r.shown(file), pageSize>>10)
	return text.Head(content, pageSize) + fmt.Sprintf("\n[Cut here: the rest is in %s.]", r.shown(file))
}
