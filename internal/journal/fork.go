package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/gitdb"
	"github.com/architect-sdk/architect/internal/textfile"
)

// installedFolders are the generated folders that a copy needs, because a build does not make them again.
var installedFolders = []string{"node_modules", "bower_components", ".venv", "venv", "site-packages", "vendor", "deps", "Pods", ".yarn", ".pnpm-store"}

// A Checkout is a copy of a workspace.
type Checkout struct {
	// Dir stands for the workspace. If that is a subfolder of a repository, the rest of the repository lies around it.
	Dir string
	// From is the top of what was copied, and To the top of the copy.
	From, To string
	// Borrowed lists the folders of git objects that the copy reads and does not hold.
	Borrowed []string
}

type copier struct {
	from, to string
	classes  *classifier
	private  []string // absolute
	group    *errgroup.Group
	ctx      context.Context

	count, ignoredBytes atomic.Int64
	borrowed            []string
}

// Copy makes a checkout of the folder's present files below the empty folder into. It leaves out build output, private
// paths and secret files that git does not track. Each repository gets branches and an index of its own.
// Forks is the folder of all such copies, which may lie inside the workspace.
func (j *Journal) Copy(ctx context.Context, into string, rules Rules, forks string) (Checkout, error) {
	top, prefix := j.dir, ""
	if repository, ok := gitdb.Find(j.dir); ok && (&Journal{dir: repository.Top}).classifier().shows(repository.Prefix(j.dir)) {
		top, prefix = repository.Top, repository.Prefix(j.dir)
	}
	if filepath.Dir(top) == top {
		return Checkout{}, fmt.Errorf("%w: it is the whole disk", ErrTooLarge)
	}
	c := &copier{from: top, to: filepath.Join(into, filepath.Base(top)), classes: (&Journal{dir: top}).classifier(), private: []string{forks}}
	for _, name := range rules.Private {
		c.private = append(c.private, j.abs(name))
	}
	c.group, c.ctx = errgroup.WithContext(ctx)
	c.group.SetLimit(min(2*runtime.GOMAXPROCS(0), 8))
	err := c.folder(".", false)
	if err = errors.Join(c.group.Wait(), err); err == nil {
		err = ctx.Err()
	}
	return Checkout{Dir: filepath.Join(c.to, filepath.FromSlash(prefix)), From: c.from, To: c.to, Borrowed: c.borrowed}, err
}

// shows reports whether a folder, given with a final slash, is part of the project. A home folder that is a repository
// ignores the projects below it, or at least tracks nothing in them.
func (c *classifier) shows(prefix string) bool {
	return prefix == "" || c.tracksBelow(strings.TrimSuffix(prefix, "/"))
}

// folder copies a folder. Installed says that it lies among dependencies, which are copied whole.
func (c *copier) folder(dir string, installed bool) error {
	entries, err := os.ReadDir(filepath.Join(c.from, dir))
	if os.IsPermission(err) {
		return nil
	} else if err != nil {
		return err
	}
	if !installed && c.count.Add(int64(len(entries))) > maxEntries {
		return fmt.Errorf("%w: %s holds more than %d files", ErrTooLarge, c.from, maxEntries)
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if installed = installed || dir != "." && has("pyvenv.cfg"); !installed && dir != "." && has("CACHEDIR.TAG") && !c.classes.tracksBelow(dir) {
		return nil
	}
	if err := os.Mkdir(filepath.Join(c.to, dir), 0o777); err != nil {
		return err
	}
	var files []string
	for _, entry := range entries {
		switch name := join(dir, entry.Name()); {
		case c.ctx.Err() != nil:
			return nil
		case isTemp(entry.Name()), slices.Contains(c.private, filepath.Join(c.from, name)):
		case entry.Name() == ".git":
			err = c.repository(dir)
		case !entry.IsDir():
			files = append(files, name)
		case installed && entry.Name() != "__pycache__", !installed && !c.classes.generated(name):
			err = c.folder(name, installed)
		case slices.Contains(installedFolders, entry.Name()):
			err = c.folder(name, true)
		}
		if err != nil {
			return err
		}
	}
	c.group.Go(func() error {
		for _, name := range files {
			if err := c.file(name, installed); err != nil && !disk.IsMissing(err) && !os.IsPermission(err) {
				return err
			}
		}
		return nil
	})
	return nil
}

func (c *copier) file(name string, installed bool) error {
	source, target := filepath.Join(c.from, name), filepath.Join(c.to, name)
	info, err := os.Lstat(source)
	switch {
	case err != nil:
		return err
	case isLink(info.Mode()):
		leadsTo, err := os.Readlink(source)
		if err != nil {
			return err
		}
		if rest, inside := strings.CutPrefix(leadsTo, c.from+string(filepath.Separator)); inside && !c.classes.tracksBelow(name) {
			leadsTo = filepath.Join(c.to, rest)
		}
		return os.Symlink(leadsTo, target)
	case !info.Mode().IsRegular(), !installed && isSecret(name) && !c.classes.tracksBelow(name):
		return nil
	case !installed && info.Size() > 1<<20 && c.classes.class(name, false) == Ignored && c.ignoredBytes.Add(info.Size()) > maxIgnoredBytes:
		return nil
	case installed && namesItsProject(name) && info.Size() < 1<<20:
		if content := textfile.ReadStart(source, info.Size()); !textfile.IsBinary(content) {
			return os.WriteFile(target, c.relocate(content), info.Mode().Perm())
		}
	}
	return copyFile(source, target, info)
}

// namesItsProject reports the files of a Python environment that hold the project's absolute path. Left as they are,
// they would have the copy's tests run the original's code.
func namesItsProject(name string) bool {
	dir, base := split(name)
	_, parent := split(dir)
	return parent == "bin" || parent == ".bin" || parent == "Scripts" || base == "pyvenv.cfg" || base == "direct_url.json" ||
		strings.HasSuffix(base, ".pth") || strings.HasSuffix(base, ".egg-link") || strings.HasPrefix(base, "__editable__") || strings.HasPrefix(base, "_editable_")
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
	from, err := os.OpenFile(source, readFlags, 0)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	if _, err = io.CopyN(to, from, info.Size()); errors.Is(err, io.EOF) {
		err = nil // it has just become shorter
	}
	if info.Mode().Perm()&0o077 != 0o044 && info.Mode().Perm()&0o077 != 0o055 { // the umask may have taken bits away
		err = errors.Join(err, to.Chmod(info.Mode().Perm()))
	}
	return errors.Join(err, to.Close(), os.Chtimes(target, info.ModTime(), info.ModTime()))
}

// ownSettings come last in a copy's git config. They have git trust the copied index, whose files are new but for
// their sizes and times, and never start a program or a clean-up that could outlive the copy.
const ownSettings = "[core]\n\tbare = false\n\tcheckStat = minimal\n\ttrustctime = false\n\tfsmonitor = false\n\tuntrackedCache = false\n" +
	"[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n"

// repository gives a copied folder a repository that borrows the original's objects, and shares nothing else.
func (c *copier) repository(dir string) error {
	original, ok := gitdb.At(filepath.Join(c.from, dir))
	if !ok {
		return nil
	}
	git, objects := filepath.Join(c.to, dir, ".git"), filepath.Join(original.Common, "objects")
	var config []byte
	for line := range bytes.Lines(withoutCredentials(textfile.ReadStart(filepath.Join(original.Common, "config"), 1<<20))) {
		if key, _, _ := bytes.Cut(line, []byte("=")); !bytes.EqualFold(bytes.TrimSpace(key), []byte("worktree")) { // that is the original's folder
			config = append(config, line...)
		}
	}
	c.borrowed = append(c.borrowed, objects)
	err := errors.Join(
		os.MkdirAll(filepath.Join(git, "objects", "info"), 0o777), os.Mkdir(filepath.Join(git, "refs"), 0o777),
		os.WriteFile(filepath.Join(git, "objects", "info", "alternates"), []byte(filepath.ToSlash(objects)+"\n"), 0o644),
		os.WriteFile(filepath.Join(git, "config"), append(config, "\n"+ownSettings...), 0o644),
	)
	shared, _ := filepath.Glob(filepath.Join(original.Dir, "sharedindex.*")) // only a bad pattern fails
	for _, source := range append(shared,
		filepath.Join(original.Common, "refs"), filepath.Join(original.Common, "packed-refs"), filepath.Join(original.Common, "reftable"),
		filepath.Join(original.Common, "shallow"), filepath.Join(original.Common, "info"),
		filepath.Join(original.Dir, "HEAD"), filepath.Join(original.Dir, "index"),
	) {
		err = errors.Join(err, copyTree(source, filepath.Join(git, filepath.Base(source))))
	}
	return err
}

func copyTree(source, target string) error {
	return filepath.Walk(source, func(name string, info fs.FileInfo, err error) error {
		switch to := target + name[len(source):]; {
		case disk.IsMissing(err):
			return nil
		case err != nil:
			return err
		case info.IsDir():
			return os.MkdirAll(to, 0o777)
		case info.Mode().IsRegular() && !strings.HasSuffix(name, ".lock"):
			return copyFile(name, to, info)
		}
		return nil
	})
}

// A Mark is the folder at one time.
type Mark struct {
	journal *Journal
	tree    *folder
	classes *classifier
}

// Mark looks at the folder now, to compare it with later.
func (j *Journal) Mark(ctx context.Context, rules Rules) (*Mark, error) {
	m := &Mark{journal: j}
	return m, j.Exclusive(ctx, func() (err error) {
		if m.tree, m.classes, err = j.refresh(ctx, rules); err == nil {
			m.classes.pin()
			_, err = j.sinceSnapshot(m.tree, false)
		}
		return err
	})
}

// Since returns the changes since the mark that git would show.
func (m *Mark) Since(ctx context.Context, rules Rules) (files []File, err error) {
	j := m.journal
	err = j.Exclusive(ctx, func() error {
		tree, classes, err := j.scan(ctx, m.tree, rules, true)
		if err != nil {
			return err
		}
		files = compare(nil, ".", m.tree, tree)
		j.classify(files, m.classes, classes, rules)
		files = slices.DeleteFunc(files, func(file File) bool { return file.Class != Listed })
		return nil
	})
	return files, err
}
