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
	listed  []string // files, with their line counts
	next    int      // the first file not yet looked at
	opened  int      // subfolders that have rows
	covered int      // files in those
}

// layOut spends half of the room on folders, the shallowest first, and then deals out the rest to their files in
// rounds, so that no one large folder crowds out the others.
func layOut(root *folder, counts *counter) string {
	counts.skipped = 0
	rows, room, whole := []*row{{folder: root}}, maxBytes, fitsWhole(root)
	for i := 0; i < len(rows); i++ {
		for _, child := range rows[i].folders {
			cost := len(quote(child.path)) + rowWidth
			if room-cost < maxBytes/2 && !whole {
				break
			}
			room -= cost
			rows[i].opened++
			rows[i].covered += child.total
			rows = append(rows, &row{folder: child})
		}
	}
	room = maxBytes - len(render(rows))
	for added := true; added; {
		added = false
		for _, r := range rows {
			share := 1
			if r.folder == root {
				share = 8 // what a project is shows at its top
			}
			for ; share > 0 && r.next < len(r.files) && len(quote(r.files[r.next]))+countWidth <= room; share-- {
				name := r.files[r.next]
				r.next, added = r.next+1, true
				if lines, ok := counts.lines(path.Join(r.path, name)); ok {
					r.listed = append(r.listed, fmt.Sprintf("%s (%d)", quote(name), lines))
					room -= len(r.listed[len(r.listed)-1]) + len(", ")
				} else if counts.skipped > maxSkipped {
					room = 0
				}
			}
		}
	}
	return render(rows)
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
			if closed := len(r.folders) - r.opened; closed > 0 {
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
