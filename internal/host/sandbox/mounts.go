package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxMounts keeps a command's start under a few seconds, as each mount costs more than the last.
const maxMounts = 1000

type mount struct{ option, from, to string }

// mounts returns bwrap's arguments for the policy, outer paths first.
func (p *policy) mounts() ([]string, error) {
	list := []mount{{"--dev", "", "/dev"}, {"--proc", "", "/proc"}, {"--bind", p.temp, "/tmp"}}
	for _, name := range p.readable {
		if !withinAny(name, p.writable) && !p.home.overlays(name) {
			list = append(list, mount{"--ro-bind-try", name, name})
		}
	}
	for name, target := range p.links {
		if !p.shows(name) && name != "/tmp" {
			list = append(list, mount{"--symlink", target, name})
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
	// A hidden file reads as blank. One that could not be opened would fail grep -r, and a Makefile that includes .env.
	empty := filepath.Join(p.support, "empty")
	if err := os.WriteFile(empty, nil, 0o600); err != nil {
		return nil, err
	}
	var folders []string
	for i, entry := range p.hidden {
		switch {
		case entry.Dir:
			list, folders = append(list, mount{"--tmpfs", "", entry.Real}), append(folders, entry.Real)
		case entry.Tracked:
			blank := filepath.Join(p.support, fmt.Sprint("blank", i))
			if err := writeBlank(blank, entry.Real); err != nil {
				return nil, err
			}
			list = append(list, mount{"--ro-bind", blank, entry.Real})
		default:
			list = append(list, mount{"--ro-bind", empty, entry.Real})
		}
	}
	if len(list) > maxMounts {
		return nil, fmt.Errorf("the sandbox would have to cover %d secret, sensitive and protected paths one by one, and takes at most %d: "+
			"the user can name their folders in the guardrails instead", len(list), maxMounts)
	}
	list, sealed, err := p.home.arrange(list)
	if err != nil {
		return nil, err
	}
	for _, dir := range p.passages(list) {
		list, sealed = append(list, mount{"--tmpfs", "", dir}), append(sealed, dir)
	}
	slices.SortStableFunc(list, func(a, b mount) int { return strings.Compare(a.to, b.to) })
	var args []string
	for _, m := range list {
		// A mount below a hidden folder would show through it. Only the workspace and the writable folders may.
		if slices.ContainsFunc(folders, func(dir string) bool { return m.to != dir && within(m.to, dir) }) && !p.reopened(m.to, folders) {
			continue
		}
		if args = append(args, m.option); m.from != "" {
			args = append(args, m.from)
		}
		args = append(args, m.to)
	}
	for _, dir := range folders {
		if !slices.ContainsFunc(folders, func(outer string) bool { return dir != outer && within(dir, outer) }) {
			args = append(args, "--remount-ro", dir)
		}
	}
	if !p.shows("/") {
		sealed = append(sealed, "/")
	}
	for _, dir := range sealed {
		args = append(args, "--remount-ro", dir)
	}
	return args, nil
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

// writeBlank makes a stand-in of empty lines with a file's size and mode. git takes a file of another size for
// changed without asking the filter that would tell it otherwise.
func writeBlank(name, like string) error {
	const mostLines = 64 << 10 // the rest is a hole
	info, err := os.Stat(like)
	if err != nil {
		return err
	}
	if err := os.WriteFile(name, bytes.Repeat([]byte{'\n'}, int(min(info.Size(), mostLines))), 0o600|info.Mode()&0o100); err != nil {
		return err
	}
	return os.Truncate(name, info.Size())
}

// reopened reports whether name is in a writable folder that itself lies inside a hidden one.
func (p *policy) reopened(name string, hidden []string) bool {
	return slices.ContainsFunc(p.writable, func(dir string) bool { return within(name, dir) && withinAny(dir, hidden) })
}
