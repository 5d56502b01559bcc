package journal

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"
)

// In format 1 a record held each file's old content itself, and fingerprints of the new.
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

// fromFormat1 reads such a record, and puts its content in the store. The record's file stays as it is.
func (j *Journal) fromFormat1(id int, data []byte, rules Rules) (*Record, error) {
	var old format1
	if json.Unmarshal(data, &old) != nil {
		return nil, j.damaged(undoStack.name(id))
	}
	r, k := &Record{ID: id, Version: 1, Time: old.Time, Label: old.Label}, &keeper{journal: j, rules: rules}
	slices.Sort(old.Folders)
	for _, dir := range slices.Compact(old.Folders) {
		r.Files = append(r.Files, File{Path: Path(dir), After: VersionOf(fs.ModeDir|0o755, nil)})
	}
	for _, saved := range old.Files {
		file := File{Path: Path(saved.Path), legacy: saved.After}
		if !slices.Contains(saved.After, "absent") {
			file.After = Version{ID: strings.Join(saved.After, " "), Mode: saved.Mode}
		}
		if saved.Before.Exists {
			file.Before = VersionOf(saved.Before.Mode, saved.Before.Data)
		}
		if file.Before.IsFile() {
			if err := k.keep(file.Before.ID, saved.Before.Data); err != nil {
				return nil, err
			}
		}
		r.Files = append(r.Files, file)
	}
	return r, nil
}

// isResult reports whether now is what the file's change left.
func (j *Journal) isResult(file File, now Version, rules Rules) bool {
	if file.legacy == nil || !now.IsFile() {
		return now.Same(file.After)
	}
	content, err := j.content(now, file.Path, rules)
	kind := "file"
	if isLink(now.Mode) {
		kind = "link"
	}
	return err == nil && slices.Contains(file.legacy, fmt.Sprintf("%s:%x", kind, sha256.Sum256(content)))
}
