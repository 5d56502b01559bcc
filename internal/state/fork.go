package state

import "strings"

// unforked is filled in while the packages are initialised, and only read afterwards.
var unforked = map[string]bool{}

// Unforked returns key, and notes that a fork of a session starts without its value, as it does without its spend.
// Call it only where a package's variable is declared.
func Unforked(key string) string {
	unforked[key] = true
	return key
}

// IsUnforked reports whether key, up to any slash, was given to [Unforked].
func IsUnforked(key string) bool {
	family, _, _ := strings.Cut(key, "/")
	return unforked[family]
}
