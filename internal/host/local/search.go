package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/architect-sdk/architect/internal/globs"
	"github.com/architect-sdk/architect/internal/grep"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
)

const (
	maxWorkers = 8
	batchFiles = 64
	// batchesAhead bounds the open folders and the results that wait for an earlier batch.
	batchesAhead = 64
)

// Search implements [host.Reader].
func (h *Host) Search(ctx context.Context, rules host.Rules, query host.Search) iter.Seq2[host.Found, error] {
	return func(yield func(host.Found, error) bool) {
		if err := h.search(ctx, rules, query, func(found host.Found) bool { return yield(found, nil) }); err != nil {
			yield(host.Found{}, err)
		}
	}
}

type searcher struct {
	host.Search
	pattern *grep.Pattern
	wanted  func(name string) bool
	// work goes to whichever worker is free, and ordered has the same batches in the order of the tree.
	work, ordered chan *batch
	any           bool // a file has passed the globs
}

// A batch is some files of one folder, which it holds open.
type batch struct {
	dir    string
	handle *openFolder
	names  []string
	found  []host.Found
	done   chan struct{}
}

// An openFolder is closed by the last of those who use it.
type openFolder struct {
	files.Handle
	users atomic.Int32
}

func (f *openFolder) use() *openFolder {
	f.users.Add(1)
	return f
}

func (f *openFolder) leave() {
	if f.users.Add(-1) == 0 {
		f.Close()
	}
}

func (h *Host) search(ctx context.Context, rules host.Rules, query host.Search, take func(host.Found) bool) (err error) {
	if h.isOutside(rules, query.Path) {
		return h.searchOutside(ctx, rules, query, take)
	}
	s := &searcher{Search: query}
	if s.pattern, err = grep.Compile(query.Pattern); err != nil {
		return err
	}
	if s.wanted, err = globs.Filter(query.Path, query.Take, query.Leave); err != nil {
		return err
	}
	entries, err := h.Look(ctx, rules, host.Look{Names: []string{query.Path}})
	if err := errors.Join(err, entries[0].Err); err != nil {
		return err
	}
	if !entries[0].Stamp.Mode.IsDir() {
		file, err := h.Content(ctx, rules, host.Path(query.Path), host.Version{})
		take(s.file(ctx, s.scanner(), query.Path, file, err))
		return nil
	}
	tree, err := h.Tree(ctx, rules, host.TreeQuery{Dir: entries[0].Path})
	if err != nil {
		return err
	}
	if tree.Cut {
		return fmt.Errorf("%s holds more than %d files: search a part of it", query.Path, maxNames)
	}
	handle, err := h.root.Handle(tree.Root.Name)
	if err != nil {
		return host.Explain(query.Path, err)
	}
	if s.folders(ctx, handle, &tree.Root, take) {
		return nil
	}
	if !s.any && ctx.Err() == nil {
		take(host.Found{})
	}
	return ctx.Err()
}

// folders searches on several cores, and reports whether take asked it to stop.
func (s *searcher) folders(ctx context.Context, handle files.Handle, root *host.Node, take func(host.Found) bool) (stopped bool) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s.work, s.ordered = make(chan *batch, batchesAhead), make(chan *batch, batchesAhead)
	var running sync.WaitGroup
	running.Go(func() {
		s.deal(ctx, handle, root.Name, root)
		close(s.work)
		close(s.ordered)
	})
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		running.Go(func() {
			scanner := s.scanner()
			for b := range s.work {
				s.batch(ctx, scanner, b)
			}
		})
	}
	for b := range s.ordered {
		<-b.done
		for _, found := range b.found {
			if ctx.Err() == nil && !take(found) {
				stopped = true
				stop()
			}
		}
	}
	running.Wait()
	return stopped
}

// deal hands out a folder's files, and then those of its folders. It takes the handle over.
func (s *searcher) deal(ctx context.Context, handle files.Handle, dir string, node *host.Node) {
	folder := &openFolder{Handle: handle}
	defer folder.use().leave()
	if node.Is(host.Unreadable) || node.Folder == nil {
		s.fail(dir, fs.ErrPermission)
		return
	}
	var names []string
	for i := range node.Folder.Entries {
		if n := &node.Folder.Entries[i]; n.Searched() && n.Stamp.Mode.IsRegular() && s.wanted(host.Join(dir, n.Name)) {
			names, s.any = append(names, n.Name), true
		}
	}
	for some := range slices.Chunk(names, batchFiles) {
		b := &batch{dir: dir, handle: folder.use(), names: some, done: make(chan struct{})}
		s.ordered <- b
		s.work <- b
	}
	for i := range node.Folder.Entries {
		n := &node.Folder.Entries[i]
		if !n.IsDir() || !n.Searched() || ctx.Err() != nil {
			continue
		}
		child, err := handle.Child(n.Name)
		if err != nil {
			s.fail(host.Join(dir, n.Name), err)
			continue
		}
		s.deal(ctx, child, host.Join(dir, n.Name), n)
	}
}

func (s *searcher) fail(name string, err error) {
	failed := &batch{found: []host.Found{{Path: name, Err: err}}, done: make(chan struct{})}
	close(failed.done)
	s.ordered <- failed
}

func (s *searcher) scanner() *grep.Scanner {
	return &grep.Scanner{Pattern: s.pattern, Context: s.Around}
}

func (s *searcher) batch(ctx context.Context, scanner *grep.Scanner, b *batch) {
	defer close(b.done)
	defer b.handle.leave()
	for _, name := range b.names {
		if ctx.Err() != nil {
			return
		}
		file, err := b.handle.Open(name)
		found := s.file(ctx, scanner, name, file, err)
		if found.Err != nil && !errors.Is(found.Err, grep.ErrBinary) || found.Lines != nil || found.Pieces {
			found.Path = host.Join(b.dir, name)
			b.found = append(b.found, found)
		}
	}
}

// file searches a file that was just opened, and closes it.
func (s *searcher) file(ctx context.Context, scanner *grep.Scanner, name string, file io.ReadCloser, openErr error) host.Found {
	if openErr != nil {
		return host.Found{Path: name, Err: openErr}
	}
	defer file.Close()
	lines, err := scanner.Scan(ctx, file, s.Limit)
	return host.Found{Path: name, Lines: lines, Pieces: scanner.Pieces, Err: err}
}
