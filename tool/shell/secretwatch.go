package shell

import (
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A secretWatch learns the new values of secret files before it passes output on. An editor saves by replacing the file,
// and a command that is already running sees the new one, as the sandbox's cover went with the old.
type secretWatch struct {
	to     io.Writer
	masker *redact.Masker

	mu    sync.Mutex
	files []workspace.HiddenPath
	seen  []fs.FileInfo // of each file, when it was last read
}

// watchSecrets tells masker of the values in the secret files, now and whenever they have changed.
func watchSecrets(to io.Writer, masker *redact.Masker, found *workspace.Access) io.Writer {
	w := &secretWatch{to: to, masker: masker}
	for _, file := range slices.Concat(found.Hidden, found.Committed) {
		if file.Secret && !file.Dir {
			info, _ := os.Stat(file.Real) // one that is missing may come back
			w.files, w.seen = append(w.files, file), append(w.seen, info)
		}
	}
	maskFiles(masker, found)
	return w
}

func (w *secretWatch) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, old := range w.seen {
		now, err := os.Stat(w.files[i].Real)
		if err == nil && (old == nil || !os.SameFile(old, now) || old.Size() != now.Size() || !old.ModTime().Equal(now.ModTime())) {
			w.seen[i] = now
			maskFiles(w.masker, &workspace.Access{Hidden: w.files[i : i+1]})
		}
	}
	return w.to.Write(p)
}
