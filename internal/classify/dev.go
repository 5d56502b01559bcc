package classify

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
		"tsc eslint prettier biome rustfmt javac"
	testRunners = "pytest py.test jest vitest mocha tox"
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
	known, test = develops(program, rest)
	if bad := flag(rest, "-exec --exec -toolexec --toolexec -vettool --vettool --script-shell --node-options --init-script --eval"); known && bad != "" {
		a.dangerous("%s %s runs another program", program, bad)
	}
	return known, test && flag(rest, runsNoTests) == ""
}

func develops(program string, rest []string) (known, test bool) {
	verb := ""
	if len(rest) > 0 {
		verb = rest[0]
	}
	switch {
	case in(program, "mkdir touch"), in(program, checkers):
		return true, false
	case in(program, testRunners):
		skips := map[string]string{"jest": "-t -o -v", "vitest": "-t -v list init", "mocha": "-g -f --fgrep init", "tox": "-l -a -e list config"}
		return true, flag(rest, skips[program]) == "" && !slices.Contains(rest, "-VV")
	case isPython(program):
		if verb != "-m" || len(rest) < 2 {
			return false, false
		}
		if in(rest[1], "unittest compileall py_compile build") {
			return true, rest[1] == "unittest" && option(rest[2:], "kh", "help") == ""
		}
		return devTool(rest[1:])
	case program == "npx":
		return devTool(rest)
	case in(program, "uv poetry pipenv") && verb == "run" && len(rest) > 1:
		return develops(rest[1], rest[2:])
	case program == "node":
		return verb == "--test" || verb == "--check" && len(rest) == 2, verb == "--test"
	case in(program, "npm yarn pnpm bun"):
		if in(verb, "run run-script") && len(rest) > 1 {
			verb = rest[1]
		}
		script, _, _ := strings.Cut(verb, ":")
		return in(script, "test t build lint format fmt check typecheck type-check"), in(script, "test t") && flag(rest, "-t -v -g") == ""
	case program == "go":
		known = in(verb, "build test vet fmt list doc") || verb == "mod" && len(rest) > 1 && in(rest[1], "tidy verify download graph why")
		return known, verb == "test" && goRunsTests(rest)
	case program == "cargo":
		filtered := verb == "test" && slices.ContainsFunc(rest[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
		return in(verb, "build check test clippy fmt doc bench") && flag(rest, "--config") == "", verb == "test" && !filtered
	case in(program, "make gmake"):
		return option(rest, "E", "eval") == "" && flag(rest, "SHELL .SHELLFLAGS") == "" && !slices.Contains(rest, "-") && !slices.Contains(rest, "-f-"),
			makeRunsTests(rest)
	case in(program, "mvn mvnw gradle gradlew"):
		return javaBuild(rest)
	}
	return false, false
}

func devTool(words []string) (known, test bool) {
	if len(words) == 0 || !in(words[0], checkers+" "+testRunners) {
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
		case i > 0 && in(rest[i-1], "--tests -pl -x -P"):
		case in(task, "test verify check"):
			test = true
		case !in(task, "clean compile test-compile package build assemble classes spotlessCheck spotlessApply spotless:check spotless:apply checkstyle:check"):
			return false, false
		}
	}
	return len(rest) > 0, test && !skips
}
