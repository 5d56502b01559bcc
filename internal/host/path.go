package host

import (
	"encoding/base64"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Path is relative to the workspace, with forward slashes. It survives JSON even if it is not UTF-8.
type Path string

// Text is a string that survives JSON even if it is not UTF-8.
type Text = Path

// encoded starts a value that is stored as base64.
const encoded = "/base64/"

// MarshalText implements encoding.TextMarshaler.
func (p Path) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(p)) && !strings.HasPrefix(string(p), encoded) {
		return []byte(p), nil
	}
	return []byte(encoded + base64.StdEncoding.EncodeToString([]byte(p))), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Path) UnmarshalText(text []byte) (err error) {
	if rest, ok := strings.CutPrefix(string(text), encoded); ok {
		text, err = base64.StdEncoding.DecodeString(rest)
	}
	*p = Path(text)
	return err
}

// Join returns the path of an entry of a folder. The workspace itself is the folder ".".
func Join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}

// Within reports whether name is dir or lies below it. It ignores letter case, as some disks do.
func Within(name, dir string) bool {
	if dir == "." {
		return true
	}
	if len(name) < len(dir) || !strings.EqualFold(name[:len(dir)], dir) {
		return false
	}
	return len(name) == len(dir) || name[len(dir)] == '/'
}

// WithinAny reports whether name is [Within] one of dirs.
func WithinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(name, dir) })
}

// GitFolderOf returns the .git folder that a path is or lies in, or "".
func GitFolderOf(name string) string {
	end := 0
	for element := range strings.SplitSeq(name, "/") {
		end += len(element)
		if element == ".git" {
			return name[:end]
		}
		end++
	}
	return ""
}

// IsWorktreeEntry reports a folder in which a repository keeps the state of one linked worktree.
func IsWorktreeEntry(name string) bool { return filepath.Base(filepath.Dir(name)) == "worktrees" }

// IsAbs reports an absolute path of any system, as the host's may not be this one.
func IsAbs(name string) bool {
	return strings.HasPrefix(name, "/") || strings.HasPrefix(name, `\`) || len(name) > 2 && name[1] == ':' && (name[2] == '\\' || name[2] == '/')
}

// remoteScheme starts the location of a workspace on another machine.
const remoteScheme = "remote://"

// Location is Dir for a local host. For any other it has the machine's name too.
func (i Info) Location() string {
	if i.Local {
		return i.Dir
	}
	return remoteScheme + i.Machine + "/" + strings.TrimPrefix(i.Dir, "/")
}

// IsRemote reports an [Info.Location] on another machine.
func IsRemote(location string) bool { return strings.HasPrefix(location, remoteScheme) }
