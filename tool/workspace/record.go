package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/atomicfile"
)

const (
	formatVersion = 1
	// The oldest checkpoints of a workspace go when it has more than either of these.
	maxRecords     = 500
	maxRecordBytes = 256 << 20
)

// A record is a stored checkpoint: the file ID.json in the workspace's checkpoint folder. IDs count up from 1.
type record struct {
	id int

	Version   int         `json:"version"`
	Workspace string      `json:"workspace"`
	Time      time.Time   `json:"time"`
	Label     string      `json:"label"`
	Files     []savedFile `json:"files"`
	// Folders were made to hold new files.
	Folders []string `json:"folders,omitempty"`
}

type savedFile struct {
	Path   string `json:"path"`
	Before node   `json:"before"`
	// After holds the fingerprint of the planned result, then those of the real one and of what hooks made of it.
	After []string `json:"after"`
	// Mode is the mode that the change left a file with that was there before it.
	Mode fs.FileMode `json:"mode,omitempty"`
}

func (w *Workspace) recordPath(id int) string {
	return filepath.Join(w.checkpoints, strconv.Itoa(id)+".json")
}

// recordIDs lists the stored checkpoints, newest first.
func (w *Workspace) recordIDs() ([]int, error) {
	if w.checkpoints == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(w.checkpoints)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var ids []int
	for _, entry := range entries {
		if stem, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			if id, err := strconv.Atoi(stem); err == nil {
				ids = append(ids, id)
			}
		}
	}
	slices.Sort(ids)
	slices.Reverse(ids)
	return ids, nil
}

const weighEvery = 16

func (w *Workspace) addRecord(r *record) error {
	if err := os.MkdirAll(w.checkpoints, 0o700); err != nil {
		return err
	}
	ids, err := w.recordIDs()
	if err != nil {
		return err
	}
	r.id = 1
	if len(ids) > 0 {
		r.id = ids[0] + 1
	}
	if err := w.writeRecord(r); err != nil {
		return err
	}
	// Weighing every record at every change would cost more than the change, so a small one does so only now and then.
	info, err := os.Stat(w.recordPath(r.id))
	weigh := err != nil || info.Size() > maxRecordBytes/maxRecords || r.id%weighEvery == 0
	var size int64
	for i, id := range append([]int{r.id}, ids...) {
		if weigh {
			if info, err := os.Stat(w.recordPath(id)); err == nil {
				size += info.Size()
			}
		}
		if i > 0 && (i >= maxRecords || size > maxRecordBytes) {
			_ = w.removeRecord(id) // the next change tries again
		}
	}
	return nil
}

func (w *Workspace) writeRecord(r *record) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return atomicfile.Write(w.recordPath(r.id), data)
}

func (w *Workspace) removeRecord(id int) error {
	if err := os.Remove(w.recordPath(id)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (w *Workspace) readRecord(id int) (*record, error) {
	name := w.recordPath(id)
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	r := &record{id: id}
	err = json.Unmarshal(data, r)
	switch {
	case r.Version > formatVersion:
		return nil, fmt.Errorf("checkpoint %s has format version %d, and this program reads %d: update it", name, r.Version, formatVersion)
	case err != nil || r.Version < 1:
		return nil, fmt.Errorf("checkpoint %s is damaged: delete that file to reach the older ones", name)
	}
	return r, nil
}
