package remote

import (
	"bufio"
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host/link"
	"github.com/architect-sdk/architect/internal/process"
	"github.com/architect-sdk/architect/internal/text"
)

const module = "github.com/architect-sdk/architect"

// Host returns a Dialer for the folder dir on the shell's machine. If architect-host of this release is neither on
// the PATH there nor in the cache folder, it is copied to the second.
//
// HostBinary is the file to copy. If empty, that is architect-host-OS-ARCH or architect-host beside this program, or
// this program itself if it is the architect command. It must be built for that machine.
func (s Shell) Host(dir, hostBinary string) Dialer {
	return s.serve(hostBinary, "", process.Quote(dir))
}

// The script prints these, each at the start of a line.
const (
	wantsBinary = "architect-host wanted for "
	startsHost  = "architect-host starting"
)

// startScript is one line, as it may be sent as one. It is given the protocol, the copy's name and the arguments.
const startScript = `if [ "$(architect-host --protocol 2>/dev/null)" = %[1]s ]; then f=architect-host; else ` +
	`d=${ARCHITECT_HOSTS:-${XDG_CACHE_HOME:-$HOME/.cache}/architect/hosts}; mkdir -p "$d" 2>/dev/null && [ -w "$d" ] || ` +
	`{ d=${TMPDIR:-/tmp}/architect-hosts-$(id -u); mkdir -p -m 700 "$d" && [ -O "$d" ] || { echo "no folder can take the host" >&2; exit 1; }; }; ` +
	`f=$d/%[2]s; if [ -x "$f" ]; then :; else printf '\n` + wantsBinary + `%%s\n' "$(uname -sm)"; read -r size || exit; ` +
	`head -c "$size" >"$f.$$" && [ "$(wc -c <"$f.$$")" -eq "$size" ] && chmod 700 "$f.$$" && [ "$("$f.$$" host --protocol)" = %[1]s ] && mv "$f.$$" "$f" || ` +
	`{ rm -f "$f.$$"; echo "the copied host does not work there, or is of another release" >&2; exit 1; }; fi; fi; ` +
	`printf '\n` + startsHost + `\n'; exec "$f" host %[3]s`

// serve runs the line before, and then a host with arguments that are quoted already.
func (s Shell) serve(hostBinary, before, arguments string) Dialer {
	return func(ctx context.Context) (io.ReadWriteCloser, error) {
		name := fmt.Sprintf("architect-host-%s-%.4x", link.Protocol(), sha256.Sum256([]byte(release())))
		stream, err := s(ctx, before+fmt.Sprintf(startScript, link.Protocol(), name, arguments))
		if err != nil {
			return nil, err
		}
		lines := bufio.NewReader(stream)
		if err := install(ctx, stream, lines, hostBinary); err != nil {
			return nil, errors.Join(err, stream.Close())
		}
		return struct {
			io.Reader
			io.WriteCloser
		}{lines, stream}, nil
	}
}

// install answers the script until that starts the host.
func install(ctx context.Context, stream io.ReadWriteCloser, lines *bufio.Reader, hostBinary string) error {
	const answerTime, copyTime = 20 * time.Second, 10 * time.Minute
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() { stream.Close() })()
	limit := time.AfterFunc(answerTime, func() { cancel(errors.New("the machine does not answer")) })
	defer limit.Stop()
	line, err := link.ReadUpTo(lines, wantsBinary, startsHost)
	if system, wanted := strings.CutPrefix(line, wantsBinary); wanted {
		limit.Reset(copyTime)
		goos, arch := goNames(system)
		if err := sendBinary(stream, hostBinary, goos, arch); err != nil {
			return err
		}
		if _, err = link.ReadUpTo(lines, startsHost); err != nil {
			err = fmt.Errorf("%w. %s", err, howToBuild(goos, arch))
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// goNames turns what uname -sm prints into Go's names.
func goNames(system string) (goos, arch string) {
	goos, arch, _ = strings.Cut(strings.ToLower(system), " ")
	if name, differs := map[string]string{"x86_64": "amd64", "aarch64": "arm64", "i686": "386", "armv7l": "arm"}[arch]; differs {
		arch = name
	}
	return goos, arch
}

func sendBinary(to io.Writer, named, goos, arch string) error {
	name, err := findBinary(named, goos, arch)
	if err != nil {
		return fmt.Errorf("%w. %s (%w)", err, howToBuild(goos, arch), link.ErrFinal)
	}
	program, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	// If a write fails, the script has ended, and its output says why.
	_, _ = fmt.Fprintln(to, len(program))
	_, _ = to.Write(program)
	return nil
}

func findBinary(named, goos, arch string) (string, error) {
	if named != "" {
		return named, checkBinary(named, goos, arch)
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	beside := filepath.Join(filepath.Dir(self), "architect-host")
	for _, name := range []string{beside + "-" + goos + "-" + arch, beside, self} {
		if checkBinary(name, goos, arch) == nil {
			return name, nil
		}
	}
	return "", fmt.Errorf("the machine has no architect-host, and there is none for %q here to copy", goos+"/"+arch)
}

// checkBinary fails unless a file is a host for a system.
func checkBinary(name, goos, arch string) error {
	build, err := buildinfo.ReadFile(name)
	if err != nil {
		return err
	}
	if build.Path != module+"/cmd/architect-host" && build.Path != module+"/cmd/architect" {
		return fmt.Errorf("%s is not architect-host", name)
	}
	for _, setting := range build.Settings {
		if setting.Key == "GOOS" && setting.Value != goos || setting.Key == "GOARCH" && setting.Value != arch {
			return fmt.Errorf("%s is built for %s, and the machine is %q", name, setting.Value, goos+"/"+arch)
		}
	}
	return nil
}

func howToBuild(goos, arch string) string {
	return fmt.Sprintf("Build one with: CGO_ENABLED=0 GOOS=%s GOARCH=%s go build -o architect-host-%[1]s-%[2]s %s/cmd/architect-host, "+
		"and put it beside this program or name it with --host-binary", text.Line(goos), text.Line(arch), module)
}

// release returns the version of this module in the running program.
func release() string {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	for _, m := range append(build.Deps, &build.Main) {
		if m.Path == module {
			return m.Version
		}
	}
	return ""
}
