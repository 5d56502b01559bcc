package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const formatVersion = 2

// A Record is what one call changed.
type Record struct {
	// ID counts up from 1. It is the name of the record's file, and is not stored in it.
	ID      int       `json:"-"`
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Label   string    `json:"label"`
	// Turn is the same for all the calls that one request led to.
	Turn string `json:"turn,omitempty"`
	// Token is that of the watch which made the record.
	Token string `json:"token,omitempty"`
	Files []File `json:"files"`
}

// A stack is a folder of records: what can be undone, or what can be redone.
type stack string

const (
	undoStack stack = ""
	redoStack stack = redoDir + "/"
)

func (s stack) name(id int) string { return string(s) + strconv.Itoa(id) + ".json" }

// ids lists a stack's records, newest first.
func (j *Journal) ids(s stack) (ids []int) {
	for _, name := range j.store.list(strings.TrimSuffix(string(s), "/")) {
		if stem, ok := strings.CutSuffix(name, ".json"); ok {
			if id, err := strconv.Atoi(stem); err == nil {
				ids = append(ids, id)
			}
		}
	}
	slices.Sort(ids)
	slices.Reverse(ids)
	return ids
}

func (j *Journal) readRecord(s stack, id int, rules Rules) (*Record, error) {
	data, err := read(j.store, s.name(id))
	if err != nil {
		return nil, err
	}
	r := &Record{ID: id}
	var head struct{ Version int }
	if err = json.Unmarshal(data, &head); head.Version == 1 {
		return j.fromFormat1(id, data, rules)
	} else if err == nil {
		err = json.Unmarshal(data, r)
	}
	switch {
	case head.Version > formatVersion:
		return nil, fmt.Errorf("checkpoint %s has format version %d, and this program reads %d: update it", j.describe(s.name(id)), head.Version, formatVersion)
	case err != nil || head.Version < 1:
		return nil, j.damaged(s.name(id))
	}
	return r, nil
}

func (j *Journal) damaged(name string) error {
	return fmt.Errorf("checkpoint %s is damaged: delete that file to reach the older ones", j.describe(name))
}

func (j *Journal) describe(name string) string {
	if s, ok := j.store.shelf.(*folderShelf); ok {
		return s.path(name)
	}
	return name
}

func (j *Journal) writeRecord(s stack, r *Record) error {
	r.Version = formatVersion
	data, err := json.Marshal(r)
	if err == nil {
		// The pending file that came before a call's record is what a power cut needs. A revert has none.
		err = j.store.put(s.name(r.ID), data, r.Token == "")
	}
	return storageError(err)
}

// push adds a record to a stack, and tells the watches under way that its changes are not theirs.
func (j *Journal) push(s stack, r *Record) error {
	r.ID = 1
	ids := j.ids(s)
	if len(ids) > 0 {
		r.ID = ids[0] + 1
	}
	if err := j.writeRecord(s, r); err != nil {
		return err
	}
	for _, id := range ids[min(len(ids), maxRecords-1):] {
		j.store.remove(s.name(id))
	}
	return j.tellWatches(r)
}

// Records returns what can be undone, newest first.
func (j *Journal) Records(ctx context.Context, rules Rules) (records []*Record, err error) {
	err = j.withRecovery(ctx, rules, func() error {
		for _, id := range j.ids(undoStack) {
			r, err := j.readRecord(undoStack, id, rules)
			if err != nil {
				return err
			}
			records = append(records, r)
		}
		return nil
	})
	return records, err
}

// Find returns the record of the watch with this token, or nil. If that watch's process was killed, it is finished now.
func (j *Journal) Find(ctx context.Context, token string, rules Rules) (found *Record, err error) {
	err = j.withRecovery(ctx, rules, func() error {
		for _, id := range j.ids(undoStack) {
			if r, err := j.readRecord(undoStack, id, rules); err == nil && r.Token == token {
				found = r
				break
			}
		}
		return nil
	})
	return found, err
}

// Contents calls use with a function that returns stored content. Name is the path that had it.
func (j *Journal) Contents(ctx context.Context, rules Rules, use func(content func(v Version, name Path) ([]byte, error)) error) error {
	return j.Exclusive(ctx, func() error {
		return use(func(v Version, name Path) ([]byte, error) { return j.content(v, name, rules) })
	})
}

func (j *Journal) content(v Version, name Path, rules Rules) ([]byte, error) {
	return j.store.content(v.ID, rules.Secrets, func() []byte {
		_, present := j.Peek(string(name))
		return present
	})
}
