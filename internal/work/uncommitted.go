package work

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/secretfile"
)

// A Status is one line of git's short status.
type Status struct {
	// Code is as git prints it, and Path starts at the top of the repository. An untracked folder ends in a slash.
	Code, Path string
}

// Status lists what is not committed in the repository around dir, or in some of its paths. It does not look into submodules.
func (s *Space) Status(ctx context.Context, dir string, paths ...string) (lines []Status, err error) {
	args := append([]string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty", "--"}, paths...)
	output, err := s.Git(ctx, host.Git{Dir: dir, Limit: 1 << 20, Args: args})
	for entry := range strings.SplitSeq(string(output.Data), "\x00") {
		if len(entry) >= len("XY a") {
			lines = append(lines, Status{Code: strings.TrimSpace(entry[:2]), Path: entry[3:]})
		}
	}
	return lines, err
}

// Uncommitted returns the paths, from the top of the repository, in which a fork would differ from HEAD.
// With no repository there are none.
func (s *Space) Uncommitted(ctx context.Context) (names []host.Path, err error) {
	head := s.head(ctx)
	if head == (host.Head{}) {
		return nil, nil
	}
	lines, err := s.Status(ctx, ".")
	if err != nil {
		return nil, err
	}
	for _, line := range lines {
		name := path.Clean(line.Path)
		isPrivate := slices.ContainsFunc(s.private, func(private string) bool { return s.fromTop(host.Path(private)) == name })
		if isCopied := line.Code != "??" || !secretfile.InPath(name) && !isPrivate; isCopied {
			names = append(names, host.Path(name))
		}
	}
	overlooked, err := s.overlooked(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range overlooked {
		names = append(names, host.Path(name))
	}
	submodules, err := s.submodules(ctx, head.Commit)
	for _, name := range submodules {
		// One that is not checked out is an empty folder of the outer repository, which has no status either.
		if inside, _ := s.Status(ctx, path.Join(s.top(), name), "."); len(inside) > 0 && !slices.Contains(names, host.Path(name)) {
			names = append(names, host.Path(name))
		}
	}
	return names, err
}

// overlooked returns the files that git has been told to take as unchanged, by their paths from the top. People do that
// to keep an edit of their own out of commits, and no status shows it.
func (s *Space) overlooked(ctx context.Context) (names []string, err error) {
	// A sparse checkout marks the files that it leaves out in the same way.
	isSparse, _ := s.GitLine(ctx, "", "config", "--bool", "core.sparseCheckout") // it fails if that is not set
	listing, err := s.GitLine(ctx, "", "ls-files", "-v", "-z", "--full-name", "--", ":/")
	for entry := range strings.SplitSeq(listing, "\x00") {
		tag, name, _ := strings.Cut(entry, " ")
		if tag == "h" || strings.EqualFold(tag, "S") && isSparse != "true" {
			names = append(names, name)
		}
	}
	return names, err
}

// stopOverlooking has git look at the overlooked files again.
func (s *Space) stopOverlooking(ctx context.Context) error {
	names, err := s.overlooked(ctx)
	if err != nil || len(names) == 0 {
		return err
	}
	input := []byte(strings.Join(names, "\x00") + "\x00")
	for _, option := range []string{"--no-assume-unchanged", "--no-skip-worktree"} { // git takes only one at a time
		if _, err := s.Git(ctx, host.Git{Dir: s.top(), Input: input, Args: []string{"update-index", option, "-z", "--stdin"}}); err != nil {
			return err
		}
	}
	return nil
}

// submodules returns those of a commit, by their paths from the top.
func (s *Space) submodules(ctx context.Context, commit string) (names []string, err error) {
	if commit == "" {
		return nil, nil
	}
	listing, err := s.GitLine(ctx, "", "ls-tree", "-r", "-d", "-z", "--full-tree", commit)
	for entry := range strings.SplitSeq(listing, "\x00") {
		if kind, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(kind, "160000") {
			names = append(names, name)
		}
	}
	return names, err
}

// top returns the path from the workspace up to the top of its repository.
func (s *Space) top() string {
	depth := len(strings.FieldsFunc(s.Info().Prefix, func(r rune) bool { return r == '/' }))
	return path.Clean(strings.Repeat("../", depth))
}

func (s *Space) fromTop(name host.Path) string { return path.Join(s.Info().Prefix, string(name)) }

// CheckOut makes a fork's files those of a commit, and no others but the ignored ones.
func (s *Space) CheckOut(ctx context.Context, commit string) error {
	if !s.isFork {
		return errNoFork
	}
	if err := s.stopOverlooking(ctx); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"read-tree", "--reset", "-u", commit},
		{"update-ref", "--no-deref", "HEAD", commit},
		{"clean", "-ffdq", "--", ":/"},
	} {
		if _, err := s.Git(ctx, host.Git{Args: args}); err != nil {
			return err
		}
	}
	left, err := s.Uncommitted(ctx)
	if err == nil && len(left) > 0 {
		err = fmt.Errorf("%s has changes that cannot be taken out", left[0])
	}
	return err
}
