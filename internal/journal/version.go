package journal

import (
	"encoding/base64"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/architect-sdk/architect/internal/gitdb"
)

// A Version is what is at a path at one time. The zero Version is nothing.
type Version struct {
	// ID is git's name for the content of a file or the target of a link, or one of the special forms below.
	ID   string      `json:"id,omitempty"`
	Mode fs.FileMode `json:"mode,omitempty"`
	Size int64       `json:"size,omitempty"`
}

const (
	folderID = "folder"
	ownID    = "own"
	// unstoredPrefix is followed by the file's size, time, inode and change time, which stand in for its content.
	unstoredPrefix = "unstored-"
	// objectPrefix is followed by the path of one of git's own files below its objects folder.
	objectPrefix = "git/"

	modeBits = fs.ModeType | fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky
)

// VersionOf returns the version of a file, link or folder with this mode and content.
func VersionOf(mode fs.FileMode, content []byte) Version {
	if mode.IsDir() {
		return Version{ID: folderID, Mode: mode & modeBits}
	}
	return Version{ID: gitdb.BlobID(content), Mode: mode & modeBits, Size: int64(len(content))}
}

// Exists reports whether there is anything at the path.
func (v Version) Exists() bool { return v.ID != "" }

// IsFile reports whether there is a file or a link, which is all that git knows of.
func (v Version) IsFile() bool { return v.Exists() && !v.Mode.IsDir() }

// Unstored reports a file whose content was not kept, because it is secret, too large or unreadable.
func (v Version) Unstored() bool { return strings.HasPrefix(v.ID, unstoredPrefix) }

// Same compares kind and content, but not permissions.
func (v Version) Same(other Version) bool {
	return v.identity() == other.identity() && v.Mode.Type() == other.Mode.Type()
}

// identity is the ID without a change time, which even a rename alters.
func (v Version) identity() string {
	if v.Unstored() {
		return v.ID[:strings.LastIndexByte(v.ID, '-')]
	}
	return v.ID
}

// A File is one path's change.
type File struct {
	Path   Path    `json:"path"`
	Before Version `json:"before,omitzero"`
	After  Version `json:"after,omitzero"`
	Class  Class   `json:"class,omitempty"`
	// InPlace says that the file itself was written, and so changed under any other names that it has.
	InPlace bool `json:"in_place,omitempty"`

	legacy []string // in format 1, the fingerprints that stand for After
}

// Class says who cares about a path.
type Class string

// The classes.
const (
	Listed     Class = ""           // git would show it, so it is reported and judged
	Ignored    Class = "ignored"    // kept for undo only
	Repository Class = "repository" // part of a .git folder that was made or destroyed; kept for undo only
)

// A Path is relative to the workspace, with forward slashes. It survives JSON even if it is not UTF-8.
type Path string

// encodedPath starts a path that is stored as base64. No relative path starts so.
const encodedPath = "/base64/"

// MarshalText implements encoding.TextMarshaler.
func (p Path) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(p)) {
		return []byte(p), nil
	}
	return []byte(encodedPath + base64.StdEncoding.EncodeToString([]byte(p))), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Path) UnmarshalText(text []byte) (err error) {
	if rest, ok := strings.CutPrefix(string(text), encodedPath); ok {
		text, err = base64.StdEncoding.DecodeString(rest)
	}
	*p = Path(text)
	return err
}

func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}
