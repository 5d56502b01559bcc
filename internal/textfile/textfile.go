// Package textfile reads text files as people really save them: with a BOM, in UTF-16, with any line ends, and under
// a name in any letter case. It is the only decoder for such files.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// MaxSize is the size in bytes of the largest file that is read.
const MaxSize = 1 << 20

// Find returns the paths of those names that dir holds, in any letter case, in the order of names.
func Find(fsys fs.FS, dir string, names ...string) (paths []string) {
	entries, _ := fs.ReadDir(fsys, dir) // a folder that cannot be listed holds nothing
	return Among(entries, dir, names...)
}

// Among is [Find] for a folder that has been listed.
func Among(entries []fs.DirEntry, dir string, names ...string) (paths []string) {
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
	if content, err = Decode(data); err != nil {
		return "", false, err
	}
	return content, info.Size() > MaxSize, nil
}

// ReadFile returns the text of a file that the user named, which may be a pipe. It refuses one larger than [MaxSize].
func ReadFile(name string) (string, error) { return ReadFileUpTo(name, MaxSize) }

// ReadFileUpTo is [ReadFile] with another limit, which is a whole number of megabytes.
func ReadFileUpTo(name string, limit int) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("%s is larger than the limit of %d MB", name, limit>>20)
	}
	content, err := Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return content, nil
}

// ReadStart returns the first bytes of a regular file as they are, or nothing. It never waits on a pipe.
func ReadStart(name string, limit int64) []byte {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, limit)) // not by its size, as that of a file in /proc is 0
	return data
}

// FirstLine returns the first line of a small file, such as git's HEAD, without the space around it. It is empty if the
// file cannot be read.
func FirstLine(name string) string {
	line, _, _ := strings.Cut(string(ReadStart(name, 4096)), "\n")
	return strings.TrimSpace(line)
}
