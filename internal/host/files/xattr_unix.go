//go:build linux || darwin

package files

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// copyAttributes gives a new file the extended attributes of the one that it replaces. Access lists are among them.
func copyAttributes(to, from *os.File) error {
	names := fetch(func(buffer []byte) (int, error) { return unix.Flistxattr(int(from.Fd()), buffer) })
	for name := range strings.FieldsFuncSeq(string(names), func(r rune) bool { return r == 0 }) {
		switch name {
		case "security.capability", "security.ima", "security.evm", "com.apple.provenance", "com.apple.macl", "com.apple.decmpfs":
			continue // the system drops or sets these itself whenever a file is written
		}
		get := func(file *os.File) []byte {
			return fetch(func(buffer []byte) (int, error) { return unix.Fgetxattr(int(file.Fd()), name, buffer) })
		}
		value := get(from)
		if err := unix.Fsetxattr(int(to.Fd()), name, value, 0); err != nil && !bytes.Equal(get(to), value) {
			return fmt.Errorf("its extended attribute %s would be lost: %w", name, err)
		}
	}
	return nil
}

// fetch asks for the size of a value, and then for the value. A file system without attributes gives nothing.
func fetch(get func(buffer []byte) (int, error)) []byte {
	size, err := get(nil)
	if err != nil || size <= 0 {
		return nil
	}
	buffer := make([]byte, size)
	if size, err = get(buffer); err != nil {
		return nil
	}
	return buffer[:size]
}
