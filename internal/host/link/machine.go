package link

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/local"
	"github.com/architect-sdk/architect/internal/process"
	"github.com/architect-sdk/architect/internal/proxy"
)

// A Furnishing is what goes into a machine that was made for the work.
type Furnishing struct {
	// Name is the machine's, in the place of its own host name.
	Name string
	// Files writes the checkout as a tar archive. Subfolder is the workspace's path in that, or "".
	Files     func(ctx context.Context, w io.Writer) error
	Subfolder string
	// Setup, if set, runs once in the workspace. What it changes is no session's work.
	Setup *host.Command
}

func (f *Furnishing) furnish(ctx context.Context, on *connection) (host.Info, error) {
	archive, w := io.Pipe()
	written := make(chan error, 1)
	go func() {
		buffered := bufio.NewWriterSize(w, 256<<10)
		err := f.Files(ctx, buffered)
		if err == nil {
			err = buffered.Flush()
		}
		w.CloseWithError(err)
		written <- err
	}()
	info, err := fill.direct(ctx, on, header{}, f.Subfolder, archive)
	archive.Close()
	if writeErr := <-written; writeErr != nil && !errors.Is(writeErr, io.ErrClosedPipe) {
		err = writeErr
	}
	if err != nil {
		return info, fmt.Errorf("copy the code into the machine: %w", err)
	}
	if f.Setup != nil {
		if err := f.setUp(ctx, on); err != nil {
			return info, err
		}
	}
	_, err = furnished.direct(ctx, on, header{}, false, nil)
	return info, err
}

func (f *Furnishing) setUp(ctx context.Context, on *connection) error {
	output := &process.Output{MaxBytes: 4000}
	code, err := runCommand(ctx, *f.Setup, host.Streams{Output: output}, func(ctx context.Context, in runInput, alive io.ReadCloser) (*exchange[event], error) {
		return run.begin(ctx, on, header{}, in, alive, nil)
	})
	if err == nil && code != 0 {
		err = fmt.Errorf("%w: the setup command ended with %d: %s", ErrFinal, code, output)
	}
	return err
}

var fill = single("fill", once, func(ctx context.Context, c call, subfolder string) (host.Info, error) {
	s := c.server
	if !s.Machine || s.isFurnished() {
		return host.Info{}, errors.New("only a new machine can be filled")
	}
	// A journal, a cache or a fork that is there is from an earlier try.
	disk.RemoveAll(s.Dir)
	disk.RemoveAll(filepath.Join(s.Home, "checkpoints"))
	if err := os.MkdirAll(s.Dir, 0o777); err != nil {
		return host.Info{}, err
	}
	if err := extract(c.body, s.Dir); err != nil {
		return host.Info{}, err
	}
	return s.open(ctx, subfolder)
})

func extract(archive io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for entries := tar.NewReader(archive); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = extractOne(root, entry, entries)
		}
		if err != nil {
			return err
		}
	}
}

func extractOne(root *os.Root, entry *tar.Header, content io.Reader) error {
	name := path.Clean(entry.Name)
	switch entry.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(name, 0o777)
	case tar.TypeSymlink:
		return root.Symlink(entry.Linkname, name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, entry.FileInfo().Mode().Perm()|0o200)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	// Git and build tools go by the time.
	return errors.Join(err, file.Close(), root.Chtimes(name, entry.ModTime, entry.ModTime))
}

var furnished = single("furnished", once, func(_ context.Context, c call, _ nothing) (nothing, error) {
	if !c.server.guardsItsStore() {
		return false, nil
	}
	return false, os.WriteFile(c.server.furnishedMark(), nil, 0o600)
})

func (s *server) furnishedMark() string { return filepath.Join(s.Home, "furnished") }

// isFurnished reports whether a machine can be used as it is. If nothing keeps commands from the host's files, then no
// later process can trust those, and it starts afresh.
func (s *server) isFurnished() bool {
	_, err := os.Stat(s.furnishedMark())
	return err == nil && s.guardsItsStore()
}

// commandsTemp returns /tmp if commands can have it, and else "". Landlock can only allow a folder with all that lies
// below it, so nothing of the host's may lie there.
func (s *server) commandsTemp() string {
	const temp = "/tmp"
	isInTemp := func(dir string) bool { return host.Within(disk.RealPath(dir), disk.RealPath(temp)) }
	if !s.Machine || slices.ContainsFunc([]string{s.Dir, s.Home, os.Getenv("HOME"), os.TempDir()}, isInTemp) {
		return ""
	}
	return disk.RealPath(temp)
}

// guardsItsStore reports whether a sandbox works inside the machine.
func (s *server) guardsItsStore() bool { return inMachine().Kind != host.Off }

// inMachine is the strongest sandbox that works inside a machine. With none, the machine alone confines commands.
var inMachine = sync.OnceValue(func() host.Confinement {
	confinement, err := local.Probe(host.Sandbox{})
	if err != nil {
		return host.Confinement{Kind: host.Off, FellBack: true}
	}
	return confinement
})

// fitToMachine has a command see the whole image, and leaves its network to the controller.
func fitToMachine(command host.Command) host.Command {
	if command.Sandbox == nil {
		return command
	}
	settings := *command.Sandbox
	command.Hosts = slices.Concat(settings.Hosts, command.Hosts)
	if settings.Network {
		command.Hosts = append(command.Hosts, proxy.Registries) // here the list only says whether there is a network
	}
	settings.Kind, settings.Network, settings.Hosts = inMachine().Kind, false, nil
	settings.Readable = append(settings.Readable, "/")
	command.Sandbox, command.Limits.CommittedKeys = &settings, true
	return command
}
