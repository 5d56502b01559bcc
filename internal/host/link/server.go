package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/local"
	"github.com/architect-sdk/architect/internal/mask"
)

// Settings say what a host serves.
type Settings struct {
	// Dir is the workspace.
	Dir string
	// Home is the folder for what the host stores. If empty, it is ARCHITECT_HOME or ~/.architect.
	Home string
	// Machine says that the whole machine was made for this work, and reaches no network. The controller fills Dir.
	Machine bool
}

// A server is the host's side of one stream.
type server struct {
	Settings
	busy sync.WaitGroup // its operations

	mu     sync.Mutex
	spaces map[string]*space // by the name of the fork
	pipes  map[string]io.ReadWriteCloser
	leave  func() // lets the controller's next process in
}

// A space is a workspace that is being served.
type space struct {
	*local.Host
	// private is the host's own home, as rules name it.
	private []string
	trees   sentTrees
	// shown holds the folders that an End has reported on.
	shown sync.Map
}

// Serve serves a workspace until the stream or ctx ends. It then ends its commands, and closes the stream.
// A transaction that is still open stays in the journal, as after a crash.
func Serve(ctx context.Context, stream io.ReadWriteCloser, settings Settings) error {
	defer stream.Close()
	if _, err := io.WriteString(stream, "\n"+Greeting+Protocol()+"\n"); err != nil {
		return err
	}
	settings.Home = cmp.Or(settings.Home, os.Getenv("ARCHITECT_HOME"), usualHome())
	ctx, end := context.WithCancel(ctx)
	defer end()
	s := &server{Settings: settings, spaces: map[string]*space{}, pipes: map[string]io.ReadWriteCloser{}, leave: func() {}}
	web := &http.Server{
		Handler: s, Protocols: onlyHTTP2(), HTTP2: streamLimits(), ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	listener := newQueue(ctx)
	go listener.add(&conn{Reader: stream, WriteCloser: stream, closed: end})
	_ = web.Serve(listener) // it always ends in an error
	_ = web.Close()
	s.close()
	return nil
}

// usualHome falls back on the temporary folder, as the user of a container often has no home.
func usualHome() string {
	home, err := os.UserHomeDir()
	if home = filepath.Join(home, ".architect"); err == nil && os.MkdirAll(home, 0o700) == nil {
		return home
	}
	return filepath.Join(os.TempDir(), fmt.Sprint("architect-home-", os.Getuid()))
}

func (s *server) close() {
	s.mu.Lock()
	spaces := s.spaces
	s.spaces = nil
	s.mu.Unlock()
	s.busy.Wait()
	for _, served := range spaces {
		_ = served.Close() // nobody is left to tell
	}
	s.leave()
}

func (s *server) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	s.mu.Lock()
	isOpen := s.spaces != nil
	if isOpen {
		s.busy.Add(1)
	}
	s.mu.Unlock()
	if !isOpen {
		return
	}
	defer s.busy.Done()
	r := &response{to: w}
	defer func() {
		if p := recover(); p != nil {
			_ = r.write(envelope{Last: true, Err: fmt.Errorf("the host panicked: %v", p)}, nil)
		}
	}()
	err := s.perform(request, r)
	_ = r.write(envelope{Last: true, Err: err}, nil) // the controller may have gone
}

func (s *server) perform(request *http.Request, r *response) error {
	ctx, op := request.Context(), operations[strings.TrimPrefix(request.URL.Path, "/")]
	input, err := readFrame(request.Body)
	if op == nil || err != nil {
		return errNonsense
	}
	h, err := next[header](input)
	if err != nil {
		return err
	}
	for _, k := range h.Keep {
		if in := s.space(k.Fork); in != nil {
			_ = in.Keep(context.WithoutCancel(ctx), k.Token) // the record then stays as it was found, which undo takes for kept
		}
	}
	c := call{server: s, space: s.space(h.Fork), rules: h.Rules, body: request.Body}
	if c.space != nil {
		c.Host, r.secrets = c.space.Host, c.space.Secrets
		c.rules.Private = slices.Concat(c.rules.Private, c.space.private)
	} else if !slices.Contains([]string{"/hello", "/fill"}, request.URL.Path) {
		return fs.ErrClosed
	}
	return op.serve(ctx, c, input, func(output []byte) error { return r.write(envelope{}, output) })
}

func (s *server) space(name string) *space {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.spaces[name]
}

// add begins to serve a workspace, in the place of any that had its name.
func (s *server) add(ctx context.Context, name string, h *local.Host) error {
	served := &space{Host: h}
	home, err := h.Look(ctx, host.Rules{}, host.Look{Names: []string{s.Home}, Reach: host.Anywhere})
	if err != nil {
		return errors.Join(err, h.Close())
	}
	served.private = []string{home[0].Path}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spaces == nil {
		return errors.Join(fs.ErrClosed, h.Close())
	}
	if old := s.spaces[name]; old != nil {
		_ = old.Close() // it has no more use
	}
	s.spaces[name] = served
	return nil
}

// remove ends the serving of a workspace.
func (s *server) remove(served *local.Host) error {
	s.mu.Lock()
	for name, each := range s.spaces {
		if each.Host == served {
			delete(s.spaces, name)
		}
	}
	s.mu.Unlock()
	return served.Close()
}

// open opens the host's own workspace.
func (s *server) open(ctx context.Context, subfolder string) (host.Info, error) {
	options := local.Options{Checkpoints: filepath.Join(s.Home, "checkpoints"), Temp: s.commandsTemp()}
	if s.Machine && !s.guardsItsStore() {
		options.Checkpoints = "" // so it has no name, and is out of a command's reach
	}
	if subfolder != "" && !filepath.IsLocal(subfolder) {
		return host.Info{}, fs.ErrInvalid
	}
	h, err := local.Open(filepath.Join(s.Dir, subfolder), options)
	if err != nil {
		return host.Info{}, err
	}
	info := h.Info()
	info.Machine, _ = os.Hostname() // without one, all such hosts count as the same
	return info, s.add(ctx, "", h)
}

// A response is the outputs of one operation.
type response struct {
	mu      sync.Mutex
	to      http.ResponseWriter
	secrets func() *mask.Masker // nil if no workspace is open
	done    bool
}

func (r *response) write(e envelope, output []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.done {
		return fs.ErrClosed
	}
	r.done = e.Last
	if r.secrets != nil {
		e.Secrets = r.secrets().Within(output, marshal(e.Err))
	}
	if err := writeFrame(r.to, marshal(e), output); err != nil {
		return err
	}
	return http.NewResponseController(r.to).Flush()
}
