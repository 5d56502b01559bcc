package shellscan

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
)

func (a *analysis) loses(format string, args ...any) {
	if a.Irreversible == "" {
		a.Irreversible = fmt.Sprintf(format, args...)
	}
}

// irreversible notes what a command does that undo cannot take back.
func (a *analysis) irreversible(program string, c invocation) {
	words := c.words()
	switch {
	case program == "git":
		if rest := words[gitVerb(words):]; len(rest) > 0 {
			if what := a.gitLoses(rest[0], rest[1:]); what != "" {
				a.loses("git %s %s", rest[0], what)
			}
		}
	case in(program, "chown chgrp") && !onlyScratchAfterFirst(c.operands()):
		a.loses("%s changes who owns files", program)
	case publishes(words):
		a.loses("%s publishes", program)
	}
}

// gitLoses says what a git command sends away, or drops for good.
func (a *analysis) gitLoses(verb string, rest []string) string {
	has := func(letters, names string) bool { return option(rest, letters, names) != "" }
	switch first := wordAt(rest, 0); {
	case in(verb, "push send-pack send-email") && !has("n", "dry-run"), in(verb, "lfs subtree") && slices.Contains(rest, "push"):
		return "sends commits away"
	case verb == "reflog" && in(first, "expire delete drop"), in(verb, "prune filter-branch filter-repo"), verb == "gc" && has("", "prune"):
		return "drops history"
	case verb == "worktree" && first == "remove" && has("f", "force") && !slices.ContainsFunc(rest, isScratch) && a.mayHaveLastingWorktree():
		return "deletes a checkout"
	}
	return ""
}

// isScratch reports a path that is spelled as one in the sandbox's own temporary folder.
func isScratch(name string) bool {
	name = path.Clean(name)
	return strings.HasPrefix(name, "/tmp/") || strings.HasPrefix(name, "$TMPDIR/")
}

// mayHaveLastingWorktree reports whether a repository here has a linked worktree outside that folder. With none, a
// command can remove only a scratch one, however it names that.
func (a *analysis) mayHaveLastingWorktree() bool {
	a.effort += maxEffort / 100 // as in linksStayInside
	if a.ws == nil || a.effort > maxEffort {
		return true
	}
	found, err := a.ws.Host().Access(a.ctx, a.ws.Rules(a.ctx), host.Limits{})
	if err != nil {
		return true
	}
	// git's entry for the workspace's own worktree is Git, and those for the other lasting ones are read-only.
	return host.IsWorktreeEntry(found.Git) || slices.ContainsFunc(found.ReadOnly, host.IsWorktreeEntry)
}

// onlyScratchAfterFirst is false if no file is named, as xargs then adds them.
func onlyScratchAfterFirst(operands []arg) bool {
	isOther := func(file arg) bool { return !isScratch(file.text) }
	return len(operands) > 1 && !slices.ContainsFunc(operands[1:], isOther)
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
	return fs.ValidPath(spelled) && path.Base(spelled) == ".git"
}
