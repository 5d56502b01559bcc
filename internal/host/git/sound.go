package git

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"strings"
)

// This file checks git's files against their own hashes. No file says which of the two kinds of hash it uses.

// IsSound reports an index that could be read, and that matches its checksum. git can be told to write zeros for that.
func (x *Index) IsSound() bool {
	if x == nil {
		return false
	}
	if x.File == "" || strings.HasSuffix(x.File, strings.Repeat("\x00", sha1.Size)) {
		return true
	}
	return endsInChecksum(strings.NewReader(x.File), int64(len(x.File)))
}

// IsSoundObject reports whether a loose object, a pack or a pack's index is whole. Its name is its path in the objects folder.
func IsSoundObject(name string, file io.ReaderAt, size int64) bool {
	if strings.HasPrefix(name, "pack/") {
		return endsInChecksum(file, size)
	}
	id := strings.ReplaceAll(name, "/", "")
	sum := sha1.New()
	if len(id) == hex.EncodedLen(sha256.Size) {
		sum = sha256.New()
	}
	packed := bufio.NewReader(io.NewSectionReader(file, 0, size))
	content, err := zlib.NewReader(packed)
	if err != nil {
		return false
	}
	if _, err := io.Copy(sum, io.LimitReader(content, maxObject)); err != nil {
		return false
	}
	_, err = packed.ReadByte() // git refuses an object with anything after it
	return errors.Is(err, io.EOF) && hex.EncodeToString(sum.Sum(nil)) == id
}

func endsInChecksum(file io.ReaderAt, size int64) bool {
	for _, sum := range []hash.Hash{sha1.New(), sha256.New()} {
		last := make([]byte, sum.Size())
		start := size - int64(len(last))
		if _, err := file.ReadAt(last, start); err != nil {
			return false
		}
		if _, err := io.Copy(sum, io.NewSectionReader(file, 0, start)); err != nil {
			return false
		}
		if bytes.Equal(sum.Sum(nil), last) {
			return true
		}
	}
	return false
}
