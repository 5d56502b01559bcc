package skill

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

const origin = "skill"

// delivered holds the headings of what the conversation has received.
var delivered = tool.Key[map[string]bool]{Name: "skill.delivered"}

// Handle appends to the conversation, once each, the rules and skills whose globs match a file that a call touched,
// and the instructions of the folders above it. What compaction drops can arrive again.
func (l *Library) Handle(ctx context.Context, event *hook.Event) error {
	switch {
	case event.Kind == hook.ContextCompress:
		return l.forgetDropped(ctx)
	case event.Kind != hook.ToolResult || event.Effect == nil || event.Result == nil || event.Result.Failed:
		return nil
	}
	session := agent.Current(ctx)
	if session == nil {
		return nil
	}
	ctx, glance := work.From(ctx).Glance(ctx)
	defer glance.End()
	if glance != nil {
		glance.FollowsWork = true
		glance.Expect(host.Instructions(l.unvisited(ctx, event.Effect.Files())))
	}
	for _, file := range event.Effect.Files() {
		l.addNested(ctx, session, file)
		l.addRules(ctx, session, file)
		if l.noGlobs {
			continue
		}
		for _, s := range l.skills(ctx) {
			if !s.UserOnly && s.matches(file) && deliver(ctx, s.heading()) {
				session.Note(origin, s.firstPage(ctx))
			}
		}
	}
	return nil
}

// unvisited returns the folders above some files that have not been searched for instructions.
func (l *Library) unvisited(ctx context.Context, files []string) (folders []string) {
	for _, file := range files {
		for dir := path.Dir(file); fs.ValidPath(dir) && dir != "."; dir = path.Dir(dir) {
			if _, seen := l.findings(ctx).visited.Load(dir); !seen {
				folders = append(folders, dir)
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// addNested goes from the outermost folder inwards, so that the nearest instructions have the last word.
func (l *Library) addNested(ctx context.Context, session *agent.Session, file string) {
	ws := workspace.From(ctx)
	if ws == nil {
		return
	}
	for i, r := range file {
		if r != '/' {
			continue
		}
		if _, seen := l.findings(ctx).visited.LoadOrStore(file[:i], true); seen {
			continue
		}
		p := projectOf(ctx, ws)
		reader := newInstructionReader(p)
		for _, names := range [][]string{{"AGENTS.md", "CLAUDE.md"}, {localInstructions}} {
			found, content := reader.firstIn(path.Join(p.prefix, file[:i]), names...)
			if heading := "# Instructions for its folder, from " + found + "\n\n"; content != "" && deliver(ctx, heading) {
				session.Note(origin, heading+content)
			}
		}
	}
}

func (l *Library) addRules(ctx context.Context, session *agent.Session, file string) {
	for _, r := range l.rules(ctx) {
		if r.err == nil && r.applies == byPath && r.matches(file) && deliver(ctx, r.heading()) {
			session.Note(origin, r.heading()+newInstructionReader(projectOf(ctx, workspace.From(ctx))).ruleText(r))
		}
	}
}

func (s Skill) matches(file string) bool { return s.matcher.Match(path.Join(s.workspacePath, file)) }

// deliver records a heading, and reports whether it is new.
func deliver(ctx context.Context, heading string) (isNew bool) {
	err := tool.Update(ctx, delivered, func(have *map[string]bool) {
		if *have == nil {
			*have = map[string]bool{}
		}
		isNew, (*have)[heading] = !(*have)[heading], true
	})
	return isNew && err == nil
}

func (l *Library) forgetDropped(ctx context.Context) error {
	session := agent.Current(ctx)
	if session == nil {
		return nil
	}
	view := session.View()
	l.findings(ctx).visited.Clear()
	return tool.Update(ctx, delivered, func(have *map[string]bool) {
		maps.DeleteFunc(*have, func(heading string, _ bool) bool {
			return !slices.ContainsFunc(view, func(m provider.Message) bool {
				return m.Origin == origin && strings.HasPrefix(m.Text(), heading)
			})
		})
	})
}
