// Package shellscan works out, from a parsed shell command, how much harm it can do, which files it names
// and which scripts it runs.
// Whatever it cannot parse or resolve is dangerous.
package shellscan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

const (
	// MaxLine is the longest command. Linux takes no longer argument than 128 KiB.
	MaxLine   = 100_000
	maxDepth  = 200
	maxEffort = 50_000 // commands, paths and folder entries looked at
	maxDirs   = 8
)

// A Report is what is known of a command before it runs.
type Report struct {
	Class   tool.Class
	Why     string // what made it dangerous
	Blocked string // why it may never run
	// Irreversible is what it does that neither a sandbox nor undo fully covers, and DropsGit says that it deletes .git.
	Irreversible string
	DropsGit     bool
	// Test says that its success means that tests passed, and MoreAfterTest that other commands follow those.
	Test, MoreAfterTest bool
	// Reads and Writes are paths in the workspace. A folder in Reads is read with all that it holds.
	Reads, Writes []string
	// Parts holds each simple command, also without its quotes, wrappers and folder.
	Parts []string
}

// Describe returns command with what the report knows of it.
func (r Report) Describe(command tool.Command) tool.Command {
	command.Class, command.Writes, command.Irreversible = r.Class, r.Writes, r.Irreversible
	command.Test, command.MoreAfterTest = r.Test, r.MoreAfterTest
	command.Parts = append([]string{}, r.Parts...) // never nil, which would mean that it has not been scanned
	return command
}

// Command classifies command.Line as run in command.Dir with command.Env, in the workspace of ctx.
// A command that starts with the words of an entry in safe is safe.
func Command(ctx context.Context, command tool.Command, safe []string) Report {
	a := &analysis{ctx: ctx, ws: work.From(ctx), safe: safe, known: map[string]host.Entry{}, Report: Report{Class: tool.Safe}}
	for _, pair := range command.Env {
		name, _, _ := strings.Cut(pair, "=")
		a.env = append(a.env, name)
	}
	if len(command.Line) > MaxLine {
		return Report{Class: tool.Dangerous, Blocked: fmt.Sprintf("it is longer than %d bytes; put long text in a file", MaxLine)}
	}
	ending := a.script(command.Line, []string{command.Dir})
	a.Test, a.MoreAfterTest = ending.test && !a.derailed, ending.more
	a.checkPath(command.Dir)
	if a.effort > maxEffort {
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
	ctx   context.Context
	ws    *work.Space
	safe  []string
	env   []string              // the names of the variables that the call sets
	known map[string]host.Entry // what is at each path that has been looked at

	depth, effort int
	seen          int  // bytes of commands, which wrappers and patterns multiply
	faults        int  // how often something was found dangerous
	derailed      bool // the exit status, or what a name runs, is no longer what it seems
	pipefail      bool // a pipeline fails if any part does
	fileList      bool // the input of the statement at hand is a list of the workspace's files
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
	a.effort++
	a.depth++
	if a.depth > maxDepth || a.seen > 20*MaxLine {
		a.block(tooComplex)
		return false
	}
	return true
}

func (a *analysis) leave() { a.depth-- }
