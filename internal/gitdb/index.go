package gitdb

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
)

// An Index is the sorted paths that a repository tracks, relative to its top folder.
type Index []string

// ParseIndex reads the paths in an index file of version 2, 3 or 4. What it cannot read tracks nothing.
func ParseIndex(data []byte) Index {
	if len(data) < 12 || string(data[:4]) != "DIRC" {
		return nil
	}
	for _, idSize := range []int{20, 32} { // the file does not say whether the repository uses SHA-1 or SHA-256
		if index, ok := parseIndex(data, idSize); ok {
			return index
		}
	}
	return nil
}

func parseIndex(data []byte, idSize int) (index Index, ok bool) {
	const statSize, extended, lengthMask = 40, 0x4000, 0xFFF
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	rest, previous := data[12:], ""
	for range count {
		head := statSize + idSize + 2
		if len(rest) < head+2 {
			return nil, false
		}
		flags := int(binary.BigEndian.Uint16(rest[head-2:]))
		if flags&extended != 0 {
			head += 2
		}
		shared := ""
		if version == 4 { // each name says how much to drop from the end of the one before
			drop, n := offsetNumber(rest[head:])
			if n == 0 || drop > int64(len(previous)) {
				return nil, false
			}
			shared, head = previous[:len(previous)-int(drop)], head+n
		}
		length := bytes.IndexByte(rest[head:], 0)
		if length < 0 || min(len(shared)+length, lengthMask) != flags&lengthMask {
			return nil, false
		}
		previous = shared + string(rest[head:head+length])
		size := head + length + 1
		if version != 4 {
			size = (size + 7) &^ 7
		}
		index, rest = append(index, previous), rest[min(size, len(rest)):]
	}
	return index, true
}

// Has reports whether the file is tracked.
func (x Index) Has(name string) bool {
	_, found := slices.BinarySearch(x, name)
	return found
}

// HasBelow reports whether the folder is a submodule or holds a tracked file.
func (x Index) HasBelow(dir string) bool {
	i, _ := slices.BinarySearch(x, dir+"/")
	return i < len(x) && strings.HasPrefix(x[i], dir+"/") || x.Has(dir)
}

// offsetNumber reads git's variable-length number for distances. It returns a length of 0 if there is none.
func offsetNumber(data []byte) (value int64, length int) {
	for i, b := range data[:min(len(data), 8)] {
		if value |= int64(b & 0x7F); b&0x80 == 0 {
			return value, i + 1
		}
		value = (value + 1) << 7
	}
	return 0, 0
}
