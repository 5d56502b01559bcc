package toolchain

import (
	"encoding/json"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/textfile"
)

// A Toolchain is the commands that suit a project. They come from a fixed list, and hold no text from its files.
type Toolchain struct {
	Checks     []Check
	Formatters []Formatter
}

// A Check is a command line that suits a quality gate.
type Check struct{ Name, Command string }

// A Formatter is a command line for a post_edit hook, in which {file} stands for a file that matches one of Files.
type Formatter struct {
	Name, Command string
	Files         []string
}

// Detect looks at the top folder of a project in Go, Rust, JavaScript, Python, Java, Kotlin or Ruby.
// For any other it knows only a Makefile's test target.
func Detect(project fs.FS) Toolchain {
	entries, _ := fs.ReadDir(project, ".") // a folder that cannot be listed suggests nothing
	d := &detector{project: project, top: entries}
	if d.has("go.mod") {
		d.check("go-vet", "go vet ./...")
		d.check("go-test", "go test ./...")
		d.format("gofmt", "gofmt -w {file}", "*.go")
	}
	if d.has("Cargo.toml") {
		d.check("cargo-test", "cargo test")
		d.format("rustfmt", "cargo fmt", "*.rs")
	}
	d.node()
	d.python()
	d.jvm()
	if d.has(".rspec") {
		d.check("rspec", "bundle exec rspec")
	}
	if d.has(".rubocop.yml") {
		d.format("rubocop", "bundle exec rubocop --fix-layout {file}", "*.rb")
	}
	if len(d.Checks) == 0 && regexp.MustCompile(`(?m)^test\s*:`).MatchString(d.read("Makefile")) {
		d.check("make-test", "make test")
	}
	return d.Toolchain
}

type detector struct {
	Toolchain
	project fs.FS
	top     []fs.DirEntry
}

func (d *detector) check(name, command string) { d.Checks = append(d.Checks, Check{name, command}) }

func (d *detector) format(name, command string, files ...string) {
	d.Formatters = append(d.Formatters, Formatter{name, command, files})
}

func (d *detector) has(names ...string) bool { return len(textfile.Among(d.top, ".", names...)) > 0 }

// read joins the text of those of the files that there are.
func (d *detector) read(names ...string) string {
	var all strings.Builder
	for _, name := range textfile.Among(d.top, ".", names...) {
		content, _, _ := textfile.Read(d.project, name) // one that cannot be read suggests nothing
		all.WriteString(content + "\n")
	}
	return all.String()
}

func (d *detector) node() {
	var manifest struct{ Scripts, DevDependencies map[string]string }
	_ = json.Unmarshal([]byte(d.read("package.json")), &manifest) // as in read
	manager := "npm"
	switch {
	case d.has("pnpm-lock.yaml"):
		manager = "pnpm"
	case d.has("yarn.lock"):
		manager = "yarn"
	case d.has("bun.lock", "bun.lockb"):
		manager = "bun"
	}
	for _, name := range []string{"lint", "typecheck", "test"} {
		if script := manifest.Scripts[name]; script != "" && !strings.Contains(script, "no test specified") {
			d.check(name, manager+" run "+name)
		}
	}
	files := []string{"*.js", "*.jsx", "*.mjs", "*.ts", "*.tsx", "*.css"}
	switch {
	case manifest.DevDependencies["prettier"] != "":
		d.format("prettier", "npx --no-install prettier --write {file}", files...)
	case manifest.DevDependencies["@biomejs/biome"] != "":
		d.format("biome", "npx --no-install biome format --write {file}", files...)
	}
}

func (d *detector) python() {
	names := []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "requirements.txt", "requirements-dev.txt"}
	if !d.has(names...) {
		return
	}
	words := strings.FieldsFunc(d.read(append(names, ".pre-commit-config.yaml")...), func(r rune) bool { return r < 'a' || r > 'z' })
	runner, python := "", "python3"
	switch {
	case d.has("uv.lock"):
		runner, python = "uv run --no-sync ", "python"
	case d.has("poetry.lock"):
		runner, python = "poetry run ", "python"
	}
	switch {
	case slices.Contains(words, "ruff") || d.has("ruff.toml", ".ruff.toml"):
		d.check("ruff", runner+"ruff check .")
		if !slices.Contains(words, "black") {
			d.format("ruff-format", runner+"ruff format {file}", "*.py")
			break
		}
		fallthrough
	case slices.Contains(words, "black"):
		d.format("black", runner+"black -q {file}", "*.py")
	}
	if slices.Contains(words, "pytest") || d.has("pytest.ini", "conftest.py", "tests", "test") {
		d.check("pytest", runner+python+" -m pytest -q")
	}
}

func (d *detector) jvm() {
	switch {
	case d.has("mvnw"):
		d.check("maven-test", "./mvnw -q test")
	case d.has("pom.xml"):
		d.check("maven-test", "mvn -q test")
	case d.has("gradlew"):
		d.check("gradle-test", "./gradlew test")
	case d.has("build.gradle", "build.gradle.kts"):
		d.check("gradle-test", "gradle test")
	}
}
