package files_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool/workspace"
)

const twice = "a\nx\nb\na\nx\nb\n"

func TestPatchAsModelsWriteIt(t *testing.T) {
	for name, c := range map[string]struct{ before, patch, after string }{
		"wrong numbers":        {"a\nb\nc\n", "@@ -9,1 +9,7 @@\n a\n-b\n+B\n c\n", "a\nB\nc\n"},
		"prose and fence":      {"a\nb\n", "Here:\n```diff\n@@\n a\n-b\n+B\n```\nDone.", "a\nB\n"},
		"stated line decides":  {twice, "@@ -4,3 +4,3 @@\n a\n-x\n+y\n b\n", "a\nx\nb\na\ny\nb\n"},
		"anchor decides":       {"f:\n  x\ng:\n  x\nh:\n  x\n", "*** Begin Patch\n*** Update File: f\n@@ g:\n-  x\n+  y\n*** End Patch", "f:\n  x\ng:\n  y\nh:\n  x\n"},
		"end of file decides":  {twice, "*** Begin Patch\n*** Update File: f\n-x\n+y\n b\n*** End of File\n*** End Patch", "a\nx\nb\na\ny\nb\n"},
		"out of order":         {"a\nb\nc\n", "@@\n b\n-c\n+C\n@@\n-a\n+A\n b\n", "A\nb\nC\n"},
		"CRLF file":            {"\uFEFFa\r\nb\r\n", "@@\n-a\n+A\n+B\n b\n", "\uFEFFA\r\nB\r\nb\r\n"},
		"CRLF patch":           {"a\nb\n", "@@\r\n a\r\n-b\r\n+B\r\n", "a\nB\n"},
		"line end changed":     {"a\r\n", "@@ -1 +1 @@\n-a\r\n+a\n", "a\n"},
		"unmarked context":     {"a\n\nb\nc\n", "@@\na\n\n-b\n+B\nc\n\n", "a\n\nB\nc\n"},
		"like a header":        {"-- a\nb\n", "@@\n--- a\n+++ c\n b\n", "++ c\nb\n"},
		"spaces for tabs":      {"{\n\ta\n}\n", "@@\n {\n-    a\n+    b\n+        c\n }\n", "{\n\tb\n\t\tc\n}\n"},
		"stays unended":        {"a\nb", "@@\n b\n+c\n", "a\nb\nc"},
		"gains a line end":     {"a", "@@\n-a\n\\ No newline at end of file\n+a\n", "a\n"},
		"loses its line end":   {"a\n", "@@\n-a\n+a\n\\ No newline at end of file\n", "a"},
		"insertion by number":  {"a\nb\n", "@@ -1,0 +2 @@\n+x\n", "a\nx\nb\n"},
		"insertion at an end":  {"a\nb\n", "@@ -0,0 +1 @@\n+x\n@@ -2,0 +4 @@\n+y\n", "x\na\nb\ny\n"},
		"emptied":              {"a\n", "@@\n-a\n", ""},
		"unmarked, indented":   {"f:\n    a\n    b\n", "@@\n    a\n+    c\n    b\n", "f:\n    a\n    c\n    b\n"},
		"unmarked, changed":    {"f:\n    a\n    b\n", "@@\nf:\n    a\n-    b\n+    c\n", "f:\n    a\n    c\n"},
		"CRLF lines, LF file":  {"a\nb\n", "@@\n a\r\n-b\r\n+c\r\n", "a\nc\n"},
		"CRLF in context only": {"a\r\nb\r\n", "@@\n a\r\n-b\r\n+c\n", "a\r\nc\r\n"},
		"Latin-1":              {"caf\xe9 = 1\n", "@@\n-caf\uFFFD = 1\n+caf\uFFFD = 2\n", "caf\xe9 = 2\n"},
		"no @@":                {"a\nb\n", "--- a/f\n+++ b/f\n a\n-b\n+c\n", "a\nc\n"},
		"a list after it":      {"a\n", "```diff\n@@\n-a\n+b\n```\nThis changes:\n- a to b\n", "b\n"},
		"a list before it":     {"a\n", "Changes:\n- a to b\n---\n@@\n-a\n+b\n", "b\n"},
		"fence as context":     {"a\n```\na\n```sh\n", "````diff\n@@\n-a\n+b\n```sh\n````\nDone.", "a\n```\nb\n```sh\n"},
		"stray last fence":     {"a\n", "@@\n-a\n+b\n```\n\n", "b\n"},
		"fenced envelope":      {"a\n", "```\n*** Begin Patch\n*** Update File: f\n-a\n+b\n*** End Patch\n```\nDone.", "b\n"},
		"two fences":           {"a\nb\nc\n", "```\n@@\n-a\n+A\n```\nand\n```\n@@\n-c\n+C\n```\nDone.", "A\nb\nC\n"},
		"indented whole":       {"a\nb\n", "  --- a/f\n  +++ b/f\n  @@\n   a\n  -b\n  +c\n", "a\nc\n"},
		"git's mail":           {"a\n", "From 1 Mon\n\n---\n f | 2 +-\n\ndiff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n-- \n2.39.0\n\n", "b\n"},
		"sides for names":      {"a\n", "--- original\n+++ modified\n@@\n-a\n+b\n", "b\n"},
		"both forms":           {"a\n", "*** Begin Patch\n*** Update File: f\n--- a/f\n+++ b/f\n@@\n-a\n+b\n***\n*** End Patch ***", "b\n"},
		"diff -u":              {"a\n", "--- f.orig\t2020-01-01\n+++ f\t2020-01-02\n@@ -1 +1 @@\n-a\n+b\n", "b\n"},
	} {
		t.Run(name, func(t *testing.T) {
			p := filetest.New(t, tree{"f": c.before})
			p.OK(patch, args{"path": "f", "patch": c.patch})
			is.New(t).Equal(fmt.Sprintf("%q", p.Read("f")), fmt.Sprintf("%q", c.after))
		})
	}
}

func TestPatchThatDoesNotFitChangesNothing(t *testing.T) {
	const good = "--- /dev/null\n+++ b/new/file\n@@ -0,0 +1 @@\n+n\n"
	const head = good + "--- a/f\n+++ b/f\n"
	for text, why := range map[string]string{
		head + "@@\n a\n-x\n+y\n b\n":                                         "lines 1, 4",
		head + "@@ -2,3 +2,3 @@\n a\n-x\n+y\n b\n":                            "more than one place",
		head + "@@\n-nothing\n+y\n":                                           "hunk 1 of 1",
		head + "@@\n+where\n":                                                 "add context",
		head + "@@\n a\n x\n":                                                 "no line",
		head + "@@ -2 +2 @@\n-x\n+y\n@@ -2 +2 @@\n-x\n+z\n":                   "two hunks",
		good + "```sh\nmake\n```\n":                                           "must start with +",
		"```diff\n" + good + "```sh\nmake\n```\n```":                          "must start with +",
		"*** Begin Patch\n*** Add File: n\n+n\n```\nmake\n```\n*** End Patch": "must start with +",
		"-a\n" + head + "@@ -2 +2 @@\n-x\n+y\n":                               "outside any hunk",
		head + "@@ -0,0 +1,3 @@\n+a\n+y\n+b\n":                                "would repeat",
		"```\n" + head + "@@ -2 +2 @@\n-x\n+y\n```\n+lost\n":                  "outside any hunk",
		good + "unmarked\n":                                                   "must start with +",
		good + "--- /dev/null\n+++ b/f\n@@\n+y\n":                             "exists already",
		good + "--- a/gone\n+++ b/gone\n@@\n+y\n":                             "does not exist",
		good + "--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n":                  "does not remove",
		good + "--- /dev/null\n+++ b/../out\n@@\n+y\n":                        "outside",
		good + "--- /dev/null\n+++ b/.git/config\n@@\n+y\n":                   "off limits",
		good + "--- /dev/null\n+++ b/new/file/below\n@@\n+y\n":                "overlap",
		good + "diff --git a/f b/f\nold mode 100644\nnew mode 100755":         "mode",
		"@@ -1 +1 @@\n-a\n+b\n":                                               "names no file",
		"just words":                                                          "no hunk",
	} {
		p := filetest.New(t, tree{"f": twice}, workspace.WithDelete())
		before := p.Snapshot()
		p.Refused(patch, args{"patch": text}, why)
		is.New(t).Equal(p.Snapshot(), before)
	}
}

func TestPatchAddsDeletesAndRenames(t *testing.T) {
	for form, text := range map[string]string{
		"git": "diff --git a/old b/dir/moved\nsimilarity index 50%\nrename from old\nrename to dir/moved\n--- a/old\n+++ b/dir/moved\n@@ -1 +1 @@\n-a\n+b\n" +
			"diff --git a/gone b/gone\ndeleted file mode 100644\n--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-g\n" +
			"diff --git a/e b/e\nnew file mode 100644\nindex 0000000..e69de29\n" +
			"diff --git \"a/n \\303\\261\" \"b/n \\303\\261\"\nnew file mode 100644\n--- /dev/null\n+++ \"b/n \\303\\261\"\n@@ -0,0 +1,3 @@\n+1\n\n+2\n",
		"envelope": "*** Begin Patch\n*** Update File: old\n*** Move to: dir/moved\n@@\n-a\n+b\n*** Delete File: gone\n*** Add File: e\n*** Add File: n ñ\n+1\n+\n+2\n*** End Patch\n",
	} {
		t.Run(form, func(t *testing.T) {
			is := is.New(t)
			start := tree{"old": "a\n", "gone": "g\n"}
			filetest.New(t, start).Refused(patch, args{"patch": text}, "allow_delete")
			p, want := filetest.New(t, start, workspace.WithDelete()), filetest.New(t, tree{"dir/moved": "b\n", "e": "", "n ñ": "1\n\n2\n"})
			is.NoErr(os.Chmod(p.Path("old"), 0o700))
			is.NoErr(os.Chmod(want.Path("dir/moved"), 0o700))
			p.OK(patch, args{"patch": text})
			is.Equal(p.Snapshot(), want.Snapshot())
		})
	}
}

func TestPatchMayComeBackToAFile(t *testing.T) {
	p := filetest.New(t, tree{"f": "a\n"})
	p.Link("alias", "f")
	p.OK(patch, args{"patch": "--- a/f\n+++ b/f\n@@\n-a\n+b\n--- a/alias\n+++ b/alias\n@@\n b\n+c\n"})
	is.New(t).Equal(p.Read("f"), "b\nc\n")
	p.Refused(patch, args{"path": "other", "patch": "--- a/f\n+++ b/f\n@@\n-b\n+x\n"}, "make them agree")
}
