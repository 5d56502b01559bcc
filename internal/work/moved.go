package work

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/architect-sdk/architect/internal/diff"
)

// This file finds the user's work in other places than its own. Nothing records a move or a copy, so lines are compared.

// lines is a set of lines without the space around them.
type lines map[string]bool

// linesOf leaves out the lines with no letter or digit, which say nothing about where a text is from.
func linesOf(content []byte) lines {
	set := lines{}
	for line := range bytes.Lines(content) {
		if bytes.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			set[string(bytes.TrimSpace(line))] = true
		}
	}
	return set
}

func (l lines) without(content []byte) lines {
	rest := maps.Clone(l)
	for line := range bytes.Lines(content) {
		delete(rest, string(bytes.TrimSpace(line)))
	}
	return rest
}

// A source is a file with the user's work, as the session found it.
type source struct {
	name  string
	found gitFile
	// all are its lines, own those that are not committed, and taken those of own that the session removed from it.
	all, own, taken lines
	isGone          bool
}

// sources lists, for each line, the sources that have it.
type sources map[string][]*source

func (u *usersWork) findSources() {
	u.sources = sources{}
	for name, results := range u.touched {
		if last := results[len(results)-1]; last.Content != nil && u.covers(name) {
			found, left := u.sides(last)
			u.addSource(name, found, left)
		}
	}
	for name, content := range u.onDisk {
		if u.touched[name] != nil {
			continue
		}
		if !bytes.Contains(u.contents[u.base[name].hash], []byte("\r\n")) {
			content = diff.Normalize(content)
		}
		found := u.add(0o100644, content)
		u.addSource(name, found, found)
	}
}

func (u *usersWork) addSource(name string, found, left gitFile) {
	content, committed := u.contents[found.hash], u.contents[u.base[name].hash]
	if !found.isRegular() || bytes.Equal(content, committed) {
		return
	}
	s := &source{name: name, found: found, all: linesOf(content), isGone: !left.exists()}
	s.own = s.all.without(committed)
	s.taken = s.own.without(u.contents[left.hash])
	for line := range s.all {
		u.sources[line] = append(u.sources[line], s)
	}
}

// A share is what a file has of one source.
type share struct {
	lines, ownBytes int
	hasTaken        bool
}

// drawnOn returns the sources from which the user's work has been moved or copied to a file.
func (u *usersWork) drawnOn(name string, f gitFile) (drawn []*source) {
	// Two files may have a few short lines in common by chance, or be the same single word.
	const leastCopied, leastCopiedWhole = 32, 8
	if len(u.sources) == 0 {
		return nil
	}
	shares := map[*source]share{}
	for line := range linesOf(u.contents[f.hash]).without(u.contents[u.base[name].hash]) {
		for _, s := range u.sources[line] {
			has := shares[s]
			has.lines++
			has.hasTaken = has.hasTaken || s.taken[line]
			if s.own[line] {
				has.ownBytes += len(line)
			}
			shares[s] = has
		}
	}
	for s, has := range shares {
		hasMost := 4*has.lines >= 3*len(s.all)
		isWhole := f.hash == s.found.hash && has.ownBytes >= leastCopiedWhole
		isCopied := isWhole || has.ownBytes >= leastCopied || has.ownBytes > 0 && len(s.own) < len(s.all)
		if s.name != name && (has.hasTaken || hasMost && (s.isGone || isCopied)) {
			drawn = append(drawn, s)
		}
	}
	slices.SortFunc(drawn, func(a, b *source) int { return strings.Compare(a.name, b.name) })
	return drawn
}

// withoutWorkFromElsewhere gives a file that was moved or copied the committed text of its source, with the session's edits.
func (u *usersWork) withoutWorkFromElsewhere(name string, f gitFile) (own gitFile, exact bool) {
	drawn := u.drawnOn(name, f)
	if len(drawn) == 0 {
		return f, true
	}
	s := drawn[0]
	committed := u.base[s.name]
	if !committed.isRegular() {
		return f, false
	}
	own, exact = u.onto(committed, s.found, f)
	// Lines that have also changed their place in the file look like the session's own.
	private := s.own.without(u.contents[u.base[name].hash])
	isRid := len(private.without(u.contents[own.hash])) == len(private)
	others := slices.DeleteFunc(u.drawnOn(name, own), func(other *source) bool { return other == s })
	return own, exact && isRid && len(others) == 0
}

// hasMovedLines reports whether the session has given a line of the user's another place in its file. To a merge, the
// line is then the session's own. One that the session has written too is not moved, as the file has one more of it.
func (u *usersWork) hasMovedLines(name string, found, f, own gitFile) bool {
	private := linesOf(u.contents[found.hash]).without(u.contents[u.base[name].hash])
	before, after := private.countIn(u.contents[found.hash]), private.countIn(u.contents[f.hash])
	for line, kept := range private.countIn(u.contents[own.hash]) {
		if kept > after[line]-before[line] {
			return true
		}
	}
	return false
}

func (l lines) countIn(content []byte) map[string]int {
	counts := map[string]int{}
	for line := range bytes.Lines(content) {
		if trimmed := bytes.TrimSpace(line); l[string(trimmed)] {
			counts[string(trimmed)]++
		}
	}
	return counts
}
