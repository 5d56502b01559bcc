package shellscan

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/gitdb"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/internal/walk"
	"github.com/architect-sdk/architect/tool/workspace"
)

// rebuilt matches, beside [generated], the ignored paths that a build or an install makes again.
var rebuilt = lazy(`(?i)(^|/)(node_modules|bower_components|\.?venv|site-packages|__pycache__|\.[a-z]*_?cache|\.(tox|nox|gradle|next|nuxt|turbo|svelte-kit|nyc_output|hypothesis|eggs)|` +
	`_?build[-_].*|cmake-build-.*|_build|_site|obj|[^/]*\.egg-info)(/|$)|` +
	`(^|/)(\.coverage(\..*)?|\.DS_Store|package-lock\.json|Cargo\.lock|uv\.lock)$|\.(py[co]|[oa]|so|dylib|dll|exe|class|jar|test|tmp|bak|orig|rej|swp|pid|map|tsbuildinfo|wasm|whl)$`)

func isOutput(name string) bool { return generated().MatchString(name) || rebuilt().MatchString(name) }

func (a *analysis) loses(format string, args ...any) {
	if a.Irreversible == "" {
		a.Irreversible = fmt.Sprintf(format, args...)
	}
}

// irreversible notes what a command deletes, and what it does that undo cannot take back.
func (a *analysis) irreversible(program string, c invocation) {
	words := c.words()
	switch {
	case program == "git":
		if rest := words[gitVerb(words):]; len(rest) > 0 {
			if what := gitLoses(rest[0], rest[1:]); what != "" {
				a.loses("git %s %s", rest[0], what)
			}
		}
	case in(program, "rm unlink shred"):
		for _, target := range c.operands() {
			a.deletes(target, c.dir, nil)
		}
	case program == "find" && (slices.Contains(words, "-delete") || slices.Contains(words, "rm")):
		a.findDeletes(c)
	case publishes(words):
		a.loses("%s publishes", program)
	}
}

// gitLoses says what a git command sends away or drops.
func gitLoses(verb string, rest []string) string {
	has := func(letters, names string) bool { return option(rest, letters, names) != "" }
	switch first := wordAt(rest, 0); {
	case in(verb, "push send-pack send-email") && !has("n", "dry-run"), in(verb, "lfs subtree") && slices.Contains(rest, "push"):
		return "sends commits away"
	case verb == "clean" && has("xX", "") && !has("n", "dry-run"):
		return "-x deletes ignored files"
	case verb == "stash" && in(first, "drop clear"):
		return "drops a stash"
	case verb == "branch" && has("dDMCf", "delete force"), verb == "tag" && has("df", "delete force"), verb == "update-ref" && has("d", "stdin"):
		return "drops a branch or a tag"
	case verb == "reflog" && in(first, "expire delete drop"), in(verb, "prune filter-branch filter-repo"), verb == "gc" && has("", "prune"):
		return "drops history"
	case verb == "worktree" && first == "remove" && has("f", "force") && !slices.ContainsFunc(rest, isScratch):
		return "deletes a checkout"
	}
	return ""
}

// publishers maps a tool to its words that upload a release.
var publishers = map[string]string{
	"npm": "publish unpublish deprecate", "pnpm": "publish", "yarn": "publish", "bun": "publish", "deno": "publish", "lerna": "publish", "changeset": "publish",
	"cargo": "publish yank", "twine": "upload", "uv": "publish", "poetry": "publish", "hatch": "publish", "flit": "publish", "pdm": "publish",
	"mvn": "deploy release:perform", "mvnw": "deploy release:perform", "gradle": "publish publishPlugins", "gradlew": "publish publishPlugins",
	"gem": "push yank", "nuget": "push", "docker": "push --push", "podman": "push", "helm": "push", "goreleaser": "release",
	"gh": "create merge upload delete", "glab": "create merge upload delete",
}

func publishes(words []string) bool {
	if flag(words, "--dry-run --snapshot --help") != "" || !in(path.Base(words[0]), "npx uvx pipx dotnet") && !isPython(path.Base(words[0])) && publishers[path.Base(words[0])] == "" {
		return false
	}
	for i, word := range words { // the tool may come after another, as in uv run
		rest := words[i+1:]
		if end := slices.Index(rest, "--"); end >= 0 {
			rest = rest[:end]
		}
		if verbs := publishers[path.Base(word)]; verbs != "" && slices.ContainsFunc(rest, func(word string) bool { return in(word, verbs) }) {
			return true
		}
	}
	return false
}

// isRepository reports an argument that names a .git folder in the workspace.
func (a *analysis) isRepository(target arg, dir string) bool {
	spelled, _ := a.locate(target, dir)
	return filepath.IsLocal(spelled) && path.Base(spelled) == ".git"
}

// findDeletes checks what a find that deletes may match, going by its folders and its -name patterns.
func (a *analysis) findDeletes(c invocation) {
	words := c.words()
	patterns := findNames(words)
	if slices.Contains(words, "-empty") {
		return
	}
	for _, target := range c.args[1:] {
		if strings.HasPrefix(target.text, "-") || in(target.text, "( !") {
			return
		}
		a.deletes(target, c.dir, patterns)
	}
}

// findNames returns patterns of which one matches a name in every path that a find acts on, or nil if it cannot tell.
func findNames(words []string) (patterns []string) {
	named, pruned := false, false // of the present alternative
	for i := 0; i < len(words); i++ {
		switch word, next := words[i], wordAt(words, i+1); {
		case in(word, "-not !") && in(next, "( -not !"):
			return nil
		case in(word, "-not !"): // what it leaves out does not matter
			i++
		case word == "-name":
			patterns, named = append(patterns, next), true
		case word == "-path" && wordAt(words, i+2) != "-prune":
			if folder := path.Base(strings.TrimSuffix(next, "/*")); !strings.ContainsAny(folder, "*?[") && folder != "." {
				patterns, named = append(patterns, folder), true
			}
		case word == "-prune":
			pruned = true
		case in(word, "-delete -exec -execdir") && !named:
			return nil
		case in(word, "-o -or ,"):
			if !named && !pruned {
				return nil
			}
			if pruned && named && i > 2 && words[i-1] == "-prune" && words[i-3] == "-name" {
				patterns = patterns[:len(patterns)-1]
			}
			named, pruned = false, false
		}
	}
	return patterns
}

// isScratch reports a path in the sandbox's own /tmp.
func isScratch(name string) bool {
	_, err := os.Lstat(name)
	return strings.HasPrefix(path.Clean(name), "/tmp/") && os.IsNotExist(err)
}

// deletes checks a path that is deleted with all that it holds, or only the names that match one of the patterns.
func (a *analysis) deletes(target arg, dir string, patterns []string) {
	spelled, resolved := a.locate(target, dir)
	if info, err := os.Lstat(a.abs(spelled)); resolved == "" || filepath.IsLocal(spelled) && err == nil && info.Mode()&fs.ModeSymlink != 0 && !strings.HasSuffix(target.text, "/") {
		return
	}
	fsys, named := os.DirFS(a.abs(".")), false
	ignored, tracked := walk.Ignored(a.abs(".")), trackedIn(a.abs("."))
	_ = fs.WalkDir(fsys, resolved, func(name string, entry fs.DirEntry, err error) error { // what cannot be listed cannot be deleted
		matches := len(patterns) == 0 || slices.ContainsFunc(strings.Split(name, "/"), func(element string) bool {
			return slices.ContainsFunc(patterns, func(pattern string) bool { matched, _ := path.Match(pattern, element); return matched })
		})
		switch {
		case err != nil:
		case a.Irreversible != "" || a.ctx.Err() != nil:
			return fs.SkipAll
		case entry.Name() == ".git" && entry.IsDir():
			if matches {
				a.loses("it deletes %s, with the history in it", name)
			}
			return fs.SkipDir
		case entry.IsDir():
			if isOutput(name) && ignored(name, true) {
				return fs.SkipDir
			}
		case !matches:
		case workspace.IsSecret(name) && entry.Name() != ".git" && !isOutput(name) && !tracked(name):
			a.Deletes = append(a.Deletes, name)
			a.loses("it deletes %s, which is secret, so undo keeps no copy, and git has none", name)
		case !ignored(name, false):
			if !named {
				a.Deletes, named = append(a.Deletes, name), true
			}
		case !isOutput(name) && !a.isProgram(name, entry):
			a.Deletes = append(a.Deletes, name)
			a.loses("it deletes %s, which git ignores and no usual build makes", name)
		}
		return nil
	})
}

// trackedIn returns a function that reports whether git tracks a path in dir. It reads the index when first called.
func trackedIn(dir string) func(name string) bool {
	read := sync.OnceValues(func() (gitdb.Index, string) {
		repository, found := gitdb.Find(dir)
		if !found {
			return nil, ""
		}
		return gitdb.ParseIndex(textfile.ReadStart(filepath.Join(repository.Dir, "index"), 1<<30)), repository.Prefix(dir)
	})
	return func(name string) bool {
		index, prefix := read()
		return index.HasBelow(prefix + name)
	}
}

// isProgram reports what a compiler left under any name.
func (a *analysis) isProgram(name string, entry fs.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && path.Ext(name) == "" && isBinary(a.abs(name))
}
