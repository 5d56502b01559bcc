package work

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
)

// An overlay is what a dry run has changed. It lives in the session, where sub-agents share it.
type overlay struct {
	paths []string // sorted
	files map[string]*overlaid
}

// overlaid is what a dry run has put at a path: a file, a folder or nothing. Its JSON is part of the session format.
type overlaid struct {
	Exists bool        `json:"exists"`
	Mode   fs.FileMode `json:"mode,omitempty"`
	mask.Sealed
}

const overlayTable = "overlay"

// overlay returns that of the session in ctx. It is empty unless s is a dry run.
func (s *Space) overlay(ctx context.Context) (o overlay, err error) {
	if !s.dryRun {
		return o, nil
	}
	bag, account := state.From(ctx).ForWorkspace(), s.Ledger(ctx)
	o.paths, o.files = bag.Keys(account.Key(overlayTable, "").Key), map[string]*overlaid{}
	for _, name := range o.paths {
		stored, _, err := state.Get[*overlaid](bag, account.Key(overlayTable, name))
		if err != nil {
			return o, err
		}
		data, err := stored.Open(secretsIn(ctx).AllValues(), func() []byte {
			onDisk, _ := s.host.Look(ctx, s.Rules(ctx), host.Look{Names: []string{name}, Want: host.WantData})
			return append(onDisk, host.Entry{})[0].Data
		})
		if err != nil {
			return o, err
		}
		o.files[name] = &overlaid{Exists: stored.Exists, Mode: stored.Mode, Sealed: mask.Sealed{Data: data}}
	}
	return o, nil
}

// at returns what the dry run has at a path, or nil if the disk decides.
func (o overlay) at(name string) *overlaid {
	if file := o.files[name]; file != nil {
		return file
	}
	if host.WithinAny(name, o.paths) {
		return &overlaid{} // a folder that the run made or removed has nothing on disk below it
	}
	return nil
}

// cover corrects what the host has found.
func (o overlay) cover(entry *host.Entry, want host.Want) {
	if len(o.paths) == 0 || entry.Err != nil {
		return
	}
	if file := o.files[entry.Path]; file != nil && file.Exists {
		entry.Exists, entry.Data = true, file.Data
		entry.Stamp = host.Stamp{Mode: file.Mode, Size: int64(len(file.Data))}
		entry.Lines = len(slices.Collect(bytes.Lines(file.Data)))
	}
	for dir := path.Dir(entry.Path); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if file := o.files[dir]; file != nil && file.Exists && !file.Mode.IsDir() {
			entry.Obstacle = dir
		}
	}
	if entry.Stamp.Mode.IsDir() && want&host.WantEntries != 0 {
		entry.Entries = o.folder(entry.Path, &host.Folder{Entries: entry.Entries}).Entries
	}
}

// folder returns a folder of the disk with the dry run's changes at any depth.
func (o overlay) folder(dir string, onDisk *host.Folder) *host.Folder {
	if !slices.ContainsFunc(o.paths, func(name string) bool { return name != dir && host.Within(name, dir) }) {
		return onDisk
	}
	f := &host.Folder{}
	if onDisk != nil {
		f.Entries = slices.DeleteFunc(slices.Clone(onDisk.Entries), func(n host.Node) bool { return o.files[host.Join(dir, n.Name)] != nil })
	}
	for _, name := range o.paths {
		if file := o.files[name]; path.Dir(name) == dir && file.Exists {
			f.Entries = append(f.Entries, host.Node{Name: path.Base(name), Stamp: host.Stamp{Mode: file.Mode}})
		}
	}
	slices.SortFunc(f.Entries, func(a, b host.Node) int { return strings.Compare(a.Name, b.Name) })
	for i, n := range f.Entries {
		if n.IsDir() {
			f.Entries[i].Folder = o.folder(host.Join(dir, n.Name), n.Folder)
		}
	}
	return f
}

// writeOverlay makes changes in a dry run.
func (s *Space) writeOverlay(ctx context.Context, changes []host.Change) error {
	bag, account := state.From(ctx).ForWorkspace(), s.Ledger(ctx)
	if bag == nil {
		return errors.New("a dry run keeps its changes in a session, and this context has none: use Session.Context")
	}
	put := func(name string, version host.Version, content []byte) error {
		file := &overlaid{Exists: version.Exists(), Mode: version.Mode, Sealed: mask.Seal(content, secretsIn(ctx).AllValues())}
		return state.Set(bag, account.Key(overlayTable, name), file)
	}
	for _, change := range changes {
		for dir := path.Dir(string(change.Path)); dir != "."; dir = path.Dir(dir) {
			folder, err := s.LookAt(ctx, dir, host.Look{})
			if err == nil && !folder.Exists {
				err = put(dir, host.NewFolder, nil)
			}
			if err != nil {
				return err
			}
		}
		if err := put(string(change.Path), change.After, change.Content.After); err != nil {
			return err
		}
	}
	return s.account(ctx).Add("", changes, changes)
}

// Simulated reports whether a dry run only pretends to have an effect.
func (s *Space) Simulated(effect tool.Effect) bool {
	return s.IsDryRun() && (!effect.ReadOnly() || effect.Command != nil || effect.URL != "" || effect.Confirm != "")
}
