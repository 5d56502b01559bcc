package shellscan

import (
	"path"
	"slices"
	"strings"
)

// makeCode matches a variable that runs a command when make sets or uses it.
var makeCode = lazy("^[^=]*!=|=.*([`;&<>\n]|\\$[({]|\\|.* )|^(CC|CXX|GO|PYTHON|RM|MAKE)[:+?]*=.* ")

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
