package buildtools

import (
	"path"
	"slices"
	"strings"
)

// These are the folders whose name alone says what made them.
var (
	// Installed folders hold dependencies that the project needs to run.
	Installed = []string{"node_modules", "bower_components", ".venv", "site-packages", ".pnpm-store"}
	// Compiled folders hold code that a tool makes again by itself.
	Compiled = []string{"__pycache__", ".tox", ".nox"}
	// Caches hold any other data that a tool makes again.
	Caches = []string{".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".gradle", ".terraform"}
	// Outputs are patterns for the names that only one tool uses for what it builds.
	Outputs = []string{
		".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".angular", ".dart_tool", ".eggs", "*.egg-info", "cmake-build-*",
		"DerivedData", "htmlcov",
	}
)

// alsoUsed match the other names that builds read or write. Left out are those that often hold a person's own work, such as lib.
var alsoUsed = strings.Fields("vendor venv Pods .yarn dist build _build .build target obj coverage *.lock *.lockb *-lock.* go.sum")

// IsForBuilds reports the name of dependencies, a lock file, a cache or a build's output.
func IsForBuilds(name string) bool {
	if name == ".terraform" { // it holds credentials too
		return false
	}
	return MatchesAny(slices.Concat(Installed, Compiled, Caches, Outputs, alsoUsed), name)
}

// MatchesAny reports whether a name matches one of the patterns, which must be valid.
func MatchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}
