package toolchain

import (
	"path"
	"slices"
	"strings"
)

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

func (d *detector) programs() {
	for _, kind := range calledFor {
		if !slices.ContainsFunc(strings.Fields(kind.files), d.matches) {
			continue
		}
		for program := range strings.FieldsSeq(kind.programs) {
			if !slices.Contains(d.Programs, program) && !d.has(wrappers[program]) {
				d.Programs = append(d.Programs, program)
			}
		}
	}
}

func (d *detector) matches(pattern string) bool {
	for _, entry := range d.top {
		if matched, _ := path.Match(pattern, strings.ToLower(entry.Name())); matched && !entry.IsDir() {
			return true
		}
	}
	return false
}
