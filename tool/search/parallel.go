package search

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"sync"

	"github.com/architect-sdk/architect/internal/grep"
	"github.com/architect-sdk/architect/internal/walk"
)

const (
	maxWorkers = 8
	batchFiles = 64
	// batchesAhead bounds the open folders and the results that wait for an earlier batch.
	batchesAhead = 64
)

type query struct {
	pattern       *grep.Pattern
	around, limit int
	wanted        func(path string) bool
}

type fileResult struct {
	path   string
	lines  []grep.Line
	pieces bool
	err    error
}

// A batch is some files of one folder.
type batch struct {
	folder  *walk.Folder
	files   []fs.DirEntry
	results []fileResult
	done    chan struct{}
}

// searchFolder searches on several cores, and gives the results to take in the order of the walk until it returns false.
func (q query) searchFolder(parent context.Context, s scope, take func(fileResult) bool) error {
	ctx, stop := context.WithCancel(parent)
	defer stop()
	work, ordered := make(chan *batch, batchesAhead), make(chan *batch, batchesAhead)
	var running sync.WaitGroup
	running.Go(func() {
		defer close(work)
		defer close(ordered)
		// The walk fails only when ctx is done.
		_ = walk.Walk(ctx, s.fsys, s.path, func(folder *walk.Folder) bool {
			if folder.Err != nil {
				failed := &batch{results: []fileResult{{path: folder.Path, err: folder.Err}}, done: make(chan struct{})}
				close(failed.done)
				ordered <- failed
			}
			for files := range slices.Chunk(folder.Files, batchFiles) {
				folder.Keep()
				b := &batch{folder: folder, files: files, done: make(chan struct{})}
				ordered <- b
				work <- b
			}
			return true
		})
	})
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		running.Go(func() {
			scanner := q.scanner()
			for b := range work {
				q.searchBatch(ctx, scanner, b)
				b.folder.Release()
				close(b.done)
			}
		})
	}
	for b := range ordered {
		<-b.done
		for _, result := range b.results {
			if ctx.Err() == nil && !take(result) {
				stop()
			}
		}
	}
	running.Wait()
	return parent.Err()
}

func (q query) scanner() *grep.Scanner { return &grep.Scanner{Pattern: q.pattern, Context: q.around} }

func (q query) searchBatch(ctx context.Context, scanner *grep.Scanner, b *batch) {
	limit := q.limit
	for _, entry := range b.files {
		if limit == 0 || ctx.Err() != nil {
			return
		}
		name := b.folder.Join(entry.Name())
		if !entry.Type().IsRegular() || !q.wanted(name) {
			continue
		}
		result := searchFile(ctx, scanner, name, limit, func() (io.ReadCloser, error) { return b.folder.Open(entry.Name()) })
		if errors.Is(result.err, grep.ErrBinary) || result.err == nil && result.lines == nil && !result.pieces {
			continue
		}
		b.results = append(b.results, result)
		for _, line := range result.lines {
			if line.Match {
				limit--
			}
		}
	}
}

func searchFile(ctx context.Context, scanner *grep.Scanner, name string, limit int, open func() (io.ReadCloser, error)) fileResult {
	file, err := open()
	if err != nil {
		return fileResult{path: name, err: err}
	}
	defer file.Close()
	lines, err := scanner.Scan(ctx, file, limit)
	return fileResult{path: name, lines: lines, pieces: scanner.Pieces, err: err}
}
