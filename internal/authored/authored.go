// Package authored finds and reads the text files that people write for the agent: instructions, skills and notes.
package authored

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/architect-sdk/architect/internal/text"
)

// MaxSize is the size in bytes of the largest file that is read.
const MaxSize = 1 << 20

// Find returns the paths of those names that dir holds, in any letter case, in the order of names.
func Find(fsys fs.FS, dir string, names ...string) (paths []string) {
	entries, _ := fs.ReadDir(fsys, dir) // a folder that cannot be listed holds nothing
	for _, name := range names {
		found := ""
		for _, entry := range entries {
			if !entry.IsDir() && (entry.Name() == name || found == "" && strings.EqualFold(entry.Name(), name)) {
				found = entry.Name()
			}
		}
		if found != "" {
			paths = append(paths, path.Join(dir, found))
		}
	}
	return paths
}

// Read returns the text in a file's first MaxSize bytes, and whether there is more. Its errors do not name the file.
func Read(fsys fs.FS, name string) (content string, cut bool, err error) {
	defer func() {
		if fault, ok := errors.AsType[*fs.PathError](err); ok {
			err = fault.Err
		}
	}()
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return "", false, err
	}
	if !info.Mode().IsRegular() {
		return "", false, errors.New("it is not a regular file")
	}
	file, err := fsys.Open(name)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize))
	if err != nil {
		return "", false, err
	}
	content, err = Decode(data)
	return content, info.Size() > MaxSize, err
}

// Decode is [text.Decode], but refuses what is not text.
func Decode(data []byte) (string, error) {
	content, err := text.Decode(data)
	if err == nil && strings.ContainsRune(content, 0) {
		err = errors.New("it holds NUL bytes")
	}
	if err != nil {
		return "", fmt.Errorf("it is not text (%w): save it as UTF-8", err)
	}
	return strings.ReplaceAll(content, "\r", "\n"), nil
}

// Line returns s as one printable line.
func Line(s string) string { return text.Printable(strings.Join(strings.Fields(s), " ")) }
