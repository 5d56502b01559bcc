package sandbox

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
)

// A Window is a folder outside the workspace that commands see, and that file tools may use too.
type Window struct {
	// At is its path for commands, and Dir the path by which this process reaches the same files.
	At, Dir  string
	Writable bool
	// Hidden holds the paths in it that commands do not see, relative to it.
	Hidden []string
}

// notSources are the folders that commands can read and file tools cannot. They hold the machine's settings and state.
const notSources = "/etc /sys /proc /dev /run /var/lib /var/cache /private/etc /private/var/db /Library/Keychains /Library/Preferences"

// Locate follows an absolute path as a command of the session would, and returns the window that it ends in and its
// path within that. The command names only its sandbox, its workspace and their access.
func (s *Session) Locate(ctx context.Context, command Command, name string, keepLink bool) (Window, string, error) {
	b, err := open(*command.Sandbox)
	if err != nil {
		return Window{}, "", err
	}
	p := &policy{workspace: command.Workspace, network: b.config.Network, hidden: slices.Clone(command.Access.Hidden)}
	if err := b.planView(ctx, p, command); err != nil {
		return Window{}, "", err
	}
	user, err := s.installed(cmp.Or(command.Access.Top, p.workspace))
	if err != nil {
		return Window{}, "", err
	}
	l := locator{policy: p, stores: user.stores, access: command.Access}
	return l.locate(name, keepLink)
}

type locator struct {
	*policy
	stores []store
	access *host.Access
}

func (l locator) locate(name string, keepLink bool) (Window, string, error) {
	const maxLinks = 40
	resolved, rest := "/", strings.Split(name, "/")
	for links := 0; len(rest) > 0 && links <= maxLinks; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target := l.linkAt(next)
		if target == "" || len(rest) == 0 && keepLink {
			resolved = next
			continue
		}
		links++
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	w, ok := l.window(resolved)
	if !ok || len(rest) > 0 {
		return Window{}, "", fs.ErrPermission
	}
	for _, entry := range l.hidden {
		if within(resolved, entry.Real) && within(entry.Real, w.At) {
			return Window{}, "", fs.ErrPermission
		}
		if inside, ok := strings.CutPrefix(entry.Real, w.At+"/"); ok {
			w.Hidden = append(w.Hidden, inside)
		}
	}
	inside, _ := filepath.Rel(w.At, resolved) // both are absolute
	return w, inside, nil
}

func (l locator) linkAt(name string) string {
	w, ok := l.window(name)
	if !ok || name == w.At || w.At == "/tmp" && l.links[name] != "" {
		return l.links[name]
	}
	target, _ := os.Readlink(w.Dir + strings.TrimPrefix(name, w.At)) // most names are no link
	return target
}

// window returns the one that holds a path with no links in it.
func (l locator) window(name string) (Window, bool) {
	// The project's own files have rules of their own, which a way through here would pass by.
	if within(name, l.workspace) || withinAny(name, strings.Fields(notSources)) {
		return Window{}, false
	}
	isDependency := withinAny(name, l.access.Readable)
	if top := l.access.Top; top != "" && within(name, top) && !isDependency {
		return Window{}, false
	}
	if dir := l.home.storeOf(name); l.home.overlays(name) {
		return Window{At: dir, Dir: l.cache.mounts.inside(l.home.stores[dir])}, true
	} else if dir != "" {
		return Window{At: dir, Dir: l.home.stores[dir]}, true
	}
	if within(name, l.temp) && slices.Contains(l.writable, l.temp) {
		return Window{At: l.temp, Dir: l.temp, Writable: true}, true
	}
	for _, dir := range slices.Concat(l.readable, l.writable) {
		if within(name, dir) && isFolder(dir) {
			// A search of a folder that holds the project would go into it.
			if project := cmp.Or(l.access.Top, l.workspace); within(project, name) {
				return Window{}, false
			}
			return Window{At: dir, Dir: dir}, true
		}
	}
	return l.privateWindow(name)
}

// privateWindow is for what only commands have written: a store that the user lacks, and /tmp.
func (l locator) privateWindow(name string) (Window, bool) {
	if l.home == nil {
		return Window{}, false
	}
	if withinAny(name, l.home.roots) {
		isStore := slices.ContainsFunc(l.stores, func(s store) bool { return within(name, s.path) })
		dir := l.home.partAbove(name)
		return Window{At: dir, Dir: l.cache.part(dir)}, isStore && dir != ""
	}
	rest, inTemp := strings.CutPrefix(name+"/", "/tmp/")
	top, _, _ := strings.Cut(rest, "/")
	leadsToMount := func(dir string) bool { return top != "" && within(dir, "/tmp/"+top) }
	if !inTemp || slices.ContainsFunc(slices.Concat(l.readable, l.writable, l.home.roots), leadsToMount) {
		return Window{}, false
	}
	return Window{At: "/tmp", Dir: l.temp, Writable: true}, true
}

// partAbove returns the nearest folder of the home that holds a path and has a part, or "".
func (h *home) partAbove(name string) (found string) {
	for _, dir := range h.open {
		if within(name, dir) && exists(h.cache.part(dir)) {
			found = dir
		}
	}
	return found
}
