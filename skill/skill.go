package skill

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/globs"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

const (
	skillFile    = "SKILL.md"
	localDir     = ".architect/skills"
	installedDir = ".architect/installed-skills"

	promptLimit      = 16 << 10
	descriptionLimit = 1024
)

// A Skill is a folder with a SKILL.md.
type Skill struct {
	Name        string
	Description string
	// Globs match the files that bring the skill into the conversation.
	Globs []string
	// Body is SKILL.md without its front matter.
	Body string
	// Dir is the folder: relative to the workspace, unless Source is [Home].
	Dir    string
	Source Source
	// UserOnly keeps the skill from the model until the user calls it by name. ModelOnly keeps it out of [Library.Commands].
	UserOnly, ModelOnly bool

	file          string // that it was read from
	hint          string
	argumentNames []string
	matcher       globs.Set
	// workspacePath leads to the workspace from the folder that a [Repository] skill belongs to, as its globs start there.
	workspacePath string
}

// Source says where a skill was found.
type Source string

// The sources. Of two skills with one name, that of the earlier source counts.
const (
	Local      Source = "local"      // .architect/skills
	Installed  Source = "installed"  // .architect/installed-skills
	Shared     Source = "shared"     // .agents/skills and .claude/skills, which other agents read too
	Repository Source = "repository" // any of those folders above the workspace, up to the top of its repository
	Home       Source = "home"       // a folder given to [WithHome]
	Rule       Source = "rule"       // a file in .cursor/rules that applies only when the model or the user asks for it
)

// A Library finds the skills of each run's workspace, so one serves many checkouts.
// Give an agent its Prompt and its Tool, and the library itself as a hook.
type Library struct {
	homes             []string
	personal          string
	claudeHome        string
	noSkills, noGlobs bool
	key               tool.Key[*findings]
}

// An Option configures a [Library].
type Option func(*Library)

// WithHome adds folders that hold the user's own skills, one in each subfolder. Links in them are followed anywhere.
func WithHome(dirs ...string) Option {
	return func(l *Library) { l.homes = append(l.homes, dirs...) }
}

// WithPersonal names the folder of what the user wants in every project: an AGENTS.md, and the folders skills and commands.
func WithPersonal(dir string) Option {
	return func(l *Library) { l.personal, l.homes = dir, append(l.homes, filepath.Join(dir, "skills")) }
}

// WithoutDiscovery finds no skills. Instructions, rules and saved prompts still arrive.
func WithoutDiscovery() Option { return func(l *Library) { l.noSkills = true } }

// WithoutGlobs leaves it to the model to load a skill, whatever its globs match.
func WithoutGlobs() Option { return func(l *Library) { l.noGlobs = true } }

// New returns a library. It reads nothing until a run asks.
func New(options ...Option) *Library {
	l := &Library{}
	for _, option := range options {
		option(l)
	}
	l.key = tool.Key[*findings]{Name: fmt.Sprintf("skill.findings.%p", l), Scope: tool.PerRun}
	return l
}

// findings is what one run has learned of its workspace.
type findings struct {
	once      sync.Once
	skills    []Skill
	rulesOnce sync.Once
	rules     []rule
	visited   sync.Map // the folders that were searched for an AGENTS.md

	mu sync.Mutex
	// recent holds the files that calls have touched last, the newest at its end.
	recent []string
}

func (l *Library) findings(ctx context.Context) (f *findings) {
	_ = tool.Update(ctx, l.key, func(kept **findings) { // never stored, so never of another type
		if *kept == nil {
			*kept = &findings{}
		}
		f = *kept
	})
	return f
}

// List returns the skills of the workspace in ctx and of the home folders, by name.
// One that cannot be loaded is left out, with a [hook.Warning] that names its path.
func (l *Library) List(ctx context.Context) []Skill { return slices.Clone(l.skills(ctx)) }

func (l *Library) skills(ctx context.Context) []Skill {
	if l.noSkills {
		return nil
	}
	f := l.findings(ctx)
	var skipped []File
	f.once.Do(func() { f.skills, skipped = l.discover(ctx) })
	for _, file := range skipped {
		if file.Err != nil {
			hook.Warn(ctx, "skipped the skill at %s: %v", file.Path, file.Err)
		}
	}
	return f.skills
}

// forModel returns the skills that the model may know of.
func (l *Library) forModel(ctx context.Context) []Skill {
	return slices.DeleteFunc(l.List(ctx), func(s Skill) bool { return s.UserOnly })
}

func (l *Library) discover(ctx context.Context) (skills []Skill, skipped []File) {
	add := func(s Skill) {
		if slices.ContainsFunc(skills, func(other Skill) bool { return strings.EqualFold(other.Name, s.Name) }) {
			skipped = append(skipped, File{Path: s.file, Note: "another skill is named " + s.Name})
		} else {
			skills = append(skills, s)
		}
	}
	scan := func(fsys fs.FS, base, dir string, source Source) {
		shown := func(name string) string { return path.Join(filepath.ToSlash(base), name) }
		entries, err := fs.ReadDir(fsys, dir)
		if errors.Is(err, fs.ErrPermission) && (source == Home || source != Repository && leadsAway(ctx, dir)) {
			skipped = append(skipped, File{Path: shown(dir), Err: err})
		}
		for _, entry := range entries {
			folder, lower := path.Join(dir, entry.Name()), strings.ToLower(entry.Name())
			if entry.Type().IsRegular() && path.Ext(lower) == ".md" && !slices.Contains([]string{"readme.md", "license.md", "agents.md"}, lower) && lower[0] != '.' {
				skipped = append(skipped, File{Path: shown(folder), Err: errors.New("a skill needs a folder of its own, as in NAME/" + skillFile)})
			}
			if entry.Type().IsRegular() || lower[0] == '.' {
				continue
			}
			s, file, err := load(fsys, folder)
			s.Dir, s.Source, s.file = shown(folder), source, shown(file)
			if err != nil {
				skipped = append(skipped, File{Path: s.file, Err: err})
			} else {
				add(s)
			}
		}
	}
	if ws := workspace.From(ctx); ws != nil {
		fsys := visible{ctx, ws}
		scan(fsys, "", localDir, Local)
		scan(fsys, "", installedDir, Installed)
		scan(fsys, "", ".agents/skills", Shared)
		scan(fsys, "", ".claude/skills", Shared)
		p := projectOf(ctx, ws)
		for _, above := range slices.Backward(p.above()) {
			known := len(skills)
			for _, dir := range []string{localDir, installedDir, ".agents/skills", ".claude/skills"} {
				scan(p, "", path.Join(above, dir), Repository)
			}
			for i := known; i < len(skills); i++ {
				skills[i].workspacePath = strings.TrimPrefix(p.prefix, above+"/")
				skills[i].Dir, skills[i].file = p.shown(skills[i].Dir), p.shown(skills[i].file)
			}
		}
	}
	for _, home := range l.homes {
		scan(os.DirFS(home), home, ".", Home)
	}
	for _, r := range l.rules(ctx) {
		if r.err == nil && r.applies == onRequest {
			add(r.Skill)
		}
	}
	slices.SortFunc(skills, func(a, b Skill) int { return strings.Compare(a.Name, b.Name) })
	return skills, skipped
}

// leadsAway tells a folder that a link puts out of reach from one that is private or hidden on purpose.
func leadsAway(ctx context.Context, dir string) bool {
	ws := workspace.From(ctx)
	entry, _ := (*work.Space)(ws).LookAt(ctx, dir, host.Look{KeepLink: true, Reach: host.Anywhere}) // what cannot be looked at is not there
	return entry.Exists && !ws.Hidden(ctx, dir)
}

// load reads the skill in a folder, and returns the path to blame if it cannot.
func load(fsys fs.FS, dir string) (s Skill, file string, err error) {
	if _, err := fs.Stat(fsys, dir); err != nil {
		return s, dir, err
	}
	found := textfile.Find(fsys, dir, skillFile)
	if found == nil {
		return s, dir, errors.New("it has no " + skillFile)
	}
	content, cut, err := textfile.Read(fsys, found[0])
	switch {
	case cut:
		err = errors.New("it is over 1 MB: move detail to other files in its folder")
	case err == nil:
		s, err = parse(content, path.Base(dir))
	}
	return s, found[0], err
}

// visible is the workspace without what the run's guardrails hide, even when that is named or linked to.
type visible struct {
	ctx context.Context
	ws  *workspace.Workspace
}

func (v visible) Open(name string) (fs.File, error) {
	if resolved, err := v.ws.Resolve(v.ctx, name); err == nil && v.ws.Hidden(v.ctx, resolved) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	return v.ws.FS(v.ctx).Open(name)
}

// Prompt is the section of the system prompt that lists the skills' names and descriptions, in at most 16 kB.
func (l *Library) Prompt(ctx context.Context) (string, error) {
	skills := l.forModel(ctx)
	if len(skills) == 0 {
		return "", nil
	}
	room := min(descriptionLimit, max(80, promptLimit/len(skills)-40))
	var out strings.Builder
	out.WriteString("# Skills\nWhen one of these fits the task, call load_skill before you start.\n")
	for i, s := range skills {
		line := strings.TrimSuffix("- "+s.Name+": "+text.Head(s.Description, room), ": ") + "\n"
		if out.Len()+len(line) > promptLimit-64 {
			fmt.Fprintf(&out, "[%d more skills are not listed]\n", len(skills)-i)
			hook.Warn(ctx, "only %d of %d skills fit in the prompt: remove those that you do not use", i, len(skills))
			break
		}
		out.WriteString(line)
	}
	return out.String(), nil
}

// WithClaudeHome reads the CLAUDE.md in the user's own folder of Claude Code, usually ~/.claude, if the folder of
// [WithPersonal] has no AGENTS.md.
func WithClaudeHome(dir string) Option { return func(l *Library) { l.claudeHome = dir } }
