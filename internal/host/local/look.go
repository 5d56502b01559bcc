package local

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/textfile"
)

// Look implements [host.Reader].
func (h *Host) Look(ctx context.Context, rules host.Rules, query host.Look) ([]host.Entry, error) {
	r := resolver{host: h, rules: rules, query: query}
	entries := make([]host.Entry, len(query.Names))
	for i, name := range query.Names {
		entry := &entries[i]
		if h.isOutside(rules, name) && query.Reach == host.InWorkspace {
			*entry = h.lookOutside(ctx, rules, name, query)
			continue
		}
		entry.Err = r.resolve(name, entry)
		if entry.Err == nil {
			entry.Err = r.fill(name, entry)
		}
	}
	if query.Want&host.WantForm != 0 {
		h.addForms(ctx, entries)
	}
	return entries, ctx.Err()
}

// addForms asks each repository about its own files.
func (h *Host) addForms(ctx context.Context, entries []host.Entry) {
	byRepository := map[git.Repository][]*host.Entry{}
	for i, entry := range entries {
		if repository, ok := git.Find(h.root.Abs(path.Dir(entry.Path))); ok && entry.Err == nil {
			byRepository[repository] = append(byRepository[repository], &entries[i])
		}
	}
	for repository, own := range byRepository {
		names := make([]string, len(own))
		for i, entry := range own {
			names[i] = repository.Prefix(h.root.Abs(path.Dir(entry.Path))) + path.Base(entry.Path)
		}
		for i, form := range repository.Forms(ctx, names) {
			own[i].Form = form
		}
	}
}

// fill looks at a resolved path.
func (r resolver) fill(name string, entry *host.Entry) error {
	abs := entry.Path
	if !filepath.IsAbs(abs) {
		abs = r.host.root.Abs(abs)
	}
	now := time.Now()
	stamp, err := files.StampAt(abs)
	if disk.IsMissing(err) || host.WithinAny(entry.Path, r.query.Gone) {
		entry.Obstacle = r.obstacle(entry.Path)
		return nil
	}
	if err != nil {
		return host.Explain(name, err)
	}
	entry.Exists, entry.Stamp, entry.Settled = true, stamp, stamp.Settled(now)
	if r.query.Want&^host.WantForm == 0 || r.query.Reach == host.Anywhere {
		return nil
	}
	root, inside := r.host.root, entry.Path
	if strings.HasPrefix(inside+"/", "../") {
		if root, err = files.Open(r.host.root.Abs(r.host.up())); err != nil {
			return host.Explain(name, err)
		}
		defer root.Close()
		inside = path.Join(r.host.info.Prefix, inside)
	}
	entry.DataErr = r.read(root, inside, entry)
	return nil
}

// up returns the path from the workspace to the top of the project.
func (h *Host) up() string {
	if h.info.Prefix == "" {
		return "."
	}
	return path.Clean(strings.Repeat("../", strings.Count(h.info.Prefix, "/")+1))
}

func (r resolver) obstacle(name string) string {
	for dir := path.Dir(name); dir != "." && dir != "/" && !filepath.IsAbs(name); dir = path.Dir(dir) {
		if stamp, err := files.StampAt(r.host.root.Abs(dir)); err == nil && !host.WithinAny(dir, r.query.Gone) {
			if stamp.Mode.IsDir() {
				break
			}
			return dir
		}
	}
	return ""
}

// read fills in the optional parts of an entry.
func (r resolver) read(root files.Root, name string, entry *host.Entry) (err error) {
	want, mode := r.query.Want, entry.Stamp.Mode
	switch {
	case mode.IsDir() && want&host.WantEntries != 0:
		entry.Entries, err = list(root, name)
	case mode.IsDir():
	case mode&fs.ModeSymlink != 0:
		var target string
		target, err = root.Readlink(name)
		entry.Data = []byte(target)
	case want&host.WantData != 0:
		var content bytes.Buffer
		err = files.Read(root.Root, name, host.MaxLoaded, &content)
		entry.Data, entry.Denied, entry.Linked = content.Bytes(), root.WriteDenied(name), root.OtherLinks(name)
	case want&host.WantLines != 0:
		entry.Lines, err = countLines(root, name)
	}
	return err
}

func list(root files.Root, dir string) ([]host.Node, error) {
	handle, err := root.Handle(dir)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	return handle.List()
}

func countLines(root files.Root, name string) (lines int, err error) {
	file, info, err := files.OpenRegular(root.Root, name)
	if err != nil {
		return -1, err
	}
	defer file.Close()
	buffer := make([]byte, min(info.Size()+1, 64<<10))
	var text io.Reader = file
	n, err := io.ReadFull(text, buffer)
	if textfile.IsBinary(buffer[:n]) {
		return -1, nil
	}
	if textfile.IsUTF16(buffer[:n]) {
		text = textfile.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(buffer[:n])), file))
		n, err = io.ReadFull(text, buffer)
	}
	ended := true
	for ; n > 0; n, err = io.ReadFull(text, buffer) {
		lines += bytes.Count(buffer[:n], []byte{'\n'})
		ended = buffer[n-1] == '\n'
	}
	if !errors.Is(err, io.EOF) {
		return -1, err
	}
	if !ended {
		lines++
	}
	return lines, nil
}

// Content implements [host.Reader].
func (h *Host) Content(ctx context.Context, rules host.Rules, name host.Path, version host.Version) (io.ReadCloser, error) {
	if version.Exists() {
		data, err := h.Journal.Content(ctx, rules, name, version)
		return io.NopCloser(bytes.NewReader(data)), err
	}
	if h.isOutside(rules, string(name)) {
		return h.contentOutside(ctx, rules, string(name))
	}
	var entry host.Entry
	if err := (resolver{host: h, rules: rules}).resolve(string(name), &entry); err != nil {
		return nil, err
	}
	file, _, err := files.OpenRegular(h.root.Root, entry.Path)
	if err != nil {
		return nil, err
	}
	return file, nil
}
