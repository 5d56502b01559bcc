package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/architect-sdk/architect/internal/host/sandbox/nshelper"
)

// A loopback is a network namespace that the commands of a session share.
type loopback struct {
	namespaces
	own []*os.File // those of the namespaces that were made for it

	lastPort atomic.Uint32 // of listenAgain

	mu      sync.Mutex
	unbound map[string][]int // sockets in it that are not bound yet, by the task that makes them; nil once it is closed
}

// openLoopback makes a network namespace inside others.
func openLoopback(bwrap string, outer namespaces) (*loopback, error) {
	l := &loopback{namespaces: outer, unbound: map[string][]int{}}
	err := holdWhile(outer.entering(bwrap, "--unshare-net", "--ro-bind", "/", "/"), func(proc string) (err error) {
		if l.user, err = openNamespace(proc+"/ns/user", "user"); err != nil {
			return err
		}
		l.net, err = openNamespace(proc+"/ns/net", "net")
		l.own = []*os.File{l.user, l.net}
		if err == nil && l.net == nil {
			return errors.New("bwrap left the network shared")
		}
		return err
	})
	if err != nil {
		l.close()
		return nil, fmt.Errorf("making a private network: %w", err)
	}
	return l, nil
}

func (l *loopback) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	closeFiles(l.own...)
	for _, sockets := range l.unbound {
		for _, socket := range sockets {
			_ = unix.Close(socket)
		}
	}
	l.unbound = nil
}

// socket returns a new socket in the namespace.
func (l *loopback) socket(task string) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unbound == nil {
		return -1, fs.ErrClosed
	}
	if len(l.unbound[task]) == 0 {
		answers, err := l.help([]string{task})
		if err != nil {
			return -1, err
		}
		if answers[0].err != nil {
			return -1, answers[0].err
		}
		l.unbound[task] = answers[0].files
	}
	socket := l.unbound[task][0]
	l.unbound[task] = l.unbound[task][1:]
	return socket, nil
}

// listen opens a port on the namespace's 127.0.0.1. Port 0 is any that is free.
func (l *loopback) listen(port uint16) (net.Listener, error) {
	socket, err := l.socket(nshelper.Sockets)
	if err != nil {
		return nil, fmt.Errorf("opening a port in the sandbox: %w", err)
	}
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

// listenAgain opens the port that it opened last time, or else any that is free. So commands mostly have the same
// variables, which a spare needs, and so do tools whose cached results depend on them.
func (l *loopback) listenAgain() (net.Listener, error) {
	listener, err := l.listen(uint16(l.lastPort.Load()))
	if errors.Is(err, unix.EADDRINUSE) {
		listener, err = l.listen(0)
	}
	if err != nil {
		return nil, err
	}
	address, _ := listener.Addr().(*net.TCPAddr)
	l.lastPort.Store(uint32(address.Port))
	return listener, nil
}

// dial connects to a port of the namespace. A server that asks for "localhost" may listen on ::1 only, as Vite does.
func (l *loopback) dial(port uint16) (net.Conn, error) {
	conn, err := l.connect(nshelper.Sockets, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: int(port)})
	if errors.Is(err, unix.ECONNREFUSED) {
		return l.connect(nshelper.Sockets6, &unix.SockaddrInet6{Addr: [16]byte{15: 1}, Port: int(port)})
	}
	return conn, err
}

func (l *loopback) connect(task string, address unix.Sockaddr) (net.Conn, error) {
	socket, err := l.socket(task)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(socket), "connection")
	defer file.Close()
	// On a loopback, a connection waits only for a server whose queue is full.
	if err := unix.SetsockoptTimeval(socket, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &unix.Timeval{Sec: 10}); err != nil {
		return nil, err
	}
	err = unix.Connect(socket, address)
	for errors.Is(err, unix.EINTR) {
		err = unix.Connect(socket, address)
	}
	if err != nil && !errors.Is(err, unix.EISCONN) {
		return nil, err
	}
	return net.FileConn(file)
}
