package scan

import (
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/buildtools"
	"github.com/architect-sdk/architect/internal/host"
)

// This file holds what the scan concludes about folders from their names and their neighbours.

const (
	installed = host.Generated | host.Closed | host.Needed
	closed    = host.Generated | host.Closed
	cache     = host.Generated
)

// byName lists the folders whose name alone says what they are, unless git tracks something in them.
var byName = func() map[string]host.Flags {
	kinds := map[string]host.Flags{}
	for kind, names := range map[host.Flags][]string{installed: buildtools.Installed, closed: buildtools.Compiled, cache: buildtools.Caches} {
		for _, name := range names {
			kinds[name] = kind
		}
	}
	return kinds
}()

// vendored lists the folders that searches skip, even if git tracks them: they hold other people's code or data.
var vendored = []string{"vendor", "venv", ".hg", ".svn"}

// markers are the files that say what their folder is, whatever its name.
var markers = map[string]host.Flags{"pyvenv.cfg": installed, "CACHEDIR.TAG": cache}

// outputs lists the folders that a build writes beside its own file. Names such as out and bin are used for
// hand-made files too, so this evidence only decides what happens to a folder that is too large to store.
var outputs = []struct {
	buildFiles, folders string
	flags               host.Flags
}{
	{"package.json", "dist build lib .yarn", host.Built | host.Needed},
	{"composer.json Gemfile go.mod", "vendor", host.Built | host.Needed},
	{"Podfile", "Pods", host.Built | host.Needed},
	{"mix.exs rebar.config", "deps", host.Built | host.Needed},
	{"mix.exs rebar.config dune-project", "_build", host.Built},
	{"pom.xml Cargo.toml build.sbt", "target", host.Built},
	{"build.gradle build.gradle.kts CMakeLists.txt meson.build Makefile pubspec.yaml pyproject.toml setup.py", "build", host.Built},
	{"*.csproj *.fsproj", "bin obj", host.Built},
	{"Package.swift", ".build", host.Built},
}

// manifests match the files that say which dependencies to install.
var manifests = strings.Fields("package.json bower.json *.lock *.lockb *-lock.* requirements*.txt pyproject.toml setup.py setup.cfg Pipfile")

// IsInstalled reports the name of a folder of installed dependencies.
func IsInstalled(name string) bool { return byName[name] == installed }

// IsManifest reports whether a file says which dependencies to install.
func IsManifest(name string) bool { return buildtools.MatchesAny(manifests, path.Base(name)) }

// kindFlags are those that say what kind of folder a node is.
const kindFlags = host.Generated | host.Closed | host.Needed | host.Built | host.Bulky

// kindByName returns what a folder that git does not track is, going by its name and the entries beside it.
func kindByName(name string, ignored bool, beside []host.Node) host.Flags {
	if flags, ok := byName[name]; ok || !ignored {
		return flags
	}
	if buildtools.MatchesAny(buildtools.Outputs, name) {
		return cache
	}
	for _, output := range outputs {
		if !slices.Contains(strings.Fields(output.folders), name) {
			continue
		}
		buildFiles := strings.Fields(output.buildFiles)
		if slices.ContainsFunc(beside, func(n host.Node) bool { return buildtools.MatchesAny(buildFiles, n.Name) }) {
			return output.flags
		}
	}
	return 0
}

// kindByMarker returns what a folder is, going by its own entries.
func kindByMarker(entries []host.Node) (flags host.Flags) {
	folder := host.Folder{Entries: entries}
	for name, kind := range markers {
		if folder.Find(name) != nil {
			flags |= kind
		}
	}
	return flags
}

func isVendored(name string) bool {
	return slices.Contains(vendored, name) || byName[name] != 0
}

// GitObjectOf returns the path below git's objects folder if name is one of the files there that never change, or "".
func GitObjectOf(name string) string {
	repository := host.GitFolderOf(name)
	i := strings.LastIndex(name, "/objects/")
	if repository == "" || i < len(repository) {
		return ""
	}
	object := name[i+len("/objects/"):]
	dir, base := path.Split(object)
	byHash := dir != "" && len(base) >= 38 && strings.Trim(object, "0123456789abcdef/") == ""
	if byHash || dir == "pack/" && strings.HasPrefix(base, "pack-") && path.Ext(base) != ".keep" {
		return object
	}
	return ""
}
