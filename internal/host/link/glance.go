package link

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/secretfile"
)

// seen is what one [host.Glance] has shown of one workspace.
type seen struct {
	mu sync.Mutex
	// changes is the host's count when this was seen.
	changes int
	rules   string
	answers map[question]answer
	// plain holds the names that lead through no link and that no rule refuses. Their answers hold however one asks.
	plain map[string]answer
}

type question struct {
	name     string
	keepLink bool
	reach    host.Reach
}

type answer struct {
	host.Entry
	want host.Want
}

// lookAtGlance asks the host only for what the glance has not shown, and with that for the names that are expected.
func (h *Host) lookAtGlance(ctx context.Context, rules host.Rules, query host.Look, glance *host.Glance) ([]host.Entry, error) {
	if _, err := h.ready(ctx); err != nil {
		return nil, err
	}
	held, _ := glance.Seen.LoadOrStore(h, &seen{})
	s, _ := held.(*seen)
	s.mu.Lock()
	defer s.mu.Unlock()
	h.mu.Lock()
	changes, afterWork := h.changes, h.afterWork
	h.mu.Unlock()
	if !s.holdsFor(changes, rules) {
		s.reset(changes, rules)
		if glance.FollowsWork && afterWork.holdsFor(changes, rules) {
			maps.Copy(s.plain, afterWork.plain)
		}
	}
	entries := make([]host.Entry, len(query.Names))
	missing := query
	missing.Names = nil
	var places []int
	for i, name := range query.Names {
		var ok bool
		if entries[i], ok = s.recall(name, query, rules); !ok {
			missing.Names, places = append(missing.Names, name), append(places, i)
		}
	}
	if len(places) == 0 {
		return entries, nil
	}
	queries := append([]host.Look{missing}, glance.Expected()...)
	answers, err := h.lookAll(host.WithoutGlance(ctx), rules, queries...)
	if err != nil {
		return nil, err
	}
	for i, query := range queries {
		s.remember(query, answers[i])
	}
	for i, place := range places {
		entries[place] = answers[0][i]
	}
	return entries, nil
}

func (s *seen) holdsFor(changes int, rules host.Rules) bool {
	return s != nil && s.answers != nil && s.changes == changes && s.rules == strings.Join(rules.Private, "\x00")
}

func (s *seen) reset(changes int, rules host.Rules) {
	s.changes, s.rules, s.answers, s.plain = changes, strings.Join(rules.Private, "\x00"), map[question]answer{}, map[string]answer{}
}

func (s *seen) remember(query host.Look, entries []host.Entry) {
	for i, entry := range entries {
		a := answer{entry, query.Want}
		s.answers[question{query.Names[i], query.KeepLink, query.Reach}] = a
		isPlain := entry.Err == nil && entry.Path == entry.Spelled && entry.Stamp.Mode&fs.ModeSymlink == 0 && !isAbsolute(entry.Path)
		if earlier, known := s.plain[entry.Path]; isPlain && query.Reach == host.InWorkspace && (!known || earlier.want&^a.want == 0) {
			s.plain[entry.Path], s.plain[query.Names[i]] = a, a
		}
	}
}

func (s *seen) recall(name string, query host.Look, rules host.Rules) (host.Entry, bool) {
	covers := func(a answer) bool {
		lacking := query.Want &^ a.want
		switch {
		case !a.Exists:
			lacking &= host.WantForm
		case a.Stamp.Mode.IsDir():
			lacking &= host.WantForm | host.WantEntries
		default:
			lacking &^= host.WantEntries
		}
		return lacking == 0
	}
	if a, ok := s.answers[question{name, query.KeepLink, query.Reach}]; ok && covers(a) {
		return a.Entry, true
	}
	if a, ok := s.plain[name]; ok && covers(a) {
		return a.Entry, true
	}
	mayBeRefused := secretfile.InPath(name) || host.WithinAny(name, rules.Private) || strings.HasPrefix(name, "~")
	if isInside(name) && !strings.Contains(name, `\`) && !mayBeRefused && covers(answer{}) && s.lacks(name) {
		return host.Entry{Path: name, Spelled: name}, true
	}
	return host.Entry{}, false
}

// lacks reports a path that the listing of a folder above it rules out. A disk may ignore letter case.
func (s *seen) lacks(name string) bool {
	dir := "."
	for element := range strings.SplitSeq(name, "/") {
		folder, known := s.plain[dir]
		isListed := known && folder.want&host.WantEntries != 0 && folder.Stamp.Mode.IsDir() && folder.DataErr == nil
		mayBe := func(n host.Node) bool { return strings.EqualFold(n.Name, element) }
		if known && !folder.Exists && folder.Obstacle == "" || isListed && isASCII(element) && name != "." && !slices.ContainsFunc(folder.Entries, mayBe) {
			return true
		}
		dir = host.Join(dir, element)
	}
	return false
}

// isASCII reports a name that has only one spelling, apart from letter case.
func isASCII(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r > '~' })
}

// surroundings are the folders above the files that some work has touched, with their instructions.
type surroundings struct {
	Folders []string
	// Entries answers the [host.Instructions] of those.
	Entries []host.Entry
}

// lookAround leaves out the folders that it has shown before, as the controller asks about each only once.
func (c call) lookAround(ctx context.Context, files []string) (around surroundings) {
	const mostFolders = 50
	for _, name := range files {
		for dir := path.Dir(name); isInside(dir) && dir != "." && len(around.Folders) < mostFolders; dir = path.Dir(dir) {
			if _, shown := c.space.shown.LoadOrStore(dir, true); !shown {
				around.Folders = append(around.Folders, dir)
			}
		}
	}
	entries, err := c.Look(ctx, c.rules, host.Instructions(around.Folders))
	isLarge := func(entry host.Entry) bool { return len(entry.Data) > 100<<10 || len(entry.Entries) > 5000 }
	if err != nil || slices.ContainsFunc(entries, isLarge) { // the controller then asks by itself
		return surroundings{}
	}
	around.Entries = entries
	return around
}

func (s surroundings) check(rules host.Rules, info host.Info) error {
	return checkAnswers([]host.Look{host.Instructions(s.Folders)}, [][]host.Entry{s.Entries}, rules, info)
}

func (s surroundings) seen(changes int, rules host.Rules) *seen {
	made := &seen{}
	made.reset(changes, rules)
	made.remember(host.Instructions(s.Folders), s.Entries)
	return made
}
