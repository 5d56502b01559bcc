package terminal

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A menu is a list of choices below the editor.
type menu struct {
	choices []Choice
	at      int
	// active says that Enter takes the choice. Completions become so only once an arrow key is pressed.
	active bool
}

// move handles an arrow key, and reports false for any other key.
func (m *menu) move(key string) bool {
	step := map[string]int{"up": -1, "ctrl+p": -1, "down": 1, "ctrl+n": 1}[key]
	if step == 0 || len(m.choices) == 0 {
		return false
	}
	if m.active || step < 0 {
		m.at = (m.at + step + len(m.choices)) % len(m.choices)
	}
	m.active = true
	return true
}

func (m *menu) chosen() (Choice, bool) {
	if len(m.choices) == 0 {
		return Choice{}, false
	}
	return m.choices[m.at], true
}

func (m *menu) rows(out *Stream, room int) (rows []string) {
	room = min(max(room, 1), 8)
	first := max(0, m.at-room+1)
	shown, widest := m.choices[first:min(len(m.choices), first+room)], 0
	var labels []string
	for _, choice := range shown {
		label := Clip(out.safe(choice.Label), 4*out.width())
		if choice.Detail != "" {
			label = ansi.Truncate(label, out.width()*3/5, "…")
		}
		labels, widest = append(labels, label), max(widest, ansi.StringWidth(label))
	}
	for i, label := range labels {
		mark, look := "  ", Dim
		if first+i == m.at && m.active {
			mark, look = "› ", combine(Bold, Cyan)
		} else if first+i == m.at {
			look = Plain
		}
		if detail := shown[i].Detail; detail != "" {
			label += strings.Repeat(" ", widest-ansi.StringWidth(label)+2) + detail
		}
		rows = append(rows, out.row(look, mark+label))
	}
	return rows
}

// matching returns the choices that hold every typed word, in any letter case.
func matching(choices []Choice, typed string) []Choice {
	words := strings.Fields(strings.ToLower(typed))
	return slices.DeleteFunc(slices.Clone(choices), func(choice Choice) bool {
		entry := strings.ToLower(choice.Label + " " + choice.Detail)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(entry, word) })
	})
}

// completePath returns the paths that hold what was typed. Those that start with it, or whose name does, come first,
// and then the shorter ones.
func completePath(files []string, typed string) (choices []Choice) {
	type match struct {
		name string
		rank int
	}
	var found []match
	typed = strings.ToLower(typed)
	for _, name := range files {
		switch lower := strings.ToLower(name); {
		case lower == typed && strings.HasSuffix(name, "/"):
		case strings.HasPrefix(lower, typed), strings.HasPrefix(path.Base(lower), typed):
			found = append(found, match{name, 0})
		case strings.Contains(lower, typed):
			found = append(found, match{name, 1})
		}
	}
	slices.SortStableFunc(found, func(a, b match) int { return cmp.Or(a.rank-b.rank, len(a.name)-len(b.name)) })
	for _, m := range found[:min(len(found), 100)] {
		value := m.name
		if strings.ContainsAny(value, ` "`) {
			value = strconv.Quote(value)
		}
		choices = append(choices, Choice{Value: "@" + value, Label: m.name})
	}
	return choices
}
