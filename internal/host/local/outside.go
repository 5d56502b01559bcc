package local

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/host/sandbox"
	"github.com/architect-sdk/architect/internal/host/scan"
)

// An outside is a folder of a [host.View], opened as a host of its own. So the same code reads it, with the same rules
// for secret files and links.
type outside struct {
	sandbox.Window
	host  *Host
	rules host.Rules
	// name is the path that was asked for, within the folder.
	name string
}

// isOutside reports a name that can only be one in the view.
func (h *Host) isOutside(rules host.Rules, name string) bool {
	if rules.View == nil || !path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..") {
		return false
	}
	_, inside := h.relative(name)
	return !inside
}

// openOutside finds the folder that a name leads into. Close its host's root afterwards.
func (h *Host) openOutside(ctx context.Context, rules host.Rules, name string, keepLink bool) (*outside, error) {
	session, err := h.session(rules.View.Series)
	if err != nil {
		return nil, err
	}
	command := sandbox.Command{Workspace: h.root.Dir, Session: session}
	command.Sandbox, command.Access = &rules.View.Sandbox, h.accessOutside(rules)
	window, within, err := session.Locate(ctx, command, name, keepLink)
	if errors.Is(err, fs.ErrPermission) {
		return nil, host.Refusal(name + " is outside the workspace: use a path inside it, in the commands' temporary folder, or in a toolchain or a dependency")
	}
	if err != nil {
		return nil, err
	}
	root, err := files.Open(window.Dir)
	if err != nil {
		return nil, host.Explain(name, err)
	}
	inner := &Host{root: root, spelled: root.Dir, scanner: scan.Scanner{Root: root, Indexes: &git.Indexes{}}, secrets: newSecrets(nil)}
	return &outside{Window: window, host: inner, rules: host.Rules{Private: window.Hidden}, name: within}, nil
}

// accessOutside is the part of an [host.Access] that says what lies outside the workspace. It needs no scan.
func (h *Host) accessOutside(rules host.Rules) *host.Access {
	access := &host.Access{}
	if h.forked != nil {
		access.Origin = h.forked.origin
	}
	for _, name := range rules.Private {
		if filepath.IsAbs(name) {
			access.Hidden = append(access.Hidden, host.HiddenPath{Real: name})
		}
	}
	repository, ok := h.project()
	if !ok {
		return access
	}
	access.Top = repository.Top
	for dir := h.root.Dir; dir != repository.Top && dir != filepath.Dir(dir); { // a monorepo keeps dependencies above the workspace
		dir = filepath.Dir(dir)
		if modules := filepath.Join(dir, "node_modules"); disk.RealPath(modules) == modules {
			access.Readable = append(access.Readable, modules)
		}
	}
	return access
}

func (o *outside) close() { _ = o.host.root.Close() }

func (o *outside) abs(name string) string { return path.Join(o.At, name) }

func (h *Host) lookOutside(ctx context.Context, rules host.Rules, name string, query host.Look) host.Entry {
	o, err := h.openOutside(ctx, rules, name, query.KeepLink)
	if err != nil {
		return host.Entry{Err: err}
	}
	defer o.close()
	r := resolver{host: o.host, rules: o.rules, query: host.Look{KeepLink: query.KeepLink, Want: query.Want &^ host.WantForm}}
	var entry host.Entry
	entry.Err = r.admit(name, o.name)
	if entry.Err == nil {
		entry.Err = r.resolve(o.name, &entry)
	}
	if entry.Err == nil {
		entry.Err = r.fill(name, &entry)
	}
	entry.Path = o.abs(entry.Path)
	entry.Spelled, entry.Denied = entry.Path, entry.Denied || !o.Writable
	if entry.Obstacle != "" {
		entry.Obstacle = o.abs(entry.Obstacle)
	}
	return entry
}

func (h *Host) contentOutside(ctx context.Context, rules host.Rules, name string) (io.ReadCloser, error) {
	o, err := h.openOutside(ctx, rules, name, false)
	if err != nil {
		return nil, err
	}
	defer o.close()
	return o.host.Content(ctx, o.rules, host.Path(o.name), host.Version{})
}

func (h *Host) treeOutside(ctx context.Context, rules host.Rules, query host.TreeQuery) (*host.Tree, error) {
	o, err := h.openOutside(ctx, rules, query.Dir, false)
	if err != nil {
		return nil, err
	}
	defer o.close()
	tree, err := o.host.Tree(ctx, o.rules, host.TreeQuery{Dir: o.name, Shallow: query.Shallow})
	if err == nil {
		tree.Root.Name = o.abs(o.name)
	}
	return tree, err
}

func (h *Host) searchOutside(ctx context.Context, rules host.Rules, query host.Search, take func(host.Found) bool) error {
	o, err := h.openOutside(ctx, rules, query.Path, false)
	if err != nil {
		return err
	}
	defer o.close()
	query.Path = o.name
	return o.host.search(ctx, o.rules, query, func(found host.Found) bool {
		if found.Path != "" {
			found.Path = o.abs(found.Path)
		}
		return take(found)
	})
}

// Write implements [host.Journal].
func (h *Host) Write(ctx context.Context, rules host.Rules, write host.Write) error {
	if len(write.Changes) == 0 || !h.isOutside(rules, string(write.Changes[0].Path)) {
		return h.Journal.Write(ctx, rules, write)
	}
	for _, change := range write.Changes {
		if err := h.writeOutside(ctx, rules, change); err != nil {
			return err
		}
	}
	return nil
}

func (h *Host) writeOutside(ctx context.Context, rules host.Rules, change host.Change) error {
	name := string(change.Path)
	if !h.isOutside(rules, name) {
		return host.Explain(name, fs.ErrInvalid)
	}
	o, err := h.openOutside(ctx, rules, name, true)
	if err != nil {
		return err
	}
	defer o.close()
	if !o.Writable || o.name == "." || change.Content == nil {
		return host.Explain(name, fs.ErrPermission)
	}
	if err := (resolver{host: o.host, rules: o.rules}).admit(name, o.name); err != nil {
		return err
	}
	if err := o.host.root.MkdirAll(path.Dir(o.name), 0o755); err != nil {
		return host.Explain(name, err)
	}
	change.Path = host.Path(o.name)
	open := func(host.Change) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(change.Content.After)), nil
	}
	_, err = o.host.root.Apply([]host.Change{change}, files.Source{Open: open})
	return err
}
