package files

import (
	"crypto/rand"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/architect-sdk/architect/internal/host"
)

const readFlags = os.O_RDONLY

// A Handle is a folder's path.
type Handle string

// OpenHandle opens the folder at an absolute path.
func OpenHandle(dir string) (Handle, error) {
	_, err := os.Stat(dir)
	return Handle(dir), err
}

// Child opens one of the folder's folders.
func (h Handle) Child(name string) (Handle, error) {
	stamp, err := h.Stamp(name)
	if err == nil && !stamp.Mode.IsDir() {
		err = syscall.ENOTDIR
	}
	return Handle(filepath.Join(string(h), name)), err
}

// Open opens one of the folder's files.
func (h Handle) Open(name string) (io.ReadCloser, error) { return os.OpenInRoot(string(h), name) }

// Close does nothing here.
func (Handle) Close() {}

func (h Handle) readDir() ([]fs.DirEntry, error) { return os.ReadDir(string(h)) }

// Stamp returns the stamp of one of the folder's entries.
func (h Handle) Stamp(name string) (host.Stamp, error) {
	return StampAt(filepath.Join(string(h), name))
}

// StampAt returns the stamp of an absolute path.
func StampAt(name string) (host.Stamp, error) {
	info, err := os.Lstat(name)
	if err != nil {
		return host.Stamp{}, err
	}
	modified := info.ModTime().UnixNano()
	s := host.Stamp{Size: info.Size(), Modified: modified, Changed: modified, Mode: info.Mode() & host.ModeBits}
	inspect(name, func(file windows.Handle, id *windows.ByHandleFileInformation) {
		s.Inode = uint64(id.FileIndexHigh)<<32 | uint64(id.FileIndexLow)
		var basic struct { // FILE_BASIC_INFO
			created, accessed, written, changed windows.Filetime
			attributes, _                       uint32
		}
		err := windows.GetFileInformationByHandleEx(file, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
		if err == nil && basic.changed != (windows.Filetime{}) {
			s.Changed = basic.changed.Nanoseconds()
		}
	})
	return s, nil
}

// inspect opens a file for its attributes only, which works while another program has it locked.
func inspect(path string, use func(windows.Handle, *windows.ByHandleFileInformation)) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	file, err := windows.CreateFile(name, windows.FILE_READ_ATTRIBUTES, share, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err != nil {
		return
	}
	defer windows.CloseHandle(file)
	var id windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(file, &id) == nil {
		use(file, &id)
	}
}

// OtherLinks reports whether a file has more than one name.
func (r Root) OtherLinks(name string) (several bool) {
	inspect(r.Abs(name), func(_ windows.Handle, id *windows.ByHandleFileInformation) { several = id.NumberOfLinks > 1 })
	return several
}

// WriteDenied is false here: a file's mode says all that can be known in advance.
func (Root) WriteDenied(string) bool { return false }

func copyOwner(*os.File, fs.FileInfo) {}

// Nameless returns a temporary file that is gone when it is closed, or when the process is killed.
func Nameless() (*os.File, error) {
	name := filepath.Join(os.TempDir(), "architect-"+rand.Text())
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}

func birth(dir string) (nanoseconds int64) {
	inspect(dir, func(_ windows.Handle, id *windows.ByHandleFileInformation) {
		nanoseconds = id.CreationTime.Nanoseconds()
	})
	return nanoseconds
}

func fromImage(string) bool { return false }
