package store

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"sync"

	"github.com/architect-sdk/architect/agent"
)

// A log is a session's file while its lock is held.
type log struct {
	path string

	mu      sync.Mutex
	file    *os.File // nil until the first append
	records int
	size    int64
}

func (l *log) append(record *agent.Record) error {
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		if err := l.open(record.Seq == 0); errors.Is(err, fs.ErrNotExist) {
			return agent.ErrStale // deleted since it was loaded
		} else if err != nil {
			return err
		}
	}
	if record.Seq != l.records {
		return agent.ErrStale
	}
	if l.size+int64(len(line)) >= maxSize {
		return errTooLarge
	}
	n, err := l.file.WriteAt(append(line, '\n'), l.size)
	if err == nil && record.Critical {
		err = l.file.Sync()
	}
	if err != nil {
		return errors.Join(err, l.file.Truncate(l.size))
	}
	l.records, l.size = l.records+1, l.size+int64(n)
	return nil
}

// open counts the records, and cuts off a torn tail so that the next one starts on a line of its own.
func (l *log) open(create bool) error {
	flags := os.O_RDWR
	if create {
		flags |= os.O_CREATE
	}
	file, err := os.OpenFile(l.path, flags, 0o600)
	if err != nil {
		return err
	}
	l.records, l.size = 0, 0
	for line, err := range wholeLines(file) {
		if err != nil {
			return errors.Join(err, file.Close())
		}
		l.records, l.size = l.records+1, l.size+int64(len(line))
	}
	if err := file.Truncate(l.size); err != nil {
		return errors.Join(err, file.Close())
	}
	l.file = file
	return nil
}

func (l *log) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		_ = l.file.Close() // every write has been checked
	}
}

// lastRecord returns a file's last record, or an empty one if that cannot be read.
func lastRecord(file *os.File) (record agent.Record) {
	stat, err := file.Stat()
	if err != nil {
		return record
	}
	for tail := int64(16 << 10); ; tail *= 8 {
		start := max(0, stat.Size()-tail)
		var last []byte
		count := 0
		for line, err := range wholeLines(io.NewSectionReader(file, start, stat.Size()-start)) {
			if err != nil {
				return record
			}
			last = line
			count++
		}
		if start > 0 && count < 2 { // the first line may be only the end of a record
			continue
		}
		_ = json.Unmarshal(last, &record) // Load reports a damaged one
		return record
	}
}

// wholeLines yields each line but a torn last one: one with no line end or, after a power cut, one that is not JSON.
func wholeLines(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewReaderSize(r, 64<<10)
		for {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(nil, err)
				}
				return
			}
			if _, err := lines.Peek(1); errors.Is(err, io.EOF) && !json.Valid(line) || !yield(line, nil) {
				return
			}
		}
	}
}
