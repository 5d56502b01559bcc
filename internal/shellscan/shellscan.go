// Package shellscan works out, from a parsed shell command, how much harm it can do, which files it names
// and which scripts it runs.
// Whatever it cannot parse or resolve is dangerous.
package shellscan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

const (
	// MaxLine is the longest command. Linux takes no longer argument than 128 KiB.
	MaxLine  = 100_000
	maxDepth = 200
	maxWork  = 50_000 // commands, paths and folder entries looked at
	maxDirs  = 8
)

// A Report is what is known of a command before it runs.
type Report struct {
	Class   tool.Class
	Why     string // what made it dangerous
	Blocked string // why it may never run
	// Irreversible is what it does that neither a sandbox nor undo fully covers, and DropsGit says that it deletes .git.
	Irreversible string
	DropsGit     bool
	// Deletes holds the paths in the workspace that it names for deletion, other than build output.
	Deletes []string
	Test    bool
	// Reads and Writes are paths in the workspace. A folder in Reads is read with all that it holds.
	Reads, Writes []string
	// Commands holds each simple command, also without its quotes, wrappers and folder.
	Commands []string
	// Text is what the command spells out and sends to a file, with echo, printf or a here-document.
	Text []string
	// Edits says that it writes such text, or changes a file in place.
	Edits bool

	shadowed bool // PATH finds one of its programs in the workspace
}

// Command classifies command.Line as run in command.Dir with command.Env, in the workspace of ctx.
// A command that starts with the words of an entry in safe is safe.
func Command(ctx context.Context, command tool.Command, safe []string) Report {
	a := &analysis{ctx: ctx, ws: workspace.From(ctx), safe: safe, Report: Report{Class: tool.Safe}}
	for _, pair := range command.Env {
		name, _, _ := strings.Cut(pair, "=")
		a.env = append(a.env, name)
	}
	if len(command.Line) > MaxLine {
		return Report{Class: tool.Dangerous, Blocked: fmt.Sprintf("it is longer than %d bytes; put long text in a file", MaxLine)}
	}
	a.Test = a.script(command.Line, []string{command.Dir}).test && !a.derailed
	a.checkPath(command.Dir)
	if a.work > maxWork {
		a.dangerous("it names too many files to check")
	}
	for _, list := range []*[]string{&a.Reads, &a.Writes} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return a.Report
}

type analysis struct {
	programs *programs // nil unless they are wanted
	Report
	ctx  context.Context
	ws   *workspace.Workspace
	safe []string
	env  []string // the names of the variables that the call sets

	depth, work int
	seen        int  // bytes of commands, which wrappers and patterns multiply
	faults      int  // how often something was found dangerous
	derailed    bool // the exit status, or what a name runs, is no longer what it seems
	pipefail    bool // a pipeline fails if any part does
	listed      bool // the input of the statement at hand is a list of the workspace's files

	typed []string // text that was spelled out, and is not yet known to reach a file
	sinks int      // how many files output went to
}

func (a *analysis) dev() {
	if a.Class == tool.Safe {
		a.Class = tool.Dev
	}
}

func (a *analysis) dangerous(format string, args ...any) {
	a.faults++
	if a.Class != tool.Dangerous {
		a.Class, a.Why = tool.Dangerous, fmt.Sprintf(format, args...)
	}
}

func (a *analysis) block(why string) {
	a.dangerous("%s", why)
	if a.Blocked == "" {
		a.Blocked = why
	}
}

// enter bounds the recursion. What lies deeper goes unchecked, so it may not run.
func (a *analysis) enter() bool {
	a.work++
	if a.depth++; a.depth > maxDepth || a.seen > 20*MaxLine {
		a.block(tooComplex)
		return false
	}
	return true
}

func (a *analysis) leave() { a.depth-- }
