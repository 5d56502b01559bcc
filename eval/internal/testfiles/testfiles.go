// Package testfiles tells the changes to a project's tests from the others, and finds tests that a change has weakened.
// It goes by names and by patterns that most languages share, and runs nothing.
package testfiles

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/tool"
)

// A Split is a set of changes, divided for a run of the tests without the fix.
type Split struct {
	// Tests names the changed files that hold tests, or say how they run.
	Tests []string
	// Undo takes back all the other changes.
	Undo []tool.Change
}

// Divide splits changes. IsTest may name more files that belong to the tests.
func Divide(changes []tool.Change, isTest func(name string) bool) (split Split) {
	belongs := func(c tool.Change) bool { return IsTest(c.Path) || isTest(c.Path) || changesHowTestsRun(c) }
	changesCode := slices.ContainsFunc(changes, func(c tool.Change) bool {
		return !belongs(c) && !matches(c.Path, dependencyFiles+" "+proseFiles)
	})
	for _, change := range changes {
		switch {
		case belongs(change):
			split.Tests = append(split.Tests, change.Path)
		case changesCode && matches(change.Path, dependencyFiles):
			// It stays, or a test that needs a new library would fail for that alone.
		default:
			undo := reverse(change)
			if mixed, changed := withNewTests(change); changed {
				split.Tests = append(split.Tests, change.Path)
				undo.After = mixed
			}
			if undo.Op != tool.Modify || !bytes.Equal(undo.Before, undo.After) || undo.NewMode != 0 {
				split.Undo = append(split.Undo, undo)
			}
		}
	}
	return split
}

// Undo returns the changes that take back all of these.
func Undo(changes []tool.Change) (undo []tool.Change) {
	for _, change := range changes {
		undo = append(undo, reverse(change))
	}
	return undo
}

func reverse(change tool.Change) tool.Change {
	undo := change
	undo.Before, undo.After = change.After, change.Before
	switch change.Op {
	case tool.Create:
		undo.Op = tool.Delete
	case tool.Delete:
		undo.Op = tool.Create
	default:
		if change.NewMode != 0 {
			undo.Mode, undo.NewMode = change.NewMode, change.Mode
		}
	}
	return undo
}

// These are patterns for a file's name in lower case.
const (
	testFiles = "test.* tests.* test_* test-* *_test.* *-test.* *_tests.* *_unittest.* *.test.* *.test-d.* *.spec.* *_spec.* *.cy.* *.snap *.golden *.feature *.bats " +
		"conftest.py pytest.ini jest.config.* jest.setup.* vitest.config.* playwright.config.* .mocharc* phpunit.xml* .rspec"
	dependencyFiles = "go.mod go.sum package.json *-lock.json *-lock.yaml *.lock requirements*.txt pyproject.toml cargo.toml gemfile composer.json " +
		"pom.xml build.gradle*"
	buildFiles = "makefile gnumakefile justfile taskfile.y*ml cmakelists.txt meson.build setup.cfg tox.ini noxfile.py " +
		"package.json pyproject.toml cargo.toml pom.xml build.gradle*"
	proseFiles = "*.md *.rst *.adoc changelog* changes* history* news* authors*"
)

var testFolders = []string{"test", "tests", "spec", "e2e", "testdata", "fixtures", "snapshots", "mocks", "androidtest", "unittests", "cypress"}

// IsTest reports whether a path is that of a test, or of data or settings for tests.
func IsTest(name string) bool {
	for folder := range strings.SplitSeq(strings.ToLower(path.Dir(name)), "/") {
		if slices.Contains(testFolders, strings.Trim(folder, "_")) || strings.HasSuffix(folder, ".tests") || strings.HasSuffix(folder, "_tests") {
			return true
		}
	}
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	return matches(name, testFiles) || strings.HasSuffix(stem, "Test") || strings.HasSuffix(stem, "Tests")
}

func matches(name, patterns string) bool {
	name = strings.ToLower(path.Base(name))
	for pattern := range strings.FieldsSeq(patterns) {
		if matched, _ := path.Match(pattern, name); matched {
			return true
		}
	}
	return false
}

var testWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(^|[^a-z]|py|unit|vi|c)test|jest|mocha|rspec`) })

// changesHowTestsRun reports a change to a build file's lines about tests. Taking it for the fix would let a test
// command that was turned off pass for one that was mended.
func changesHowTestsRun(change tool.Change) bool {
	if !matches(change.Path, buildFiles) {
		return false
	}
	added, removed := diff.Lines(change.Before, change.After)
	return slices.ContainsFunc(append(added, removed...), testWord().MatchString)
}

// inlineTests finds the modules in which Rust keeps tests beside the code.
var inlineTests = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?ms)^#\[cfg\((?:all\()?test\b[^\n]*\n(?:#\[[^\n]*\n)*(?:pub\S* )?mod \w+ \{\r?\n.*?^\}[^\n]*\n?`)
})

// withNewTests returns a file's old code with its new tests, if it holds both and the tests have changed.
func withNewTests(change tool.Change) (mixed []byte, changed bool) {
	if change.Op != tool.Modify || path.Ext(change.Path) != ".rs" {
		return nil, false
	}
	testsIn := func(content []byte) []byte { return bytes.Join(inlineTests().FindAll(content, -1), nil) }
	tests := testsIn(change.After)
	if bytes.Equal(tests, testsIn(change.Before)) {
		return nil, false
	}
	code := inlineTests().ReplaceAll(change.Before, nil)
	if bytes.Equal(bytes.TrimSpace(code), bytes.TrimSpace(inlineTests().ReplaceAll(change.After, nil))) {
		return change.After, true
	}
	return slices.Concat(code, []byte("\n"), tests), true
}

// Script returns a test for the files that a command line runs as programs, such as check.sh in "sh check.sh".
func Script(command string) func(name string) bool {
	interpreter := regexp.MustCompile(`^((ba|z|da)?sh|python[\d.]*|node|ruby|perl|php|pwsh|tsx|env|run|uv|poetry|deno|bun)$`)
	var scripts []string
	for part := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune(";&|()\n", r) }) {
		for word := range strings.FieldsSeq(part) {
			if !interpreter.MatchString(path.Base(word)) && word[0] != '-' && !strings.Contains(word, "=") {
				scripts = append(scripts, path.Clean(strings.Trim(word, `"'`)))
				break
			}
		}
	}
	return func(name string) bool {
		return slices.ContainsFunc(scripts, func(script string) bool { return strings.HasSuffix("/"+name, "/"+script) })
	}
}
