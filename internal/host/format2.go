package host

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
)

// UnmarshalJSON also reads a version of format 2, in which one string held both the kind and the hash.
func (v *Version) UnmarshalJSON(data []byte) error {
	type fields Version
	var stored struct {
		fields
		ID string `json:"id"`
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*v = Version(stored.fields)
	if stored.ID != "" {
		v.Kind, v.Hash = FromFormat2(stored.ID)
	}
	return nil
}

// FromFormat2 splits the string that named a version in format 2.
func FromFormat2(id string) (Kind, string) {
	if stamp, ok := strings.CutPrefix(id, "unstored-"); ok {
		withoutChangeTime, _, _ := strings.Cut(stamp, "-")
		return Unread, withoutChangeTime
	}
	if object, ok := strings.CutPrefix(id, "git/"); ok {
		return GitObject, object
	}
	switch id {
	case "", "own":
		return Absent, ""
	case "folder":
		return Dir, ""
	case "as-on-disk":
		return Legacy, ""
	}
	return Blob, id
}

// PathID is what stood for a workspace's identity up to format 2.
func PathID(dir string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(dir))) }
