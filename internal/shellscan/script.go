package shellscan

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A flow is where the shell may stand after a statement, and what its success proves.
type flow struct {
	ok, any []string // folders, after success and after any ending
	test    bool
	more    bool // other commands follow the tests
}

// nowhere stands for a folder that is not known.
const nowhere = "\x00"

func stay(dirs []string) flow { return flow{ok: dirs, any: dirs} }

func union(a, b []string) []string {
	dirs := slices.Concat(a, b)
	slices.Sort(dirs)
	dirs = slices.Compact(dirs)
	if len(dirs) > maxDirs {
		return []string{nowhere}
	}
	return dirs
}

func (a *analysis) script(line string, dirs []string) flow {
	if strings.ContainsAny(line, "\x00\r") { // the parser drops these, and the shell does not
		a.dangerous("it holds a control character")
	}
	a.seen += len(line)
	if a.seen > 20*MaxLine {
		a.block(tooComplex)
		return stay(dirs)
	}
	// A shell runs the statements before a syntax error, so those count too.
	var stmts []*syntax.Stmt
	var fault error
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(line)) { // after an error, a break makes it panic
		fault = cmp.Or(fault, err)
		if fault == nil {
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
	if a.depth == 0 && len(stmts) > 0 {
		words := firstWords(stmts[0], syntax.AndStmt)
		a.pipefail = strictMode().MatchString(strings.Join(words, " ")) && slices.Contains(words, "pipefail")
	}
	return a.list(stmts, dirs)
}

// firstWords returns the words of the command that starts a chain of op, unless it runs in the background.
func firstWords(s *syntax.Stmt, op syntax.BinCmdOperator) (words []string) {
	if s.Background || s.Coprocess || s.Disown {
		return nil
	}
	switch cmd := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		if cmd.Op == op {
			return firstWords(cmd.X, op)
		}
	case *syntax.CallExpr:
		for _, word := range cmd.Args {
			words = append(words, source(word))
		}
	}
	return words
}

// listsFiles reports a command that prints nothing but the names of files.
func listsFiles(s *syntax.Stmt) bool {
	words := firstWords(s, syntax.AndStmt)
	_, simple := s.Cmd.(*syntax.CallExpr)
	return simple && len(words) > 1 && flag(words, "-printf -ls --format") == "" && (words[0] == "find" || words[0] == "git" && words[1] == "ls-files")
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
	a.fileList = a.fileList && len(s.Redirs) == 0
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
		inner := a.list(cmd.Stmts, dirs)
		return flow{dirs, dirs, inner.test, inner.more}
	case *syntax.IfClause:
		return stay(a.nested(cmd, dirs))
	case *syntax.DeclClause:
		if cmd.Variant.Value != "export" {
			a.dangerous("it declares a variable")
			a.derailed = true
		}
		a.nested(cmd, dirs)
		a.env = append(a.env, a.assigned(cmd.Args)...)
		a.checkEnv(a.env)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return a.stmt(cmd.Stmt, dirs)
		}
	default:
		if f, ok := cmd.(*syntax.FuncDecl); ok && forksItself(f) {
			a.block("it is a fork bomb")
		}
		a.dangerous("it uses a loop, a function or other syntax that cannot be checked")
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
		return flow{y.ok, union(x.any, y.any), x.test || y.test, y.more || x.test && !y.test}
	case syntax.OrStmt:
		y := a.stmt(cmd.Y, x.any)
		return flow{union(x.ok, y.ok), union(x.any, y.any), x.test && y.test, x.more || y.more}
	}
	if downloads(cmd.X) && runsInput(cmd.Y) {
		a.block(runsDownload)
	}
	_, simple := cmd.Y.Cmd.(*syntax.CallExpr)
	a.fileList = simple && listsFiles(cmd.X)
	y := a.stmt(cmd.Y, dirs)
	a.fileList = false
	return flow{dirs, dirs, y.test || x.test && a.pipefail, x.more || y.more}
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

// assigned returns the names of the variables that are set.
func (a *analysis) assigned(assigns []*syntax.Assign) (names []string) {
	for _, assign := range assigns {
		if assign.Name == nil || assign.Index != nil || assign.Array != nil || assign.Value != nil && !plain(assign.Value.Parts, true) {
			a.dangerous("it sets a variable in a way that cannot be checked")
			a.derailed = true
			continue
		}
		names = append(names, assign.Name.Value)
	}
	return names
}

func (a *analysis) call(call *syntax.CallExpr, dirs []string) flow {
	a.nested(call, dirs)
	env := slices.Concat(a.env, a.assigned(call.Assigns))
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
		f = flow{union(f.ok, next.ok), union(f.any, next.any), f.test && next.test, false}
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
			if r.N != nil && r.N.Value != "0" { // a redirect to /dev/stdout would then empty it
				a.dangerous("it opens %s in the place of an output", target.text)
			}
			a.read(target, dir)
		default:
			a.sink(target, dir, r.Op == syntax.AppOut || r.Op == syntax.AppAll)
		}
	}
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
