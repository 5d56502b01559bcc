package local

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/host/scan"
)

// TakeUsersGit prepares a fork for a machine that lacks the user's own settings of git. See [git.Repository.HandOver].
func (h *Host) TakeUsersGit(ctx context.Context) (err error) {
	made := h.forked.copies[len(h.forked.copies)-1]
	for own, original := range made.repositories {
		// A nested repository may have come from a command, and name a secret file as its list of ignore rules.
		trusted := original.UserConfig()
		if original.Top == made.from {
			trusted = original.Settings()
		}
		err = errors.Join(err, original.HandOver(ctx, own, trusted))
	}
	return err
}

// Archive writes the whole checkout of a fork as a tar archive, for a Linux machine.
func (h *Host) Archive(ctx context.Context, w io.Writer) error {
	made := h.forked.copies[len(h.forked.copies)-1]
	return archive(ctx, w, made.to, slices.Collect(maps.Keys(made.partial))) // what was compiled here would not fit that machine's compiler
}

// Archive does the same for a checkout that this program has made. The objects that its repositories borrow go in too.
func Archive(ctx context.Context, w io.Writer, top string) error { return archive(ctx, w, top, nil) }

func archive(ctx context.Context, w io.Writer, top string, leftOut []string) error {
	a := &archiver{ctx: ctx, Writer: tar.NewWriter(w), leftOut: leftOut}
	return errors.Join(a.addFolder(top, "."), a.Close())
}

type archiver struct {
	*tar.Writer
	ctx     context.Context
	leftOut []string
}

// addFolder adds what a folder holds, under a path.
func (a *archiver) addFolder(dir, under string) (err error) {
	scan.Names(a.ctx, dir).Walk(".", func(name string, n *host.Node) bool {
		file, inArchive := filepath.Join(dir, name), path.Join(under, name)
		switch {
		case err != nil, n.Stamp.Special(), slices.Contains(a.leftOut, file), strings.HasSuffix(inArchive, ".git/objects/info/alternates"):
			return false
		case n.IsDir() && scan.IsInstalled(n.Name) && runtime.GOOS != "linux": // their programs would not run there
			return false
		}
		err = a.addOne(file, inArchive)
		if err == nil && strings.HasSuffix("/"+inArchive, "/.git/objects") && under == "." {
			for _, borrowed := range (git.Repository{Common: filepath.Dir(file)}).Borrowed() {
				err = errors.Join(err, a.addFolder(borrowed, inArchive))
			}
		}
		return true
	})
	return errors.Join(err, a.ctx.Err())
}

func (a *archiver) addOne(file, name string) error {
	info, err := os.Lstat(file)
	if disk.IsMissing(err) { // git has packed it meanwhile
		return nil
	}
	if err != nil {
		return err
	}
	entry := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatPAX}
	if runtime.GOOS == "windows" { // it does not know which files are programs
		entry.Mode = 0o755
	}
	switch {
	case info.IsDir():
		entry.Typeflag = tar.TypeDir
		return a.WriteHeader(entry)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(file)
		entry.Typeflag, entry.Linkname = tar.TypeSymlink, filepath.ToSlash(target)
		return cmp.Or(err, a.WriteHeader(entry))
	}
	content, err := os.Open(file)
	if err != nil {
		return err
	}
	defer content.Close()
	entry.Size = info.Size()
	if err := a.WriteHeader(entry); err != nil {
		return err
	}
	_, err = io.CopyN(a, content, entry.Size)
	return err
}
