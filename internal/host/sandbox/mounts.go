package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
)

// maxMounts keeps a command's start under a few seconds, as each mount costs more than the last.
const maxMounts = 1000

type mount struct{ option, from, to string }

// A mountPlan is the file system of a sandbox under bubblewrap.
type mountPlan struct {
	mounts []mount // outer paths first
	// sealed holds the folders that are made read-only at the end.
	sealed []string
	// covers holds the paths of git at which the command has a copy of its own.
	covers []string
}

// options returns bwrap's.
func (plan mountPlan) options() (options []string) {
	for _, m := range plan.mounts {
		options = append(options, m.option)
		if m.from != "" {
			options = append(options, m.from)
		}
		options = append(options, m.to)
	}
	for _, dir := range plan.sealed {
		options = append(options, "--remount-ro", dir)
	}
	return options
}

func (p *policy) planMounts() (mountPlan, error) {
	list := []mount{{"--dev", "", "/dev"}, {"--proc", "", "/proc"}, {"--bind", p.temp, "/tmp"}}
	for _, name := range p.readable {
		if !withinAny(name, p.writable) && !p.home.overlays(name) {
			list = append(list, mount{"--ro-bind-try", name, name})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.links)) {
		if !p.shows(name) && name != "/tmp" {
			list = append(list, mount{"--symlink", p.links[name], name})
		}
	}
	for _, name := range slices.Concat(p.writable, p.anchors()) {
		list = append(list, mount{"--bind", name, name})
	}
	for _, name := range p.readOnly {
		if withinAny(name, p.writable) && !slices.Contains(p.covered, name) {
			list = append(list, mount{"--ro-bind-try", name, name})
		}
	}
	list = append(list, p.standIns...)
	var folders []string
	for _, entry := range p.hidden {
		if entry.Dir {
			list, folders = append(list, mount{"--tmpfs", "", entry.Real}), append(folders, entry.Real)
			continue
		}
		blank, err := p.blankFor(entry)
		if err != nil {
			return mountPlan{}, err
		}
		list = append(list, mount{"--ro-bind", blank, entry.Real})
	}
	if len(list) > maxMounts {
		return mountPlan{}, fmt.Errorf("the sandbox would have to cover %d secret, sensitive and protected paths one by one, and takes at most %d: "+
			"the user can name their folders in the guardrails instead", len(list), maxMounts)
	}
	list, sealed, err := p.home.arrange(list)
	if err != nil {
		return mountPlan{}, err
	}
	for _, dir := range p.passages(list) {
		list, sealed = append(list, mount{"--tmpfs", "", dir}), append(sealed, dir)
	}
	slices.SortStableFunc(list, func(a, b mount) int { return strings.Compare(a.to, b.to) })
	// A mount below a hidden folder would show through it. Only the workspace and the writable folders may.
	list = slices.DeleteFunc(list, func(m mount) bool { return isBelowAny(m.to, folders) && !p.reopened(m.to, folders) })
	for _, dir := range folders {
		if !isBelowAny(dir, folders) {
			sealed = append(sealed, dir)
		}
	}
	if !p.shows("/") {
		sealed = append(sealed, "/")
	}
	return mountPlan{mounts: list, sealed: sealed, covers: p.covered}, nil
}

func isBelowAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return name != dir && within(name, dir) })
}

// passages lists the folders in /tmp that lead to mounts, as when the workspace lies there. Each gets a file system of
// its own. Otherwise a command could put a link in its place, for the next command's mounts to follow.
func (p *policy) passages(list []mount) (dirs []string) {
	for _, m := range list {
		rest, inTemp := strings.CutPrefix(m.to, "/tmp/")
		if top, _, deeper := strings.Cut(rest, "/"); inTemp && deeper && !p.shows("/tmp/"+top) && !p.home.serves("/tmp/"+top) && !slices.Contains(dirs, "/tmp/"+top) {
			dirs = append(dirs, "/tmp/"+top)
		}
	}
	return dirs
}

// blankFor returns what is shown in the place of a hidden file. One that could not be opened would fail grep -r, and a
// Makefile that includes .env.
//
// That of a tracked file holds empty lines, and has the file's size and mode. git takes a file of another size for
// changed without asking the filter that would tell it otherwise.
func (p *policy) blankFor(entry host.HiddenPath) (string, error) {
	const mostLines = 64 << 10 // the rest is a hole
	size, mode := int64(0), fs.FileMode(0o600)
	if entry.Tracked {
		info, err := os.Stat(entry.Real)
		if err != nil {
			return "", err
		}
		size, mode = info.Size(), mode|info.Mode()&0o100
	}
	return p.session.supportFile(fmt.Sprintf("blank-%d-%o", size, mode), func(name string) error {
		err := os.WriteFile(name, bytes.Repeat([]byte{'\n'}, int(min(size, mostLines))), mode)
		return errors.Join(err, os.Truncate(name, size))
	})
}

// reopened reports whether name is in a writable folder that itself lies inside a hidden one.
func (p *policy) reopened(name string, hidden []string) bool {
	return slices.ContainsFunc(p.writable, func(dir string) bool { return within(name, dir) && withinAny(dir, hidden) })
}
