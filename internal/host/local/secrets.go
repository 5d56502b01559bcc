package local

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/textfile"
)

const maxSecretFile = 256 << 10

// secrets knows the values in the host's secret files and variables, however a command may come by them.
type secrets struct {
	*mask.Masker

	mu    sync.Mutex
	files map[string]secretFile // by absolute path
	// isPublic reports a value that is no secret, whatever its name. It is nil until the first survey.
	isPublic func(value string) bool
}

type secretFile struct {
	name  string     // its path in the workspace, or "" for one of git's config files
	stamp host.Stamp // when it was last read, if that was settled
}

// newSecrets starts from what another host knows, which may be nil. A fork needs the values of the files that it lacks.
func newSecrets(origin *mask.Masker) *secrets {
	return &secrets{Masker: mask.Joined(origin), files: map[string]secretFile{}}
}

// learn reads the secret files that a survey found, and git's config. With a nil isPublic, the last one still holds.
func (s *secrets) learn(found *host.Access, isPublic func(value string) bool) {
	s.mu.Lock()
	if isPublic != nil {
		s.isPublic = isPublic
	}
	watch := func(abs, name string) { s.files[abs] = secretFile{name, s.files[abs].stamp} }
	for _, dir := range append([]string{found.Git}, found.Writable...) {
		if dir != "" {
			watch(filepath.Join(dir, "config"), "")
		}
	}
	for _, entry := range slices.Concat(found.Hidden, found.Committed) {
		if entry.Secret && !entry.Dir {
			watch(entry.Real, entry.Path)
		}
	}
	s.mu.Unlock()
	s.refresh()
}

// publicIn returns a test for the values that name a file or a folder, as that of KEY_DIR does. To mask one would hide
// the names of files from the model.
func (h *Host) publicIn(top *host.Folder) func(value string) bool {
	return func(value string) (isName bool) {
		if strings.Contains(h.root.Dir, value) {
			return true
		}
		if _, err := os.Lstat(h.root.Abs(value)); err == nil {
			return true
		}
		if _, err := os.Lstat(value); err == nil && filepath.IsAbs(value) {
			return true
		}
		if mask.IsWordlike(value) {
			top.Walk(".", func(name string, _ *host.Node) bool {
				isName = isName || strings.Contains(name, value)
				return !isName
			})
		}
		return isName
	}
}

// refresh reads again the files that have changed.
func (s *secrets) refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, file := range s.files {
		now := time.Now()
		stamp, err := files.StampAt(path)
		if err != nil || stamp == file.stamp { // one that is missing may come back
			continue
		}
		content, _ := textfile.Decode(textfile.ReadStart(path, maxSecretFile)) // it replaces what it cannot decode
		found := mask.New()
		if file.name == "" {
			found.AddEmbedded(content)
		} else {
			found.AddFile(file.name, content)
		}
		s.Adopt(found, s.isPublic)
		if stamp.Settled(now) {
			s.files[path] = secretFile{file.name, stamp}
		}
	}
}

// A maskedOutput learns the new values of secret files before it passes output on. An editor saves by replacing the
// file, and a command that is already running sees the new one, as the sandbox's cover went with the old.
type maskedOutput struct {
	*mask.Writer
	secrets *secrets
}

// masking returns a writer that keeps the host's secrets, and the keys, from another. Call flush at the end.
func (s *secrets) masking(to io.Writer, keys []string) (_ io.Writer, flush func()) {
	if to == nil {
		return nil, func() {}
	}
	masker := mask.Joined(s.Masker)
	for _, key := range keys {
		masker.AddSecret(key)
	}
	output := maskedOutput{masker.Writer(to), s}
	return output, func() { _ = output.Flush() } // nobody is left to tell
}

func (o maskedOutput) Write(p []byte) (int, error) {
	o.secrets.refresh()
	return o.Writer.Write(p)
}

// environment returns this process's variables as a command may have them, and learns the values of those that it may not.
func (h *Host) environment(rules host.Rules, pass []string) (env []string) {
	found := mask.New()
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		secret := mask.IsSecret(name, value) || value != "" && slices.Contains(rules.Keys, value)
		if secret {
			found.AddVariable(name, value)
		}
		found.AddEmbedded(value)
		if slices.Contains(pass, name) || !secret && !altersShell(name) {
			env = append(env, pair)
		}
	}
	h.secrets.Adopt(found, h.publicIn(nil))
	return h.inFork(env)
}

// altersShell reports a variable that would make the shell do something other than what was classified.
func altersShell(name string) bool {
	return slices.Contains([]string{"BASH_ENV", "CDPATH", "SHELLOPTS", "BASHOPTS"}, name) || strings.HasPrefix(name, "BASH_FUNC_")
}
