package nssocket

import "syscall"

func init() {
	if value, _ := syscall.Getenv(Variable); value != "1" {
		return
	}
	sockets := make([]int, Count)
	for i := range sockets {
		var err error
		if sockets[i], err = syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0); err != nil {
			syscall.Exit(1)
		}
	}
	if syscall.Sendmsg(3, []byte{0}, syscall.UnixRights(sockets...), nil, 0) != nil {
		syscall.Exit(1)
	}
	syscall.Exit(0)
}
