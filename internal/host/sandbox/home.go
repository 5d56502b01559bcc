package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/disk"
)

// A home is the private home folder that bubblewrap shows at the user's own path. Each of its paths is a real one.
//
// Commands write in it, so no path that is mounted may lead through it: a command could put a link there. Each folder
// on the way to a mount is therefore a mount itself, of one of the cache's parts, which no command can move.
type home struct {
	cache *cache
	// roots are the home folders, and the folders of tools that the user has put elsewhere.
	roots []string
	// open holds the roots, and the folders in them in which tools keep things, such as ~/.cache.
	// A command may write in those. Any other folder on the way to a mount, such as ~/src, is read-only.
	open []string
	// stores says which folder is shown in the place of each store that the user has.
	stores map[string]string
	// frozen holds the stores that are shown as they are, and read-only, for want of an overlay.
	frozen []string
	// lost says what commands lack for want of an overlay, or is empty.
	lost string
}

// planHome finds the folders of the private home. Given are those that the command sees as they are.
func planHome(c *cache, user *toolchains, given []string) *home {
	h := &home{cache: c, stores: map[string]string{}}
	for _, root := range user.roots {
		if !withinAny(root, given) {
			h.roots = append(h.roots, root)
		}
	}
	for _, dir := range user.open {
		if withinAny(dir, h.roots) && !withinAny(dir, given) {
			h.open = append(h.open, dir)
		}
	}
	return h
}

// addStores lays a part over each store that the user has, but for those that they have given as they are.
func (h *home) addStores(ctx context.Context, stores []store, given []string, online bool) {
	var present []string
	for _, s := range stores {
		if withinAny(s.path, given) || withinAny(s.path, present) {
			continue
		}
		if isFolder(s.path) {
			present = append(present, s.path)
			h.adopt(s.path)
		} else if exists(h.cache.part(s.path)) && withinAny(s.path, h.roots) {
			h.stores[s.path] = h.cache.part(s.path)
		}
	}
	failed := h.cache.overlay(ctx, present)
	for _, s := range stores {
		switch err := failed[s.path]; {
		case !slices.Contains(present, s.path):
		case err == nil:
			h.stores[s.path] = h.cache.merged(s.path)
		default:
			h.withoutOverlay(s, online)
			h.lost = fmt.Sprintf("The sandbox could not lay an overlay on %s (%v). So builds start with empty caches, "+
				"and installed tools are read-only. The user can list a cache in commands.writable", s.path, err)
		}
	}
}

// withoutOverlay keeps a store at its path. It is the user's own, read-only, or else the command's own, and empty at first.
func (h *home) withoutOverlay(s store, online bool) {
	own, _ := os.ReadDir(h.cache.part(s.path)) // there may be none yet
	if s.use == programs || s.use == downloads && !online && len(own) == 0 {
		h.frozen = append(h.frozen, s.path)
	} else {
		h.stores[s.path] = h.cache.part(s.path)
	}
}

// serves reports whether a command can write at a path, in a store or elsewhere in the home.
func (h *home) serves(name string) bool {
	return h != nil && (h.storeOf(name) != "" || withinAny(name, h.roots))
}

// storeOf returns the store that holds a path, or "".
func (h *home) storeOf(name string) string {
	if h == nil {
		return ""
	}
	for dir := range h.stores {
		if within(name, dir) {
			return dir
		}
	}
	return ""
}

// overlays reports whether a path shows in an overlay, so that it needs no mount of its own.
func (h *home) overlays(name string) bool {
	dir := h.storeOf(name)
	return dir != "" && h.stores[dir] == h.cache.merged(dir)
}

// holder returns the nearest folder above a path that has a part, or "".
func (h *home) holder(name string) string {
	for dir := filepath.Dir(name); slices.Contains(h.open, dir); dir = filepath.Dir(dir) {
		if exists(h.cache.part(dir)) {
			return dir
		}
	}
	return ""
}

// adopt makes the part for a path. What commands have written there so far, as an ordinary folder, moves into it.
func (h *home) adopt(name string) {
	part := h.cache.part(name)
	if exists(part) {
		return
	}
	_ = os.MkdirAll(filepath.Dir(part), 0o700) // if this fails, so does the mount
	if parent := filepath.Dir(name); h.holder(name) != "" {
		h.adopt(parent)
		// The folder is checked once it has moved, as a running job could swap it for a link.
		waiting := part + ".new"
		if os.Rename(filepath.Join(h.cache.part(parent), filepath.Base(name)), waiting) == nil {
			if info, err := os.Lstat(waiting); err == nil && info.IsDir() {
				_ = os.Rename(waiting, part)
			}
			disk.RemoveAll(waiting)
		}
	}
	_ = os.Mkdir(part, 0o700)
}

// arrange adds the home's own mounts to a list, and returns the folders that must be made read-only at the end.
func (h *home) arrange(list []mount) (_ []mount, sealed []string, err error) {
	if h == nil {
		return list, nil, nil
	}
	for _, name := range slices.Sorted(maps.Keys(h.stores)) {
		list = append(list, mount{"--bind", h.stores[name], name})
	}
	var own []mount
	for _, dir := range h.open { // outer ones come first
		leadsOn := slices.ContainsFunc(list, func(m mount) bool { return m.to != dir && within(m.to, dir) })
		isTaken := slices.ContainsFunc(list, func(m mount) bool { return within(dir, m.to) && withinAny(m.to, h.roots) })
		if !isTaken && (leadsOn || slices.Contains(h.roots, dir) || exists(h.cache.part(dir))) {
			h.adopt(dir)
			own = append(own, mount{"--bind", h.cache.part(dir), dir})
		}
	}
	all := slices.Concat(own, list)
	for _, m := range slices.Concat(own, list) {
		if !h.serves(m.to) {
			continue
		}
		holder := innermost(all, m.to)
		if holder.from != h.cache.part(holder.to) {
			continue
		}
		entry, _, deeper := strings.Cut(strings.TrimPrefix(m.to, holder.to+"/"), "/")
		if deeper {
			m = mount{"--tmpfs", "", filepath.Join(holder.to, entry)}
			all, sealed = append(all, m), append(sealed, m.to)
		}
		if err := makeEntry(filepath.Join(holder.from, entry), m); err != nil {
			return nil, nil, fmt.Errorf("preparing the private home: %w", err)
		}
		if m.option == "--symlink" {
			all = slices.DeleteFunc(all, func(other mount) bool { return other == m })
		}
	}
	return all, sealed, nil
}

// innermost returns the mount that a path's folder lies in.
func innermost(list []mount, name string) (found mount) {
	for _, m := range list {
		if m.to != name && within(name, m.to) && len(m.to) >= len(found.to) {
			found = m
		}
	}
	return found
}

// makeEntry puts in a part the folder, file or link that a mount needs, in the place of whatever a command has put there.
func makeEntry(name string, m mount) error {
	var wanted fs.FileMode
	switch {
	case m.option == "--symlink":
		wanted = fs.ModeSymlink
	case m.from == "" || isFolder(m.from):
		wanted = fs.ModeDir
	}
	info, err := os.Lstat(name)
	if target, _ := os.Readlink(name); err == nil && info.Mode().Type() == wanted && (wanted != fs.ModeSymlink || target == m.from) {
		return nil
	}
	_ = os.Chmod(filepath.Dir(name), 0o700) // a command may have made it read-only
	disk.RemoveAll(name)
	switch wanted {
	case fs.ModeSymlink:
		err = os.Symlink(m.from, name)
	case fs.ModeDir:
		err = os.Mkdir(name, 0o700)
	default:
		var file *os.File
		file, err = os.OpenFile(name, os.O_CREATE|os.O_EXCL, 0o600)
		closeFiles(file)
	}
	if errors.Is(err, fs.ErrExist) { // another command is starting too
		return nil
	}
	return err
}
