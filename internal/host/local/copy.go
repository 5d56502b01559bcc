package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/host/scan"
	"github.com/architect-sdk/architect/internal/textfile"
)

// maxIgnoredCopy is how many bytes of large ignored files a copy takes, besides installed dependencies.
const maxIgnoredCopy = 1 << 30

// A checkout is a copy of a workspace.
type checkout struct {
	// dir stands for the workspace. If that is a subfolder of a repository, the rest of the repository lies around it.
	dir string
	// from is the top of what was copied, and to the top of the copy.
	from, to string
	// borrowed lists the folders of git objects that the copy reads and does not hold.
	borrowed []string
	// repositories has the original of each repository in the copy, by the copy's .git folder.
	repositories map[string]git.Repository
	// partial has the parts that were copied of folders of build output, by the absolute paths of those in the copy.
	partial map[string]*host.Folder
}

// leavesOut reports a path of the copy that lies in such a folder, and not in the part that was copied.
func (c checkout) leavesOut(path string) bool {
	for dir, part := range c.partial {
		if rest, inside := strings.CutPrefix(path, dir+string(filepath.Separator)); inside {
			return part.At(filepath.ToSlash(rest)) == nil
		}
	}
	return false
}

type copier struct {
	checkout
	ctx          context.Context
	group        *errgroup.Group
	indexes      *git.Indexes
	ignoredBytes atomic.Int64
}

// copyTo makes a checkout of the present files in a new folder. It leaves out private paths, secret files that git does
// not track, and the build output that no code imports. Each repository gets branches and an index of its own.
func (h *Host) copyTo(ctx context.Context, rules host.Rules, into string) (checkout, error) {
	top := h.root.Dir
	if repository, ok := h.project(); ok {
		top = repository.Top
	}
	if filepath.Dir(top) == top {
		return checkout{}, fmt.Errorf("%w: it is the whole disk", host.ErrTooLarge)
	}
	fromTop := func(name string) string {
		if !filepath.IsAbs(name) {
			name = h.root.Abs(name)
		}
		rel, _ := filepath.Rel(top, name) // both are absolute
		return filepath.ToSlash(rel)
	}
	private := []string{fromTop(forksDir())}
	for _, name := range rules.Private {
		private = append(private, fromTop(name))
	}
	scanner := scan.Scanner{Root: files.Root{Dir: top}, Indexes: h.scanner.Indexes}
	copied := func(_ string, n *host.Node) bool { return isCopied(n) }
	result, err := scanner.Scan(ctx, scan.Options{Purpose: scan.ForCommands, Private: private, Enter: copied, Limit: maxNames})
	if err != nil {
		return checkout{}, err
	}
	if result.Cut {
		return checkout{}, fmt.Errorf("%w: %s holds more than %d files", host.ErrTooLarge, top, maxNames)
	}
	c := &copier{checkout: checkout{from: top, to: filepath.Join(into, filepath.Base(top))}, indexes: h.scanner.Indexes}
	c.dir, c.partial = filepath.Join(c.to, fromTop(".")), map[string]*host.Folder{}
	c.repositories = map[string]git.Repository{}
	if err := os.Mkdir(into, 0o700); err != nil {
		return checkout{}, err
	}
	c.group, c.ctx = errgroup.WithContext(ctx)
	c.group.SetLimit(min(2*runtime.GOMAXPROCS(0), 8))
	err = c.folder(".", result.Root, false)
	return c.checkout, errors.Join(c.group.Wait(), err, ctx.Err())
}

// isCopied reports whether a copy has a folder. What a build writes may name the original's paths, and is made again.
func isCopied(n *host.Node) bool { return !n.Is(host.Generated|host.Built) || n.Is(host.Needed) }

// folder copies a folder. Installed says that it lies among dependencies, which are copied whole.
func (c *copier) folder(dir string, folder *host.Folder, installed bool) error {
	if folder == nil { // it could not be listed
		return nil
	}
	if err := os.Mkdir(filepath.Join(c.to, dir), 0o777); err != nil {
		return err
	}
	var others []*host.Node
	for i := range folder.Entries {
		n := &folder.Entries[i]
		name := host.Join(dir, n.Name)
		var err error
		switch {
		case c.ctx.Err() != nil:
			return nil
		case n.Is(host.Private):
		case n.Name == ".git":
			err = c.repository(dir, installed)
		case !n.IsDir():
			others = append(others, n)
		case n.Is(host.Needed):
			err = c.folder(name, scan.Names(c.ctx, filepath.Join(c.from, name)), true)
		case isCopied(n):
			err = c.folder(name, n.Folder, installed)
		default:
			err = c.buildOutput(name)
		}
		if err != nil {
			return err
		}
	}
	c.group.Go(func() error {
		for _, n := range others {
			name := host.Join(dir, n.Name)
			err := c.file(name, filepath.Join(c.to, name), n, installed)
			if err != nil && !disk.IsMissing(err) && !os.IsPermission(err) {
				return err
			}
		}
		return nil
	})
	return nil
}

// buildOutput copies the compiled dependencies in a folder, if it has any.
func (c *copier) buildOutput(dir string) error {
	dependencies := cargoDependencies(c.ctx, filepath.Join(c.from, dir))
	if dependencies != nil {
		c.partial[filepath.Join(c.to, dir)] = dependencies
	}
	return c.folder(dir, dependencies, false)
}

func (c *copier) file(name, target string, n *host.Node, installed bool) error {
	source := filepath.Join(c.from, name)
	info, err := os.Lstat(source)
	switch {
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		leadsTo, err := os.Readlink(source)
		if err != nil {
			return err
		}
		if rest, inside := strings.CutPrefix(leadsTo, c.from+string(filepath.Separator)); inside && !c.tracks(source) {
			leadsTo = filepath.Join(c.to, rest)
		}
		return os.Symlink(leadsTo, target)
	case !info.Mode().IsRegular(), n.Is(host.Secret) && !c.tracks(source):
		return nil
	case n.Is(host.Ignored) && info.Size() > 1<<20 && c.ignoredBytes.Add(info.Size()) > maxIgnoredCopy:
		return nil
	case installed && namesItsProject(name) && info.Size() < 1<<20:
		if content := textfile.ReadStart(source, info.Size()); !textfile.IsBinary(content) {
			return os.WriteFile(target, c.relocate(content), info.Mode().Perm())
		}
	}
	return copyFile(source, target, info)
}

func (c *copier) tracks(file string) bool {
	dir := filepath.Dir(file)
	repository, ok := git.Find(dir)
	return ok && c.indexes.Of(repository).Tracks(repository.Prefix(dir)+filepath.Base(file))
}

// namesItsProject reports the files of a Python environment that hold the project's absolute path. Left as they are,
// they would have the copy's tests run the original's code.
func namesItsProject(name string) bool {
	if slices.Contains([]string{"bin", ".bin", "Scripts"}, path.Base(path.Dir(name))) {
		return true
	}
	return slices.ContainsFunc([]string{"pyvenv.cfg", "direct_url.json", "*.pth", "*.egg-link", "__editable__*", "_editable_*"}, func(pattern string) bool {
		matched, _ := path.Match(pattern, path.Base(name)) // the patterns are valid
		return matched
	})
}

// relocate replaces the original's path, where that is not just the start of a longer name.
func (c *copier) relocate(content []byte) []byte {
	content = append(content, '\n')
	for _, next := range []string{string(filepath.Separator), "\n", "\r", `"`, "'"} {
		content = bytes.ReplaceAll(content, []byte(c.from+next), []byte(c.to+next))
	}
	return content[:len(content)-1]
}

// copyFile keeps the mode and the time, by which build tools and git tell that the file is unchanged.
// On file systems that can, the system shares the content between the two files.
func copyFile(source, target string, info fs.FileInfo) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	perm := info.Mode().Perm()
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.CopyN(to, from, info.Size())
	if errors.Is(err, io.EOF) { // it has just become shorter
		err = nil
	}
	if others := perm & 0o077; others != 0o044 && others != 0o055 { // the umask may have taken bits away
		err = errors.Join(err, to.Chmod(perm))
	}
	return errors.Join(err, to.Close(), os.Chtimes(target, info.ModTime(), info.ModTime()))
}

// copySettings come last in a copy's git config. They have git trust the copied index, whose files are new but for
// their sizes and times, and never start a program or a clean-up that could outlive the copy.
const copySettings = "[core]\n\tbare = false\n\tcheckStat = minimal\n\ttrustctime = false\n\tfsmonitor = false\n\tuntrackedCache = false\n" +
	"[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n"

// repository gives a copied folder a repository that borrows the original's objects, and shares nothing else.
func (c *copier) repository(dir string, installed bool) error {
	original, ok := git.At(filepath.Join(c.from, dir))
	if !ok {
		return nil
	}
	own, objects := filepath.Join(c.to, dir, ".git"), filepath.Join(original.Common, "objects")
	borrowed := append([]string{objects}, original.Borrowed()...)
	isOutside := func(folder string) bool {
		return !host.Within(filepath.ToSlash(disk.RealPath(folder)), filepath.ToSlash(c.from))
	}
	if installed && slices.ContainsFunc(borrowed, isOutside) { // a command may have written that, to get to read the folder
		return nil
	}
	c.repositories[own] = original
	c.borrowed = append(c.borrowed, borrowed...)
	config := slices.Concat(original.Config(), git.ReadConfig(filepath.Join(original.Dir, "config.worktree")))
	config = slices.DeleteFunc(config, func(s git.Setting) bool { return s.Key == "core.worktree" || s.Key == "extensions.worktreeconfig" })
	for i, setting := range config {
		config[i].Value = string(git.WithoutCredentials([]byte(setting.Value)))
	}
	err := errors.Join(
		os.MkdirAll(filepath.Join(own, "objects", "info"), 0o777),
		os.Mkdir(filepath.Join(own, "refs"), 0o777),
		os.WriteFile(filepath.Join(own, "objects", "info", "alternates"), []byte(filepath.ToSlash(objects)+"\n"), 0o644),
		os.WriteFile(filepath.Join(own, "config"), git.WithoutCredentials([]byte(config.String()+copySettings)), 0o644),
	)
	for _, name := range []string{"reftable", "shallow", "info/exclude", "info/attributes", "logs/refs/stash"} {
		err = errors.Join(err, c.gitFiles(original.Common, own, name))
	}
	err = errors.Join(err, c.refs(original.Common, own))
	shared, _ := fs.Glob(os.DirFS(original.Dir), "sharedindex.*") // only a bad pattern fails
	for _, name := range append(shared, "HEAD", "index", "info/sparse-checkout") {
		err = errors.Join(err, c.gitFiles(original.Dir, own, name))
	}
	return err
}

// refs gives the copy all branches and tags in one file, as to copy, record and remove thousands would take seconds.
func (c *copier) refs(from, to string) (err error) {
	packed := git.PackedRefs(from)
	scan.Names(c.ctx, filepath.Join(from, "refs")).Walk("refs", func(name string, n *host.Node) bool {
		if n.IsDir() || strings.HasSuffix(name, ".lock") || !isGitsOwn(from, name) {
			return true
		}
		value := textfile.FirstLine(filepath.Join(from, name))
		if git.IsHash(value) && host.WithinAny(name, []string{"refs/heads", "refs/tags", "refs/remotes"}) {
			packed[host.Path(name)] = value
		} else {
			err = errors.Join(err, c.gitFiles(from, to, name))
		}
		return true
	})
	if len(packed) == 0 {
		return err
	}
	list := []byte("# pack-refs with: sorted \n")
	for _, name := range slices.Sorted(maps.Keys(packed)) {
		list = fmt.Appendf(list, "%s %s\n", packed[name], name)
	}
	return errors.Join(err, os.WriteFile(filepath.Join(to, "packed-refs"), list, 0o644))
}

// gitFiles copies a file or folder of git's, if there is one.
func (c *copier) gitFiles(from, to, name string) (err error) {
	copyOne := func(name string, _ *host.Node) bool {
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		info, missing := os.Stat(source)
		if missing == nil && info.Mode().IsRegular() && !strings.HasSuffix(name, ".lock") && isGitsOwn(from, name) {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o777), copyFile(source, target, info))
		}
		return true
	}
	copyOne(name, nil)
	scan.Names(c.ctx, filepath.Join(from, name)).Walk(name, copyOne)
	return err
}

// isGitsOwn reports whether a file in a repository's folder is git's. A command can leave a link there to a secret file.
// Tools that share one repository among checkouts make links too, but those lead to a file of the same name.
func isGitsOwn(dir, name string) bool {
	target := disk.RealPath(filepath.Join(dir, name))
	return strings.HasSuffix(filepath.ToSlash(target), "/"+name)
}
