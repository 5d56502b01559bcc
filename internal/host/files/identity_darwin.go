package files

import "golang.org/x/sys/unix"

func birth(dir string) int64 {
	var s unix.Stat_t
	if unix.Stat(dir, &s) != nil {
		return 0
	}
	return s.Btim.Nano()
}

func fromImage(string) bool { return false }
