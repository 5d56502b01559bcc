package journal

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/architect-sdk/architect/internal/atomicfile"
	"github.com/architect-sdk/architect/internal/lockfile"
)

// A shelf keeps named items. Names have forward slashes. It is safe for concurrent use.
type shelf interface {
	// put stores an item whole or not at all. A durable one also outlasts a power cut.
	put(name string, data []byte, durable bool) error
	// link keeps a file that will not change, without copying it. It fails where that cannot be done.
	link(name, source string) error
	copy(name string, source io.Reader) error
	open(name string) (item, error)
	has(name string) bool
	remove(name string)
	rename(from, to string) error
	// list returns the names of the items and folders directly in dir. A folder that does not exist holds none.
	list(dir string) ([]string, error)

	// lock keeps other processes away.
	lock(ctx context.Context) (unlock func(), err error)
	// hold marks an item as in use until release, or until the process ends.
	hold(name string) (release func(), err error)
	// abandoned reports whether nobody holds an item, and about when its holder was last alive.
	abandoned(name string) (since time.Time, ok bool)
	close()
}

type item struct {
	*io.SectionReader
	io.Closer
}

func read(s shelf, name string) ([]byte, error) {
	it, err := s.open(name)
	if err != nil {
		return nil, err
	}
	defer it.Close()
	data := make([]byte, it.Size())
	_, err = io.ReadFull(it, data)
	return data, err
}

// A folderShelf keeps each item in a file that only this user can reach.
type folderShelf struct{ dir string }

const (
	lockName   = "lock"
	heldSuffix = ".held"
	// heartbeat is how often the holder of an item shows that it is alive.
	heartbeat = time.Second
)

func (s *folderShelf) path(name string) string { return filepath.Join(s.dir, filepath.FromSlash(name)) }

func (s *folderShelf) put(name string, data []byte, durable bool) error {
	if durable {
		return atomicfile.Write(s.path(name), data)
	}
	return atomicfile.WriteCache(s.path(name), data)
}

func (s *folderShelf) copy(name string, source io.Reader) error {
	return atomicfile.Copy(s.path(name), source)
}

func (s *folderShelf) link(name, source string) error {
	target := s.path(name)
	err := os.Link(source, target)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(target), 0o700) == nil {
		err = os.Link(source, target)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func (s *folderShelf) open(name string) (item, error) {
	if info, err := os.Lstat(s.path(name)); err == nil && !info.Mode().IsRegular() { // a link was linked in a file's place
		return item{}, fs.ErrNotExist
	}
	file, err := os.Open(s.path(name))
	if err != nil {
		return item{}, err
	}
	info, err := file.Stat()
	if err != nil {
		return item{}, errors.Join(err, file.Close())
	}
	return item{io.NewSectionReader(file, 0, info.Size()), file}, nil
}

func (s *folderShelf) has(name string) bool {
	_, err := os.Lstat(s.path(name))
	return err == nil
}

func (s *folderShelf) remove(name string) { _ = os.Remove(s.path(name)) } // the next clean-up tries again

func (s *folderShelf) rename(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(s.path(to)), 0o700); err != nil {
		return err
	}
	return os.Rename(s.path(from), s.path(to))
}

func (s *folderShelf) list(dir string) ([]string, error) {
	folder, err := os.Open(s.path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, storageError(err)
	}
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	return names, storageError(err)
}

func (s *folderShelf) lock(ctx context.Context) (func(), error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := lockfile.Wait(ctx, s.path(lockName))
	return lock.Release, err
}

func (s *folderShelf) hold(name string) (func(), error) {
	lock := flock.New(s.path(name + heldSuffix))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	done := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		ticks := time.NewTicker(heartbeat)
		defer ticks.Stop()
		for {
			select {
			case now := <-ticks.C:
				_ = os.Chtimes(lock.Path(), now, now)
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		beating.Wait()
		_ = lock.Close()
	}, nil
}

func (s *folderShelf) abandoned(name string) (time.Time, bool) {
	info, err := os.Stat(s.path(name + heldSuffix))
	if err != nil {
		return time.Now(), true
	}
	lock := flock.New(s.path(name + heldSuffix))
	defer lock.Close()
	free, _ := lock.TryLock() // what cannot be locked counts as held
	return info.ModTime(), free
}

func (*folderShelf) close() {}
