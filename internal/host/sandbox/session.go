package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/process"
)

// A Session is what a series of commands in one workspace share: a temporary folder, which is their /tmp under
// bubblewrap, a loopback, and their own settings of git. It is safe for concurrent use.
type Session struct {
	dir   string
	began time.Time
	// shared, if set, is a temporary folder that is there already, and outlasts the session.
	shared string
	ctx    context.Context // ends with the session
	cancel context.CancelFunc

	mu         sync.Mutex
	loopback   *loopback
	cache      *cache
	gitConfig  *userGit
	toolchains *toolchains
	originals  map[string]*original

	// reading and writing wait for the next command of each kind.
	reading, writing spares

	git      *privateGit
	services services
	told     sync.Map // by subject
	servers  sync.Map // the *watch of each running command whose ports are wanted
}

// NewSession starts a Session. Close it after its last command has ended.
// Its commands get a temporary folder of their own, unless sharedTemp names one.
func NewSession(sharedTemp string) (*Session, error) {
	removeAbandoned()
	dir, err := os.MkdirTemp("", fmt.Sprint(git.ScratchPrefix, os.Getpid(), "-"))
	if err != nil {
		return nil, fmt.Errorf("making a temporary folder for commands: %w", err)
	}
	s := &Session{dir: disk.RealPath(dir), began: time.Now(), shared: sharedTemp, originals: map[string]*original{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.git = newPrivateGit(filepath.Join(s.dir, "git"))
	for _, name := range []string{s.ownTemp(), s.Dir(), s.git.dir, s.git.configDir()} {
		if err := os.Mkdir(name, 0o700); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// Dir returns a folder for files that the session's commands may read and not change, such as earlier output.
func (s *Session) Dir() string { return filepath.Join(s.dir, "kept") }

func (s *Session) ownTemp() string { return filepath.Join(s.dir, "tmp") }

func (s *Session) temp() string { return cmp.Or(s.shared, s.ownTemp()) }

// supportFile returns the path of a file that commands read, and has it written if it is not there yet. Its name must
// follow from its content.
func (s *Session) supportFile(name string, write func(path string) error) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	path := filepath.Join(s.Dir(), name)
	if exists(path) {
		return path, nil
	}
	if err := write(path); err != nil {
		return "", errors.Join(err, os.RemoveAll(path))
	}
	return path, nil
}

// sparesFor returns those that a command may use, or nil if no other command will follow it.
func (s *Session) sparesFor(command host.Command) *spares {
	switch {
	case command.Series == "":
		return nil
	case command.ReadOnly:
		return &s.reading
	}
	return &s.writing
}

// Close removes the session's folders and its loopback.
func (s *Session) Close() {
	s.cancel()
	s.reading.close()
	s.writing.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loopback != nil {
		s.loopback.close()
	}
	if s.cache != nil {
		s.cache.close()
		s.cache = nil
	}
	disk.RemoveAll(s.dir)
}

// installed finds the system and the toolchains once for the session.
func (s *Session) installed(project string) (*toolchains, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	if s.toolchains == nil {
		s.toolchains, err = findToolchains(project, s.Dir())
	}
	return s.toolchains, err
}

// openCache returns the workspace's cache, or one that ends with the session if that cannot be used or is not wanted.
func (s *Session) openCache(b *box, workspace string, fresh bool) (_ *cache, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ctx.Err(); err != nil || s.cache != nil {
		return s.cache, err
	}
	if dir := b.cacheDir(workspace); dir != "" && !fresh {
		s.cache, _ = b.openCache(s.ctx, dir, workspace)
	}
	if s.cache == nil {
		s.cache, err = b.openCache(s.ctx, filepath.Join(s.dir, "cache"), workspace)
	}
	return s.cache, err
}

// isNews reports whether the session has not been asked about a subject before.
func (s *Session) isNews(subject string) bool {
	_, told := s.told.LoadOrStore(subject, true)
	return !told
}

// network returns the session's loopback, which its first command makes.
func (s *Session) network(b *box) (*loopback, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ctx.Err(); err != nil || s.loopback != nil {
		return s.loopback, err
	}
	l, err := openLoopback(b.bwrap, s.cache.namespaces(b.nsenter))
	if err != nil {
		return nil, err
	}
	if err := forward(s.ctx, l, b.hosts); err != nil {
		l.close()
		return nil, err
	}
	s.loopback = l
	return l, nil
}

// Dial connects to a port on the localhost that the session's commands have.
func (s *Session) Dial(ctx context.Context, port uint16) (net.Conn, error) {
	s.mu.Lock()
	private := s.loopback
	s.mu.Unlock()
	if private != nil {
		return private.dial(port)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", fmt.Sprint("localhost:", port))
}

// removeAbandoned clears, once, what killed programs left. It waits a day, as a process in another container may
// share the folder.
var removeAbandoned = sync.OnceFunc(func() {
	names, _ := filepath.Glob(filepath.Join(os.TempDir(), git.ScratchPrefix+"*"))
	for _, name := range names {
		var pid int
		_, err := fmt.Sscanf(filepath.Base(name), git.ScratchPrefix+"%d-", &pid)
		if info, _ := os.Lstat(name); err == nil && info != nil && info.IsDir() && time.Since(info.ModTime()) > 24*time.Hour && !process.Exists(pid) {
			disk.RemoveAll(name)
		}
	}
})
