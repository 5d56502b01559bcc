package repomap

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxBytes is about 2,000 tokens of paths, with the heading.
	maxBytes   = 5600
	countWidth = len(" (1234), ")
	rowWidth   = len("\n/: +12 files")
	cappedNote = "\n[Capped: use list_files or find_files to see more.]"
)

// A row is what the tree says of one folder.
type row struct {
	*folder
	listed  []string  // files, with their line counts
	next    int       // the first file not yet looked at
	opened  []*folder // subfolders that have rows
	covered int       // files in those
}

// layOut spends half of the room on folders, the shallowest first, and then deals out the rest to their files in
// rounds, so that no one large folder crowds out the others. Source code gets its share of each before the rest does.
// A folder of bulk, such as translations or snapshots, is only named and counted.
func layOut(root *folder, counts *counter) string {
	counts.skipped = 0
	l := layout{rows: []*row{{folder: root}}, room: maxBytes, whole: fitsWhole(root), counts: counts}
	l.openFolders(func(parent, child *folder) bool { return child.source > 0 || parent == root })
	l.openFolders(func(parent, _ *folder) bool {
		return l.whole || !parent.bulk && (root.source == 0 || parent.source > 0)
	})
	l.room = maxBytes - len(render(l.rows))
	l.listFiles(func(r *row, name string) bool { return r.folder == root || !r.bulk && isSource(name) })
	l.listFiles(func(r *row, _ string) bool {
		return l.whole || !r.bulk && (root.source == 0 || r.next < mostOtherFiles+r.source)
	})
	return render(l.rows)
}

// mostOtherFiles is how many files that are not code a folder lists, in a project that has code.
const mostOtherFiles = 12

type layout struct {
	rows   []*row
	room   int
	whole  bool
	counts *counter
}

func (l *layout) openFolders(wanted func(parent, child *folder) bool) {
	for i := 0; i < len(l.rows); i++ {
		parent := l.rows[i]
		for _, child := range parent.folders {
			if !wanted(parent.folder, child) || slices.Contains(parent.opened, child) {
				continue
			}
			cost := len(quote(child.path)) + rowWidth
			if l.room-cost < maxBytes/2 && !l.whole {
				break
			}
			l.room -= cost
			parent.opened = append(parent.opened, child)
			parent.covered += child.total
			l.rows = append(l.rows, &row{folder: child})
		}
	}
}

func (l *layout) listFiles(wanted func(r *row, name string) bool) {
	for added := true; added; {
		added = false
		for i, r := range l.rows {
			share := 1
			if i == 0 {
				share = 8 // what a project is shows at its top
			}
			for ; share > 0 && r.next < len(r.files); share-- {
				name := r.files[r.next]
				if !wanted(r, name) || len(quote(name))+countWidth > l.room {
					break
				}
				r.next, added = r.next+1, true
				l.list(r, name)
			}
		}
	}
}

func (l *layout) list(r *row, name string) {
	if lines, ok := l.counts.lines(path.Join(r.path, name)); ok {
		r.listed = append(r.listed, fmt.Sprintf("%s (%d)", quote(name), lines))
		l.room -= len(r.listed[len(r.listed)-1]) + len(", ")
	} else if l.counts.skipped > maxSkipped {
		l.room = 0
	}
}

// fitsWhole reports whether a project is so small that every file can be listed.
func fitsWhole(root *folder) bool {
	room := maxBytes
	var fits func(*folder) bool
	fits = func(f *folder) bool {
		room -= len(quote(f.path)) + rowWidth
		for _, name := range f.files {
			room -= len(name) + countWidth
		}
		return room >= 0 && !slices.ContainsFunc(f.folders, func(child *folder) bool { return !fits(child) })
	}
	return fits(root)
}

func render(rows []*row) string {
	var lines []string
	capped := false
	for _, r := range rows {
		parts := slices.Clip(r.listed)
		if rest := r.total - r.covered - r.next; rest > 0 {
			note := "+" + plural(rest, "file")
			if closed := len(r.folders) - len(r.opened); closed > 0 {
				note += ", " + plural(closed, "dir")
			}
			parts, capped = append(parts, note), true
		}
		if len(parts) > 0 {
			lines = append(lines, "\n"+quote(r.path+"/")+": "+strings.Join(parts, ", "))
		}
	}
	slices.Sort(lines)
	if capped {
		lines = append(lines, cappedNote)
	}
	return strings.Join(lines, "")
}

// quote keeps a name from adding lines of its own to the prompt.
func quote(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}
