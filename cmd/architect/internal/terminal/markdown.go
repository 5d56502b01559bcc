package terminal

import (
	"regexp"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
)

// A markdown renders a reply as it streams. It works line by line, because a row in the terminal's scrollback cannot be
// changed when later text gives it another meaning. It leaves underscores, backslashes and angle brackets alone,
// as in a reply about code they are mostly part of a name.
type markdown struct {
	out  *Stream
	base Style

	partial strings.Builder // the line that has not ended
	fence   string          // that opened the present block of code
	table   []string        // held until its end, when the columns' widths are known
	begun   bool
	gap     bool // a blank line is due, if more follows
	literal bool // the reply is JSON
}

type markdownSyntax struct{ fence, heading, rule, item, quote, divider, inline *regexp.Regexp }

var syntax = sync.OnceValue(func() markdownSyntax {
	return markdownSyntax{
		fence:   regexp.MustCompile("^ *(```+|~~~+)([^`]*)$"),
		heading: regexp.MustCompile(`^ {0,3}#{1,6} +(.*)$`),
		rule:    regexp.MustCompile(`^ {0,3}(---+|\*\*\*+|___+) *$`),
		item:    regexp.MustCompile(`^( *)([-*+]|\d{1,9}[.)]) +(.*)$`),
		quote:   regexp.MustCompile(`^ {0,3}> ?(.*)$`),
		divider: regexp.MustCompile(`^[ |:]*-[-|: ]*$`),
		inline: regexp.MustCompile("``(.+?)``|`([^`]+)`" + `|\B\*\*([^\s*,)/](?:.*?[^\s*(/])?)\*\*\B|\B\*(\pL(?:[^*]*[\pL\pN.!?])?)\*\B` +
			`|\[([^\]]+)\]\((\w+://[^\s)]+|[^\s)]*[./#][^\s)]*)\)`),
	}
})

// write prints the lines that a piece of the reply completes.
func (m *markdown) write(piece string) {
	var rows []string
	for part := range strings.Lines(piece) {
		if m.partial.WriteString(part); strings.HasSuffix(part, "\n") {
			rows = append(rows, m.take(m.partial.String())...)
			m.partial.Reset()
		}
	}
	m.out.rows(rows...)
}

// finish prints what is left, and makes ready for another reply.
func (m *markdown) finish() {
	rows := m.take(m.partial.String())
	if m.fence != "" && m.partial.Len() == 0 {
		rows = nil
	}
	m.out.rows(append(rows, m.endTable()...)...)
	*m = markdown{out: m.out, base: m.base}
}

// pending returns the rows of what is not yet printed, as it would look if the reply ended now.
func (m *markdown) pending() []string {
	const longest = 4000 // bytes: only the end is on the screen
	line := m.partial.String()
	trial := markdown{out: m.out, base: m.base, fence: m.fence, table: append([]string(nil), lastOf(m.table, 30)...), begun: m.begun, gap: m.gap, literal: m.literal}
	if line == "" {
		return trial.endTable()
	}
	return append(trial.take(strings.ToValidUTF8(line[max(0, len(line)-longest):], "")), trial.endTable()...)
}

// take returns the rows for one whole line.
func (m *markdown) take(line string) (rows []string) {
	line = strings.TrimRight(m.out.safe(line), " \n")
	if m.fence != "" {
		if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, m.fence) && strings.Trim(trimmed, m.fence[:1]) == "" {
			m.fence = ""
			return nil
		}
		return m.code(line, Cyan)
	}
	isTable := strings.HasPrefix(strings.TrimSpace(line), "|")
	if !isTable {
		rows = m.endTable()
	}
	if line == "" {
		m.gap = m.begun
		return rows
	}
	if m.gap {
		rows = append(rows, "")
	}
	m.literal = m.literal || !m.begun && (line == "[" || strings.HasPrefix(line, "{") || strings.HasPrefix(line, "[{") || strings.HasPrefix(line, `["`))
	m.begun, m.gap = true, false
	if isTable {
		m.table = append(m.table, line)
		return rows
	}
	return append(rows, m.block(line)...)
}

func (m *markdown) block(line string) []string {
	out, is := m.out, syntax()
	if m.literal {
		return m.code(line, Plain)
	}
	if match := is.fence.FindStringSubmatch(line); match != nil {
		m.fence = match[1]
		return nil
	}
	if match := is.heading.FindStringSubmatch(line); match != nil {
		return out.wrap("", "", m.inline(match[1], m.with(Bold)))
	}
	if is.rule.MatchString(line) {
		return []string{out.styled(Dim, strings.Repeat("─", min(out.width(), 40)))}
	}
	if match := is.item.FindStringSubmatch(line); match != nil {
		if len(match[2]) == 1 {
			match[2] = "•"
		}
		mark := match[1] + match[2] + " "
		return out.wrap(out.styled(m.base, mark), strings.Repeat(" ", ansi.StringWidth(mark)), m.inline(match[3], m.base))
	}
	if match := is.quote.FindStringSubmatch(line); match != nil {
		bar := out.styled(Dim, "│ ")
		return out.wrap(bar, bar, m.inline(match[1], m.base))
	}
	words := strings.TrimLeft(line, " ")
	indent := line[:len(line)-len(words)]
	return out.wrap(indent, indent, m.inline(words, m.base))
}

// code is not wrapped or indented, so that it can be copied.
func (m *markdown) code(line string, look Style) []string {
	return []string{m.out.styled(m.with(look), line)}
}

func (m *markdown) with(look Style) Style { return combine(m.base, look) }

func combine(a, b Style) Style { return Style(strings.Trim(string(a)+";"+string(b), ";")) }

func (m *markdown) inline(line string, look Style) string {
	var out strings.Builder
	end := 0
	for _, at := range syntax().inline.FindAllStringSubmatchIndex(line, -1) {
		group := func(n int) string { return line[max(at[2*n], 0):max(at[2*n+1], 0)] }
		out.WriteString(m.out.styled(look, line[end:at[0]]))
		switch code := group(1) + group(2); {
		case code != "" && m.out.colour:
			out.WriteString(m.out.styled(combine(look, Cyan), code))
		case code != "":
			out.WriteString(group(0))
		case group(3) != "":
			out.WriteString(m.inline(group(3), combine(look, Bold)))
		case group(4) != "":
			out.WriteString(m.inline(group(4), combine(look, Italic)))
		case group(5) == group(6):
			out.WriteString(m.out.styled(look, group(6)))
		default: // the address is always shown, so that a link cannot pretend to lead elsewhere
			out.WriteString(m.inline(group(5), look) + m.out.styled(Dim, " ("+group(6)+")"))
		}
		end = at[1]
	}
	return out.String() + m.out.styled(look, line[end:])
}

// endTable returns the held table in columns, or as one entry for each row if the screen is too narrow for that.
func (m *markdown) endTable() (rows []string) {
	lines := m.table
	if m.table = nil; len(lines) < 2 || !syntax().divider.MatchString(lines[1]) {
		for _, line := range lines {
			rows = append(rows, m.code(line, Plain)...)
		}
		return rows
	}
	var table [][]string
	var widths []int
	for _, line := range append(lines[:1:1], lines[2:]...) {
		look := m.base
		if table == nil {
			look = m.with(Bold)
		}
		cells := strings.Split(strings.ReplaceAll(strings.TrimSuffix(strings.TrimSpace(line)[1:], "|"), `\|`, "\x00"), "|")
		for i, cell := range cells {
			if cells[i] = m.inline(strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|"), look); i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cells[i]))
		}
		table = append(table, cells)
	}
	fits := true
	for _, cells := range table {
		var row strings.Builder
		for i, cell := range cells {
			row.WriteString(cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
		}
		rows = append(rows, strings.TrimRight(row.String(), " "))
		fits = fits && ansi.StringWidth(rows[len(rows)-1]) <= m.out.width()
	}
	if fits || len(table) == 1 {
		return rows
	}
	return m.entries(table[0], table[1:])
}

func (m *markdown) entries(names []string, table [][]string) (rows []string) {
	for _, cells := range table {
		for i, cell := range cells {
			first := "  "
			if i == 0 {
				first = "• "
			}
			if i < len(names) && names[i] != "" {
				cell = names[i] + ": " + cell
			}
			rows = append(rows, m.out.wrap(first, "  ", cell)...)
		}
	}
	return rows
}
