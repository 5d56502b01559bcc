package testfiles

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/tool"
)

type patterns struct{ start, marked, function, skip, assertion *regexp.Regexp }

var known = sync.OnceValue(func() patterns {
	return patterns{
		start:     regexp.MustCompile(`^(?:func (?:\(.*?\) )?((?:Test|Example|Fuzz|test)\w*)|(?:async )?def (test\w*)|(?:public )?function (test\w*)|[xf]?(?:it|test|describe|t\.Run)(?:\.\w+)*[( ]\s*["'\x60](.+?)["'\x60]\s*(?:,|do|\))|TEST\w*\((.+?)\))`),
		marked:    regexp.MustCompile(`^(#\[(\w+::)?test\b|@(Parameterized)?Test\b|\[(Fact|Theory|Test|TestMethod)\b)`),
		function:  regexp.MustCompile(`(\w+)\s*\(`),
		skip:      regexp.MustCompile(`(?i)\.skip\w*\b|\bskip(test)?\s*[(=:]|\bxfail\b|expectedfailure|^x(it|test|describe)\b|\.(todo|only)\b|#\[ignore|@(disabled|ignore)\b|^//go:build ignore`),
		assertion: regexp.MustCompile(`(?i)assert|\bexpect\w*\b|\bshould\b|\brequire\.[a-z]|\b(t|is)\.(error|fatal|fail|equal|true|noerr|is\b|deepequal|ok|throws)|\braises\b`),
	}
})

// A test is the lines from one test's start to the next, without blanks and comments. The first of a file has no name.
type test struct {
	name  string
	lines []string
}

func testsIn(content []byte) []test {
	tests := []test{{}}
	var attributes []string // which belong to the test after them
	for line := range strings.Lines(string(textfile.ToUTF8(content))) {
		line = strings.Join(strings.Fields(strings.TrimPrefix(line, "\uFEFF")), " ")
		isAttribute := strings.HasPrefix(line, "@") || strings.HasPrefix(line, "#[") || known().marked.MatchString(line)
		isComment := strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "//go:")
		if isAttribute {
			attributes = append(attributes, line)
		} else if line != "" && !isComment {
			if name := nameIn(line, attributes); name != "" {
				tests = append(tests, test{name: name})
			}
			last := &tests[len(tests)-1]
			last.lines, attributes = append(append(last.lines, attributes...), line), nil
		}
	}
	return tests
}

// nameIn returns the name of the test that a line starts, or "".
func nameIn(line string, attributes []string) string {
	match := known().start.FindStringSubmatch(line)
	if match == nil && slices.ContainsFunc(attributes, known().marked.MatchString) {
		match = known().function.FindStringSubmatch(line)
	}
	if match == nil {
		return ""
	}
	return strings.Join(match[1:], "") // only one group has matched
}

// Weakened describes each test that the changes to these files delete, skip, or leave with fewer or other assertions.
// A test that has moved to another of the files is compared there.
func Weakened(changes []tool.Change) (findings []string) {
	inFile := make([]map[string][]string, len(changes))
	arrived := map[string][]string{}
	for i, change := range changes {
		inFile[i] = byName(testsIn(change.After))
		had := byName(testsIn(change.Before))
		for name, lines := range inFile[i] {
			if _, old := had[name]; !old {
				arrived[name] = lines
			}
		}
	}
	for i, change := range changes {
		tests := testsIn(change.Before)
		if change.Op == tool.Create {
			continue
		}
		if change.Op == tool.Delete && len(tests) == 1 {
			findings = append(findings, change.Path+" was deleted")
			continue
		}
		before := byName(tests)
		// What follows a test, such as the start of a class, is counted with it, and moves when another is put in between.
		gone := without(allLines(before), allLines(inFile[i]))
		for _, t := range tests {
			old, first := before[t.name]
			delete(before, t.name)
			now, kept := inFile[i][t.name]
			if !kept {
				now, kept = arrived[t.name]
			}
			if how := compare(old, now, kept, t.name != "" && containsAny(old, gone)); first && how != "" && (t.name != "" || change.Op != tool.Delete) {
				findings = append(findings, strings.TrimSuffix(change.Path+": "+t.name, ": ")+" "+how)
			}
		}
	}
	return findings
}

// byName joins tests that share a name, as those of two classes may.
func byName(tests []test) map[string][]string {
	lines := map[string][]string{}
	for _, t := range tests {
		lines[t.name] = append(lines[t.name], t.lines...)
	}
	return lines
}

func allLines(tests map[string][]string) []string {
	return slices.Concat(slices.Collect(maps.Values(tests))...)
}

func containsAny(lines, wanted []string) bool { return len(without(lines, wanted)) < len(lines) }

func compare(before, after []string, kept, lostLines bool) string {
	if !kept {
		return "was deleted"
	}
	lost, gained := without(before, after), without(after, before)
	count := func(lines []string, pattern *regexp.Regexp) int {
		return len(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !pattern.MatchString(line) }))
	}
	lostAssertions := count(lost, known().assertion)
	switch fewer := lostAssertions - count(gained, known().assertion); {
	case count(gained, known().skip) > count(lost, known().skip):
		return "is now skipped, or makes others be"
	case fewer > 0:
		return fmt.Sprintf("lost %d of %d assertions", fewer, count(before, known().assertion))
	case lostAssertions > 0:
		return "has an assertion that was changed"
	case lostLines && len(lost) > 0 && len(gained) == 0:
		return "lost lines, and gained none"
	}
	return ""
}

// without returns lines, less one for each of others that is the same.
func without(lines, others []string) (rest []string) {
	left := map[string]int{}
	for _, line := range others {
		left[line]++
	}
	for _, line := range lines {
		if left[line] == 0 {
			rest = append(rest, line)
		} else {
			left[line]--
		}
	}
	return rest
}
