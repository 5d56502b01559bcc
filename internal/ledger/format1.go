package ledger

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/architect-sdk/architect/internal/journal"
	"github.com/architect-sdk/architect/internal/state"
)

// asOnDisk stands for the result of a change in a session of format 1, which kept only each file's first content.
const asOnDisk = "as-on-disk"

// Migrate turns the two accounts of a format 1 session into a ledger. It does nothing to a later session.
func Migrate(bag *state.Bag, dryRun bool) error {
	const changedPrefix, workspacePrefix = "guard.changed/", "workspace."
	type original struct {
		Exists bool        `json:"exists"`
		Mode   fs.FileMode `json:"mode"`
		Data   []byte      `json:"data"`
	}
	originals := map[string]*original{}
	for _, name := range bag.Keys(changedPrefix) {
		originals[name] = &original{}
		bag.Delete(key(changedPrefix + name))
	}
	for _, rest := range bag.Keys(workspacePrefix) {
		table, name, _ := strings.Cut(rest, ":")
		if !strings.HasSuffix(table, "original") {
			continue
		}
		o, _, err := state.Get[*original](bag, key(workspacePrefix+rest))
		if err != nil {
			return err
		}
		if bag.Delete(key(workspacePrefix + rest)); o != nil {
			originals[name] = o
		}
	}
	l := Ledger{bag: bag}
	if dryRun {
		l.dry = "dry-"
	}
	var faults []error
	for name, o := range originals {
		change := Change{File: journal.File{Path: journal.Path(name)}, Before: o.Data, Read: true}
		if o.Exists {
			change.File.Before = journal.VersionOf(o.Mode, o.Data)
		}
		faults = append(faults, l.Keep([]Change{change}))
		change.File.After, change.Read = journal.Version{ID: asOnDisk}, false
		_, err := l.append([]Change{change}) // the totals have counted it already
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}
