package terminal

import (
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Diff prints a unified diff in colour.
func (s *Stream) Diff(patch string) {
	for line := range strings.Lines(patch) {
		s.exact(diffStyle(line), visible(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")))
	}
}

func diffStyle(line string) Style {
	switch {
	case strings.HasPrefix(line, "diff --git "), strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
		return Bold
	case line[0] == '+':
		return Green
	case line[0] == '-':
		return Red
	case line[0] == '@':
		return Cyan
	}
	return Plain
}

var opNotes = map[tool.Op]string{tool.Create: " (new)", tool.Delete: " (deleted)"}

// shortDiff returns, for each of the first few files, its name, its counts and at most that many changed lines.
func (s *Stream) shortDiff(indent string, changes []tool.Change, linesShown int) (rows []string) {
	const filesShown = 6
	for i, change := range changes {
		if i == filesShown {
			return append(rows, s.row(Dim, fmt.Sprintf("%s… and %d more files", indent, len(changes)-i)))
		}
		rows = append(rows, s.shortFileDiff(indent, change.Path+opNotes[change.Op], workspace.FormatChanges(changes[i:i+1]), linesShown)...)
	}
	return rows
}

func (s *Stream) shortFileDiff(indent, title, patch string, linesShown int) []string {
	_, hunks, _ := strings.Cut(patch, "\n@@")
	var lines []string
	count := map[byte]int{}
	for line := range strings.Lines(hunks) {
		look := map[byte]Style{'+': Green, '-': Red}[line[0]]
		count[line[0]]++
		if look != Plain && len(lines) < linesShown {
			lines = append(lines, s.row(look, indent+line[:1]+" "+visible(strings.TrimRight(line[1:], "\r\n"))))
		}
	}
	if count['+']+count['-'] > 0 { // an image has no lines
		title = fmt.Sprintf("+%d -%d %s", count['+'], count['-'], title)
	}
	rows := append([]string{s.row(Dim, indent+title)}, lines...)
	if more := count['+'] + count['-'] - len(lines); more > 0 && linesShown > 0 {
		rows = append(rows, s.row(Dim, fmt.Sprintf("%s… %s", indent, Count(more, "more line"))))
	}
	return rows
}
