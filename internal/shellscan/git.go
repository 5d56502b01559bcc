package shellscan

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// gitVerb returns the index of the word after git's own options.
func gitVerb(words []string) int {
	i := 1
	for ; i < len(words) && strings.HasPrefix(words[i], "-"); i++ {
		if in(words[i], "-C -c --git-dir --work-tree --namespace --config-env") {
			i++
		}
	}
	return min(i, len(words))
}

func (a *analysis) git(c invocation) {
	a.allKnown(c)
	words := c.words()
	verb := gitVerb(words)
	for i := 1; i < verb; i++ {
		switch {
		case words[i] == "-C" && i+1 < verb:
			i++
			c.dir = cmp.Or(a.name(c.args[i], c.dir), nowhere)
		case !in(words[i], "--no-pager -P --no-optional-locks"):
			a.dangerous("git %s may change what runs", words[i])
		}
	}
	if verb == len(words) {
		return
	}
	c, words = c.from(verb), words[verb:]
	if !gitReads(words[0], words[1:]) {
		a.dangerous("git %s is not a reading command", words[0])
	}
	// --text and its kin would show what the attributes of secret files keep out of a diff.
	letters := ""
	if in(words[0], "diff log show grep whatchanged stash reflog") {
		letters = "aO"
	}
	for _, word := range words[1:] {
		if len(word) > 2 && strings.Contains("SG", word[1:2]) || word == "--" { // the rest is text to look for
			continue
		}
		if option([]string{word}, letters, "output ext-diff textconv text binary no-index open-files-in-pager contents "+
			"untracked no-exclude-standard help show-signature filters alternate-refs") != "" || words[0] == "status" && option([]string{word}, "v", "verbose") != "" {
			a.dangerous("git %s may write, run or read more than it names", word)
		}
	}
	switch words[0] {
	case "grep":
		c = c.withoutText(grammar{text: "eABCm", other: "fO"}).withoutPattern()
	case "log":
		c.args = slices.DeleteFunc(slices.Clone(c.args), func(x arg) bool { return searchesHistory().MatchString(x.text) })
	}
	a.paths(c, a.mention)
	for _, word := range c.words()[1:] {
		if strings.HasPrefix(word, "--") {
			continue
		}
		for _, rest, found := strings.Cut(word, ":"); found; _, rest, found = strings.Cut(rest, ":") { // REV:path, :0:path, -L1,5:path
			a.name(arg{text: strings.TrimLeft(rest, "!^")}, c.dir)
			if !strings.HasPrefix(rest, ".") || !strings.Contains(rest, "./") {
				a.name(arg{text: strings.TrimLeft(rest, "!^")}, ".")
				a.nameFromTop(strings.TrimLeft(rest, "!^"))
			}
		}
	}
}

// nameFromTop checks a path that starts at the top of the repository, which may lie above the workspace.
func (a *analysis) nameFromTop(name string) {
	if a.ws == nil || a.ws.Info().Prefix == "" {
		return
	}
	prefix := a.ws.Info().Prefix
	if inside, ok := strings.CutPrefix(path.Clean(name), prefix+"/"); ok {
		a.name(arg{text: inside}, ".")
		return
	}
	beside := strings.Repeat("../", strings.Count(prefix, "/")+1) + path.Clean(name)
	if a.ws.Hidden(a.ctx, beside) {
		a.block(name + " is a secret or sensitive file")
	}
}

var searchesHistory = lazy(`^(-[SG]|--grep=).`)

func gitReads(verb string, rest []string) bool {
	only := func(list string) bool {
		lists := len(rest) > 0 && in(rest[0], "--list -l") || len(rest) == 2 && in(rest[0], "--contains --merged --no-merged --points-at")
		return !slices.ContainsFunc(rest, func(word string) bool {
			name, _, _ := strings.Cut(word, "=")
			return !in(name, list) && (strings.HasPrefix(word, "-") || !lists)
		})
	}
	switch verb {
	case "branch":
		return only("-a -r -v -vv -av -avv -l --all --remotes --list --verbose --show-current --merged --no-merged --contains --points-at --sort --format --no-color")
	case "tag":
		return only("-l -n --list --contains --merged --points-at --sort --format")
	case "remote":
		return len(rest) == 0 || len(rest) == 1 && rest[0] == "-v" || rest[0] == "get-url"
	case "stash":
		return len(rest) > 0 && in(rest[0], "list show")
	case "worktree":
		return slices.Equal(rest, []string{"list"})
	case "config": // other keys may hold credentials
		rest = afterOptions(rest, "--get --local --global", "")
		return len(rest) == 1 && in(rest[0], "user.name user.email core.autocrlf core.eol core.filemode init.defaultBranch remote.origin.url")
	case "reflog":
		return len(rest) == 0 || rest[0] == "show"
	}
	return in(verb, "status diff log show blame grep shortlog describe rev-parse rev-list ls-files ls-tree merge-base show-ref for-each-ref check-ignore")
}
