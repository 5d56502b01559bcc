package shellscan

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/textfile"
)

// Options with which a developer's tool empties a folder, and those with which it writes a file.
const (
	clearsFolder = "--basetemp --outDir --out-dir --output-path --workdir --coverageDirectory --coverage.reportsDirectory"
	writesFile   = "-o --output --output-file --outfile --outFile --junitxml --junit-xml --log --log-file --test-reporter-destination " +
		"-coverprofile -cpuprofile -memprofile -blockprofile -mutexprofile -trace"
)

var (
	// generated matches the paths that tools are usually told to write, again at each run.
	generated = lazy(`(?i)(^|/)\.?(bin|build|dist|out|target|te?mp|vendor|coverage|htmlcov|reports?|test-results)(/|$)|` +
		`\.(out|log|prof|cov|lcov|min\.js)$|(cover|junit|report|result)[^/]*\.(xml|json|html|txt|info)$`)
	// makeCode matches a variable that runs a command when make sets or uses it.
	makeCode = lazy("^[^=]*!=|=.*([`;&<>\n]|\\$[({]|\\|.* )|^(CC|CXX|GO|PYTHON|RM|MAKE)[:+?]*=.* ")
)

// inlineCode returns the argument with which a developer's tool runs a command or code that is not in the project.
func inlineCode(words []string) string {
	if bad := flag(words, "-exec --exec -toolexec --toolexec -vettool --vettool --script-shell --node-options --init-script --eval "+
		"--call --init-hook --install-types"); bad != "" {
		return bad
	}
	for i, word := range words { // the tool may come after another, as in uv run
		rest := words[i+1:]
		var bad string
		switch path.Base(word) {
		case "make", "gmake":
			bad = first(rest, func(word string) bool {
				return makeCode().MatchString(word) || strings.HasPrefix(word, "-") && strings.HasSuffix(word, "-") && word != "--"
			})
		case "tox":
			bad = flag(rest, "exec e -x --override")
		case "npm", "pnpm":
			if slices.Contains(rest, "exec") {
				if end := slices.Index(rest, "--"); end >= 0 {
					rest = rest[:end]
				}
				bad = flag(rest, "-c --package --shell-mode")
			}
		case "node":
			bad = first(rest, func(word string) bool { return in(word, "-e -p --print") || strings.Contains(word, "data:") })
		case "go":
			bad = first(rest, func(word string) bool { return strings.Contains(word, "-extld=") || strings.Contains(word, "-extld ") })
		}
		if bad != "" {
			return bad
		}
	}
	return ""
}

func first(words []string, match func(string) bool) string {
	if i := slices.IndexFunc(words, match); i >= 0 {
		return words[i]
	}
	return ""
}

// outputs checks where a developer's tool is told to write, as it replaces what is there without a checkpoint.
func (a *analysis) outputs(c invocation) {
	words := c.words()
	clearsAny := slices.ContainsFunc(words, func(word string) bool { return in(path.Base(word), "playwright webpack") }) ||
		strings.Contains(strings.Join(words, " "), "mod vendor")
	for i, word := range words {
		name, value, attached := strings.Cut(word, "=")
		if !in(name, clearsFolder) && !in(name, writesFile) {
			continue
		}
		if !attached {
			value = wordAt(words, i+1)
		}
		_, resolved := a.locate(arg{text: value}, c.dir)
		if value == "" || resolved == "" || generated().MatchString(resolved) {
			continue
		}
		switch info := a.stat(resolved); {
		case info == nil:
		case info.IsDir():
			if entries, _ := os.ReadDir(a.abs(resolved)); len(entries) > 0 && (clearsAny || in(name, clearsFolder)) {
				a.dangerous("%s may empty the folder %s", name, value)
			}
		case info.Mode().IsRegular() && !isBinary(a.abs(resolved)):
			a.sink(arg{text: value}, c.dir, false)
		}
	}
}

// isBinary tells what an earlier build left from a person's file.
func isBinary(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, textfile.SniffLength)
	n, _ := file.Read(start) // a file that cannot be read counts as text
	return textfile.IsBinary(start[:n])
}
