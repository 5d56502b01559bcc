// Package jsonlist keeps a small list in a versioned JSON file that only its owner can read,
// and that several processes may change at once.
package jsonlist

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/architect-sdk/architect/internal/atomicfile"
)

// A List is the file at Path, in the format Version.
type List[T any] struct {
	Path    string
	Version int
}

type content[T any] struct {
	Version int `json:"version"`
	Entries []T `json:"entries"`
}

// Read returns the entries, of which a missing file has none. It needs no lock, as the file is only ever replaced whole.
func (l List[T]) Read() ([]T, error) {
	data, err := os.ReadFile(l.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF"))) // an editor may have added a BOM
	stored := content[T]{Entries: []T{}}
	if len(data) == 0 {
		return stored.Entries, nil
	}
	switch err := json.Unmarshal(data, &stored); {
	case stored.Version > l.Version: // a newer format need not fit these fields
		return nil, fmt.Errorf("%s was written by a newer version of architect (format %d; this one reads up to %d)", l.Path, stored.Version, l.Version)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged, so repair or remove it: %w", l.Path, err)
	case stored.Version < 1:
		return nil, fmt.Errorf("%s was not written by architect: it has no format version", l.Path)
	}
	return stored.Entries, nil
}

// Update replaces the entries with what change makes of them, unless it fails. No other Update runs meanwhile.
func (l List[T]) Update(change func([]T) ([]T, error)) error {
	l.Path = l.Target()
	if err := os.MkdirAll(filepath.Dir(l.Path), 0o700); err != nil {
		return err
	}
	lock := flock.New(l.Path + ".lock")
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock %s: %w", l.Path, err)
	}
	defer lock.Close()
	entries, err := l.Read()
	if err != nil {
		return err
	}
	if entries, err = change(entries); err != nil {
		return err
	}
	data, err := json.MarshalIndent(content[T]{l.Version, entries}, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(l.Path, append(data, '\n'))
}

// Target is the file behind any links, so that a link stays one and every name for the file shares its locks.
func (l List[T]) Target() string {
	if target, err := filepath.EvalSymlinks(l.Path); err == nil {
		return target
	}
	return l.Path
}
