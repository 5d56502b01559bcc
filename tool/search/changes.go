package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

const (
	gitTimeout = time.Minute
	maxCommits = 50
	maxListing = 8 << 10
)

type changesInput struct {
	Ref string `json:"ref,omitempty" jsonschema:"branch, tag, commit or A..B"`
}

// GitChanges returns git_changes, which shows uncommitted changes, or the log and diff since a ref.
// It needs git 2.31 or later. A program that a repository configures, such as a filter, runs only in the sandbox.
func GitChanges() tool.Tool {
	return reading("git_changes", "Show the uncommitted changes as a diff or, given a ref, the log and diff since that ref.",
		func(changesInput) string { return "." }, gitChanges)
}

func gitChanges(ctx context.Context, s scope, in changesInput) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	r, err := openRepo(ctx, s.ws)
	if err != nil {
		return "", err
	}
	from, to, isRange := strings.Cut(strings.Replace(strings.TrimSpace(in.Ref), "...", "..", 1), "..")
	base, tip, err := r.span(ctx, from, cmp.Or(to, "HEAD"))
	if err != nil {
		return "", err
	}
	var out sections
	if from != "" || isRange {
		log, cut, err := r.run(ctx, maxListing, "rev-list", fmt.Sprint("--max-count=", maxCommits+1), "--format=%h %as %an: %s", tip, "^"+base, "--", ".")
		if err != nil {
			return "", err
		}
		lines := slices.DeleteFunc(diff.Split(log), func(line string) bool { return strings.HasPrefix(line, "commit ") })
		out.add("Commits", strings.Join(lines[:min(len(lines), maxCommits)], ""), cut || len(lines) > maxCommits)
	}
	if isRange {
		err = s.addTracked(ctx, r, []string{"diff-tree", "-r", base, tip}, &out)
	} else {
		err = s.addCheckout(ctx, r, base, &out)
	}
	if err == nil && !isRange && s.ws.IsDryRun() {
		err = s.addDryRun(ctx, &out)
	}
	if err != nil {
		return "", err
	}
	if out.hidden > 0 {
		fmt.Fprintf(&out, "[%d secret or sensitive files are left out.]", out.hidden)
	}
	changes := cmp.Or(strings.TrimSpace(strings.ToValidUTF8(out.String(), "\uFFFD")), "No changes.")
	unfinished, err := r.unfinished(ctx)
	return unfinished + changes, err
}

// unfinished returns a note on a rebase, a merge or the like that is under way, and on the files that have conflicts.
func (r repo) unfinished(ctx context.Context) (string, error) {
	facts, err := r.ws.Host().Facts(ctx, host.WantUnderWay)
	if err != nil {
		return "", err
	}
	note := ""
	if facts.UnderWay != "" {
		note = fmt.Sprintf("[A git %s is under way.]\n", oneLine(facts.UnderWay))
	}
	entries, err := r.names(ctx, "ls-files", "-z", "--unmerged")
	if err != nil {
		return "", err
	}
	var conflicted []string
	for _, entry := range entries {
		if _, name, _ := strings.Cut(entry, "\t"); !r.ws.Hidden(ctx, name) {
			conflicted = append(conflicted, name)
		}
	}
	if len(conflicted) > 0 {
		names := strings.Join(slices.Compact(conflicted), ", ") // the index has an entry for each side
		note += fmt.Sprintf("[Conflicts that are not marked as resolved: %s]\n", text.Head(oneLine(names), maxListing))
	}
	return note, nil
}

// addCheckout adds how the files differ from a commit, in a repository and in its submodules.
func (s scope) addCheckout(ctx context.Context, r repo, base string, out *sections) error {
	if err := s.addTracked(ctx, r, []string{"diff-index", base}, out); err != nil {
		return err
	}
	if err := s.addUntracked(ctx, r, out); err != nil {
		return err
	}
	folders, err := r.submodules(ctx)
	for _, folder := range folders {
		entry, _ := s.ws.LookAt(ctx, folder, host.Look{Want: host.WantEntries})
		isCheckedOut := slices.ContainsFunc(entry.Entries, func(n host.Node) bool { return n.Name == ".git" })
		if !isCheckedOut || entry.Path != folder || s.ws.Hidden(ctx, folder) {
			continue
		}
		// A command may have made it, with links and settings that lead anywhere.
		inner := repo{ws: s.ws, dir: folder, confined: true}
		if err := s.addCheckout(ctx, inner, "HEAD", out); err != nil {
			fmt.Fprintf(out, "[The submodule %s is left out: %s]\n", oneLine(folder), reasonOf(err))
		}
	}
	return cmp.Or(err, ctx.Err())
}

func reasonOf(err error) string {
	if errors.Is(err, host.ErrNoSandbox) {
		return "git could run a program there, and there is no sandbox for that"
	}
	return oneLine(err.Error())
}

func (s scope) addTracked(ctx context.Context, r repo, compare []string, out *sections) error {
	command := func(options ...string) []string {
		fixed := []string{"--relative", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--submodule=short", "--no-color"}
		if r.dir != "." {
			fixed = append(fixed, "--src-prefix=a/"+r.dir+"/", "--dst-prefix=b/"+r.dir+"/")
		}
		return slices.Concat(compare[:1], fixed, options, compare[1:], []string{"--", "."})
	}
	changed, err := r.names(ctx, command("--name-only", "-z", "--no-renames")...)
	if err != nil {
		return err
	}
	var shown, excluded []string
	for _, name := range changed {
		if s.ws.Hidden(ctx, host.Join(r.dir, name)) {
			excluded = append(excluded, exclude+name)
		} else {
			shown = append(shown, name)
		}
	}
	out.hidden += len(excluded)
	// Only its filter can tell whether such a file has changed.
	var filtered []string
	if compare[0] == "diff-index" && !r.confined {
		if filtered, err = r.filtered(ctx, shown); err != nil {
			return err
		}
	}
	if len(filtered) > 0 {
		err := addDiff(ctx, repo{ws: r.ws, dir: r.dir, confined: true}, command, excluded, out)
		if err == nil {
			return nil
		}
		fmt.Fprintf(out, "[These files are behind a git filter, and may have changed: %s. They are left out: %s]\n", oneLine(strings.Join(filtered, ", ")), reasonOf(err))
	}
	for _, name := range filtered {
		excluded = append(excluded, exclude+name)
	}
	return addDiff(ctx, r, command, excluded, out)
}

// exclude starts an argument that has git leave a file out.
const exclude = ":(exclude,literal)"

func addDiff(ctx context.Context, r repo, command func(options ...string) []string, excluded []string, out *sections) error {
	patch, cut, err := r.run(ctx, maxOutput, append(command("--patch", "--find-renames", "--irreversible-delete"), excluded...)...)
	if err != nil {
		return err
	}
	if cut || len(patch) > maxListing { // a long diff may lose its middle on the way to the model
		list, listCut, err := r.run(ctx, maxListing, append(command("--numstat", "--find-renames"), excluded...)...)
		if err != nil {
			return err
		}
		out.add("Files (lines added, removed)", list, listCut)
	}
	out.add("Diff", patch, cut)
	return nil
}

// addUntracked adds the files that git's own diff leaves out.
func (s scope) addUntracked(ctx context.Context, r repo, out *sections) error {
	untracked, err := r.names(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	var listing strings.Builder
	room, cut := maxOutput-out.Len(), false
	for _, name := range untracked {
		name = host.Join(r.dir, name)
		if s.ws.Hidden(ctx, name) {
			out.hidden++
			continue
		}
		cut = cut || listing.Len() > max(room, 0)+maxListing
		if cut {
			continue
		}
		entry := oneLine(name) + " (not shown)\n"
		resolved, err := s.ws.Resolve(ctx, name)
		if info, statErr := fs.Stat(s.ws.FS(ctx), resolved); err == nil && statErr == nil && resolved == name && info.Size() < int64(room-listing.Len()) {
			if data, err := s.ws.ReadFile(ctx, name); err == nil {
				entry = diff.Readable(name, nil, &diff.Side{Mode: info.Mode(), Data: data})
			}
		}
		listing.WriteString(entry)
	}
	out.add("Untracked files", listing.String(), cut)
	return nil
}

func (s scope) addDryRun(ctx context.Context, out *sections) error {
	simulated, err := (*workspace.Workspace)(s.ws).Diff(ctx)
	simulated = withoutDeletedLines(simulated)
	out.add("Changes of this dry run, on top of those", simulated[:min(len(simulated), maxOutput)], len(simulated) > maxOutput)
	if incomplete, ok := errors.AsType[*workspace.IncompleteDiffError](err); ok {
		fmt.Fprintf(out, "[%s]\n", oneLine(incomplete.Error()))
		return nil
	}
	return err
}

// withoutDeletedLines keeps only the header of each file that a patch deletes, as git's --irreversible-delete does.
func withoutDeletedLines(patch string) string {
	var kept strings.Builder
	deleted := false
	for line := range strings.Lines(patch) {
		deleted = deleted && !strings.HasPrefix(line, "diff --git ")
		if !deleted {
			kept.WriteString(line)
		}
		deleted = deleted || strings.HasPrefix(line, "deleted file mode ")
	}
	return kept.String()
}

type sections struct {
	strings.Builder
	hidden int
}

func (s *sections) add(title, body string, cut bool) {
	if cut {
		body += "\n[Capped here: there is more.]\n"
	}
	if body != "" {
		fmt.Fprintf(s, "%s:\n%s\n", title, body)
	}
}
