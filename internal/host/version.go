package host

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"hash"
	"io/fs"
	"strconv"
	"time"
)

// A Version is what is at a path at one time. The zero Version is nothing.
type Version struct {
	Kind Kind `json:"kind,omitempty"`
	// Hash tells two versions of one kind apart.
	Hash string      `json:"hash,omitempty"`
	Mode fs.FileMode `json:"mode,omitempty"`
	Size int64       `json:"size,omitempty"`
}

// A Kind says how a version is known. The values are part of the stored formats.
type Kind string

// The kinds of version.
const (
	Absent Kind = ""
	Dir    Kind = "folder"
	// Blob is a file or a link. Its hash is git's name for the content, or for the link's target.
	Blob Kind = "blob"
	// Unread is a file that is secret, too large or unreadable. Its hash is its size, time and inode, which a rename keeps.
	Unread Kind = "unread"
	// GitObject is one of the files of a repository that never change. Its hash is its path in the objects folder.
	GitObject Kind = "git-object"
	// Legacy is a result that format 1 stored. Its hash lists SHA-256 sums, or is empty if nothing is known.
	Legacy Kind = "legacy"
)

// ModeBits are those that a version keeps.
const ModeBits = fs.ModeType | fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// NewFolder is a folder that is made to hold a file.
var NewFolder = Version{Kind: Dir, Mode: fs.ModeDir | 0o755}

// VersionOf returns the version of a file, link or folder with this mode and content.
func VersionOf(mode fs.FileMode, content []byte) Version {
	if mode.IsDir() {
		return Version{Kind: Dir, Mode: mode & ModeBits}
	}
	return Version{Kind: Blob, Hash: BlobHash(content), Mode: mode & ModeBits, Size: int64(len(content))}
}

// BlobHash returns the name that git gives to a file with this content.
func BlobHash(content []byte) string {
	hash := NewBlobHash(int64(len(content)))
	hash.Write(content)
	return hex.EncodeToString(hash.Sum(nil))
}

// NewBlobHash is [BlobHash] for content of a known size that comes in parts.
func NewBlobHash(size int64) hash.Hash {
	sum := sha1.New()
	sum.Write([]byte("blob " + strconv.FormatInt(size, 10) + "\x00"))
	return sum
}

// Exists reports whether there is anything at the path.
func (v Version) Exists() bool { return v.Kind != Absent }

// IsFile reports whether there is a file or a link, which is all that git knows of.
func (v Version) IsFile() bool { return v.Exists() && v.Kind != Dir }

// IsLink reports whether there is a symbolic link.
func (v Version) IsLink() bool { return v.Mode&fs.ModeSymlink != 0 }

// Same compares kind and content, but not permissions.
func (v Version) Same(other Version) bool {
	return v.Kind == other.Kind && v.Hash == other.Hash && v.Mode.Type() == other.Mode.Type()
}

// SameToGit is like [Version.Same], and also compares the one permission that git knows.
func (v Version) SameToGit(other Version) bool {
	return v.Same(other) && (!v.Mode.IsRegular() || (v.Mode^other.Mode)&0o100 == 0)
}

// A Stamp is what the file system says of a file. The change time is in it because no program can set that.
type Stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
	Mode                    fs.FileMode
}

// Settled reports whether any change after now will show in the stamp. File systems count time in steps, and a second
// write within the same step leaves no trace.
func (s Stamp) Settled(now time.Time) bool {
	step := 20 * time.Millisecond
	if s.Changed%int64(10*time.Millisecond) == 0 { // this file system may count in seconds
		step = 2 * time.Second
	}
	return now.UnixNano()-s.Changed > int64(step)
}

// Unread returns the version of a file whose content is not looked at.
func (s Stamp) Unread() Version {
	return Version{Kind: Unread, Hash: fmt.Sprintf("%x.%x.%x", s.Size, uint64(s.Modified), s.Inode), Mode: s.Mode, Size: s.Size}
}

// Special reports a pipe, socket or device. Those hold nothing to read or to bring back.
func (s Stamp) Special() bool { return s.Mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 }
