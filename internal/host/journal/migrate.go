package journal

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
)

// migrate brings a store to the present format. Formats 1 and 2 kept records as ID.json, at the top of the shelf and
// in the folder redo. Each record is moved in one rename, so a migration that was killed goes on the next time.
func (j *Journal) migrate(rules host.Rules) error {
	for from, to := range map[string]stack{"": transactions, "redo": reverts} {
		names, err := j.store.list(from)
		if err != nil {
			return err
		}
		for _, name := range names {
			id, err := strconv.Atoi(strings.TrimSuffix(name, ".json"))
			if err != nil {
				continue
			}
			if err := j.migrateRecord(rules, strings.TrimPrefix(from+"/"+name, "/"), entry{stack: to, id: id}); err != nil {
				return storageError(err)
			}
		}
	}
	if err := j.migratePending(); err != nil {
		return err
	}
	if owner, _ := read(j.store, ownerName); string(owner) == j.root.Dir {
		return nil
	}
	return storageError(j.store.put(ownerName, []byte(j.root.Dir), false))
}

// older holds the fields of formats 1 and 2 that have another name or form now.
type older struct {
	Version int    `json:"version"`
	Turn    string `json:"turn"`
}

func (j *Journal) migrateRecord(rules host.Rules, name string, e entry) error {
	data, err := read(j.store, name)
	if err != nil {
		return err
	}
	var old older
	r := &record{}
	err = json.Unmarshal(data, &old)
	if err == nil && old.Version == 1 {
		err = j.fromFormat1(rules, data, r)
	} else if err == nil {
		err = json.Unmarshal(data, r)
	}
	r.Token = cmp.Or(r.Token, host.Token(rand.Text()))
	r.Request = cmp.Or(r.Request, old.Turn, string(r.Token))
	if checkNames(r.Transaction) != nil {
		r.Token, r.Request = host.Token(rand.Text()), rand.Text()
	}
	e.state, e.session, e.request, e.token = host.Kept, sessionHash(""), r.Request, r.Token
	if e.stack == reverts {
		e.state = host.Undone
	}
	if err == nil && (old.Version == 1 || old.Version == 2) { // any other is moved as it is, and reported when it is read
		r.Version = formatVersion
		data, _ = json.Marshal(r) // it has just been decoded
		if err := j.store.put(name, data, true); err != nil {
			return err
		}
	}
	return j.store.rename(name, e.name())
}

// migratePending converts the transactions that a killed process of format 2 left open.
func (j *Journal) migratePending() error {
	open, err := j.pendings()
	for _, p := range open {
		if p.Version == formatVersion {
			continue
		}
		var old older
		data, _ := read(j.store, p.name()) // it has just been read
		_ = json.Unmarshal(data, &old)
		p.Request, p.Scope = old.Turn, host.Everything
		if p.Manifest == "" {
			p.Scope = host.Files
		}
		if err := j.writePending(p); err != nil {
			return err
		}
	}
	return err
}

// In format 1 a record held each file's old content itself, and SHA-256 sums of the new.
type format1 struct {
	Time  time.Time `json:"time"`
	Label string    `json:"label"`
	Files []struct {
		Path   string `json:"path"`
		Before struct {
			Exists bool        `json:"exists"`
			Mode   fs.FileMode `json:"mode"`
			Data   []byte      `json:"data"`
		} `json:"before"`
		After []string    `json:"after"`
		Mode  fs.FileMode `json:"mode"`
	} `json:"files"`
	Folders []string `json:"folders"` // made to hold new files
}

// fromFormat1 reads such a record into r, and puts its content in the store.
func (j *Journal) fromFormat1(rules host.Rules, data []byte, r *record) error {
	var old format1
	if err := json.Unmarshal(data, &old); err != nil {
		return err
	}
	r.Time, r.Label = old.Time, old.Label
	slices.Sort(old.Folders)
	for _, dir := range slices.Compact(old.Folders) {
		r.Changes = append(r.Changes, host.Change{Path: host.Path(dir), After: host.NewFolder})
	}
	k := j.newKeeper(rules, true)
	for _, saved := range old.Files {
		change := host.Change{Path: host.Path(saved.Path)}
		if !slices.Equal(saved.After, []string{"absent"}) {
			change.After = host.Version{Kind: host.Legacy, Hash: strings.Join(saved.After, " "), Mode: saved.Mode}
		}
		if saved.Before.Exists {
			change.Before = host.VersionOf(saved.Before.Mode, saved.Before.Data)
		}
		if err := k.keep(change.Before, saved.Before.Data); err != nil {
			return err
		}
		r.Changes = append(r.Changes, change)
	}
	return nil
}

const manifest1Header = "architect manifest 1\n"

// folder1 reads a folder of the manifest that went with format 2.
func (d *decoder) folder1() *host.Folder {
	const settled, entered, skippedShift = 1, 2, 2
	f := &host.Folder{Entries: d.entries()}
	for i := 0; i < len(f.Entries) && !d.failed; i++ {
		n, flags := &f.Entries[i], d.number()
		n.Stamp = d.stamp()
		n.Version.Mode, n.Version.Size = fs.FileMode(d.number()), d.number()
		nameLength, idLength := d.number(), d.number()
		n.Name = d.string(nameLength)
		n.Version.Kind, n.Version.Hash = host.FromFormat2(d.string(idLength))
		if flags&settled != 0 {
			n.Flags |= host.Settled
		}
		if flags>>skippedShift != 0 {
			n.Flags |= host.Generated
		}
		if flags&entered != 0 {
			n.Folder = d.folder1()
		}
	}
	f.Sum()
	return f
}
