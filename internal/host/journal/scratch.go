package journal

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/architect-sdk/architect/internal/host/files"
)

// A scratchShelf keeps its items in one temporary file that has no name, so that not even kill -9 leaves anything behind.
type scratchShelf struct {
	mu      sync.Mutex
	file    *os.File
	size    int64
	waste   int64 // of size, what removed items took
	folders map[string]map[string]extent
	held    map[string]bool
}

// An extent is a part of a file: the shelf's own, or a linked one.
type extent struct {
	file         *os.File
	offset, size int64
}

const (
	smallestLinked = 1 << 20 // a link costs a file descriptor, so smaller files are copied
	leastWaste     = 64 << 20
)

func split(name string) (dir, base string) {
	i := strings.LastIndexByte(name, '/')
	return name[:max(i, 0)], name[i+1:]
}

func (s *scratchShelf) set(name string, e extent) {
	s.drop(name)
	if s.folders == nil {
		s.folders = map[string]map[string]extent{}
	}
	dir, base := split(name)
	if s.folders[dir] == nil {
		s.folders[dir] = map[string]extent{}
	}
	s.folders[dir][base] = e
}

func (s *scratchShelf) drop(name string) {
	dir, base := split(name)
	if e, ok := s.folders[dir][base]; ok && e.file == s.file {
		s.waste += e.size
	} else if ok {
		e.file.Close()
	}
	delete(s.folders[dir], base)
}

func (s *scratchShelf) put(name string, data []byte, _ bool) error {
	return s.copy(name, bytes.NewReader(data))
}

func (s *scratchShelf) copy(name string, source io.Reader) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = files.Nameless(); err != nil {
			return err
		}
	}
	n, err := io.Copy(io.NewOffsetWriter(s.file, s.size), source)
	if err == nil {
		s.set(name, extent{s.file, s.size, n})
		s.size += n
	}
	return err
}

// link holds the file open, which keeps its content when it is deleted. On Windows that would stop the deletion.
func (s *scratchShelf) link(name, source string) error {
	info, err := os.Lstat(source)
	if err != nil || !info.Mode().IsRegular() || info.Size() < smallestLinked || runtime.GOOS == "windows" {
		return errors.ErrUnsupported
	}
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.set(name, extent{file, 0, info.Size()})
	return nil
}

func (s *scratchShelf) open(name string) (item, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	dir, base := split(name)
	e, ok := s.folders[dir][base]
	if !ok {
		return item{}, fs.ErrNotExist
	}
	return item{io.NewSectionReader(e.file, e.offset, e.size), io.NopCloser(nil)}, nil
}

func (s *scratchShelf) has(name string) bool {
	_, err := s.open(name)
	return err == nil
}

func (s *scratchShelf) remove(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop(name)
}

func (s *scratchShelf) rename(from, to string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	dir, base := split(from)
	e, ok := s.folders[dir][base]
	if !ok {
		return fs.ErrNotExist
	}
	delete(s.folders[dir], base)
	s.set(to, e)
	return nil
}

func (s *scratchShelf) list(dir string) (names []string, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.folders[dir] {
		names = append(names, name)
	}
	below := map[string]bool{}
	for other := range s.folders {
		if rest, ok := strings.CutPrefix(other, dir+"/"); ok {
			if name, _, _ := strings.Cut(rest, "/"); !below[name] {
				names, below[name] = append(names, name), true
			}
		}
	}
	return names, nil
}

// lock has no other process to keep away. No item is open at this time, so it is when the file can be compacted.
func (s *scratchShelf) lock(context.Context) (func(), error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waste > leastWaste && s.waste > s.size/2 {
		s.compact()
	}
	return func() {}, nil
}

func (s *scratchShelf) compact() {
	file, err := files.Nameless()
	if err != nil {
		return
	}
	moved, size := map[string]map[string]extent{}, int64(0)
	for dir, items := range s.folders {
		moved[dir] = map[string]extent{}
		for name, e := range items {
			if e.file == s.file {
				if _, err := io.Copy(file, io.NewSectionReader(e.file, e.offset, e.size)); err != nil {
					file.Close()
					return
				}
				e, size = extent{file, size, e.size}, size+e.size
			}
			moved[dir][name] = e
		}
	}
	s.file.Close()
	s.file, s.folders, s.size, s.waste = file, moved, size, 0
}

func (s *scratchShelf) hold(name string) (func(), error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held == nil {
		s.held = map[string]bool{}
	}
	s.held[name] = true
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.held, name)
	}, nil
}

func (s *scratchShelf) abandoned(name string) (time.Time, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Now(), !s.held[name]
}

func (s *scratchShelf) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for dir, items := range s.folders {
		for name := range items {
			s.drop(strings.TrimPrefix(dir+"/"+name, "/"))
		}
	}
	if s.file != nil {
		s.file.Close()
	}
	s.file, s.size, s.waste = nil, 0, 0
}
