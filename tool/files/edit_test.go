package files_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/workspace"
)

type (
	args = filetest.Args
	tree = filetest.Files
)

var read, write, edit, patch, remove = files.Read(), files.Write(), files.Edit(), files.Patch(), files.Delete()

func TestEditTouchesOnlyTheBytesAskedFor(t *testing.T) {
	for name, c := range map[string]struct{ before, old, new, after string }{
		"CRLF":                      {"a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n"},
		"CRLF, one line to two":     {"a\r\nb\r\n", "b", "b\nc", "a\r\nb\r\nc\r\n"},
		"CRLF, from a line end":     {"a\r\nb\r\nc\r\n", "\nb", "", "a\r\nc\r\n"},
		"CRLF spelled out":          {"a\r\nb\r\n", "a\r\nb\r\n", "a\nb\n", "a\nb\n"},
		"CRLF in old only":          {"a\r\nb\r\n", "a\r\nb", "a\nx\ny", "a\r\nx\r\ny\r\n"},
		"CRLF in part of new":       {"a\r\nb\r\n", "a\nb", "a\r\nx\nb", "a\r\nx\r\nb\r\n"},
		"CRLF edit, LF file":        {"a\nb\n", "a\r\nb\r\n", "a\r\nx\r\n", "a\nx\n"},
		"Latin-1 in the line":       {"caf\xe9 1 \xf1u\n", "caf\uFFFD 1 \uFFFDu", "\uFFFDu 2 caf\uFFFD", "\xf1u 2 caf\xe9\n"},
		"mixed ends":                {"a\r\nb\nc\r\nd\n", "a\nb\nc\nd\n", "a\nB\nc\nd\n", "a\r\nB\nc\r\nd\n"},
		"exact beats loose":         {"a\r\nb\r\na\nb\n", "a\nb", "x", "a\r\nb\r\nx\n"},
		"BOM":                       {"\uFEFFone", "one", "two", "\uFEFFtwo"},
		"Latin-1 in the context":    {"caf\xe9\nx\n", "caf\uFFFD\nx", "caf\uFFFD\ny", "caf\xe9\ny\n"},
		"Latin-1 before the match":  {"\xe9\xe9 x \xe9\r\n", "x", "y", "\xe9\xe9 y \xe9\r\n"},
		"spaces for tabs":           {"{\n\tif a {\n\t\tb\n\t}\n}\n", "    if a {\n        b", "    if a {\n        if c {\n            b", "{\n\tif a {\n\t\tif c {\n\t\t\tb\n\t}\n}\n"},
		"tabs for spaces":           {"a:\n  b:\n    c\n", "\tb:\n\t\tc\n", "\tb:\n\t\td:\n\t\t\te\n", "a:\n  b:\n    d:\n      e\n"},
		"dedented":                  {"def f():\n    if a:\n        b\n", "if a:\n    b", "if a:\n    b\nc", "def f():\n    if a:\n        b\n    c\n"},
		"dedented, with spaces":     {"{\n\ta\n\tb\n}\n", "a\nb", "a\nif c {\n    b\n}", "{\n\ta\n\tif c {\n\t\tb\n\t}\n}\n"},
		"first line unindented":     {"{\n\ta\n\tb\n}\n", "a\n    b", "x\n    b\n    c", "{\n\tx\n\tb\n\tc\n}\n"},
		"dedented, spaces for tabs": {"\t\ta\n", "    a", "    if b {\n        a\n    }", "\t\tif b {\n\t\t\ta\n\t\t}\n"},
		"dedented, tabs for spaces": {"f:\n    g:\n        a\n", "\ta", "\tif b:\n\t\ta", "f:\n    g:\n        if b:\n            a\n"},
		"trailing space stays":      {"a  \nb\n", "a\nb\n", "a\nc\n", "a  \nc\n"},
		"no expansion":              {"a", "a", `$0 \0`, `$0 \0`},
	} {
		t.Run(name, func(t *testing.T) {
			p := filetest.New(t, tree{"f": c.before})
			p.OK(edit, args{"path": "f", "old_str": c.old, "new_str": c.new})
			is.New(t).Equal(fmt.Sprintf("%q", p.Read("f")), fmt.Sprintf("%q", c.after))
		})
	}
}

func TestEditRefusesRatherThanGuess(t *testing.T) {
	for name, c := range map[string]struct{ before, old, new, why string }{
		"twice":           {"x\ny\nx\n", "x", "z", "lines 1, 3"},
		"overlapping":     {"aaa", "aa", "b", "more than once"},
		"twice, loosely":  {"\ta\n\tb\n\ta\n\tb\n", "  a\n  b", "  c", "more than once"},
		"other nesting":   {"if a:\n    b\n    c\n", "    b\nc", "    d\nc", "not in the file"},
		"near miss":       {"one\ntwo\nlimit = 30\n", "limit = 60", "x", "     3\tlimit = 30"},
		"empty":           {"a", "", "b", "empty"},
		"no change":       {"a", "a", "a", "the same"},
		"lossy":           {"caf\xe9 1\n", "caf\uFFFD 1", "th\uFFFD 1", "not UTF-8"},
		"lossy, two ways": {"\xe9 \xe8\n", "\uFFFD \uFFFD", "\uFFFD", "not UTF-8"},
		"torn UTF-16":     {"\xff\xfea\x00b", "a", "b", "UTF-16"},
		"half a pair":     {"\xff\xfea\x00\x00\xd8", "a", "b", "UTF-16"},
		"UTF-32":          {"\xff\xfe\x00\x00a\x00\x00\x00", "a", "b", "binary"},
		"binary":          {"a\x00", "a", "b", "binary"},
		"numbered new":    {"a\n", "a", "     1\tb", "line numbers"},
		"numbered old":    {"a\n", "     1\ta", "b", "line numbers"},
	} {
		t.Run(name, func(t *testing.T) {
			p := filetest.New(t, tree{"f": c.before})
			p.Refused(edit, args{"path": "f", "old_str": c.old, "new_str": c.new}, c.why)
			is.New(t).Equal(p.Read("f"), c.before)
		})
	}
}

func TestReplaceAllKeepsEachLineEnd(t *testing.T) {
	p := filetest.New(t, tree{"f": "a\r\nb\r\na\nb\n"})
	p.OK(edit, args{"path": "f", "old_str": "a\nb", "new_str": "c\nd", "replace_all": true})
	is.New(t).Equal(p.Read("f"), "c\r\nd\r\nc\nd\n")
}

func TestEditKeepsModeAndLink(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, tree{"run": "a"})
	is.NoErr(os.Chmod(p.Path("run"), 0o777))
	p.Link("alias", "run")
	p.OK(edit, args{"path": "alias", "old_str": "a", "new_str": "b"})
	is.Equal(p.Snapshot()["run"], `-rwxrwxrwx "b"`)
	is.True(strings.HasPrefix(p.Snapshot()["alias"], "L"))
}

func TestRacingEditsLoseNothing(t *testing.T) {
	p := filetest.New(t, tree{"f": "end\n"})
	var wg sync.WaitGroup
	for n := range 8 {
		session := filetest.Open(t, p.Dir())
		wg.Go(func() {
			for session.Call(edit, args{"path": "f", "old_str": "end", "new_str": fmt.Sprintf("%d\nend", n)}).Failed {
				t.Log("lost a race, and was told")
			}
		})
	}
	wg.Wait()
	is.New(t).Equal(strings.Count(p.Read("f"), "\n"), 9)
}

func TestOverwriteNeedsThePresentContentSeen(t *testing.T) {
	p := filetest.New(t, tree{"f": "one\n"})
	overwrite := args{"path": "f", "content": "mine\n"}
	p.Refused(write, overwrite, "read it first")
	p.OK(edit, args{"path": "f", "old_str": "one", "new_str": "two"})
	p.OK(write, args{"path": "f", "content": "more\n", "mode": "append"})
	p.Refused(write, overwrite, "read it first") // an edit or an append shows nothing
	p.OK(read, args{"path": "f"})
	p.In(p.Workspace).Refused(write, overwrite, "read it first") // another session
	p.Write("f", "the user's\n")
	p.Refused(write, overwrite, "read it first")
	p.OK(read, args{"path": "./f"})
	p.OK(edit, args{"path": "f", "old_str": "user", "new_str": "owner"})
	p.OK(write, overwrite)
	p.OK(write, args{"path": "f", "content": "again\n"})
}

func TestOverwriteNeedsEveryPageSeen(t *testing.T) {
	p := filetest.New(t, tree{"f": strings.Repeat("line\n", 1200)})
	overwrite := args{"path": "f", "content": "mine\n"}
	p.OK(read, args{"path": "f"})
	p.Refused(write, overwrite, "offset 501")
	p.OK(read, args{"path": "f", "offset": 1001})
	p.Refused(write, overwrite, "offset 501")
	p.Write("f", strings.Repeat("LINE\n", 1200))
	p.OK(read, args{"path": "f", "offset": 501})
	p.Refused(write, overwrite, "offset 1,") // the other pages were of other content
	p.OK(read, args{"path": "f", "offset": 900})
	p.OK(read, args{"path": "f"})
	p.OK(write, overwrite)
}

func TestATildeIsNotTakenForAFolderName(t *testing.T) {
	filetest.New(t, nil).Refused(write, args{"path": "~/.bashrc", "content": "x"}, "outside the workspace")
}

func TestWriteKeepsTheStyleOfAFile(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, tree{"f": "\uFEFFa\r\ncaf\xe9\r\n"})
	page := p.OK(read, args{"path": "f"})
	p.Refused(write, args{"path": "f", "content": page}, "line numbers")
	p.OK(write, args{"path": "f", "content": "b\ncaf\uFFFD\nc\n"})
	p.OK(write, args{"path": "f", "content": "d\n", "mode": "append"})
	is.Equal(p.Read("f"), "\uFEFFb\r\ncaf\xe9\r\nc\r\nd\r\n")
	p.OK(write, args{"path": "new/table.tsv", "content": "1\ta\n2\tb\n"})
	is.Equal(p.Read("new/table.tsv"), "1\ta\n2\tb\n")
	p.Refused(write, args{"path": "f/below", "content": ""}, "not a folder")
	p.Refused(write, args{"path": "new", "content": ""}, "is a folder")
}

func TestDelete(t *testing.T) {
	is := is.New(t)
	filetest.New(t, tree{"f": ""}).Refused(remove, args{"path": "f"}, "allow_delete")
	p := filetest.New(t, tree{"dir/f": "x", "private/.env": ""}, workspace.WithDelete())
	p.Link("alias", "dir/f")
	p.OK(remove, args{"path": "alias"})
	is.Equal(p.Read("dir/f"), "x") // the link went, not its target
	p.Refused(remove, args{"path": "dir"}, "not empty")
	p.Refused(remove, args{"path": "private"}, "not empty")
	p.Refused(remove, args{"path": "."}, "workspace itself")
	p.OK(remove, args{"path": "dir/f"})
	p.OK(remove, args{"path": "dir"})
	p.Refused(remove, args{"path": "dir"}, "does not exist")
}

func TestAMissDoesNotQuoteAHiddenFile(t *testing.T) {
	p := filetest.New(t, tree{"pay": "salary = 100\n"})
	p.Ctx = work.Restrict(p.Ctx, work.Restriction{Hides: func(name string) bool { return name == "pay" }})
	p.Refused(edit, args{"path": "pay", "old_str": "salary = 0", "new_str": "x"}, "off limits")
	p.Refused(patch, args{"path": "pay", "patch": "@@\n-salary = 0\n+x\n"}, "off limits")
}
