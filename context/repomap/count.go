package repomap

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/architect-sdk/architect/internal/atomicfile"
	"github.com/architect-sdk/architect/internal/textfile"
)

const (
	cacheVersion = 1
	// maxSkipped bounds the files that are opened only to be left out.
	maxSkipped = 2000
	notText    = -1
)

// A counter counts the lines of the files that the tree lists: a few hundred, however large the project is.
type counter struct {
	fsys       fs.FS
	maxSize    int64
	cacheFile  string
	old, fresh map[string]int // line counts, by the stamp of a file's content
	skipped    int
	buffer     []byte
}

type cache struct {
	Version int            `json:"version"`
	Lines   map[string]int `json:"lines"`
}

func newCounter(fsys fs.FS, s settings, workspaceDir string) *counter {
	c := &counter{fsys: fsys, maxSize: s.maxFileSize, fresh: map[string]int{}, buffer: make([]byte, 64<<10)}
	if s.cache == "" {
		return c
	}
	c.cacheFile = filepath.Join(s.cache, fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(workspaceDir))))
	var stored cache
	if data, err := os.ReadFile(c.cacheFile); err == nil && json.Unmarshal(data, &stored) == nil && stored.Version == cacheVersion {
		c.old = stored.Lines
	}
	return c
}

// save does what it can: the cache only saves time.
func (c *counter) save() {
	if c.cacheFile == "" || maps.Equal(c.old, c.fresh) {
		return
	}
	data, err := json.Marshal(cache{Version: cacheVersion, Lines: c.fresh})
	if err == nil {
		_ = atomicfile.WriteCache(c.cacheFile, data)
	}
}

// lines reports false for a file that is binary, too large or unreadable.
func (c *counter) lines(name string) (int, bool) {
	lines := c.lookUp(name)
	if lines == notText {
		c.skipped++
	}
	return lines, lines != notText
}

func (c *counter) lookUp(name string) int {
	file, err := c.fsys.Open(name)
	if err != nil {
		return notText
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || c.maxSize > 0 && info.Size() > c.maxSize {
		return notText
	}
	stamp := stampOf(file)
	lines, ok := c.old[stamp]
	if !ok {
		if lines, err = c.count(file); err != nil {
			return notText
		}
	}
	if stamp != "" {
		c.fresh[stamp] = lines
	}
	return lines
}

func (c *counter) count(file io.Reader) (int, error) {
	n, err := io.ReadFull(file, c.buffer)
	if textfile.IsBinary(c.buffer[:n]) {
		return notText, nil
	}
	if textfile.IsUTF16(c.buffer[:n]) {
		file = textfile.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(c.buffer[:n])), file))
		n, err = io.ReadFull(file, c.buffer)
	}
	lines, unended := 0, 0
	for ; n > 0; n, err = io.ReadFull(file, c.buffer) {
		lines += bytes.Count(c.buffer[:n], []byte{'\n'})
		if unended = 1; c.buffer[n-1] == '\n' {
			unended = 0
		}
	}
	if !errors.Is(err, io.EOF) {
		return notText, err
	}
	return lines + unended, nil
}
