package shellscan

import (
	"path"
	"slices"
	"strings"
)

var python = lazy(`^python[23]?(\.\d+)?$`)

func isPython(program string) bool {
	return strings.HasPrefix(program, "python") && python().MatchString(program)
}

const (
	checkers = "gofmt goimports gofumpt golangci-lint staticcheck mypy pyright ruff black isort flake8 pylint " +
		"tsc eslint prettier biome stylelint bandit pycodestyle pyflakes shellcheck vue-tsc webpack rollup esbuild rustfmt rustc javac"
	testRunners = "pytest py.test jest vitest mocha tox nox"
	// What a package manager may be asked to run.
	packaged = checkers + " " + testRunners + " pip coverage vite next playwright"
	// With one of these, a test runner may succeed without having run a test.
	runsNoTests = "-h -help --help --version -V --collect-only --collectonly --co --fixtures --funcargs --fixtures-per-test --markers " +
		"--setup-only --setup-plan --cache-show --list --listTests --showConfig --show-config --clearCache --init --passWithNoTests " +
		"--if-present --ignore-scripts --no-run --dry-run --notest --onlyChanged --changed --changedSince --testNamePattern --test-name-pattern " +
		"--test-only --grep --pass-on-failing-test-suite"
)

// developer reports whether a command builds, tests, lints or formats, and whether its success means that tests passed.
func (a *analysis) developer(program string, c invocation) (known, test bool) {
	if in(path.Dir(program), "node_modules/.bin .venv/bin venv/bin") || in(program, "./gradlew ./mvnw") {
		program = path.Base(program)
	}
	rest := c.words()[1:]
	if in(program, "source .") {
		return len(rest) == 1 && in(path.Clean(rest[0]), ".venv/bin/activate venv/bin/activate"), false
	}
	known, test = develops(program, rest)
	if bad := inlineCode(c.words()); known && bad != "" {
		a.dangerous("%s %s runs another program", program, bad)
	}
	return known, test && flag(rest, runsNoTests) == ""
}

func develops(program string, rest []string) (known, test bool) {
	all, rest := rest, command(program, rest)
	verb, next := wordAt(rest, 0), wordAt(rest, 1)
	switch {
	case in(program, "mkdir touch"), in(program, checkers):
		return true, false
	case in(program, testRunners):
		skips := map[string]string{"jest": "-t -o -v", "vitest": "-t -v list init", "mocha": "-g -f --fgrep init", "tox": "-l -a -e list config",
			"nox": "-l -s -k --session"}
		return true, flag(rest, skips[program]) == "" && !slices.Contains(rest, "-VV")
	case isPython(program):
		if verb != "-m" || len(rest) < 2 {
			return false, false
		}
		if in(rest[1], "unittest doctest compileall py_compile build") {
			return true, rest[1] == "unittest" && option(rest[2:], "kh", "help") == ""
		}
		return devTool(rest[1:])
	case in(program, "pip pip3"):
		return in(verb, "list show freeze check --version"), false
	case program == "coverage" && verb == "run":
		return develops("python", afterOptions(rest[1:], "--branch -a --append", "--source --include --omit"))
	case program == "coverage":
		return in(verb, "report html xml json"), false
	case in(program, "vite next"):
		return in(verb, "build lint"), false
	case in(program, "playwright hatch"):
		return verb == "test", verb == "test" && flag(rest, "-g") == ""
	case in(program, "npx uvx"), program == "yarn" && in(verb, packaged), program == "pnpm" && in(verb, packaged):
		return devTool(rest)
	case in(program, "npm yarn pnpm") && verb == "exec":
		return devTool(afterOptions(rest[1:], "--", ""))
	case in(program, "uv poetry pipenv") && verb == "run":
		rest = afterOptions(rest[1:], "-q --quiet --frozen --locked --offline --no-sync --all-extras", "--extra --group")
		return develops(wordAt(rest, 0), rest[min(1, len(rest)):])
	case program == "node":
		return verb == "--test" || verb == "--check" && len(rest) == 2, verb == "--test"
	case in(program, "npm yarn pnpm bun"):
		if in(verb, "run run-script") {
			verb = wordAt(command(program, rest[1:]), 0)
		} else if in(verb, "ls list") {
			return true, false
		}
		script, _, _ := strings.Cut(verb, ":")
		return in(script, "test t build lint format fmt check typecheck type-check"), in(script, "test t") && flag(all, "-t -v -g -r --recursive --filter -F") == ""
	case program == "go":
		known = in(verb, "build test vet fmt generate list doc help") || verb == "mod" && in(next, "init tidy vendor verify download graph why") ||
			verb == "tool" && next == "cover" || verb == "env" && option(rest, "wu", "w u") == ""
		return known, verb == "test" && goRunsTests(rest)
	case program == "cargo":
		if verb == "nextest" && next == "run" { // it fails if no test ran
			return flag(rest, "--config") == "", flag(rest, "--no-tests") == ""
		}
		filtered := verb == "test" && slices.ContainsFunc(rest[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
		return in(verb, "build check test clippy fmt doc bench tree metadata") && flag(rest, "--config") == "", verb == "test" && !filtered
	case in(program, "make gmake"):
		return option(rest, "E", "eval") == "" && flag(rest, "SHELL .SHELLFLAGS") == "", makeRunsTests(rest)
	case in(program, "mvn mvnw gradle gradlew"):
		return javaBuild(rest)
	}
	return false, false
}

// command returns a program's arguments from its verb on.
func command(program string, args []string) []string {
	switch {
	case isPython(program):
		return afterOptions(args, "-u -B -E -I -s -b -q", "-W -X")
	case in(program, "npm yarn pnpm bun"):
		return afterOptions(args, "-s --silent -r --recursive", "--prefix -w --workspace --filter -F -C --dir --cwd")
	case program == "npx":
		return afterOptions(args, "--no-install --no --offline -y --yes", "")
	case program == "go":
		return afterOptions(args, "", "-C")
	case program == "cargo":
		return afterOptions(args, "+stable +beta +nightly -q --quiet --offline --locked", "")
	}
	return args
}

func wordAt(words []string, i int) string {
	if i < len(words) {
		return words[i]
	}
	return ""
}

func devTool(words []string) (known, test bool) {
	if len(words) == 0 || !in(words[0], packaged) {
		return false, false
	}
	return develops(words[0], words[1:])
}

// goRunsTests is false for a filter too, as go test succeeds when the filter matches nothing.
func goRunsTests(rest []string) bool {
	for i, word := range rest {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimLeft(word, "-"), "test."), "=")
		if value == "" && i+1 < len(rest) {
			value = rest[i+1]
		}
		if strings.HasPrefix(word, "-") && (in(name, "c n list run skip") || name == "count" && strings.Trim(value, "0") == "") {
			return false
		}
	}
	return true
}

func makeRunsTests(rest []string) bool {
	if option(rest, "nqtivhpoWf", "just-print dry-run recon question touch ignore-errors version help old-file assume-old file makefile") != "" {
		return false
	}
	tests := false
	for i, word := range rest {
		if strings.Contains(word, "=") && !strings.HasPrefix(word, "-") { // a variable may replace the test runner
			return false
		}
		isValue := i > 0 && in(rest[i-1], "-C -I --directory --include-dir")
		tests = tests || !isValue && in(word, "test tests check test-unit test-all test-integration unit-test unit-tests")
	}
	return tests
}

func javaBuild(rest []string) (known, test bool) {
	skips := false
	for i, word := range rest {
		task := word
		if strings.HasPrefix(word, ":") {
			task = word[strings.LastIndex(word, ":")+1:]
		}
		switch lower := strings.ToLower(word); {
		case strings.HasPrefix(word, "-"):
			skips = skips || in(word, "-x --exclude-task -m -v -fn --fail-never") || strings.Contains(lower, "skip") || strings.Contains(lower, "ignore")
		case i > 0 && in(rest[i-1], "--tests -pl -x -P -f -p"):
		case in(task, "test verify check"):
			test = true
		case strings.HasPrefix(task, "compile"):
		case !in(task, "clean validate test-compile package install jar build assemble classes spotlessCheck spotlessApply spotless:check spotless:apply checkstyle:check"):
			return false, false
		}
	}
	return len(rest) > 0, test && !skips
}
