package sandbox

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/architect-sdk/architect/internal/host/sandbox/nssocket"
	"github.com/architect-sdk/architect/internal/process"
)

// A loopback is a network namespace that the commands of a session share. It lasts while its files are open.
type loopback struct {
	enter []string // the command that runs a program in it
	files []*os.File

	mu    sync.Mutex
	spare []int // sockets in it that are not bound yet
}

// openLoopback has bwrap make the namespace, as many systems allow that to no other program.
func openLoopback(bwrap, nsenter string) (*loopback, error) {
	holder := exec.Command(bwrap, "--unshare-net", "--ro-bind", "/", "/", "/bin/sh", "-c", "echo $$; read _")
	complaint := &process.Output{MaxBytes: 400}
	holder.Env, holder.Stderr = []string{}, complaint
	process.Isolate(holder)
	input, inputErr := holder.StdinPipe()
	output, outputErr := holder.StdoutPipe()
	if err := cmp.Or(inputErr, outputErr); err != nil {
		return nil, err
	}
	if err := holder.Start(); err != nil {
		return nil, err
	}
	line, _ := bufio.NewReader(output).ReadString('\n') // without it, no number is found
	l := &loopback{enter: []string{nsenter, "--preserve-credentials"}}
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	if err == nil {
		err = errors.Join(l.hold(pid, "user"), l.hold(pid, "net"))
	}
	input.Close()
	_ = holder.Wait() // read fails at the end of its input
	if err != nil {
		l.close()
		return nil, fmt.Errorf("making a private network: %s", cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	l.enter = append(l.enter, "--")
	return l, nil
}

// hold keeps one namespace of a process open, unless this process is in it too.
func (l *loopback) hold(pid int, kind string) error {
	name := fmt.Sprintf("/proc/%d/ns/%s", pid, kind)
	theirs, err := os.Readlink(name)
	if ours, _ := os.Readlink("/proc/self/ns/" + kind); err != nil || theirs == ours && kind == "user" {
		return err
	} else if theirs == ours {
		return errors.New("bwrap left the network shared")
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	l.files = append(l.files, file)
	l.enter = append(l.enter, fmt.Sprintf("--%s=/proc/%d/fd/%d", kind, os.Getpid(), file.Fd()))
	return nil
}

func (l *loopback) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, file := range l.files {
		file.Close()
	}
	for _, socket := range l.spare {
		_ = unix.Close(socket)
	}
	l.files, l.spare = nil, nil
}

// listen opens a port on the namespace's 127.0.0.1. Port 0 is any that is free.
func (l *loopback) listen(port uint16) (net.Listener, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.spare) == 0 {
		var err error
		if l.spare, err = l.fetchSockets(); err != nil {
			return nil, fmt.Errorf("opening a port in the sandbox: %w", err)
		}
	}
	socket := l.spare[0]
	l.spare = l.spare[1:]
	file := os.NewFile(uintptr(socket), "listener")
	defer file.Close()
	if err := errors.Join(
		unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1),
		unix.Bind(socket, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: int(port)}),
		unix.Listen(socket, unix.SOMAXCONN),
	); err != nil {
		return nil, fmt.Errorf("opening port %d in the sandbox: %w", port, err)
	}
	return net.FileListener(file)
}

func (l *loopback) fetchSockets() ([]int, error) {
	if build, ok := debug.ReadBuildInfo(); ok && slices.ContainsFunc(build.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-buildmode" && s.Value != "exe" && s.Value != "pie"
	}) {
		return nil, errors.New("this needs a Go executable, and not a shared library")
	}
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer self.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(pair[0])
	theirs := os.NewFile(uintptr(pair[1]), "helper")
	defer theirs.Close()

	helper := exec.Command(l.enter[0], slices.Concat(l.enter[1:], []string{"/proc/self/fd/4"})...)
	helper.Env, helper.ExtraFiles = append(os.Environ(), nssocket.Variable+"=1"), []*os.File{theirs, self}
	if output, err := helper.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w %s", err, strings.TrimSpace(string(output)))
	}
	control := make([]byte, unix.CmsgSpace(4*nssocket.Count))
	_, n, _, _, err := unix.Recvmsg(pair[0], make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC|unix.MSG_DONTWAIT)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) == 0 {
		return nil, cmp.Or(err, errors.New("the helper sent no socket"))
	}
	return unix.ParseUnixRights(&messages[0])
}
