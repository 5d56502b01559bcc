//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in the kernel's seccomp_data.
const (
	syscallNumber = 0
	architecture  = 4
	firstArgument = 16
)

// filterSyscalls closes, for the calling thread, what Landlock leaves open: most kinds of socket, io_uring, which can
// open them too, and the kernel's keyrings.
func filterSyscalls(network bool, abi int) error {
	const x32 = 0x40000000
	native := uint32(unix.AUDIT_ARCH_X86_64)
	if runtime.GOARCH == "arm64" {
		native = unix.AUDIT_ARCH_AARCH64
	}
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	jump := func(test uint16, value uint32, yes, no uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: yes, Jf: no}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	deny := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}

	program := []unix.SockFilter{
		load(architecture), jump(unix.BPF_JEQ, native, 1, 0), deny,
		load(syscallNumber), jump(unix.BPF_JGE, x32, 0, 1), deny,
	}
	for _, call := range []uint32{unix.SYS_IO_URING_SETUP, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY} {
		program = append(program, jump(unix.BPF_JEQ, call, 0, 1), deny)
	}
	program = append(program, jump(unix.BPF_JEQ, unix.SYS_SOCKET, 1, 0), allow, load(firstArgument))
	families := []uint32{unix.AF_NETLINK}
	if network {
		families = append(families, unix.AF_INET, unix.AF_INET6)
	}
	if abi >= abiSockets { // before that, Landlock cannot keep a command from the host's sockets
		families = append(families, unix.AF_UNIX)
	}
	for _, family := range families {
		program = append(program, jump(unix.BPF_JEQ, family, 0, 1), allow)
	}
	program = append(program, deny)

	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("no_new_privs: %w", err)
	}
	filter := &unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(filter))); errno != 0 {
		return fmt.Errorf("seccomp: %w", errno)
	}
	return nil
}
