// Package secretfile holds the one list of the file names that mark a secret.
package secretfile

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
)

var (
	names      = []string{".env", ".netrc", "_netrc", ".npmrc"}
	extensions = []string{".pem", ".key", ".p12", ".pfx", ".ppk"}
	// An SSH key is a secret with no extension, and also as a backup copy.
	sshKeys = []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
	backups = []string{".bak", ".old", ".orig", ".txt"}
	// A file that starts with envPrefix is a secret unless it is a template.
	templates = []string{".example", ".sample", ".template"}
)

const envPrefix = ".env."

// Match reports whether a file or folder with this name is secret, in any letter case. That includes .git,
// whose config can hold a token.
func Match(name string) bool {
	// Windows opens the same file for "a.", "a " and "a:stream".
	if stem, _, hasStream := strings.Cut(name, ":"); hasStream && Match(stem) {
		return true
	}
	name = strings.ToLower(strings.TrimRight(name, ". "))
	extension := path.Ext(name)
	switch {
	case name == ".git", name == "git~1", slices.Contains(names, name), slices.Contains(extensions, extension):
		return true
	case strings.HasPrefix(name, envPrefix):
		return !slices.Contains(templates, extension)
	case extension == "" || slices.Contains(backups, extension):
		return slices.ContainsFunc(sshKeys, func(key string) bool { return strings.HasPrefix(name, key) })
	}
	return false
}

// GitAttributes returns the lines of a gitattributes file that keeps the same files out of git's diffs.
func GitAttributes() string {
	var lines strings.Builder
	set := func(attribute, prefix string, endings ...string) { // of the lines that match a name, git obeys the last
		for _, ending := range endings {
			for _, c := range prefix + ending {
				if unicode.IsLower(c) { // git matches in one letter case only
					fmt.Fprintf(&lines, "[%c%c]", c, unicode.ToUpper(c))
				} else {
					lines.WriteRune(c)
				}
			}
			lines.WriteString(" " + attribute + "\n")
		}
	}
	for _, key := range sshKeys {
		set("-diff", key, "*")
		set("!diff", key, "*.*")
		set("-diff", key+"*", backups...)
	}
	set("-diff", envPrefix, "*")
	set("!diff", ".env", templates...)
	set("-diff", "", names...)
	set("-diff", "*", extensions...)
	return lines.String()
}

// InPath reports whether any element of a path, which has forward slashes, is a secret's name.
func InPath(name string) bool {
	for element := range strings.SplitSeq(name, "/") {
		if Match(element) {
			return true
		}
	}
	return false
}
