package repomap

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/architect-sdk/architect/internal/atomicfile"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
)

const (
	cacheVersion = 1
	// maxSkipped bounds the files that are opened only to be left out.
	maxSkipped = 2000
	notText    = -1
)

// A counter counts the lines of the files that the tree lists: a few hundred, however large the project is.
// Which those are depends on the counts. So a layout first notes the files that it wants, and is then made again.
type counter struct {
	ws         *work.Space
	maxSize    int64
	known      map[string]int // line counts, by path
	wanted     []string
	skipped    int
	cacheFile  string
	old, fresh map[string]int // line counts, by the stamp of a file's content
}

type cache struct {
	Version int            `json:"version"`
	Lines   map[string]int `json:"lines"`
}

func newCounter(ws *work.Space, s settings) *counter {
	c := &counter{ws: ws, maxSize: s.maxFileSize, known: map[string]int{}, fresh: map[string]int{}}
	if s.cache == "" {
		return c
	}
	c.cacheFile = filepath.Join(s.cache, host.PathID(ws.Location())+".json")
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
	lines, known := c.known[name]
	if !known {
		c.wanted = append(c.wanted, name)
	}
	if lines == notText {
		c.skipped++
	}
	return lines, lines != notText
}

const fewFiles = 100

// fetch counts the lines of the wanted files, and opens only those that the cache does not know.
func (c *counter) fetch(ctx context.Context) error {
	if len(c.wanted) <= fewFiles { // a round trip costs more than to count these again
		host.GlanceIn(ctx).Expect(host.Look{Names: c.wanted, Want: host.WantLines})
	}
	entries, err := c.ws.Look(ctx, host.Look{Names: c.wanted})
	if err != nil {
		return err
	}
	var unknown []string
	for i, entry := range entries {
		name := c.wanted[i]
		lines, cached := c.old[stampOf(entry)]
		switch {
		case !entry.Exists, c.maxSize > 0 && entry.Stamp.Size > c.maxSize:
			c.known[name] = notText
		case cached:
			c.note(name, entry, lines)
		default:
			unknown = append(unknown, name)
		}
	}
	c.wanted = nil
	entries, err = c.ws.Look(ctx, host.Look{Names: unknown, Want: host.WantLines})
	for i, entry := range entries {
		c.known[unknown[i]] = notText
		if entry.Exists && entry.DataErr == nil {
			c.note(unknown[i], entry, entry.Lines)
		}
	}
	return err
}

func (c *counter) note(name string, entry host.Entry, lines int) {
	c.known[name] = lines
	if stamp := stampOf(entry); stamp != "" {
		c.fresh[stamp] = lines
	}
}

// stampOf returns a text that changes whenever the file's content does, or "" if it cannot promise that.
func stampOf(entry host.Entry) string {
	if !entry.Settled {
		return ""
	}
	return fmt.Sprintf("%x.%x.%x.%x", entry.Stamp.Inode, entry.Stamp.Size, entry.Stamp.Modified, entry.Stamp.Changed)
}
