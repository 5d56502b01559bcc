package provider

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/architect-sdk/architect/internal/atomicfile"
	"github.com/architect-sdk/architect/tool"
)

const (
	cacheVersion = 1
	entryPrefix  = "reply-"
)

// Cache keeps replies in dir, and answers a repeated request from there for ttl, or for ever if that is 0.
// A replayed response is marked Replayed, and keeps its token counts at a cost of 0.
//
// The key is the whole request, the model and its setup, so p must be a [Describer]: any other is not cached.
// Nor are failures, or empty and partial replies. An entry that cannot be read is a miss, and one that cannot be written
// is skipped. Only the current user can read the entries.
func Cache(p Provider, dir string, ttl time.Duration) Provider {
	return &cache{next: p, dir: dir, ttl: ttl}
}

// ClearCache deletes the entries that [Cache] made in dir, and no other file. It returns how many there were.
func ClearCache(dir string) (int, error) {
	return removeEntries(dir, func(fs.FileInfo) bool { return true })
}

type cache struct {
	next  Provider
	dir   string
	ttl   time.Duration
	swept sync.Once
}

type cacheEntry struct {
	Version int     `json:"version"`
	Message Message `json:"message"`
	Usage   Usage   `json:"usage"`
}

func (c *cache) Describe(ctx context.Context, request *Request) Model {
	return Describe(ctx, c.next, request)
}

func (c *cache) Generate(ctx context.Context, request *Request) (*Response, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	model := c.Describe(ctx, request)
	name, ok := entryName(model, request)
	if !ok {
		return c.next.Generate(ctx, request)
	}
	if entry, ok := c.load(name); ok {
		if text := entry.Message.Text(); text != "" {
			request.Report(Progress{Kind: TextDelta, Text: text})
		}
		entry.Usage.Cost, entry.Usage.Billed = 0, true
		return &Response{Message: entry.Message, Usage: entry.Usage, Model: model, Replayed: true}, nil
	}
	response, err := c.next.Generate(ctx, request)
	// After a failover the reply is another model's, and must not pass for this one's.
	if err == nil && worthKeeping(response.Message) && c.Describe(ctx, request) == model &&
		(response.Model == model || response.Model == Model{}) {
		_ = c.store(name, cacheEntry{cacheVersion, response.Message, response.Usage}) // the reply is paid for, and good without it
	}
	return response, err
}

func entryName(model Model, request *Request) (string, bool) {
	hash := sha256.New()
	if model.Name == "" || json.NewEncoder(hash).Encode([]any{cacheVersion, model, request}) != nil {
		return "", false
	}
	return entryPrefix + hex.EncodeToString(hash.Sum(nil)) + ".json", true
}

func worthKeeping(message Message) bool {
	calls := message.Calls()
	for _, call := range calls {
		if len(call.Args) > 0 && !json.Valid(call.Args) {
			return false
		}
	}
	return message.Role == Assistant && !message.Partial && (len(calls) > 0 || strings.TrimSpace(message.Text()) != "")
}

func (c *cache) expired(info fs.FileInfo) bool {
	return c.ttl > 0 && time.Since(info.ModTime()) > c.ttl
}

func (c *cache) load(name string) (entry cacheEntry, ok bool) {
	path := filepath.Join(c.dir, name)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || c.expired(info) {
		return entry, false
	}
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &entry) != nil {
		return entry, false
	}
	return entry, entry.Version == cacheVersion && worthKeeping(entry.Message)
}

func (c *cache) store(name string, entry cacheEntry) error {
	entry.Message.Parts = slices.Clone(entry.Message.Parts)
	for i, part := range entry.Message.Parts {
		if part.Call != nil && len(part.Call.Args) == 0 { // which JSON cannot hold, and means the same as {}
			entry.Message.Parts[i].Call = &tool.Call{ID: part.Call.ID, Name: part.Call.Name, Args: json.RawMessage("{}")}
		}
	}
	data, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	c.swept.Do(func() { _, _ = removeEntries(c.dir, c.expired) })
	return atomicfile.WriteCache(filepath.Join(c.dir, name), data)
}

func removeEntries(dir string, doomed func(fs.FileInfo) bool) (removed int, err error) {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("clear the response cache: %w", err)
	}
	for _, file := range files {
		if info, err := file.Info(); err != nil || !isEntry(info) || !doomed(info) {
			continue
		}
		if err := os.Remove(filepath.Join(dir, file.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return removed, fmt.Errorf("clear the response cache: %w", err)
		}
		removed++
	}
	return removed, nil
}

// isEntry also knows the temporary file that a killed process leaves.
func isEntry(info fs.FileInfo) bool {
	rest, ours := strings.CutPrefix(info.Name(), entryPrefix)
	key, _, isJSON := strings.Cut(rest, ".json")
	hash, err := hex.DecodeString(key)
	return ours && isJSON && err == nil && len(hash) == sha256.Size && info.Mode().IsRegular()
}
