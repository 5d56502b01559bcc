package claudefile

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
)

// A Hook is one command of the file.
type Hook struct {
	// Key says where it is in the file, as in hooks.PreToolUse[0].
	Key     string
	Command hook.Command

	only *Rule // from its "if"
}

var (
	events = map[string]hook.Kind{
		"pretooluse": hook.PreToolUse, "posttooluse": hook.PostToolUse, "sessionstart": hook.SessionStart, "stop": hook.AgentComplete,
	}
	// A hook on one of these can stop nothing, so no guard is lost without it.
	watching = []string{
		"Notification", "SessionEnd", "PreCompact", "PostCompact", "SubagentStart", "PostToolUseFailure", "StopFailure", "PermissionDenied",
		"InstructionsLoaded", "CwdChanged", "FileChanged", "Setup", "WorktreeCreate", "WorktreeRemove",
	}
)

type hookGroup struct {
	Matcher string
	Hooks   list[struct {
		Type, Command, If string
		Args              []string
		Timeout           float64
		Async             bool
	}]
}

func (s *Settings) readHooks(hooks section) error {
	for _, event := range slices.Sorted(maps.Keys(hooks)) {
		kind, known := events[strings.ToLower(event)]
		switch {
		case len(hooks[event]) == 0:
		case slices.Contains(watching, event):
			s.Skipped = append(s.Skipped, event)
		case !known:
			s.fault("its %s hooks do not run here. Those for PreToolUse, PostToolUse, SessionStart and Stop do", event)
		default:
			for i, value := range hooks[event] {
				var group hookGroup
				key := fmt.Sprintf("hooks.%s[%d]", event, i)
				if json.Unmarshal(value, &group) != nil || group.Hooks == nil && !strings.Contains(string(value), `"hooks"`) {
					return fmt.Errorf(`%s must look like {"matcher": "Bash", "hooks": [{"type": "command", "command": "…"}]}`, key)
				}
				s.addHooks(key, kind, group)
			}
		}
	}
	return nil
}

func (s *Settings) addHooks(key string, kind hook.Kind, group hookGroup) {
	const usualTimeout, longestTimeout = 60, 3600 // seconds
	if kind == hook.SessionStart && !strings.Contains(cmp.Or(strings.Trim(group.Matcher, "*"), "startup"), "startup") {
		s.Skipped = append(s.Skipped, "SessionStart for "+group.Matcher)
		return
	}
	if kind != hook.PreToolUse && kind != hook.PostToolUse {
		group.Matcher = ""
	}
	for _, each := range group.Hooks {
		if each.Type != "" && each.Type != "command" {
			s.fault("%s does not run here, as it is of the type %q and not a command", key, each.Type)
			continue
		}
		line := each.Command
		if each.Args != nil {
			line = commandLine(append([]string{each.Command}, each.Args...))
		}
		h := Hook{Key: key, Command: hook.Command{
			Name: s.Name + " " + key, Event: kind, Line: line, Matcher: group.Matcher, Claude: true, Async: each.Async,
			Timeout: time.Duration(min(cmp.Or(each.Timeout, usualTimeout), longestTimeout) * float64(time.Second)),
		}}
		if only, err := parseRule(each.If); each.If != "" && err == nil {
			h.only = &only
		}
		if err := hook.Validate(hook.Shell(h.Command)); err != nil {
			s.fault("%s does not run here: %s", key, text.Line(err.Error()))
			continue
		}
		s.Hooks = append(s.Hooks, h)
	}
}

// commandLine quotes a program's words for a shell, which may expand nothing in them but the project's folder.
func commandLine(words []string) string {
	quote := strings.NewReplacer("'", `'\''`, "${CLAUDE_PROJECT_DIR}", `'"$CLAUDE_PROJECT_DIR"'`)
	for i, word := range words {
		words[i] = strings.TrimPrefix("'"+quote.Replace(word)+"'", "''")
	}
	return strings.Join(words, " ")
}

// Shell makes the hook. One for Stop hears no event, and does its work in [SendBack].
func (h Hook) Shell() hook.Hook { return &limited{Hook: h, inner: hook.Shell(h.Command)} }

// limited runs a command only where Claude Code would.
type limited struct {
	Hook
	inner hook.Hook
}

func (l *limited) Unwrap() hook.Hook { return l.inner }

var startedKey = tool.Key[[]string]{Name: "claude.started"}

func (l *limited) Handle(ctx context.Context, event *hook.Event) error {
	switch {
	case event.Kind == hook.AgentComplete:
		return nil
	case event.Kind == hook.SessionStart && l.Command.Event == hook.SessionStart: // ours is for each run, and theirs for a session
		started, err := tool.Get(ctx, startedKey)
		if err != nil || slices.Contains(started, l.Command.Line) {
			return err
		}
		if err := tool.Update(ctx, startedKey, func(all *[]string) { *all = append(*all, l.Command.Line) }); err != nil {
			return err
		}
	case l.only != nil && event.Call != nil && event.Effect != nil:
		if !l.only.touches(ctx, guard.Action{Call: *event.Call, Effect: *event.Effect}) {
			return nil
		}
	}
	return l.inner.Handle(ctx, event)
}

// SendBack runs the Stop hooks among these when the agent has answered. One that blocks sends it back to work, as a
// quality gate does. It returns nil if there are none.
func SendBack(hooks []Hook) agent.Middleware {
	const tries = 3
	var stops []hook.Hook
	for _, h := range hooks {
		if h.Command.Event == hook.AgentComplete {
			stops = append(stops, hook.Shell(h.Command))
		}
	}
	if stops == nil {
		return nil
	}
	return func(next agent.Agent) agent.Agent {
		return agent.Func(func(ctx context.Context, s *agent.Session) error {
			var objection error
			for try := 0; ; try++ {
				if err := next.Run(ctx, s); err != nil {
					return err
				}
				event := &hook.Event{Kind: hook.AgentComplete, Session: s.ID(), Text: s.Answer(), Err: objection}
				var err error
				objection, err = agent.Observe(ctx, "a Stop hook", func(ctx context.Context) error { return firstObjection(ctx, stops, event) })
				if err != nil || objection == nil {
					return err
				}
				hook.Emit(ctx, &hook.Event{Kind: hook.Check, Text: "a Stop hook sent the agent back", Err: objection})
				if try == tries {
					return fmt.Errorf("%w: %w", agent.ErrCheckFailed, objection)
				}
				s.Note("hook", "A hook does not accept that you are done. "+objection.Error())
			}
		})
	}
}

func firstObjection(ctx context.Context, hooks []hook.Hook, event *hook.Event) error {
	for _, h := range hooks {
		if err := h.Handle(ctx, event); err != nil {
			return err
		}
	}
	return nil
}
