package work

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
)

// A gitFile is what a commit has at a path, with git's own number for a mode. The zero value is nothing.
type gitFile struct {
	mode fs.FileMode
	hash string
}

func parseGitFile(mode, hash string) gitFile {
	number, _ := strconv.ParseUint(mode, 8, 32) // git prints it in octal
	if number == 0 {
		return gitFile{}
	}
	return gitFile{fs.FileMode(number), hash}
}

func (f gitFile) exists() bool    { return f.hash != "" }
func (f gitFile) isRegular() bool { return f.mode&0o170000 == 0o100000 }

// objects reads what a repository stores, and holds the content of files that it does not store yet.
type objects struct {
	*Space
	ctx      context.Context
	contents map[string][]byte // by hash
	unstored map[string]bool
}

func (s *Space) objects(ctx context.Context) *objects {
	return &objects{Space: s, ctx: ctx, contents: map[string][]byte{}, unstored: map[string]bool{}}
}

// add returns a file with this content.
func (o *objects) add(mode fs.FileMode, content []byte) gitFile {
	hash := host.BlobHash(content)
	o.contents[hash], o.unstored[hash] = content, true
	return gitFile{mode, hash}
}

// load reads the content of the regular ones among files.
func (o *objects) load(files ...gitFile) error { return o.loadHashes(regularHashes(files)) }

func regularHashes(files []gitFile) (hashes []string) {
	for _, f := range files {
		if f.isRegular() {
			hashes = append(hashes, f.hash)
		}
	}
	return hashes
}

// fetched returns those regular files whose content is here. A partial clone has only the ones that it has needed.
func (o *objects) fetched(files []gitFile) ([]gitFile, error) {
	hashes := regularHashes(files)
	if len(hashes) == 0 {
		return nil, nil
	}
	listing, err := o.GitLine(o.ctx, strings.Join(hashes, "\n")+"\n",
		"rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin")
	isHere := map[string]bool{}
	for hash := range strings.FieldsSeq(listing) {
		isHere[hash] = true
	}
	return slices.DeleteFunc(files, func(f gitFile) bool { return !isHere[f.hash] }), err
}

func (o *objects) loadHashes(hashes []string) error {
	const mostBytes = 256 << 20
	hashes = slices.DeleteFunc(slices.Clone(hashes), func(hash string) bool { _, known := o.contents[hash]; return known })
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	if len(hashes) == 0 {
		return nil
	}
	output, err := o.Git(o.ctx, host.Git{Args: []string{"cat-file", "--batch"}, Input: []byte(strings.Join(hashes, "\n") + "\n"), Limit: mostBytes})
	if err != nil {
		return err
	}
	if output.Cut {
		return errors.New("the run's commits change more than 256 MB of files, which is too much to search for your uncommitted work")
	}
	rest := output.Data
	for _, hash := range hashes {
		var header []byte
		header, rest, _ = bytes.Cut(rest, []byte("\n"))
		size, err := strconv.Atoi(string(header[bytes.LastIndexByte(header, ' ')+1:]))
		if err != nil || size < 0 || size >= len(rest) {
			return fmt.Errorf("git lacks the object %s", hash)
		}
		o.contents[hash], rest = rest[:size:size], rest[size+1:]
	}
	return nil
}

// filesOf returns the files of a commit, by their paths from the top.
func (o *objects) filesOf(commit string) (map[string]gitFile, error) {
	if commit == "" {
		return nil, nil
	}
	return o.list(2, "ls-tree", "-r", "-z", "--full-tree", commit)
}

// staged returns the files of the index, by their paths from the top.
func (o *objects) staged() (map[string]gitFile, error) {
	return o.list(1, "ls-files", "--stage", "-z", "--full-name", "--", ":/")
}

// list reads entries of three words, a tab and a name. The first word is the mode.
func (o *objects) list(hashAt int, args ...string) (map[string]gitFile, error) {
	output, err := o.Git(o.ctx, host.Git{Args: args})
	files := map[string]gitFile{}
	for entry := range strings.SplitSeq(string(output.Data), "\x00") {
		about, name, _ := strings.Cut(entry, "\t")
		if words := strings.Fields(about); len(words) == 3 {
			files[name] = parseGitFile(words[0], words[hashAt])
		}
	}
	return files, err
}

// An edit is what a commit does to one path.
type edit struct{ before, after gitFile }

// edits returns how a commit differs from another, or from nothing, by paths from the top.
func (o *objects) edits(from, to string) (map[string]edit, error) {
	edits := map[string]edit{}
	if from == "" {
		files, err := o.filesOf(to)
		for name, f := range files {
			edits[name] = edit{after: f}
		}
		return edits, err
	}
	err := o.compare("", []string{from, to}, func(name string, e edit) { edits[name] = e })
	return edits, err
}

// compare runs git diff-tree, and visits each edit.
func (o *objects) compare(input string, args []string, visit func(name string, e edit)) error {
	args = append([]string{"diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none"}, args...)
	output, err := o.Git(o.ctx, host.Git{Args: args, Input: []byte(input)})
	for fields := strings.Split(string(output.Data), "\x00"); len(fields) > 1; fields = fields[2:] {
		if words := strings.Fields(strings.TrimPrefix(fields[0], ":")); len(words) >= 4 {
			visit(fields[1], edit{parseGitFile(words[0], words[2]), parseGitFile(words[1], words[3])})
		}
	}
	return err
}

// writeFiles adds the files of a commit to a script for git fast-import.
func (o *objects) writeFiles(script *bytes.Buffer, files map[string]gitFile) {
	names := slices.Sorted(maps.Keys(files))
	// Deletions go first, as a file may take the place of a folder.
	for _, name := range names {
		if !files[name].exists() {
			fmt.Fprintf(script, "D %s\n", quoteForGit(name))
		}
	}
	for _, name := range names {
		switch f := files[name]; {
		case o.unstored[f.hash]:
			fmt.Fprintf(script, "M %o inline %s\ndata %d\n%s\n", f.mode, quoteForGit(name), len(o.contents[f.hash]), o.contents[f.hash])
		case f.exists():
			fmt.Fprintf(script, "M %o %s %s\n", f.mode, f.hash, quoteForGit(name))
		}
	}
}

// runScript stores the commits of a script that makes them on ref, and returns the one with this mark.
func (o *objects) runScript(script *bytes.Buffer, ref, mark string) (string, error) {
	fmt.Fprintf(script, "\nget-mark %s\nreset %s\n", mark, ref) // the journal makes the branch, and not this script
	return o.GitLine(o.ctx, script.String(), "fast-import", "--quiet", "--date-format=raw-permissive")
}

// quoteForGit writes a path as a C string.
func quoteForGit(name string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(name) {
		if c < ' ' || c == '"' || c == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}
