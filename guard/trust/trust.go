package trust

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/architect-sdk/architect/internal/atomicfile"
	"github.com/architect-sdk/architect/internal/host"
)

const version = 1

// A Store is a private file with a hash of each trusted file. Keep it from the agent, with workspace.WithPrivatePaths.
type Store struct{ path string }

// NewStore returns the store in the file at path, which need not exist.
func NewStore(path string) *Store { return &Store{path} }

// A File is a project's file as it was read. Pass the same content that you show and use, and do not read it again.
type File struct{ Name, Content string }

func (f File) hash() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(f.Content))) }

type stored struct {
	Version int `json:"version"`
	// Projects holds the hashes by folder, and then by name. The same commands run other code in another folder.
	Projects map[string]map[string]string `json:"projects"`
}

// Trusts reports whether the project in dir was granted this file with exactly this content.
func (s *Store) Trusts(dir string, file File) (bool, error) {
	all, err := s.read()
	if err != nil {
		return false, err
	}
	dir, err = realDir(dir)
	return err == nil && all.Projects[dir][file.Name] == file.hash(), err
}

// Grant trusts these files of the project in dir, in place of all that it trusted there before.
// With no files it takes the trust back.
func (s *Store) Grant(ctx context.Context, dir string, files ...File) error {
	dir, err := realDir(dir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	lock := flock.New(s.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	all, err := s.read()
	if err != nil {
		return err
	}
	all.Projects[dir] = map[string]string{}
	for _, file := range files {
		all.Projects[dir][file.Name] = file.hash()
	}
	if len(files) == 0 {
		delete(all.Projects, dir)
	}
	data, err := json.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(s.path, data)
}

func (s *Store) read() (stored, error) {
	all := stored{Version: version}
	switch data, err := os.ReadFile(s.path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return all, err
	case json.Unmarshal(data, &all) != nil:
		return all, fmt.Errorf("%s is damaged: delete it, and trust your projects again", s.path)
	case all.Version > version:
		return all, fmt.Errorf("%s was written by a newer version", s.path)
	}
	if all.Projects == nil {
		all.Projects = map[string]map[string]string{}
	}
	return all, nil
}

func realDir(dir string) (string, error) {
	if host.IsRemote(dir) {
		return dir, nil
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}
