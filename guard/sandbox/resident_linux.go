package sandbox

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/architect-sdk/architect/internal/process"
)

// A resident is a bubblewrap sandbox that stays for the next command. Setting one up takes several times as long as a
// command such as cat does. Only plain commands run in it, so nothing that a model wrote can linger there, and it is
// used again only while every path that it shows or hides is still the same file.
type resident struct {
	key   [sha256.Size]byte
	cmd   *exec.Cmd
	ended chan struct{}

	lines   *os.File // to its shell
	replies *os.File // from it: an exit code for each line
	codes   chan int
	printed *os.File

	mu     sync.Mutex
	output io.Writer // of the present command
}

// residentShell runs each line that arrives on file 5, and answers with its exit code on file 4.
const residentShell = `while IFS= read -r -d '' line <&5; do "$0" -c -- "$line" 4>&- 5<&-; echo $? >&4; done`

// runResident runs a plain command in the session's resident. Launch turns a command into one that runs under bwrap.
func (s *Session) runResident(ctx context.Context, cmd *exec.Cmd, p *policy, args []string, launch func(*exec.Cmd) (func(), error)) (int, error) {
	key, line := residentKey(p, args, cmd.Dir), cmd.Args[len(cmd.Args)-1]
	s.mu.Lock()
	r := s.resident
	s.resident = nil
	s.mu.Unlock()
	if r != nil && (r.key != key || r.hasEnded()) {
		r.close()
		r = nil
	}
	if r == nil {
		r = &resident{key: key, output: cmd.Stdout, ended: make(chan struct{}), codes: make(chan int, 1)}
		if err := r.start(&exec.Cmd{Path: cmd.Path, Args: []string{cmd.Path, "-c", residentShell, cmd.Path}}, launch); err != nil {
			return -1, err
		}
		p.supportInUse = true
	}
	code, err := r.run(ctx, line, cmd.Stdout)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && s.resident == nil && s.ctx.Err() == nil {
		s.resident = r
	} else {
		r.close()
	}
	return code, err
}

// residentKey is equal for two commands whose sandboxes would be the same.
func residentKey(p *policy, args []string, dir string) (key [sha256.Size]byte) {
	hash := sha256.New()
	for _, arg := range args {
		fmt.Fprintln(hash, strings.ReplaceAll(arg, p.support, ""))
	}
	entries, _ := os.ReadDir(p.support) // without them, bwrap fails
	for _, entry := range entries {
		if file, err := os.Open(filepath.Join(p.support, entry.Name())); err == nil {
			_, _ = io.CopyN(hash, file, 1<<20) // stand-ins for large files are blank
			file.Close()
		}
	}
	// A file that is replaced loses its mount. A folder that is bound, or that the shell is in, keeps its inode from
	// being reused, and nothing else does.
	identify := func(name string, bound bool) {
		var s syscall.Stat_t
		if _ = syscall.Stat(name, &s); bound && s.Mode&syscall.S_IFDIR != 0 {
			s.Ctim = syscall.Timespec{}
		}
		fmt.Fprintln(hash, s.Dev, s.Ino, s.Ctim)
	}
	for _, paths := range [][]string{p.readable, p.writable, p.readOnly, p.anchors(), {dir}} {
		for _, name := range paths {
			if name != p.support {
				identify(name, true)
			}
		}
	}
	for _, hidden := range p.hidden {
		identify(hidden.Real, false)
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

func (r *resident) start(cmd *exec.Cmd, launch func(*exec.Cmd) (func(), error)) error {
	var theirs [3]*os.File
	var faults [3]error
	r.replies, theirs[0], faults[0] = os.Pipe()
	theirs[1], r.lines, faults[1] = os.Pipe()
	r.printed, theirs[2], faults[2] = os.Pipe()
	for _, file := range theirs {
		defer file.Close()
	}
	cmd.ExtraFiles, cmd.Stdout, cmd.Stderr, r.cmd = []*os.File{theirs[0], theirs[1]}, theirs[2], theirs[2], cmd
	err := errors.Join(faults[:]...)
	if err == nil {
		var release func()
		if release, err = launch(cmd); err == nil {
			defer release()
			err = r.spawn()
		}
	}
	if err != nil {
		r.closePipes()
		return err
	}
	go func() {
		defer close(r.codes)
		for lines := bufio.NewScanner(r.replies); lines.Scan(); {
			code, _ := strconv.Atoi(lines.Text()) // only the shell can write there
			r.codes <- code
		}
	}()
	if raw, err := r.printed.SyscallConn(); err == nil {
		go func() { _ = raw.Read(r.drain) }() // it ends when the pipe does
	}
	return nil
}

// spawn starts the process from a thread that lives as long as it does: see runPinned.
func (r *resident) spawn() error {
	process.Isolate(r.cmd)
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(r.ended)
		err := r.cmd.Start()
		if started <- err; err == nil {
			_ = r.cmd.Wait() // its state has the code
		}
	}()
	return <-started
}

// drain passes on all the output that has arrived, and reports whether the pipe has ended.
func (r *resident) drain(fd uintptr) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	var buffer [8 << 10]byte
	for {
		n, err := syscall.Read(int(fd), buffer[:])
		if n > 0 && r.output != nil {
			_, _ = r.output.Write(buffer[:n]) // the command goes on, as it would with a pipe that nobody reads
		}
		if n <= 0 && !errors.Is(err, syscall.EINTR) {
			return !errors.Is(err, syscall.EAGAIN)
		}
	}
}

func (r *resident) sendTo(output io.Writer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.output = output
}

func (r *resident) run(ctx context.Context, line string, output io.Writer) (int, error) {
	r.sendTo(output)
	defer r.sendTo(nil)
	defer context.AfterFunc(ctx, func() { process.Kill(r.cmd) })()
	_, _ = r.lines.WriteString(line + "\x00") // if the sandbox has ended, no code comes
	code, answered := <-r.codes
	if !answered {
		<-r.ended
		code = r.cmd.ProcessState.ExitCode()
	}
	if raw, err := r.printed.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { r.drain(fd) })
	}
	return code, ctx.Err()
}

func (r *resident) hasEnded() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

func (r *resident) close() {
	if r == nil {
		return
	}
	if !r.hasEnded() {
		process.Kill(r.cmd)
	}
	<-r.ended
	r.closePipes()
}

func (r *resident) closePipes() {
	r.lines.Close()
	r.replies.Close()
	r.printed.Close()
}
