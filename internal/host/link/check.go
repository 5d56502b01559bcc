package link

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/text"
)

// What a host reports goes into sessions, and from there into other checkouts, on the controller's own machine too.
// So a path must lie where it is said to, and content must be what its hash says.

const longestPath = 32 << 10

func badPath(name string) error {
	return fmt.Errorf("%w: %w: the path %.200q", host.ErrUnreachable, errNonsense, name)
}

func isClean(name string) bool {
	return name == path.Clean(name) && len(name) <= longestPath && !strings.Contains(name, "\x00")
}

// isInside reports a path in the workspace.
func isInside(name string) bool { return isClean(name) && fs.ValidPath(strings.ToValidUTF8(name, "?")) }

func isName(name string) bool { return isInside(name) && name != "." && !strings.Contains(name, "/") }

func isAbsolute(name string) bool { return host.IsAbs(name) && len(name) <= longestPath }

// isInProject reports a path in the workspace, or beside it in the same checkout.
func isInProject(name string, info host.Info) bool {
	return isClean(name) && !host.IsAbs(name) && isInside(path.Join(info.Prefix, name))
}

// checkInfo also makes it say that the host is not this machine.
func checkInfo(info host.Info) (host.Info, error) {
	isWord := func(s string) bool {
		return len(s) <= 253 && strings.Trim(strings.ToLower(s), "abcdefghijklmnopqrstuvwxyz0123456789._-") == ""
	}
	info.Local, info.Store = false, ""
	if !isWord(info.Machine) || info.Machine == "" {
		info.Machine = "unnamed"
	}
	switch {
	case !isAbsolute(info.Dir), text.Printable(info.Dir) != info.Dir:
		return info, badPath(info.Dir)
	case info.Prefix != "" && !isInside(info.Prefix):
		return info, badPath(info.Prefix)
	case info.ID == "" || strings.Trim(info.ID, "0123456789abcdef") != "", !isWord(info.ID), !isWord(info.OS), !isWord(info.Arch):
		return info, errNonsense
	}
	return info, nil
}

// checkFacts looks at what goes into a git command on another machine.
func checkFacts(facts host.Facts) error {
	for _, commit := range append(facts.Commits, facts.Head.Commit) {
		if len(commit) > 64 || strings.Trim(commit, "0123456789abcdef") != "" {
			return errNonsense
		}
	}
	return nil
}

func checkAnswers(queries []host.Look, answers [][]host.Entry, rules host.Rules, info host.Info) error {
	if len(answers) != len(queries) {
		return errNonsense
	}
	for i, query := range queries {
		if len(answers[i]) != len(query.Names) {
			return errNonsense
		}
		for _, entry := range answers[i] {
			if err := checkEntry(entry, query.Reach, rules, info); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkEntry(entry host.Entry, reach host.Reach, rules host.Rules, info host.Info) error {
	switch {
	case len(entry.Data) > host.MaxLoaded+1, entry.Stamp.Size < 0:
		return errNonsense
	case entry.Err != nil, isInside(entry.Path):
	case reach == host.InProject && isInProject(entry.Path, info):
	case (reach == host.Anywhere || rules.View != nil) && isAbsolute(entry.Path):
	default:
		return badPath(entry.Path)
	}
	for _, n := range entry.Entries {
		if !isName(n.Name) {
			return badPath(n.Name)
		}
	}
	return nil
}

func checkObserved(observed *host.Observed, info host.Info) error {
	if observed == nil {
		return nil
	}
	for _, pack := range observed.Packs {
		if !isRepository(pack.Repo, info) {
			return badPath(string(pack.Repo))
		}
	}
	if observed.Authored != nil {
		// Their content has the older lines on both sides, so it matches no hash.
		if err := checkChanges(withoutContent(*observed.Authored), info); err != nil {
			return err
		}
	}
	return checkRecords([]host.Record{observed.Record}, info)
}

// isRepository reports the top of the workspace's own repository, or a folder in the workspace.
func isRepository(repo host.Path, info host.Info) bool {
	return isInside(string(repo)) || isClean(string(repo)) && path.Join(info.Prefix, string(repo)) == "."
}

func checkRecords(records []host.Record, info host.Info) error {
	for _, r := range records {
		for _, change := range r.Git {
			isRef := change.Name == "HEAD" || strings.HasPrefix(string(change.Name), "refs/")
			if !isRepository(change.Repo, info) || change.Part == host.Ref && !isRef || change.Part == host.Staged && !isStageable(change.Name) {
				return badPath(path.Join(string(change.Repo), string(change.Name)))
			}
		}
		if err := checkChanges(r.Changes, info); err != nil {
			return err
		}
	}
	return nil
}

// isStageable reports a path that git itself would put in an index. That of a sparse folder ends in a slash.
func isStageable(name host.Path) bool {
	return isInside(strings.TrimSuffix(string(name), "/")) && host.GitFolderOf(strings.ToLower(string(name))) == ""
}

func checkChanges(changes []host.Change, info host.Info) error {
	matches := func(version host.Version, content []byte) bool {
		return version.Kind != host.Blob || version.Hash == host.BlobHash(content)
	}
	for _, change := range changes {
		if name := string(change.Path); !isInProject(name, info) || name == "." {
			return badPath(name)
		}
		if c := change.Content; c != nil && (!matches(change.Before, c.Before) || !matches(change.After, c.After)) {
			return fmt.Errorf("%w: %w: the content of %.200q is not what its hash says", host.ErrUnreachable, errNonsense, change.Path)
		}
	}
	return nil
}
