package files

import (
	"crypto/sha256"
	"fmt"
	"os"
)

// Identity tells this folder from every other, without writing in it. It comes from the folder's inode and the time
// when it was made, so a rename keeps it, and a fresh clone at the same path gets another.
//
// Some disks keep no such time, and all containers of one image share it. The machine's name then tells them apart.
func (r Root) Identity() string {
	stamp, _ := StampAt(r.Dir) // the folder is open, so it exists
	evidence := fmt.Sprint(stamp.Inode)
	born := birth(r.Dir)
	if born == 0 || fromImage(r.Dir) {
		machine, _ := os.Hostname()
		evidence += " " + machine
	}
	sum := sha256.Sum256(fmt.Append(nil, evidence, " ", born))
	return fmt.Sprintf("%x", sum[:12])
}
