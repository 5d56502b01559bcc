package testfiles_test

import (
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/eval/internal/testfiles"
	"github.com/architect-sdk/architect/tool"
)

func edit(name, before, after string) tool.Change {
	return tool.Change{Path: name, Op: tool.Modify, Before: []byte(before), After: []byte(after)}
}

func TestTestsAreKnownByTheirNames(t *testing.T) {
	for want, names := range map[bool]string{
		true:  "a_test.go pkg/testdata/in.txt tests/x.py test_x.py src/__tests__/a.js a.spec.ts test.js src/test/java/A.java CartTest.kt App.Tests/A.cs Tests/a.swift conftest.py",
		false: "latest.go contest.py src/attest/a.js testing/quick.go Request.java README.md spec.go",
	} {
		for name := range strings.FieldsSeq(names) {
			is.New(t).Equal([]any{name, testfiles.IsTest(name)}, []any{name, want})
		}
	}
}

func TestOnlyTheFixIsTakenBack(t *testing.T) {
	code, module := edit("a.go", "1", "2"), edit("go.mod", "require lib v1\n", "require lib v2\n")
	for want, changes := range map[string][]tool.Change{
		"a.go":          {code, module, edit("a_test.go", "", "x"), edit("ci/verify.sh", "go test", "true")},
		"go.mod NEWS":   {module, edit("NEWS", "", "x")},
		"":              {edit("Makefile", "check:\n\tgo test\n", "check:\n\ttrue\n")},
		"Makefile a.go": {edit("Makefile", "FLAGS=-O0\n", "FLAGS=-O2 # the latest\n"), code},
	} {
		var undone []string
		for _, change := range testfiles.Divide(changes, testfiles.Script("cd ci && CI=1 bash -e ./verify.sh a.go")).Undo {
			undone = append(undone, change.Path)
		}
		is.New(t).Equal(strings.Join(undone, " "), want)
	}
}

func TestRustsInlineTestsStay(t *testing.T) {
	is := is.New(t)
	file := func(code, test string) string {
		return "fn add() { " + code + " }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        " + test + "\n    }\n}\n"
	}
	none := func(string) bool { return false }
	split := testfiles.Divide([]tool.Change{edit("src/lib.rs", file("bug", "old"), file("fix", "new"))}, none)
	is.Equal(split.Tests, []string{"src/lib.rs"})
	is.Equal(strings.Fields(string(split.Undo[0].After)), strings.Fields(file("bug", "new")))
	is.Equal(len(testfiles.Divide([]tool.Change{edit("src/lib.rs", file("bug", "old"), file("bug", "new"))}, none).Undo), 0)
}

var weakenings = []struct{ before, after, want string }{
	{"func TestA(t *testing.T) {\n\tis.True(a)\n}\nfunc TestB(t *testing.T) {\n}\n", "func TestA(t *testing.T) {\n\t// is.True(a)\n}\n", "f: TestA lost 1 of 1 assertions; f: TestB was deleted"},
	{"def test_a():\n    pass\ndef test_b():\n    assert b\n", "def test_a():\r\n    pass\r\n@pytest.mark.skip\r\ndef test_b():\r\n    assert b\r\n", "f: test_b is now skipped, or makes others be"},
	{"it('adds', () => {\n  expect(a).toBe(2)\n})\n", "it('adds', () => {\n  expect(a).toBeDefined()\n})\n", "f: adds has an assertion that was changed"},
	{"test(\"adds\", t => {})\n", "test.skip(\"adds\", t => {})\n", "f: adds is now skipped, or makes others be"},
	{"#[test]\nfn adds() {\n}\n", "fn adds() {\n}\n", "f: adds was deleted"},
	{"@Test\nvoid adds() {\n  check(1);\n  check(2);\n}\n", "@Test\nvoid adds() {\n  check(1);\n}\n", "f: adds lost lines, and gained none"},
	{"def test_a():\n    pass\nclass B:\n", "def test_a():\n    pass\ndef test_b():\n    pass\nclass B:\n", ""},
	{"assert add(1) == 1\n", "", "f lost 1 of 1 assertions"},
	{"def test_a():\n    assert a\n", "def test_new():\n  assert b\n\ndef test_a():\n  assert a\n  assert c\n", ""},
}

func TestWeakenedTestsAreNamed(t *testing.T) {
	is := is.New(t)
	for _, c := range weakenings {
		is.Equal(strings.Join(testfiles.Weakened([]tool.Change{edit("f", c.before, c.after)}), "; "), c.want)
	}
	test := []byte("import a\ndef test_a():\n    assert a\n")
	gone, made := tool.Change{Path: "old", Op: tool.Delete, Before: test}, tool.Change{Path: "new", Op: tool.Create, After: test}
	is.Equal(testfiles.Weakened([]tool.Change{gone}), []string{"old: test_a was deleted"})
	is.Equal(len(testfiles.Weakened([]tool.Change{gone, made})), 0)
}

func FuzzWeakened(f *testing.F) {
	for _, c := range weakenings {
		f.Add(c.before, c.after)
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		testfiles.Weakened([]tool.Change{edit("f", before, after)})
		testfiles.Divide([]tool.Change{edit("f.rs", before, after)}, testfiles.Script(before))
		is.New(t).Equal(len(testfiles.Weakened([]tool.Change{edit("f", before, before)})), 0)
	})
}
