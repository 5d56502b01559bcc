package sandbox

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/architect-sdk/architect/internal/host/sandbox/nshelper"
	"github.com/architect-sdk/architect/internal/process"
)

// holdWhile has bwrap make namespaces, as many systems allow that to no other program. It calls open with the /proc
// folder of a process in them. They last for as long as what it opens there.
func holdWhile(bwrap []string, open func(proc string) error) error {
	holder := exec.Command(bwrap[0], slices.Concat(bwrap[1:], []string{"/bin/sh", "-c", "echo $$; read _"})...)
	complaint := &process.Output{MaxBytes: 400}
	holder.Env, holder.Stderr = []string{}, complaint
	process.Isolate(holder)
	input, inputErr := holder.StdinPipe()
	output, outputErr := holder.StdoutPipe()
	if err := cmp.Or(inputErr, outputErr); err != nil {
		return err
	}
	if err := holder.Start(); err != nil {
		return err
	}
	line, _ := bufio.NewReader(output).ReadString('\n') // without it, no number is found
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	if err == nil {
		err = open(fmt.Sprint("/proc/", pid))
	}
	input.Close()
	_ = holder.Wait() // read fails at the end of its input
	if err != nil {
		return errors.New(cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return nil
}

// openNamespace opens a namespace by its link in /proc. It returns nil if this process is in that namespace too.
func openNamespace(link, kind string) (*os.File, error) {
	theirs, err := os.Readlink(link)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(theirs, kind+":[") {
		return nil, fmt.Errorf("%s is no %s namespace", link, kind)
	}
	if ours, _ := os.Readlink("/proc/self/ns/" + kind); theirs == ours {
		return nil, nil
	}
	return os.Open(link)
}

// An answer is what the helper made of one task.
type answer struct {
	files []int
	err   error
}

// help has the helper do tasks inside the namespaces.
func (n namespaces) help(tasks ...[]string) ([]answer, error) {
	if isLibrary() {
		return nil, errors.New("this needs a Go executable, and not a shared library")
	}
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer self.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(pair[0])
	theirs := os.NewFile(uintptr(pair[1]), "helper")
	defer theirs.Close()
	line := n.entering("/proc/self/fd/4")
	helper := exec.Command(line[0], line[1:]...)
	complaint := &process.Output{MaxBytes: 400}
	helper.Env, helper.ExtraFiles = append(os.Environ(), nshelper.Variable+"=1"), []*os.File{theirs, self}
	helper.Stdin, helper.Stderr = strings.NewReader(strings.Join(slices.Concat(tasks...), "\x00")+"\x00"), complaint
	if err := helper.Start(); err != nil {
		return nil, err
	}
	theirs.Close()
	answers := make([]answer, len(tasks))
	for i := range answers {
		answers[i].files, answers[i].err = receive(pair[0])
	}
	if err := helper.Wait(); err != nil {
		return nil, fmt.Errorf("%w %s", err, strings.TrimSpace(complaint.String()))
	}
	return answers, nil
}

func isLibrary() bool {
	build, ok := debug.ReadBuildInfo()
	return ok && slices.ContainsFunc(build.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-buildmode" && s.Value != "exe" && s.Value != "pie"
	})
}

func receive(socket int) ([]int, error) {
	code, control := make([]byte, 1), make([]byte, unix.CmsgSpace(4*nshelper.Count))
	n, controlSize, _, _, err := unix.Recvmsg(socket, code, control, unix.MSG_CMSG_CLOEXEC)
	switch {
	case errors.Is(err, unix.EINTR):
		return receive(socket)
	case err != nil:
		return nil, err
	case n == 0:
		return nil, errors.New("the helper did not answer")
	case code[0] != 0:
		return nil, unix.Errno(code[0])
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlSize])
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	return unix.ParseUnixRights(&messages[0])
}

// fileInMemory returns a file that no disk ever holds, and that no path leads to.
func fileInMemory() (*os.File, error) {
	file, err := unix.MemfdCreate("architect", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(file), "memory"), nil
}
