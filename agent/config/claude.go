package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent/internal/claudefile"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/trust"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/skill"
)

// claudeNames are Claude Code's settings files in a project.
var claudeNames = []string{".claude/settings.json", ".claude/settings.local.json"}

// claudeSettings is one such file. Its deny and ask rules always hold. Its hooks and allow rules need trust.
type claudeSettings struct {
	*claudefile.Settings
	// gate is nil for a file above the workspace, whose commands were written for that folder.
	gate   *Gated
	hidden []string
	isOwn  bool // it is the user's, for all projects
}

func (s claudeSettings) trusted() bool { return s.gate != nil && s.gate.Trusted }

// claudeHome returns the user's own folder of Claude Code. A program that names its own Home gets nothing from there.
func (c *Config) claudeHome() string {
	if c.sources.Home != "" {
		return ""
	}
	dir, _ := absolute(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), "~/.claude")) // with no home there is none
	return dir
}

// readClaude reads the settings files of the user, of the folders above the workspace, and of the workspace.
func (c *Config) readClaude(ctx context.Context, ws *work.Space) error {
	at := claudefile.Place{Workspace: filepath.ToSlash(ws.Dir())}
	if home, err := os.UserHomeDir(); err == nil && ws.Info().Local {
		at.Home = filepath.ToSlash(disk.RealPath(home))
	}
	faults := []error{c.readOwnClaude(ws, at)}
	for _, up := range append(foldersAbove(ws), "") {
		at.Below = strings.TrimPrefix(strings.TrimPrefix(at.Workspace, filepath.ToSlash(ws.Abs(up))), "/")
		for _, name := range claudeNames {
			isOwn := ws.Info().Local && c.claudeHome() != "" && sameFile(ws.Abs(up+name), filepath.Join(c.claudeHome(), "settings.json"))
			file := readProjectFile(ctx, ws, up+name, host.InProject)
			if file != nil && !isOwn {
				faults = append(faults, c.addClaude(ws, claudeSettings{gate: file}, at))
			}
		}
	}
	return errors.Join(faults...)
}

func (c *Config) readOwnClaude(ws *work.Space, at claudefile.Place) error {
	if c.claudeHome() == "" || !isFolder(c.claudeHome()) {
		return nil
	}
	path := filepath.Join(c.claudeHome(), "settings.json")
	content, err := textfile.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return c.addClaude(ws, claudeSettings{gate: &Gated{File: trust.File{Name: path, Content: content}, Err: err}, isOwn: true}, at)
}

func (c *Config) addClaude(ws *work.Space, s claudeSettings, at claudefile.Place) (err error) {
	g := s.gate
	if g.Err != nil { // going on would drop its restrictions
		return fmt.Errorf("%s: %w", g.Name, g.Err)
	}
	s.Settings, err = claudefile.Parse(g.Name, g.Content)
	if err != nil {
		return err
	}
	s.hidden = s.Locate(at)
	for _, rule := range s.Allow {
		g.NeedsTrust = append(g.NeedsTrust, Setting{Key: "permissions.allow", Value: rule.Source, Origin: g.Name})
	}
	for _, h := range s.Hooks {
		g.NeedsTrust = append(g.NeedsTrust, Setting{Key: h.Key, Value: h.Command.Line, Origin: g.Name})
		if s.where(h) != hook.Inside && !slices.Contains(g.Unconfined, h.Key) {
			g.Unconfined = append(g.Unconfined, h.Key)
		}
	}
	if at.Below != "" {
		s.gate = nil
	} else if len(g.NeedsTrust) > 0 {
		var fault error
		g.Trusted, fault = c.trustStore().Trusts(ws.Location(), g.File)
		c.Project.Settings, c.Project.trustFault = append(c.Project.Settings, g), cmp.Or(c.Project.trustFault, fault)
	}
	c.Project.claude = append(c.Project.claude, s)
	return nil
}

// where is as for the hooks of our own files. A Stop hook runs the project's code just as a gate does.
func (s claudeSettings) where(h claudefile.Hook) hook.Where {
	if !s.isOwn && h.Command.Event == hook.AgentComplete {
		return hook.Inside
	}
	return Hook{}.where(h.Command.Event, !s.isOwn)
}

func (c *Config) claudeGuardrails() (guardrails []guard.Guardrail) {
	for _, s := range c.Project.claude {
		guardrails = append(guardrails, s.Guardrails()...)
	}
	return guardrails
}

func (c *Config) claudeHooks() (hooks []claudefile.Hook) {
	for _, s := range c.Project.claude {
		if !s.trusted() || c.sources.OtherProjects {
			continue
		}
		for _, h := range s.Hooks {
			h.Command.Where, h.Command.Sandbox, h.Command.PassEnv = s.where(h), c.sandboxConfig(), c.Commands.PassEnv
			hooks = append(hooks, h)
		}
	}
	return hooks
}

// Approver puts the trusted allow rules in front of an approver. They answer the questions of the mode and about
// dangerous commands, and never those of a rule or a hook. Under confirm-all they answer nothing.
func (c *Config) Approver(mode guard.Mode, ask guard.Approver) guard.Approver {
	var rules []claudefile.Rule
	for _, s := range c.Project.claude {
		if s.trusted() {
			rules = append(rules, s.Allow...)
		}
	}
	if len(rules) == 0 || ask == nil || mode == guard.ConfirmAll {
		return ask
	}
	return func(ctx context.Context, action guard.Action, why guard.Verdict) error {
		isRoutine := why.Rule == "confirm_mode" && why.Reason != string(guard.ConfirmAll) || why.Rule == "" && action.Effect.Command != nil
		if isRoutine && claudefile.Allows(ctx, rules, action) {
			guard.DecidedBy(ctx, "an allow rule")
			return nil
		}
		return ask(ctx, action, why)
	}
}

// claudePaths returns the files that a run may not change, and the paths outside the workspace that it may not read.
func (c *Config) claudePaths() (readOnly, private []string) {
	readOnly = slices.Clone(claudeNames) // also if they do not exist: Claude Code would run the hooks of a new one, with no sandbox
	for _, s := range c.Project.claude {
		readOnly, private = append(readOnly, s.Name), append(private, s.hidden...)
	}
	return readOnly, private
}

// warnOfClaude names each guard of those files that is not in force.
func (c *Config) warnOfClaude() {
	for _, s := range c.Project.claude {
		for _, fault := range s.Faults {
			c.warn("%s", fault)
		}
		guards := slices.ContainsFunc(s.Hooks, func(h claudefile.Hook) bool { return h.Command.Event == hook.PreToolUse })
		switch {
		case s.trusted(), len(s.Hooks) == 0, s.isOwn && !guards:
		case s.gate == nil:
			c.warn("the hooks in %s are left out, as they are for its own folder and this workspace is below that", s.Name)
		default:
			c.warn("left out until you run architect trust: the hooks in %s", s.Name)
		}
	}
}

func (c *Config) claudeFiles() (files []skill.File) {
	for _, s := range c.Project.claude {
		file := skill.File{Path: s.Name, Loaded: true, Note: "rules and hooks"}
		switch {
		case s.trusted() || len(s.Hooks)+len(s.Allow) == 0:
		case s.gate == nil:
			file.Loaded, file.Note = false, "its deny and ask rules hold, but the rest is for its own folder, and this workspace is below that"
		default:
			file.Loaded, file.Note = false, "its deny and ask rules hold, and the rest of "+waitsForTrust
		}
		if file.Loaded && len(s.Skipped) > 0 {
			file.Note += ", without the hooks on " + strings.Join(s.Skipped, ", ")
		}
		files = append(files, file)
		for _, fault := range s.Faults {
			files = append(files, skill.File{Path: s.Name, Note: strings.TrimPrefix(fault, s.Name+": ")})
		}
	}
	return files
}
