package workspace

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/tool"
)

// addRepository adds what git needs outside the workspace, in a linked worktree, a submodule or a monorepo's subfolder.
func (w *surveyor) addRepository() {
	if w.Git == "" {
		return
	}
	top := w.top()
	home, _ := os.UserHomeDir()
	store := gitStore(top, w.Git)
	// A repository of dotfiles is not the project. Nor is one that only happens to lie above the workspace.
	if store == "" || w.prefix != "" && (top == realPath(home) || top == filepath.Dir(top) || !w.tracks(".", "/")) {
		return
	}
	w.Top = top
	w.addHooksFolder(store)
	if store != w.abs(".git") {
		controls, absent := gitControls(store, realPath(w.Git))
		w.Writable, w.ReadOnly, w.Absent = append(w.Writable, store), append(w.ReadOnly, controls...), append(w.Absent, absent...)
	}
	// Beside each folder on the way up, only what git tracks belongs to the project. The rest may be other checkouts.
	for up, from := "..", w.ws.dir; from != top; up, from = up+"/..", filepath.Dir(from) {
		entries, _ := os.ReadDir(w.abs(up)) // what cannot be listed is not shown
		for _, entry := range entries {
			name := up + "/" + entry.Name()
			switch {
			case entry.Type()&fs.ModeSymlink != 0 && w.tracks(name, "\x00"):
				w.Links = append(w.Links, w.abs(name))
			case w.abs(name) == from, w.abs(name) == store, !entry.IsDir() && !entry.Type().IsRegular():
			case entry.Name() == ".git", slices.Contains(dependencies, entry.Name()):
				w.Readable = append(w.Readable, w.abs(name))
			case entry.IsDir() && w.tracks(name, "/"):
				w.Readable = append(w.Readable, w.abs(name))
				w.walk(name)
			case !entry.IsDir() && w.tracks(name, "\x00"):
				if w.Readable = append(w.Readable, w.abs(name)); w.ws.Hidden(w.ctx, name) {
					w.Hidden = append(w.Hidden, HiddenPath{Path: name, Real: w.abs(name), Secret: IsSecret(name), Tracked: true})
				}
			}
		}
	}
}

// addHooksFolder keeps read-only the folder that core.hooksPath names, as Husky sets it. A tracked one stays writable:
// git must be able to check it out, and a change to it shows in the diff.
func (w *surveyor) addHooksFolder(store string) {
	for line := range strings.Lines(string(textfile.ReadStart(filepath.Join(store, "config"), 1<<20))) {
		if key, value, _ := strings.Cut(line, "="); strings.EqualFold(strings.TrimSpace(key), "hooksPath") {
			folder := pathFrom(w.Top, strings.Trim(value, "\" \t\r\n"))
			name, err := filepath.Rel(w.ws.dir, folder)
			if _, missing := os.Stat(folder); err == nil && missing == nil && name != "." && filepath.IsLocal(name) && !w.tracks(filepath.ToSlash(name), "/") {
				w.ReadOnly = append(w.ReadOnly, folder)
			}
		}
	}
}

func (w *surveyor) top() string { return w.abs(strings.Repeat("../", strings.Count(w.prefix, "/"))) }

// readIndex returns git's index in a form that spells each path out, after a byte that holds its length.
func (w *surveyor) readIndex() []byte {
	if w.Git == "" {
		return nil
	}
	index := textfile.ReadStart(filepath.Join(w.Git, "index"), 1<<28)
	split, _ := filepath.Glob(filepath.Join(w.Git, "sharedindex.*"))
	if len(split) == 0 && !bytes.HasPrefix(index, []byte("DIRC\x00\x00\x00\x04")) { // version 4 shortens its paths
		return index
	}
	index = nil
	for name := range strings.SplitSeq(w.git("", "ls-files", "-z"), "\x00") {
		index = append(append(index, byte(len(name))), name+"\x00"...)
	}
	return index
}

// startKey holds the commits that the branches pointed to before the session's first command.
var startKey = tool.Key[map[string][]string]{Name: "workspace.start", Scope: tool.Shared}

// maxStartCommits keeps the session small in a repository with very many branches. The newest are kept.
const maxStartCommits = 50

func (w *surveyor) startCommits() (commits []string) {
	_ = tool.Update(w.ctx, startKey, func(byWorkspace *map[string][]string) { // with none, every secret file stays hidden
		var known bool
		if commits, known = (*byWorkspace)[w.ws.id]; known {
			return
		}
		if w.Top != "" {
			all := strings.Fields(w.git("", "rev-list", "--no-walk", "--ignore-missing", "HEAD", "--branches", "--remotes", "--"))
			if commits = all[:min(len(all), maxStartCommits)]; len(all) > maxStartCommits {
				commits = append(commits, strings.Fields(w.git("", "rev-parse", "--verify", "--quiet", "HEAD"))...)
			}
		}
		if *byWorkspace == nil {
			*byWorkspace = map[string][]string{}
		}
		(*byWorkspace)[w.ws.id] = commits
	})
	return commits
}

// git runs one of git's reading commands, and returns "" if it fails. A command may have written the repository's
// configuration, so git may neither fetch nor start another program.
func (w *surveyor) git(input string, args ...string) string {
	cmd := exec.CommandContext(w.ctx, "git", append([]string{"-c", "core.fsmonitor=false", "--no-replace-objects", "--literal-pathspecs"}, args...)...)
	cmd.Dir, cmd.Stdin = w.top(), strings.NewReader(input)
	cmd.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	output, _ := cmd.Output()
	return string(output)
}

// unhideCommitted moves to Committed the files that the repository's history shows anyway, and that tests often need.
func (w *surveyor) unhideCommitted() {
	commits := w.startCommits()
	w.Hidden = slices.DeleteFunc(w.Hidden, func(entry HiddenPath) bool {
		onlyByName := entry.Secret && !IsSecret(path.Dir(entry.Path)) && !covers(w.ws.private, entry.Path) && !w.cache.rules.hides(entry.Path)
		if len(commits) == 0 || !entry.Tracked || !onlyByName || entry.Real != w.abs(entry.Path) || !w.wasCommitted(entry, commits) {
			return false
		}
		if w.Committed = append(w.Committed, entry); w.protected(entry.Path) || w.ws.IsReadOnly(entry.Path) {
			w.ReadOnly = append(w.ReadOnly, entry.Real)
		}
		return true
	})
}

func (w *surveyor) wasCommitted(entry HiddenPath, commits []string) bool {
	const maxSize = 1 << 20
	content := textfile.ReadStart(entry.Real, maxSize)
	if len(content) == maxSize || mayBePrivateKey(entry.Path, content) {
		return false
	}
	key := entry.Path + "\x00" + digest(content)
	found, known := w.cache.committed[key]
	if known {
		return found
	}
	// git may have changed the line ends when it wrote the file.
	ids := []string{blobID(content, commits[0]), blobID(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), commits[0])}
	lists := func(objects string) bool {
		return strings.Contains(objects, ids[0]) || strings.Contains(objects, ids[1])
	}
	name := path.Join(w.prefix, entry.Path)
	found = lists(w.git(strings.Join(commits, ":"+name+"\n")+":"+name+"\n", "cat-file", "--batch-check")) ||
		lists(w.git(strings.Join(commits, "\n")+"\n", "rev-list", "--objects", "--stdin", "--", name))
	if w.ctx.Err() == nil {
		w.cache.committed[key] = found
	}
	return found
}

// mayBePrivateKey is false only for files of settings and for certificates.
func mayBePrivateKey(name string, content []byte) bool {
	base, text := strings.ToLower(path.Base(name)), textfile.ToUTF8(content)
	settings := strings.HasPrefix(base, ".env") || strings.HasSuffix(base, "rc")
	return bytes.Contains(text, []byte("PRIVATE KEY")) || !settings && !bytes.Contains(text, []byte("CERTIFICATE-----"))
}

// blobID returns git's name for content, with the same hash function as another of the repository's names.
func blobID(content []byte, like string) string {
	object := append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...)
	if len(like) == 2*sha256.Size {
		return digest(object)
	}
	return fmt.Sprintf("%x", sha1.Sum(object))
}
