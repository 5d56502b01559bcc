// Package classify works out, from a parsed shell command, how much harm it can do and which files it names.
// Whatever it cannot parse or resolve is dangerous.
package classify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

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
	Test    bool
	// Reads and Writes are paths in the workspace. A folder in Reads is read with all that it holds.
	Reads, Writes []string
	// Commands holds each simple command, also without its quotes, wrappers and folder.
	Commands []string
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
	Report
	ctx  context.Context
	ws   *workspace.Workspace
	safe []string
	env  []string // the names of the variables that the call sets

	depth, work int
	seen        int  // bytes of commands, which wrappers and patterns multiply
	faults      int  // how often something was found dangerous
	derailed    bool // the exit status, or what a name runs, is no longer what it seems
}

// A flow is where the shell may stand after a statement, and what its success proves.
type flow struct {
	ok, any []string // folders, after success and after any ending
	test    bool
}

// nowhere stands for a folder that is not known.
const nowhere = "\x00"

func stay(dirs []string) flow { return flow{ok: dirs, any: dirs} }

func union(a, b []string) []string {
	dirs := slices.Concat(a, b)
	slices.Sort(dirs)
	if dirs = slices.Compact(dirs); len(dirs) > maxDirs {
		return []string{nowhere}
	}
	return dirs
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

func (a *analysis) script(line string, dirs []string) flow {
	if strings.ContainsAny(line, "\x00\r") { // the parser drops these, and the shell does not
		a.dangerous("it holds a control character")
	}
	if a.seen += len(line); a.seen > 20*MaxLine {
		a.block(tooComplex)
		return stay(dirs)
	}
	// A shell runs the statements before a syntax error, so those count too.
	var stmts []*syntax.Stmt
	var fault error
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(line)) { // after an error, a break makes it panic
		if fault = cmp.Or(fault, err); fault == nil {
			stmts = append(stmts, stmt)
		}
	}
	if fault != nil {
		a.dangerous("it could not be parsed (%v)", fault)
		a.derailed = true
		a.unparsed(line)
	}
	if continuedComment().MatchString(line) {
		a.dangerous("a comment in it may end in a backslash, which shells read differently")
	}
	return a.list(stmts, dirs)
}

func (a *analysis) list(stmts []*syntax.Stmt, dirs []string) flow {
	f := stay(dirs)
	for _, stmt := range stmts {
		f = a.stmt(stmt, f.any)
	}
	return f
}

func (a *analysis) stmt(s *syntax.Stmt, dirs []string) flow {
	defer a.leave()
	if !a.enter() {
		return stay(dirs)
	}
	for _, r := range s.Redirs {
		a.nested(r, dirs)
		for _, dir := range dirs {
			a.redirect(s, r, dir)
		}
	}
	f := a.command(s.Cmd, dirs)
	switch {
	case s.Background || s.Coprocess || s.Disown:
		return stay(dirs)
	case s.Negated:
		return stay(f.any)
	}
	return f
}

func (a *analysis) command(cmd syntax.Command, dirs []string) flow {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return a.call(cmd, dirs)
	case *syntax.BinaryCmd:
		return a.binary(cmd, dirs)
	case *syntax.Block:
		return a.list(cmd.Stmts, dirs)
	case *syntax.Subshell:
		return flow{dirs, dirs, a.list(cmd.Stmts, dirs).test}
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return a.stmt(cmd.Stmt, dirs)
		}
	default:
		if f, ok := cmd.(*syntax.FuncDecl); ok && forksItself(f) {
			a.block("it is a fork bomb")
		}
		a.dangerous("it uses a loop, condition, function or declaration")
		a.derailed = true
		return stay(a.nested(cmd, dirs))
	}
	return stay(dirs)
}

func (a *analysis) binary(cmd *syntax.BinaryCmd, dirs []string) flow {
	x := a.stmt(cmd.X, dirs)
	switch cmd.Op {
	case syntax.AndStmt:
		y := a.stmt(cmd.Y, x.ok)
		return flow{y.ok, union(x.any, y.any), x.test || y.test}
	case syntax.OrStmt:
		y := a.stmt(cmd.Y, x.any)
		return flow{union(x.ok, y.ok), union(x.any, y.any), x.test && y.test}
	}
	if downloads(cmd.X) && runsInput(cmd.Y) {
		a.block(runsDownload)
	}
	return flow{dirs, dirs, a.stmt(cmd.Y, dirs).test}
}

// nested classifies the statements inside node, and returns the folders that they may lead to.
func (a *analysis) nested(node syntax.Node, dirs []string) []string {
	syntax.Walk(node, func(n syntax.Node) bool {
		stmt, ok := n.(*syntax.Stmt)
		if ok {
			dirs = union(dirs, a.stmt(stmt, dirs).any)
		}
		return !ok
	})
	return dirs
}

func (a *analysis) call(call *syntax.CallExpr, dirs []string) flow {
	a.nested(call, dirs)
	env := slices.Clone(a.env)
	for _, assign := range call.Assigns {
		if assign.Name == nil || assign.Index != nil || assign.Array != nil || assign.Value != nil && !literal(assign.Value) {
			a.dangerous("it sets a variable to a value that is not known before it runs")
			continue
		}
		env = append(env, assign.Name.Value)
	}
	if len(call.Args) == 0 {
		a.dangerous("it sets a shell variable")
		a.derailed = true
		return stay(dirs)
	}
	if runsText(call) && downloads(call) {
		a.block(runsDownload)
	}
	f := flow{test: true}
	for _, dir := range dirs {
		c := invocation{dir: dir, env: env}
		for _, word := range call.Args {
			c.args = append(c.args, a.expand(word, dir)...)
		}
		next := stay([]string{dir})
		if len(c.args) > 0 && (c.args[0].text == "cd" || c.args[0].text == "pushd") {
			next = a.cd(c)
		} else {
			next.test = a.run(c)
		}
		f = flow{union(f.ok, next.ok), union(f.any, next.any), f.test && next.test}
	}
	return f
}

func (a *analysis) redirect(s *syntax.Stmt, r *syntax.Redirect, dir string) {
	if r.N != nil && !isNumber(r.N.Value) {
		a.dangerous("a redirect sets a shell variable")
	}
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		if !literal(r.Word) || r.Hdoc != nil && !literal(r.Hdoc) {
			a.dangerous("its input is not known before it runs")
		}
		if r.Hdoc != nil && runsInput(s) {
			a.script(source(r.Hdoc), []string{dir})
		}
		return
	case syntax.RdrAll, syntax.AppAll:
		// To sh, &> ends the command, and what follows is another.
		if call, ok := s.Cmd.(*syntax.CallExpr); ok && call.End().After(r.Pos()) {
			a.dangerous("words follow &>, which shells read differently")
		}
	}
	for _, target := range a.expand(r.Word, dir) {
		duplicate := r.Op == syntax.DplIn || r.Op == syntax.DplOut
		switch {
		case duplicate && (target.text == "-" || isNumber(target.text)):
		case r.Op == syntax.RdrIn || r.Op == syntax.DplIn:
			a.read(target, dir)
		default:
			appends := r.Op == syntax.AppOut || r.Op == syntax.AppAll
			if a.write(target, dir) && !appends {
				a.dangerous("it overwrites %s", target.text)
			}
		}
	}
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
