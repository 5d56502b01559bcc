// Package buildtools knows which programs build and test a project, from the names of its files, and what
// they call their folders.
package buildtools

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// usual are worth knowing of in any project.
const usual = "git make gcc go python3 uv node npm pnpm yarn bun cargo java mvn gradle dotnet ruby php"

// calledFor gives, for patterns of files at a project's top, the programs that such a project uses.
var calledFor = []struct{ files, programs string }{
	{"go.mod go.work", "go"}, {"cargo.toml", "cargo"}, {"makefile gnumakefile", "make"}, {"cmakelists.txt", "cmake ctest"},
	{"meson.build", "meson ninja"}, {"configure.ac", "autoconf make"}, {"module.bazel workspace.bazel", "bazel"},
	{"justfile .justfile", "just"}, {"taskfile.y*ml", "task"},
	{"package.json", "node"}, {"package-lock.json", "npm"}, {"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock*", "bun"}, {"deno.json*", "deno"},
	{"pyproject.toml setup.py requirements*.txt", "python3"}, {"uv.lock", "uv"}, {"poetry.lock", "poetry"}, {"pdm.lock", "pdm"},
	{"pipfile", "pipenv"}, {"noxfile.py", "nox"},
	{"pom.xml", "java mvn"}, {"build.gradle* settings.gradle*", "java gradle"}, {"build.sbt", "java sbt"}, {"*.sln *.slnx *.csproj *.fsproj", "dotnet"},
	{"gemfile", "ruby bundle"}, {"composer.json", "php composer"}, {"mix.exs", "mix"}, {"package.swift", "swift"}, {"pubspec.yaml", "dart"},
	{"build.zig", "zig"}, {"stack.yaml", "stack"}, {"*.cabal", "cabal"}, {"dune-project", "dune"}, {"*.tf", "terraform"},
}

// wrappers are scripts in a project that take the place of a program.
var wrappers = map[string]string{"mvn": "mvnw", "gradle": "gradlew"}

// All returns every program that this package knows, for a host to look for.
func All() []string {
	programs := strings.Fields(usual)
	for _, kind := range calledFor {
		programs = withNew(programs, kind.programs)
	}
	return programs
}

// For returns the programs that the files at a project's top call for. One that has a wrapper script there is named
// by that, as in ./gradlew.
func For(top []fs.DirEntry) (programs []string) {
	has := func(pattern string) bool {
		return slices.ContainsFunc(top, func(entry fs.DirEntry) bool {
			matched, _ := path.Match(pattern, strings.ToLower(entry.Name()))
			return matched && !entry.IsDir()
		})
	}
	for _, kind := range calledFor {
		if slices.ContainsFunc(strings.Fields(kind.files), has) {
			programs = withNew(programs, kind.programs)
		}
	}
	for i, program := range programs {
		if wrapper := wrappers[program]; wrapper != "" && has(wrapper) {
			programs[i] = "./" + wrapper
		}
	}
	return programs
}

func withNew(programs []string, more string) []string {
	for program := range strings.FieldsSeq(more) {
		if !slices.Contains(programs, program) {
			programs = append(programs, program)
		}
	}
	return programs
}
