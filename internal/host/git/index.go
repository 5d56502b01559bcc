package git

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/textfile"
)

// An Index is what a repository has staged. It never changes once it is read. A nil Index tracks nothing.
type Index struct {
	// Entries are sorted by path, and then by stage.
	Entries []Entry
	// File is the index file's content.
	File string
}

// An Entry is one line of the index.
type Entry struct {
	// Path is relative to the top. That of a folder in a sparse index ends in a slash.
	Path string
	Mode uint32
	// Flags holds the stage and assume-unchanged in its upper half, and skip-worktree and intent-to-add in its lower.
	Flags uint32

	id   string // the hash, as bytes
	stat string // the times, inode, mode, owner and size, by which git knows an unchanged file
}

// The parts of an entry.
const (
	statSize     = 40
	modeOffset   = 24
	extendedFlag = 0x4000
	lengthMask   = 0xFFF

	stageFlags   = 0x3000 << 16
	skipWorktree = 0x4000
	intentToAdd  = 0x2000

	// SubmoduleMode is the mode of an entry that names a commit of another repository.
	SubmoduleMode = 0o160000
)

// Hash returns git's name for the entry's content.
func (e Entry) Hash() string { return hex.EncodeToString([]byte(e.id)) }

// OnDisk reports whether git expects the file in the checkout to be this entry.
func (e Entry) OnDisk() bool { return e.Flags&(stageFlags|skipWorktree|intentToAdd) == 0 }

// Same compares all but the file's times, which git status rewrites.
func (e Entry) Same(other Entry) bool {
	return e.id == other.id && e.Mode == other.Mode && e.Flags == other.Flags
}

// String returns the entry without its path, for [Index.With].
func (e Entry) String() string { return fmt.Sprintf("%o %x %x", e.Mode, e.id, e.Flags) }

func parseEntryLine(path, line string) (Entry, error) {
	e := Entry{Path: path}
	_, err := fmt.Sscanf(line, "%o %x %x", &e.Mode, &e.id, &e.Flags)
	if err == nil && len(e.id) != sha1.Size && len(e.id) != sha256.Size {
		err = errIndex
	}
	return e, err
}

// At returns the entries of one path. A file with a conflict has several.
func (x *Index) At(name string) []Entry {
	if x == nil {
		return nil
	}
	first := x.search(name)
	last := first
	for last < len(x.Entries) && x.Entries[last].Path == name {
		last++
	}
	return x.Entries[first:last]
}

// Tracks reports whether a path is a tracked file, a submodule, or a folder that holds a tracked file.
func (x *Index) Tracks(name string) bool {
	if x == nil {
		return false
	}
	i := x.search(name + "/")
	return i < len(x.Entries) && strings.HasPrefix(x.Entries[i].Path, name+"/") || len(x.At(name)) > 0
}

// Submodules returns the paths at which the index names another repository.
func (x *Index) Submodules() (names []string) {
	if x == nil {
		return nil
	}
	for i := range x.Entries {
		if x.Entries[i].Mode == SubmoduleMode {
			names = append(names, x.Entries[i].Path)
		}
	}
	return names
}

func (x *Index) search(name string) int {
	i, _ := slices.BinarySearchFunc(x.Entries, name, func(e Entry, name string) int { return strings.Compare(e.Path, name) })
	return i
}

func compareEntries(a, b Entry) int {
	return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Flags&stageFlags, b.Flags&stageFlags))
}

var errIndex = errors.New("git's index cannot be read")

// ReadIndex reads the repository's index. A new repository has none, and gets an empty one.
func (r Repository) ReadIndex() (*Index, error) {
	if _, err := os.Lstat(filepath.Join(r.Dir, "index")); os.IsNotExist(err) {
		return &Index{}, nil
	}
	return ParseIndex(r.ReadFile("index"), r.ReadFile)
}

// ReadFile returns one of the files beside the index, or "".
func (r Repository) ReadFile(name string) string {
	const largest = 1 << 30
	return string(textfile.ReadStart(filepath.Join(r.Dir, name), largest))
}

// With returns the index with other entries for some paths, each given as lines of [Entry.String].
func (x *Index) With(replaced map[string]string) (*Index, error) {
	var entries []Entry
	for _, entry := range x.Entries {
		if _, gone := replaced[entry.Path]; !gone {
			entries = append(entries, entry)
		}
	}
	for name, lines := range replaced {
		for line := range strings.Lines(lines) {
			entry, err := parseEntryLine(name, line)
			if err != nil {
				return nil, err
			}
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, compareEntries)
	return &Index{Entries: entries}, nil
}

// ParseIndex reads an index of version 2, 3 or 4. If it is split, read is asked for the file with the shared part.
func ParseIndex(data string, read func(name string) string) (*Index, error) {
	for _, idSize := range []int{sha1.Size, sha256.Size} { // the file does not say which hash the repository uses
		entries, link, ok := parseIndex(data, idSize)
		if !ok {
			continue
		}
		if len(link) <= idSize {
			return &Index{Entries: entries, File: data}, nil
		}
		shared, _, ok := parseIndex(read("sharedindex."+hex.EncodeToString([]byte(link[:idSize]))), idSize)
		if !ok {
			return nil, errIndex
		}
		entries, err := joinSplit(shared, entries, link[idSize:])
		if err != nil {
			return nil, err
		}
		return &Index{Entries: entries, File: data}, nil
	}
	return nil, errIndex
}

// parseIndex returns the entries, and the extension that links a split index to its shared part.
func parseIndex(data string, idSize int) (entries []Entry, link string, ok bool) {
	const headerSize = 12
	if len(data) < headerSize+idSize || data[:4] != "DIRC" {
		return nil, "", false
	}
	version, count := number(data[4:8]), int(number(data[8:12]))
	rest := data[headerSize : len(data)-idSize]
	entries = make([]Entry, 0, min(count, len(rest)/statSize))
	previous := ""
	for range count {
		entry, size := parseEntry(rest, idSize, version, previous)
		if size == 0 || size > len(rest) {
			return nil, "", false
		}
		entries, previous, rest = append(entries, entry), entry.Path, rest[size:]
	}
	for len(rest) >= 8 {
		name, size := rest[:4], int(number(rest[4:8]))
		if size > len(rest)-8 {
			return nil, "", false
		}
		if name == "link" {
			link = rest[8 : 8+size]
		}
		rest = rest[8+size:]
	}
	return entries, link, rest == ""
}

// parseEntry returns the first entry in data and its size, or a size of 0.
func parseEntry(data string, idSize int, version uint64, previous string) (e Entry, size int) {
	size = statSize + idSize + 2
	if len(data) < size+2 {
		return e, 0
	}
	flags := uint32(number(data[size-2 : size]))
	e = Entry{stat: data[:statSize], id: data[statSize : size-2], Mode: uint32(number(data[modeOffset : modeOffset+4]))}
	e.Flags = flags &^ (extendedFlag | lengthMask) << 16
	if flags&extendedFlag != 0 {
		e.Flags |= uint32(number(data[size : size+2]))
		size += 2
	}
	shared := ""
	if version == 4 { // each name says how much to drop from the end of the one before
		drop, n := offsetNumber(data[size:])
		if n == 0 || drop > int64(len(previous)) {
			return e, 0
		}
		shared, size = previous[:len(previous)-int(drop)], size+n
	}
	length := strings.IndexByte(data[size:], 0)
	if length < 0 || min(len(shared)+length, lengthMask) != int(flags&lengthMask) {
		return e, 0
	}
	e.Path = shared + data[size:size+length]
	size += length + 1
	if version != 4 {
		size = padded(size)
	}
	return e, size
}

func padded(size int) int { return (size + 7) &^ 7 }

// number reads a big-endian number of any width.
func number(data string) (value uint64) {
	for i := range len(data) {
		value = value<<8 | uint64(data[i])
	}
	return value
}

// joinSplit lays the entries of a split index over its shared part. Two bitmaps say which shared entries are deleted,
// and which are replaced by the first of the index's own.
func joinSplit(shared, own []Entry, bitmaps string) ([]Entry, error) {
	deleted, bitmaps := parseBitmap(bitmaps, len(shared))
	replaced, _ := parseBitmap(bitmaps, len(shared))
	var entries []Entry
	for i, entry := range shared {
		if replaced[i] {
			if len(own) == 0 {
				return nil, errIndex
			}
			own[0].Path = entry.Path
			entry, own = own[0], own[1:]
		}
		if !deleted[i] {
			entries = append(entries, entry)
		}
	}
	entries = append(slices.Clip(own), entries...) // of two entries for one path, the index's own comes first and stays
	slices.SortStableFunc(entries, compareEntries)
	return slices.CompactFunc(entries, func(a, b Entry) bool { return compareEntries(a, b) == 0 }), nil
}

// parseBitmap reads the first bits of a compressed bitmap. Each marker word in it gives a run of equal words, and
// the number of plain words that follow.
func parseBitmap(data string, bits int) (set []bool, rest string) {
	set = make([]bool, bits)
	if len(data) < 12 || number(data[4:8]) > uint64(len(data)-12)/8 {
		return set, ""
	}
	end := 8 + 8*int(number(data[4:8]))
	at, plain := 0, uint64(0)
	for words := data[8:end]; words != "" && at < bits; words = words[8:] {
		word := number(words[:8])
		if plain > 0 {
			for bit := 0; bit < 64 && at+bit < bits; bit++ {
				set[at+bit] = word>>bit&1 != 0
			}
			at, plain = at+64, plain-1
			continue
		}
		runEnd := int(min(uint64(bits), uint64(at)+64*(word>>1&0xFFFFFFFF)))
		for ; at < runEnd; at++ {
			set[at] = word&1 != 0
		}
		plain = word >> 33
	}
	return set, data[end+4:]
}

// Encode returns an index file with these entries. IDSize is the length in bytes of the repository's hashes.
func (x *Index) Encode(idSize int) []byte {
	entries := x.Entries
	version := uint32(2)
	if slices.ContainsFunc(entries, func(e Entry) bool { return uint16(e.Flags) != 0 }) {
		version = 3
	}
	data := binary.BigEndian.AppendUint32([]byte("DIRC"), version)
	data = binary.BigEndian.AppendUint32(data, uint32(len(entries)))
	for _, e := range entries {
		data = e.encode(data)
	}
	if slices.ContainsFunc(entries, func(e Entry) bool { return strings.HasSuffix(e.Path, "/") }) {
		data = append(data, "sdir\x00\x00\x00\x00"...) // this marks a sparse index
	}
	if idSize == sha256.Size {
		sum := sha256.Sum256(data)
		return append(data, sum[:]...)
	}
	sum := sha1.Sum(data)
	return append(data, sum[:]...)
}

func (e Entry) encode(data []byte) []byte {
	start := len(data)
	var stat [statSize]byte
	copy(stat[:], e.stat)
	binary.BigEndian.PutUint32(stat[modeOffset:], e.Mode)
	data = append(append(data, stat[:]...), e.id...)
	flags, extended := uint16(e.Flags>>16)|uint16(min(len(e.Path), lengthMask)), uint16(e.Flags)
	if extended == 0 {
		data = binary.BigEndian.AppendUint16(data, flags)
	} else {
		data = binary.BigEndian.AppendUint16(data, flags|extendedFlag)
		data = binary.BigEndian.AppendUint16(data, extended)
	}
	data = append(data, e.Path...)
	size := len(data) - start
	return append(data, make([]byte, padded(size+1)-size)...)
}

// Indexes reads each repository's index again only when it has changed. It is safe for concurrent use.
type Indexes struct {
	mu    sync.Mutex
	known map[string]knownIndex // by the repository's Dir
}

type knownIndex struct {
	stamp host.Stamp
	index *Index
}

// Of returns the index of a repository, or nil if it cannot be read.
func (c *Indexes) Of(r Repository) *Index {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	stamp, _ := files.StampAt(filepath.Join(r.Dir, "index")) // a new repository has none
	if known, ok := c.known[r.Dir]; ok && known.stamp == stamp {
		return known.index
	}
	index, err := r.ReadIndex()
	if c.known == nil {
		c.known = map[string]knownIndex{}
	}
	if err == nil && stamp.Settled(now) {
		c.known[r.Dir] = knownIndex{stamp, index}
	}
	return index
}
