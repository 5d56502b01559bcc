package acp

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"sync/atomic"
)

// A watchedReader holds input back until the server is ready, and notes whether it came to a proper end.
type watchedReader struct {
	from  io.Reader
	ready <-chan struct{}
	ended atomic.Bool
}

func (r *watchedReader) Read(p []byte) (int, error) {
	<-r.ready
	n, err := r.from.Read(p)
	if errors.Is(err, io.EOF) {
		r.ended.Store(true)
	}
	return n, err
}

// A replyWatcher starts work once the editor has been told a new session's ID. Editors drop an update that comes
// earlier, and the protocol library has no way to act after a reply.
type replyWatcher struct {
	to      io.Writer
	waiting sync.Map // a session's ID to a func()
}

func (w *replyWatcher) after(id string, work func()) { w.waiting.Store(id, work) }

func (w *replyWatcher) Write(message []byte) (int, error) {
	n, err := w.to.Write(message)
	for id, work := range w.waiting.Range {
		if bytes.Contains(message, []byte(id.(string))) {
			w.waiting.Delete(id)
			go work.(func())() // the library is still holding its lock for this write
		}
	}
	return n, err
}
