package terminal

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"github.com/architect-sdk/architect/internal/text"
)

// outputLines returns a command's output as a terminal would leave it, without blank lines: of a line that was
// rewritten after a carriage return, as a progress bar is, only the last state.
func outputLines(output string) (lines []string) {
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n ")
		if line = ansi.Strip(line[strings.LastIndexByte(line, '\r')+1:]); strings.TrimSpace(line) != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

var placeInFile = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*\S+\.\w+:\d+:`) })

// linesThatMatter picks at most limit lines of a failed command's output: the first that name a fault, and the last.
// A line of dots stands for each gap.
func linesThatMatter(lines []string, limit int) (picked []string) {
	const lastKept = 3
	keep := make([]bool, len(lines))
	for i, line := range lines {
		if limit > lastKept && (text.ReportsFailure(line) || placeInFile().MatchString(line)) {
			keep[i] = true
			limit--
		}
	}
	for i := range slices.Backward(lines) {
		if limit > 0 && !keep[i] {
			keep[i] = true
			limit--
		}
	}
	skipped := 0
	for i, line := range lines {
		if !keep[i] {
			skipped++
			continue
		}
		if skipped == 1 {
			picked = append(picked, lines[i-1])
		} else if skipped > 1 {
			picked = append(picked, fmt.Sprintf("… %d lines", skipped))
		}
		picked, skipped = append(picked, line), 0
	}
	return picked
}

// CommandOutput returns a writer that prints a command's output line by line, without its colours and cursor movements.
func (s *Stream) CommandOutput() io.WriteCloser { return &commandOutput{out: s} }

type commandOutput struct {
	out     *Stream
	partial []byte
	printed int // bytes
}

func (c *commandOutput) Write(p []byte) (int, error) {
	const longestLine, mostPrinted = 4 << 10, 256 << 10 // a terminal takes far longer to show output than a command to make it
	if c.printed > mostPrinted {
		return len(p), nil
	}
	c.partial = append(c.partial, p...)
	end := bytes.LastIndexByte(c.partial, '\n') + 1
	if len(c.partial)-end > longestLine {
		end = len(c.partial)
	}
	c.print(end)
	if c.printed += end; c.printed > mostPrinted {
		c.out.Line(Dim, "… the rest is not shown")
		c.partial = nil
	}
	return len(p), nil
}

func (c *commandOutput) print(n int) {
	for line := range bytes.Lines(c.partial[:n]) {
		c.out.exact(Plain, strings.Join(outputLines(string(line)), ""))
	}
	c.partial = c.partial[n:]
}

func (c *commandOutput) Close() error {
	c.print(len(c.partial))
	return nil
}
