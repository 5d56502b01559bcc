package journal

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

const readFlags = os.O_RDONLY

// A handle is a folder's path.
type handle string

func openHandle(dir string) (handle, error) { return handle(dir), nil }

func (h handle) child(name string) (handle, error) {
	return handle(filepath.Join(string(h), name)), nil
}

func (handle) close() {}

func (h handle) stamp(name string) (stamp, error) { return stampAt(filepath.Join(string(h), name)) }

func stampAt(path string) (stamp, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return stamp{}, err
	}
	s := stamp{size: info.Size(), modified: info.ModTime().UnixNano(), mode: info.Mode() & modeBits}
	s.changed = s.modified
	inspect(path, func(file windows.Handle, id *windows.ByHandleFileInformation) {
		s.inode = uint64(id.FileIndexHigh)<<32 | uint64(id.FileIndexLow)
		var basic struct { // FILE_BASIC_INFO
			created, accessed, written, changed windows.Filetime
			attributes, _                       uint32
		}
		if windows.GetFileInformationByHandleEx(file, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic))) == nil &&
			basic.changed != (windows.Filetime{}) {
			s.changed = basic.changed.Nanoseconds()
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

// OtherLinks reports whether the file has more than one name.
func OtherLinks(root *os.Root, name string) (several bool) {
	inspect(filepath.Join(root.Name(), name), func(_ windows.Handle, id *windows.ByHandleFileInformation) { several = id.NumberOfLinks > 1 })
	return several
}

func copyOwner(*os.File, fs.FileInfo) {}

func namelessFile() (*os.File, error) {
	return os.OpenFile(filepath.Join(os.TempDir(), "architect-journal-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
