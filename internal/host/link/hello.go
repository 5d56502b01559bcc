package link

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/lockfile"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/textfile"
)

type helloInput struct {
	// Controller is the same for all the streams that one controller opens to a workspace.
	Controller string
	// Subfolder is the workspace's path in a machine's checkout.
	Subfolder string
}

type helloOutput struct {
	Info host.Info
	// Machine is as in [Settings], and Empty says that it has yet to be filled.
	Machine, Empty bool
}

var hello = single("hello", once, func(ctx context.Context, c call, in helloInput) (out helloOutput, err error) {
	s := c.server
	if err := s.takeOver(ctx, in.Controller); err != nil {
		return out, err
	}
	out.Machine, out.Empty = s.Machine, s.Machine && !s.isFurnished()
	if !out.Empty {
		out.Info, err = s.open(ctx, in.Subfolder)
	}
	return out, err
})

// takeOver ends the process that served a controller's last stream, and waits until it has gone. That process may not
// have noticed the cut, and its transactions would count as still under way.
func (s *server) takeOver(ctx context.Context, controller string) error {
	if !filepath.IsLocal(controller) || filepath.Base(controller) != controller {
		return fs.ErrInvalid
	}
	name := filepath.Join(s.Home, "controllers", controller)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return nil //nolint:nilerr // with no home there is no journal either, and so no transaction to wait for
	}
	lock, err := lockfile.Try(name)
	if errors.Is(err, lockfile.ErrHeld) {
		askToEnd(name + ".pid")
		ctx, cancel := context.WithTimeout(ctx, quietFor+deadFor)
		defer cancel()
		lock, err = lockfile.Wait(ctx, name)
	}
	if err != nil {
		return fmt.Errorf("the host of the last connection may still be running: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leave = func() {
		_ = os.Remove(name + ".pid") // the next host writes it again
		lock.Delete()
	}
	return os.WriteFile(name+".pid", fmt.Append(nil, os.Getpid()), 0o600)
}

// askToEnd signals the process whose id a file holds, unless that is this one.
func askToEnd(pidFile string) {
	pid, _ := strconv.Atoi(textfile.FirstLine(pidFile))
	if pid <= 0 || pid == os.Getpid() {
		return
	}
	if earlier, err := os.FindProcess(pid); err == nil {
		_ = earlier.Signal(syscall.SIGTERM) // it may be ending already
	}
}

// awaitGreeting reads up to the end of the host's first line.
func awaitGreeting(lines *bufio.Reader) error {
	line, err := ReadUpTo(lines, Greeting)
	if protocol := strings.TrimPrefix(line, Greeting); err == nil && protocol != Protocol() {
		return fmt.Errorf("it speaks protocol %.40q, and this program %q: use an architect-host of the same release", protocol, Protocol())
	}
	return err
}

// ReadUpTo returns the first line that starts with one of the marks. What comes before it may be a login banner.
func ReadUpTo(lines *bufio.Reader, marks ...string) (string, error) {
	const longestBanner = 64 << 10
	var before []byte
	for len(before) < longestBanner {
		line, err := lines.ReadSlice('\n')
		if err == nil && slices.ContainsFunc(marks, func(mark string) bool { return bytes.HasPrefix(line, []byte(mark)) }) {
			return string(bytes.TrimSpace(line)), nil
		}
		before = append(before, line...)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", endedEarly(err, before)
		}
	}
	return "", endedEarly(errors.New("it is no architect host"), before)
}

func endedEarly(err error, printed []byte) error {
	if err == io.EOF { //nolint:errorlint // one that is wrapped says more
		err = errors.New("it ended before any host answered")
	}
	if said := text.Line(strings.ToValidUTF8(string(printed), "?")); said != "" {
		return fmt.Errorf("%w; it printed: %s", err, text.Ends(said, 300))
	}
	return err
}
