// Package sessionid says which ids a session may have, so that every store takes the same ones.
package sessionid

import (
	"fmt"
	"path/filepath"
	"strings"
)

const longest = 64

// Check refuses any id that could be more than a file's name, or that a disk which ignores letter case would confuse.
func Check(id string) error {
	if len(id) > longest || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" || !filepath.IsLocal(id) {
		return fmt.Errorf("an id is 1 to %d lower-case letters, digits, - and _", longest)
	}
	return nil
}
