package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/architect-sdk/architect/internal/host/sandbox/nshelper"
)

// A mountSpace is a mount namespace in which a workspace's sandboxes start. It holds the mounts that bubblewrap cannot
// make for each command: overlays, which all commands must share, and the links that cover git's config. No process
// stays in it. It lasts while any session has its files open.
type mountSpace struct {
	namespaces
	root *os.File

	mu       sync.Mutex
	overlays map[string]*overlay // by store
}

func makeMounts(bwrap, nsenter string) (m *mountSpace, err error) {
	line := []string{bwrap, "--dev-bind", "/", "/"}
	if os.Geteuid() != 0 { // only root keeps the right to mount when it starts a program, as nsenter does
		line = append(line, "--unshare-user", "--uid", "0", "--gid", "0")
	}
	err = holdWhile(line, func(proc string) (err error) {
		m, err = openMounts(nsenter, proc+"/ns/user", proc+"/ns/mnt", proc+"/root")
		return err
	})
	return m, err
}

func openMounts(nsenter, user, mount, root string) (*mountSpace, error) {
	m := &mountSpace{namespaces: namespaces{nsenter: nsenter}, overlays: map[string]*overlay{}}
	var userErr, mountErr, rootErr error
	m.user, userErr = openNamespace(user, "user")
	m.mount, mountErr = openNamespace(mount, "mnt")
	m.root, rootErr = os.Open(root)
	err := cmp.Or(userErr, mountErr, rootErr)
	if err == nil && m.mount == nil {
		err = errors.New("bwrap left the mounts shared")
	}
	if err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

// wayIn tells another session how to open the same namespace. It is empty for a nil one.
func (m *mountSpace) wayIn() string {
	if m == nil {
		return ""
	}
	user := "/proc/self/ns/user"
	if m.user != nil {
		user = procPath(m.user)
	}
	return strings.Join([]string{m.identity(), user, procPath(m.mount), procPath(m.root)}, "\n")
}

// identity names the namespace, and the one that this process is in. From any other, paths may lead elsewhere.
func (m *mountSpace) identity() string {
	inner, _ := os.Readlink(procPath(m.mount)) // the file is open
	outer, _ := os.Readlink("/proc/self/ns/mnt")
	return inner + outer
}

// joinMounts opens the namespace that other sessions have. It returns nil if none has any.
func joinMounts(nsenter string, ways []string) (_ *mountSpace, err error) {
	for _, way := range ways {
		words := strings.Split(way, "\n")
		if len(words) != 4 {
			continue
		}
		m, _ := openMounts(nsenter, words[1], words[2], words[3]) // a process in another container cannot be seen
		if m != nil && m.identity() == words[0] {
			return m, nil
		}
		m.close()
		err = errors.New("the cache is in use where this process cannot reach it")
	}
	return nil, err
}

func (m *mountSpace) close() {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, o := range m.overlays {
		closeFiles(o.handle)
	}
	closeFiles(m.user, m.mount, m.root)
}

// inside returns the path by which this process reaches one in the namespace. A nil one is this process's own.
func (m *mountSpace) inside(name string) string {
	if m == nil {
		return name
	}
	return procPath(m.root) + name
}

func (m *mountSpace) isMounted(dir string) bool {
	var own, parent unix.Stat_t
	return unix.Stat(m.inside(dir), &own) == nil && unix.Stat(m.inside(filepath.Dir(dir)), &parent) == nil && own.Dev != parent.Dev
}

// mountOverlays notes a result for each. The caller holds m.mu.
func (m *mountSpace) mountOverlays(all []layering) {
	var tasks [][]string
	for _, l := range all {
		if l.work != "" {
			tasks = append(tasks, []string{nshelper.Overlay, l.store, l.upper, l.work, l.merged})
		}
		tasks = append(tasks, []string{nshelper.Pick, l.merged})
	}
	answers, err := m.help(tasks...)
	for _, l := range all {
		o := &overlay{err: err}
		m.overlays[l.store] = o
		if err != nil {
			continue
		}
		if l.work != "" {
			o.err, answers = answers[0].err, answers[1:]
		}
		if picked := answers[0]; picked.err == nil {
			o.handle = os.NewFile(uintptr(picked.files[0]), l.merged)
		}
		answers = answers[1:]
	}
}

// refresh makes the kernel forget the names that it has looked up in the overlay, and above all those that were missing.
func (o *overlay) refresh() {
	if o.handle != nil {
		_ = unix.FsconfigReconfigure(int(o.handle.Fd())) // the overlay still works without this
	}
}

// cover mounts a link on each file that has none, and returns the files for which that failed.
// The kernel drops such a mount when the user's own git replaces the file.
func (m *mountSpace) cover(files []string, linkFor func(file string) (string, error)) (failed []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	isCovered := func(file string) bool {
		info, err := os.Lstat(m.inside(file))
		return err == nil && info.Mode()&fs.ModeSymlink != 0
	}
	var tasks [][]string
	for _, file := range files {
		if isCovered(file) || !exists(file) {
			continue
		}
		if link, err := linkFor(file); err == nil {
			tasks = append(tasks, []string{nshelper.Cover, link, file})
		}
	}
	if len(tasks) > 0 {
		_, _ = m.help(append(tasks, []string{nshelper.Share})...) // what counts is the result
	}
	for _, file := range files {
		if !isCovered(file) {
			failed = append(failed, file)
		}
	}
	return failed
}

// asUser returns bwrap's options that give a command the user's own ids back.
func (m *mountSpace) asUser() []string {
	if m == nil || m.user == nil {
		return nil
	}
	return []string{"--unshare-user", "--uid", fmt.Sprint(os.Geteuid()), "--gid", fmt.Sprint(os.Getegid())}
}
