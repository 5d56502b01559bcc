package local

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/textfile"
)

// inFork returns env, a list of NAME=value pairs, as a command in this workspace should have it.
//
// Only a fork changes it. Paths into the original, such as an active Python environment's in PATH, then lead to the
// fork's copy. Otherwise the fork's tests would run the original's code.
func (h *Host) inFork(env []string) []string {
	if h.forked == nil {
		return env
	}
	env = slices.Clone(env)
	if editable := editablePaths(env, h.forked.copies[0].from); len(editable) > 0 {
		if own := lookUp(env, "PYTHONPATH"); own != "" {
			editable = slices.Insert(editable, 0, own)
		}
		env = slices.DeleteFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "PYTHONPATH=") })
		env = append(env, "PYTHONPATH="+strings.Join(editable, string(filepath.ListSeparator)))
	}
	for i, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		entries := strings.Split(value, string(filepath.ListSeparator))
		for j := range entries {
			for _, checkout := range h.forked.copies {
				entries[j] = inCopy(checkout, entries[j])
			}
		}
		if moved := strings.Join(entries, string(filepath.ListSeparator)); moved != value && name != "HOME" {
			env[i] = name + "=" + moved
		}
	}
	return env
}

// inCopy returns the copy's counterpart of a path, or the path itself if it has none.
func inCopy(checkout checkout, path string) string {
	if within, ok := below(checkout.from, path); ok {
		if _, err := os.Stat(filepath.Join(checkout.to, within)); err == nil {
			return filepath.Join(checkout.to, within)
		}
	}
	return path
}

// below returns an absolute path relative to top, if it lies there.
func below(top, path string) (string, bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	// The folder that holds it counts, as a link in the project may lead out of it.
	for _, spelling := range []string{path, filepath.Join(disk.RealPath(filepath.Dir(path)), filepath.Base(path))} {
		if within, err := filepath.Rel(top, spelling); err == nil && filepath.IsLocal(within) {
			return within, true
		}
	}
	return "", false
}

func lookUp(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// editablePaths returns the project's folders that the active Python environment imports from, if that environment
// lies outside the project, as those of conda and Poetry do. A fork has no copy of it to point elsewhere.
func editablePaths(env []string, project string) (paths []string) {
	prefix := cmp.Or(lookUp(env, "VIRTUAL_ENV"), lookUp(env, "CONDA_PREFIX"))
	if _, inside := below(project, prefix); prefix == "" || inside {
		return nil
	}
	find := func(pattern string) (contents []string) {
		for _, site := range []string{"lib/python*/site-packages/", "Lib/site-packages/"} {
			names, _ := fs.Glob(os.DirFS(prefix), site+pattern) // only a bad pattern fails
			for _, name := range names {
				contents = append(contents, string(textfile.ReadStart(filepath.Join(prefix, name), 1<<20)))
			}
		}
		return contents
	}
	for _, list := range find("*.pth") {
		for line := range strings.Lines(list) {
			paths = append(paths, strings.TrimSpace(line))
		}
	}
	for _, finder := range find("__editable__*_finder.py") { // setuptools maps each package to its folder
		for _, match := range regexp.MustCompile(`'\w+': '([^']+)'`).FindAllStringSubmatch(finder, -1) {
			paths = append(paths, filepath.Dir(match[1]))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { _, inside := below(project, path); return !inside })
}
