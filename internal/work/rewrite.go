package work

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A commit is one of those that a session has made.
type commit struct {
	hash    string
	parents []string
	// edits says how it differs from each parent. A commit with no parent has one entry.
	edits []map[string]edit
}

// own returns the files that the commit has from no parent.
func (c commit) own() map[string]gitFile {
	files := map[string]gitFile{}
	for name, e := range c.edits[0] {
		if _, inherited := c.inherited(name); !inherited {
			files[name] = e.after
		}
	}
	return files
}

// inherited returns the parent that has a file just as the commit does.
func (c commit) inherited(name string) (parent string, ok bool) {
	for i, parent := range c.parents {
		if _, differs := c.edits[i][name]; !differs {
			return parent, true
		}
	}
	return "", false
}

// newCommits returns the commits that a session has made, each after its parents.
func (o *objects) newCommits(made Commits) (commits []commit, err error) {
	if !made.Made() || len(made.Packs) == 0 {
		return nil, nil
	}
	// A branch that has the tip was made from this same work, so it does not show that a commit is old.
	old, err := o.GitLine(o.ctx, "", "for-each-ref", "--format=^%(objectname)", "--no-contains", made.Tip, "refs/heads", "refs/tags", "refs/remotes")
	if err != nil {
		return nil, err
	}
	revisions := append(strings.Fields(old), made.Tip)
	if made.Base != "" {
		revisions = append(revisions, "^"+made.Base)
	}
	listing, err := o.GitLine(o.ctx, strings.Join(revisions, "\n")+"\n", "rev-list", "--topo-order", "--reverse", "--parents", "--stdin")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(listing) {
		hashes := strings.Fields(line)
		c := commit{hash: hashes[0], parents: hashes[1:]}
		parents := c.parents
		if len(parents) == 0 {
			parents = []string{""}
		}
		for _, parent := range parents {
			edits, err := o.edits(parent, c.hash)
			if err != nil {
				return nil, err
			}
			c.edits = append(c.edits, edits)
		}
		commits = append(commits, c)
	}
	return commits, nil
}

// A rewriter makes commits again with other files. One that would be the same keeps its hash.
type rewriter struct {
	*objects
	ref string
	// replace returns what a commit is to have in place of a file.
	replace func(name string, f gitFile) gitFile
	script  bytes.Buffer
	// successors has what takes the place of each commit that changes: a mark in the script, a parent, or "" for nothing.
	successors map[string]string
	// replaced has, for each of those commits, the files in which its successor differs.
	replaced map[string]map[string]gitFile
}

// rewrite returns what takes the place of the last commit. A commit with nothing left in it is dropped.
func (o *objects) rewrite(ref string, commits []commit, replace func(string, gitFile) gitFile) (string, error) {
	var hashes []string
	for _, c := range commits {
		hashes = append(hashes, c.hash)
	}
	if err := o.loadHashes(hashes); err != nil {
		return "", err
	}
	r := &rewriter{objects: o, ref: ref, replace: replace, successors: map[string]string{}, replaced: map[string]map[string]gitFile{}}
	for i, c := range commits {
		r.add(c, fmt.Sprint(":", i+1))
	}
	tip := r.successor(hashes[len(hashes)-1])
	if !strings.HasPrefix(tip, ":") {
		return tip, nil
	}
	return o.runScript(&r.script, ref, tip)
}

func (r *rewriter) successor(hash string) string {
	if successor, changed := r.successors[hash]; changed {
		return successor
	}
	return hash
}

// fileIn returns what the successor of a commit has in place of one of its files.
func (r *rewriter) fileIn(commit, name string, f gitFile) gitFile {
	if replacement, ok := r.replaced[commit][name]; ok {
		return replacement
	}
	return f
}

func (r *rewriter) add(c commit, mark string) {
	var first string
	var parents []string
	for _, parent := range c.parents {
		first = cmp.Or(first, parent)
		if successor := r.successor(parent); successor != "" && !slices.Contains(parents, successor) {
			parents = append(parents, successor)
		}
	}
	replaced, changed := map[string]gitFile{}, map[string]gitFile{}
	maps.Copy(replaced, r.replaced[first])
	for name, e := range c.edits[0] {
		var f gitFile
		if parent, ok := c.inherited(name); ok {
			f = r.fileIn(parent, name, e.after)
		} else {
			f = r.replace(name, e.after)
		}
		delete(replaced, name)
		if f != e.after {
			replaced[name] = f
		}
		if f != r.fileIn(first, name, e.before) {
			changed[name] = f
		}
	}
	if len(replaced) == 0 && slices.Equal(parents, c.parents) {
		return
	}
	r.replaced[c.hash] = replaced
	if len(changed) == 0 && len(c.edits[0]) > 0 && len(parents) <= 1 {
		r.successors[c.hash] = r.successor(first)
		return
	}
	r.successors[c.hash] = mark
	r.writeHeader(c, mark, parents)
	r.writeChanges(c, changed)
}

// writeChanges copies from the commit's own tree the files that stay as it has them. A script cannot name a file by its
// hash if a partial clone has never fetched it.
func (r *rewriter) writeChanges(c commit, changed map[string]gitFile) {
	var copied []string
	others := map[string]gitFile{}
	for name, f := range changed {
		if f.exists() && f == c.edits[0][name].after {
			copied = append(copied, name)
		} else {
			others[name] = f
		}
	}
	r.writeFiles(&r.script, others)
	if len(copied) == 0 {
		return
	}
	firstHeader, _, _ := strings.Cut(string(r.contents[c.hash]), "\n")
	tree := strings.TrimPrefix(firstHeader, "tree ")
	folder := c.hash // no file in a commit can have that commit's hash as its name
	fmt.Fprintf(&r.script, "M 040000 %s %s\n", tree, folder)
	for _, name := range copied {
		fmt.Fprintf(&r.script, "C %s %s\n", quoteForGit(folder+"/"+name), quoteForGit(name))
	}
	fmt.Fprintf(&r.script, "D %s\n", folder)
}

// writeHeader keeps the authors, the times and the message. A signature would not fit any more.
func (r *rewriter) writeHeader(c commit, mark string, parents []string) {
	headers, message, _ := strings.Cut(string(r.contents[c.hash]), "\n\n")
	fmt.Fprintf(&r.script, "reset %s\ncommit %s\nmark %s\n", r.ref, r.ref, mark)
	for header := range strings.SplitSeq(headers, "\n") {
		if name, _, _ := strings.Cut(header, " "); name == "author" || name == "committer" || name == "encoding" {
			fmt.Fprintln(&r.script, header)
		}
	}
	fmt.Fprintf(&r.script, "data %d\n%s\n", len(message), message)
	verb := "from"
	for _, parent := range parents {
		fmt.Fprintln(&r.script, verb, parent)
		verb = "merge"
	}
}
