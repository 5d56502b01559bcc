package search

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/diff"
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
// It needs git 2.31 or later, and runs no program that the repository configures.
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
	compare := []string{"diff-index", base}
	if isRange {
		compare = []string{"diff-tree", "-r", base, tip}
	}
	if err := s.addTracked(ctx, r, compare, &out); err != nil {
		return "", err
	}
	if !isRange {
		if err := s.addUncommitted(ctx, r, &out); err != nil {
			return "", err
		}
	}
	if out.hidden > 0 {
		fmt.Fprintf(&out, "[%d secret or sensitive files are left out.]", out.hidden)
	}
	return cmp.Or(strings.TrimSpace(strings.ToValidUTF8(out.String(), "\uFFFD")), "No changes."), nil
}

// span returns where the two refs parted, so that later work on a base branch does not show as removed, and the tip.
func (r *repo) span(ctx context.Context, from, to string) (base, tip string, err error) {
	tip, err = r.commit(ctx, to)
	if err != nil && from == "" && to == "HEAD" { // nothing is committed yet
		base, err = r.line(ctx, "hash-object", "-t", "tree", "--stdin")
		return base, base, err
	}
	if err != nil || from == "" {
		return tip, tip, err
	}
	if base, err = r.commit(ctx, from); err != nil {
		return "", "", err
	}
	fork, _ := r.line(ctx, "merge-base", base, tip) // a shallow clone may have none
	return cmp.Or(fork, base), tip, nil
}

func (s scope) addTracked(ctx context.Context, r *repo, compare []string, out *sections) error {
	command := func(options ...string) []string {
		fixed := []string{"--relative", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--submodule=short", "--no-color"}
		return slices.Concat(compare[:1], fixed, options, compare[1:], []string{"--", "."})
	}
	changed, err := r.names(ctx, command("--name-only", "-z", "--no-renames")...)
	if err != nil {
		return err
	}
	var excluded []string
	for _, name := range changed {
		if s.ws.Hidden(ctx, name) {
			excluded = append(excluded, ":(exclude,literal)"+name)
		}
	}
	out.hidden += len(excluded)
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

// addUncommitted adds what git's own diff leaves out: untracked files, and a dry run's changes.
func (s scope) addUncommitted(ctx context.Context, r *repo, out *sections) error {
	untracked, err := r.names(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	var text strings.Builder
	room, cut := maxOutput-out.Len(), false
	for _, name := range untracked {
		if s.ws.Hidden(ctx, name) {
			out.hidden++
			continue
		}
		cut = cut || text.Len() > max(room, 0)+maxListing
		if cut {
			continue
		}
		entry := oneLine(name) + " (not shown)\n"
		resolved, err := s.ws.Resolve(ctx, name)
		if info, statErr := fs.Stat(s.ws.FS(ctx), resolved); err == nil && statErr == nil && resolved == name && info.Size() < int64(room-text.Len()) {
			if data, err := s.ws.ReadFile(ctx, name); err == nil {
				entry = diff.Readable(name, nil, &diff.Side{Mode: info.Mode(), Data: data})
			}
		}
		text.WriteString(entry)
	}
	out.add("Untracked files", text.String(), cut)
	if !s.ws.IsDryRun() {
		return nil
	}
	simulated, err := (*workspace.Workspace)(s.ws).Diff(ctx)
	simulated = withoutDeletedLines(simulated)
	out.add("Changes of this dry run, on top of those", simulated[:min(len(simulated), maxOutput)], len(simulated) > maxOutput)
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
