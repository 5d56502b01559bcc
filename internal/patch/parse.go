package patch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/text"
)

// A File is the part of a patch that concerns one file.
type File struct {
	// Path is "" if the patch has no file header. MoveTo is the new path of a file that is renamed.
	Path, MoveTo   string
	Create, Delete bool
	Mode           fs.FileMode // of a new file, or 0
	Hunks          []*Hunk
}

// A Hunk is one run of changes and the lines around it.
type Hunk struct {
	lines []hunkLine
	// The header's numbers, or -1. They are hints: models get them wrong.
	start, oldCount, newCount int
	anchors                   []string // lines that the hunk comes after
	ordered, atEnd            bool     // it comes after the hunk before it; it ends where the file does
}

type hunkLine struct {
	op        byte // ' ', '-' or '+'
	text      string
	unmarked  bool // it had no op, and is taken for context
	crlf      bool
	noNewline bool
}

// side returns the hunk's lines without those that have the given op.
func (h *Hunk) side(without byte) []string {
	var lines []string
	for _, line := range h.lines {
		if line.op != without {
			lines = append(lines, line.text)
		}
	}
	return lines
}

// Added returns the text that the file's hunks add.
func (f *File) Added() string {
	var added strings.Builder
	for _, h := range f.Hunks {
		for _, line := range h.lines {
			if line.op == '+' {
				added.WriteString(line.text + "\n")
			}
		}
	}
	return added.String()
}

type parser struct {
	files    []*File
	file     *File
	hunk     *Hunk
	envelope bool   // inside *** Begin Patch
	gitHead  bool   // between "diff --git" and the file's first hunk
	fence    string // the backticks of a code fence that is open
	// A fence has ended the last hunk; words have followed that; and only blank lines are left.
	closed, prose, last bool
}

// Parse reads a unified diff or the "*** Begin Patch" form. It trusts no line count, and fails rather than skip a
// line that may be a change.
func Parse(patch string) ([]*File, error) {
	patch = strings.TrimPrefix(patch, bom)
	// Carriage returns are content only if the patch's own lines, such as the first, have none.
	if first, _, _ := strings.Cut(patch, "\n"); strings.HasSuffix(first, "\r") {
		patch = lf(patch)
	}
	lines := strings.Split(strings.TrimSuffix(patch, "\n"), "\n")
	lines = unwrap(lines)
	var p parser
	last := len(lines) - 1
	for last > 0 && strings.TrimSpace(lines[last]) == "" {
		last--
	}
	for i := 0; i < len(lines); i++ {
		p.last = i == last
		if p.startsFile(lines[i:]) {
			p.fileHeader(lines[i][4:], lines[i+1][4:])
			if i++; i+1 < len(lines) && lines[i+1] != "" && !strings.HasPrefix(lines[i+1], "@@") && strings.Contains(" +-", lines[i+1][:1]) && !p.startsFile(lines[i+1:]) {
				p.hunkHeader("@@") // it was left out
			}
		} else if err := p.line(lines[i]); err != nil {
			return nil, fmt.Errorf("line %d of the patch (%q): %w", i+1, text.Head(lines[i], 80), err)
		}
	}
	p.endHunk()
	if len(p.files) == 0 {
		return nil, errors.New("the patch has no hunk: start each with a line @@, then mark lines with a space, - or +")
	}
	for _, f := range p.files {
		if len(f.Hunks) == 0 && !f.Create && !f.Delete && f.MoveTo == "" {
			return nil, fmt.Errorf("the patch adds and removes no line in %s: mark them with + and -", cmp.Or(f.Path, "the file"))
		}
	}
	return p.files, nil
}

var mailSignature = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-- \n\d+\.\d+\.\d+[^\n]*\n*$`) })

// unwrap takes off what a patch is often pasted with: an indentation of all its lines, and the end of git's mail.
func unwrap(lines []string) []string {
	if first := slices.IndexFunc(lines, func(line string) bool { return squeeze(line) != "" }); first >= 0 {
		margin := indentOf(lines[first])
		starts := slices.ContainsFunc([]string{"--- ", "diff --git ", "*** Begin Patch", "@@ -"}, func(s string) bool { return strings.HasPrefix(lines[first], margin+s) })
		if starts && !slices.ContainsFunc(lines, func(line string) bool { return squeeze(line) != "" && !strings.HasPrefix(line, margin) }) {
			for i := range lines {
				lines[i] = strings.TrimPrefix(lines[i], margin)
			}
		}
	}
	for i := max(0, len(lines)-4); i < len(lines) && strings.HasPrefix(lines[0], "From "); i++ {
		if mailSignature().MatchString(strings.Join(lines[i:], "\n")) {
			return lines[:i]
		}
	}
	return lines
}

func (p *parser) line(line string) error {
	bare := strings.TrimRight(line, " \r")
	switch {
	case strings.HasPrefix(line, "@@"):
		p.hunkHeader(bare)
	case p.envelope && bare == "***":
		p.endHunk()
	case strings.HasPrefix(line, "*** "):
		return p.envelopeLine(strings.TrimSuffix(bare[min(4, len(bare)):], " ***"))
	case strings.HasPrefix(line, "diff --git "):
		p.begin(&File{Path: gitName(bare[min(len("diff --git "), len(bare)):])})
		p.gitHead = true
	case strings.HasPrefix(line, "```") && p.hunk == nil:
		p.closed, p.fence = false, bare[:len(bare)-len(strings.TrimLeft(bare, "`"))]
	case p.closesFence(bare):
		p.closed, p.fence = true, ""
		p.endHunk()
	case p.closed && strings.HasPrefix(line, "- ") && p.prose: // a list in the words after the patch
	case strings.HasPrefix(line, "diff -"), strings.HasPrefix(line, "Index: "):
		p.endHunk()
	case p.hunk != nil:
		p.hunk.add(line)
	case strings.HasPrefix(line, "+"), strings.HasPrefix(line, "-") && (len(p.files) > 0 || !dashedProse().MatchString(bare)):
		return errors.New("a change outside any hunk: start each hunk with a line @@")
	case strings.HasPrefix(line, "GIT binary patch"), strings.HasPrefix(line, "Binary files "):
		return errors.New("binary files cannot be patched")
	case p.gitHead:
		return p.gitLine(bare)
	default:
		p.prose = p.prose || p.closed && bare != "" && line[0] != ' '
	}
	return nil
}

// dashedProse matches a list item, a rule or a mail's header: words before a patch, and not a removed line.
var dashedProse = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(- \S|--)`) })

// closesFence tells the fence around a patch from one in a Markdown file that has lost its mark.
func (p *parser) closesFence(line string) bool {
	if !strings.HasPrefix(line, "```") || strings.Trim(line, "`") != "" {
		return false
	}
	return p.last || !p.envelope && p.fence != "" && len(line) >= len(p.fence)
}

func (h *Hunk) add(line string) {
	line, crlf := strings.CutSuffix(line, "\r")
	switch {
	case line != "" && strings.IndexByte(" -+", line[0]) >= 0:
		h.lines = append(h.lines, hunkLine{op: line[0], text: line[1:], crlf: crlf})
	case strings.HasPrefix(line, `\ `) && len(h.lines) > 0:
		h.lines[len(h.lines)-1].noNewline = true
	default:
		h.lines = append(h.lines, hunkLine{op: ' ', text: line, crlf: crlf, unmarked: true})
	}
}

func (p *parser) begin(f *File) {
	p.endHunk()
	p.file, p.gitHead = f, false
	p.files = append(p.files, f)
}

var numberedHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^@@+ *-(\d{1,9})(?:,(\d{1,9}))? +\+\d+(?:,(\d{1,9}))?`)
})

func (p *parser) hunkHeader(line string) {
	if p.file == nil {
		p.begin(&File{})
	}
	h := &Hunk{start: -1, oldCount: -1, newCount: -1, ordered: p.envelope}
	if p.hunk != nil && len(p.hunk.lines) == 0 {
		h.anchors = p.hunk.anchors
	}
	if numbers := numberedHeader().FindStringSubmatch(line); numbers != nil {
		h.start, _ = strconv.Atoi(numbers[1])
		h.oldCount, _ = strconv.Atoi(cmp.Or(numbers[2], "1"))
		h.newCount, _ = strconv.Atoi(cmp.Or(numbers[3], "1"))
	} else if anchor := strings.TrimPrefix(squeeze(line[2:]), "@@"); squeeze(anchor) != "" {
		h.anchors = append(h.anchors, squeeze(strings.TrimSuffix(anchor, "@@")))
	}
	p.endHunk()
	p.hunk, p.gitHead, p.closed, p.prose = h, false, false, false
}

func (p *parser) endHunk() {
	h := p.hunk
	if p.hunk = nil; h == nil {
		return
	}
	// Empty lines at the end only set the hunk apart, unless both counts say that they are its context.
	oldCount, newCount := len(h.side('+')), len(h.side('-'))
	for n := len(h.lines); n > 0 && h.lines[n-1].unmarked && h.lines[n-1].text == ""; n-- {
		if oldCount == h.oldCount && newCount == h.newCount {
			break
		}
		h.lines, oldCount, newCount = h.lines[:n-1], oldCount-1, newCount-1
	}
	switch {
	case oldCount != len(h.lines) || newCount != len(h.lines):
		p.file.Hunks = append(p.file.Hunks, h)
	case p.file.Create && len(h.lines) > 0:
		p.file.Hunks = append(p.file.Hunks, h) // content without its + marks: Apply refuses it
	}
}

// FromNothing reports whether the hunks say that the file is empty before them, as "@@ -0,0" does.
func (f *File) FromNothing() bool { return len(f.Hunks) == 1 && f.Hunks[0].start == 0 }
