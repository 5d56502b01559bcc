package nshelper

import (
	"syscall"
	"unsafe"
)

// The new mount calls, which package syscall does not know.
const (
	sysOpenTree     = 428
	sysMoveMount    = 429
	sysFspick       = 433
	sysMountSetattr = 442

	workingFolder = ^uintptr(99) // AT_FDCWD
	noFollow      = 0x100        // AT_SYMLINK_NOFOLLOW
	emptyPath     = 0x1000       // AT_EMPTY_PATH
	cloneTree     = 1            // OPEN_TREE_CLONE
	fromHandle    = 4            // MOVE_MOUNT_F_EMPTY_PATH
	restricted    = 7            // MOUNT_ATTR_RDONLY, NOSUID and NODEV
)

func init() {
	if value, _ := syscall.Getenv(Variable); value != "1" {
		return
	}
	for words := readWords(); len(words) > 0; {
		var files []int
		var err error
		words, files, err = do(words[0], words[1:])
		code, _ := err.(syscall.Errno) //nolint:errorlint // package errors would delay this function
		var rights []byte
		if len(files) > 0 {
			rights = syscall.UnixRights(files...)
		}
		if syscall.Sendmsg(3, []byte{byte(code)}, rights, nil, 0) != nil {
			syscall.Exit(1)
		}
	}
	syscall.Exit(0)
}

func readWords() (words []string) {
	var word []byte
	buffer := make([]byte, 4096)
	for {
		n, _ := syscall.Read(0, buffer) // after an error, the tasks that are left get no answer
		if n <= 0 {
			return words
		}
		for _, c := range buffer[:n] {
			if c == 0 {
				words, word = append(words, string(word)), nil
			} else {
				word = append(word, c)
			}
		}
	}
}

// do does one task, and returns the words that follow its arguments.
func do(task string, args []string) (rest []string, files []int, err error) {
	switch task {
	case Sockets:
		files, err = sockets(syscall.AF_INET)
		return args, files, err
	case Sockets6:
		files, err = sockets(syscall.AF_INET6)
		return args, files, err
	case Share:
		return args, nil, syscall.Mount("", "/", "", syscall.MS_SHARED|syscall.MS_REC, "")
	case Overlay:
		return args[4:], nil, overlay(args[0], args[1], args[2], args[3])
	case Pick:
		files, err = pick(args[0])
		return args[1:], files, err
	case Cover:
		return args[2:], nil, cover(args[0], args[1])
	}
	return nil, nil, syscall.EINVAL
}

func sockets(family int) (all []int, err error) {
	all = make([]int, Count)
	for i := range all {
		if all[i], err = syscall.Socket(family, syscall.SOCK_STREAM, 0); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// overlay mounts with the options that let the lower folder change. Without volatile, each copy would wait for the
// disk, and so would the end of the mount.
func overlay(lower, upper, work, target string) error {
	options := "lowerdir=" + escaped(lower) + ",upperdir=" + escaped(upper) + ",workdir=" + escaped(work) + ",userxattr,volatile,index=off,xino=off"
	return syscall.Mount("overlay", target, "overlay", syscall.MS_NOSUID|syscall.MS_NODEV, options)
}

func escaped(name string) string {
	var out []byte
	for _, c := range []byte(name) {
		if c == ',' || c == ':' || c == '\\' {
			out = append(out, '\\')
		}
		out = append(out, c)
	}
	return string(out)
}

func terminated(text string) unsafe.Pointer { return unsafe.Pointer(&append([]byte(text), 0)[0]) }

func pick(dir string) ([]int, error) {
	handle, _, errno := syscall.Syscall(sysFspick, workingFolder, uintptr(terminated(dir)), 0)
	if errno != 0 {
		return nil, errno
	}
	return []int{int(handle)}, nil
}

func cover(link, file string) error {
	tree, _, errno := syscall.Syscall(sysOpenTree, workingFolder, uintptr(terminated(link)), cloneTree|noFollow)
	if errno != 0 {
		return errno
	}
	// If the mount lacked one of these flags, bubblewrap would try to add it, and would follow the link in doing so.
	attributes := [4]uint64{restricted}
	_, _, errno = syscall.Syscall6(sysMountSetattr, tree, uintptr(terminated("")), emptyPath, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return errno
	}
	_, _, errno = syscall.Syscall6(sysMoveMount, tree, uintptr(terminated("")), workingFolder, uintptr(terminated(file)), fromHandle, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
