package local

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/scan"
	"github.com/architect-sdk/architect/internal/textfile"
)

// Cargo keeps a project's compiled dependencies in its target folder, beside the project's own code. A copy takes those
// of the packages that Cargo downloaded, as they can take minutes to build. It takes nothing of the project's own:
// Cargo judges those files by their times, and they hold the original's paths, so it could run a stale program.

// maxCargoCopy is how many bytes of compiled dependencies a copy takes from one target folder.
const maxCargoCopy = 2 << 30

// cargoDependencies returns the part of a folder that a copy takes, or nil if it is no target folder or has none.
func cargoDependencies(ctx context.Context, dir string) *host.Folder {
	if _, err := os.Lstat(filepath.Join(dir, ".rustc_info.json")); err != nil {
		return nil
	}
	isNeeded := func(_ string, n *host.Node) bool { return n.Name != "incremental" && n.Name != "doc" }
	result, err := scan.Scanner{Root: files.Root{Dir: dir}}.Scan(ctx, scan.Options{Purpose: scan.Plain, Enter: isNeeded})
	if err != nil || result.Root.Find("CACHEDIR.TAG") == nil { // without that file, the copy would be taken for source code
		return nil
	}
	room := int64(maxCargoCopy)
	target := profilesIn(dir, result.Root, &room)
	if target != nil {
		target.Entries = append(target.Entries, *result.Root.Find("CACHEDIR.TAG"), host.Node{Name: ".rustc_info.json"})
		slices.SortFunc(target.Entries, func(a, b host.Node) int { return strings.Compare(a.Name, b.Name) })
	}
	return target
}

// profilesIn finds folders such as debug, which lie one level deeper in a build for another system. It takes each whole or
// not at all, as Cargo does not notice that a file which a build script made is missing.
func profilesIn(dir string, folder *host.Folder, room *int64) *host.Folder {
	var kept []host.Node
	for _, n := range entriesOf(folder) {
		path := filepath.Join(dir, n.Name)
		if n.Folder.Find(".fingerprint") == nil {
			n.Folder = profilesIn(path, n.Folder, room)
		} else {
			n.Folder = downloadedIn(path, n.Folder)
			size := sizeOfPart(path, n.Folder)
			if size > *room {
				continue
			}
			*room -= size
		}
		if n.Folder != nil {
			kept = append(kept, n)
		}
	}
	if kept == nil {
		return nil
	}
	return &host.Folder{Entries: kept}
}

// downloadedIn returns what a profile's folder has of downloaded packages. Each thing that Cargo builds has a hash.
// It is in the names of its files, and of its folder PACKAGE-HASH in .fingerprint.
func downloadedIn(dir string, profile *host.Folder) *host.Folder {
	packageOf := map[string]string{}
	for _, n := range entriesOf(profile.Find(".fingerprint").Folder) {
		packageOf[cargoHash(n.Name)] = strings.TrimSuffix(n.Name, "-"+cargoHash(n.Name))
	}
	// Each run of the compiler leaves a list of its source files.
	downloaded, own := map[string]bool{}, map[string]bool{"": true}
	profile.Walk(".", func(name string, n *host.Node) bool {
		if n.Stamp.Mode.IsRegular() && strings.HasSuffix(name, ".d") {
			if of := packageOf[cargoHash(n.Name)]; listsDownloads(filepath.Join(dir, name)) {
				downloaded[of] = true
			} else {
				own[of] = true
			}
		}
		return strings.Count(name, "/") < 2
	})
	kept := &host.Folder{}
	for _, name := range []string{".fingerprint", "build", "deps"} {
		if n := profile.Find(name); n != nil && n.Folder != nil {
			part := *n
			part.Folder = &host.Folder{Entries: slices.DeleteFunc(slices.Clone(n.Folder.Entries), func(entry host.Node) bool {
				of := packageOf[cargoHash(entry.Name)]
				return !downloaded[of] || own[of]
			})}
			kept.Entries = append(kept.Entries, part)
		}
	}
	return kept
}

// cargoHash returns the hash in a name such as libserde-85563cfce2d1aecd.rlib.
func cargoHash(name string) string {
	name, _, _ = strings.Cut(name, ".")
	return name[strings.LastIndexByte(name, '-')+1:]
}

// listsDownloads reports whether a list of source files starts in Cargo's own folder.
func listsDownloads(list string) bool {
	_, sources, _ := strings.Cut(string(textfile.ReadStart(list, 4<<10)), ": ")
	first, _, _ := strings.Cut(sources, ".rs")
	slashed := filepath.ToSlash(first)
	return filepath.IsAbs(first) && (strings.Contains(slashed, "/registry/src/") || strings.Contains(slashed, "/git/checkouts/"))
}

func entriesOf(folder *host.Folder) []host.Node {
	if folder == nil {
		return nil
	}
	return folder.Entries
}

func sizeOfPart(dir string, folder *host.Folder) (size int64) {
	folder.Walk(".", func(name string, _ *host.Node) bool {
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			size += info.Size()
		}
		return true
	})
	return size
}

// A cargoFolder is one that Cargo builds in. Its key is that in a config file, and the first variable wins.
type cargoFolder struct {
	key       string
	variables []string
}

var cargoFolders = []cargoFolder{
	{"target-dir", []string{"CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"}},
	{"build-dir", []string{"CARGO_BUILD_BUILD_DIR"}},
}

// withOwnCargoFolders gives a fork's command folders of the fork's own, if the user has told Cargo to build outside
// the project. In a folder that it shared, Cargo would take what was built from other code for up to date.
func (h *Host) withOwnCargoFolders(command host.Command) (host.Command, error) {
	if h.forked == nil {
		return command, nil
	}
	for _, folder := range cargoFolders {
		dir := folder.chosen(command.BaseEnv, h.root.Dir)
		if dir == "" || filepath.IsLocal(dir) && !strings.HasPrefix(dir, "{cargo-cache-home}") {
			continue
		}
		if _, inside := below(h.forked.home, dir); !inside {
			dir = filepath.Join(h.forked.home, "cargo-"+folder.key)
			command.Writable = append(slices.Clip(command.Writable), dir)
			if err := os.MkdirAll(dir, 0o700); err != nil {
				return command, err
			}
		}
		command.Env = append([]string{folder.variables[0] + "=" + dir}, command.Env...) // in BaseEnv, the sandbox would replace it
	}
	return command, nil
}

// chosen returns where the user has put the folder, or "".
func (f cargoFolder) chosen(env []string, project string) string {
	for _, name := range f.variables {
		if dir := lookUp(env, name); dir != "" {
			return dir
		}
	}
	if dir := f.setIn(filepath.Join(project, ".cargo")); dir != "" {
		return dir
	}
	cargoHome := cmp.Or(lookUp(env, "CARGO_HOME"), filepath.Join(lookUp(env, "HOME"), ".cargo"))
	if f.setIn(cargoHome) != "" { // even a relative path there leads out of the project
		return cargoHome
	}
	if link, err := os.Readlink(filepath.Join(project, "target")); err == nil && f.key == "target-dir" {
		return link
	}
	return ""
}

// setIn returns the folder's value in the config file of a .cargo folder, or "".
func (f cargoFolder) setIn(dir string) string {
	for _, name := range []string{"config", "config.toml"} {
		for line := range strings.Lines(string(textfile.ReadStart(filepath.Join(dir, name), 1<<20))) {
			setting, _, _ := strings.Cut(line, "#")
			if _, value, found := strings.Cut(setting, f.key); found {
				return strings.Trim(value, "=\"' \t\r\n")
			}
		}
	}
	return ""
}
