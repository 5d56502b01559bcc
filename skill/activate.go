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
// and the instructions of the folders above it. What compaction drops arrives again: at once for the files that the
// model is working on, and for others when it comes back to them.
func (l *Library) Handle(ctx context.Context, event *hook.Event) error {
	session := agent.Current(ctx)
	switch {
	case session == nil:
	case event.Kind == hook.ToolResult && event.Effect != nil && event.Result != nil && !event.Result.Failed:
		l.findings(ctx).touched(event.Effect.Files())
		l.activate(ctx, session, event.Effect.Files())
	case event.Kind == hook.ContextCompress:
		if err := l.forgetDropped(ctx, session); err != nil {
			return err
		}
		if !session.Answered() { // or a note would send the agent back to work
			l.activate(ctx, session, l.findings(ctx).touched(nil))
		}
	}
	return nil
}

// touched adds to the recent files, and returns all of those.
func (f *findings) touched(files []string) []string {
	const mostRecent = 10
	f.mu.Lock()
	defer f.mu.Unlock()
	f.recent = slices.Concat(f.recent, files)
	f.recent = f.recent[max(0, len(f.recent)-mostRecent):]
	return f.recent
}

func (l *Library) activate(ctx context.Context, session *agent.Session, files []string) {
	ctx, glance := work.From(ctx).Glance(ctx)
	defer glance.End()
	if glance != nil {
		glance.FollowsWork = true
		glance.Expect(host.Instructions(l.unvisited(ctx, files)))
	}
	for _, file := range files {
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
		for _, names := range host.FolderInstructions() {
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

func (l *Library) forgetDropped(ctx context.Context, session *agent.Session) error {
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
