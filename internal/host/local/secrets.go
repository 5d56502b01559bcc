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
}

type secretFile struct {
	name  string     // its path in the workspace, or "" for one of git's config files
	stamp host.Stamp // when it was last read, if that was settled
}

// newSecrets starts from what another host knows, which may be nil. A fork needs the values of the files that it lacks.
func newSecrets(origin *mask.Masker) *secrets {
	return &secrets{Masker: mask.Joined(origin), files: map[string]secretFile{}}
}

// learn reads the secret files that a survey found, and git's config.
func (s *secrets) learn(found *host.Access) {
	s.mu.Lock()
	watch := func(path, name string) { s.files[path] = secretFile{name, s.files[path].stamp} }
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
		if file.name == "" {
			s.AddEmbedded(content)
		} else {
			s.AddFile(file.name, content)
		}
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
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		secret := mask.IsSecret(name, value) || value != "" && slices.Contains(rules.Keys, value)
		if secret {
			h.secrets.AddVariable(name, value)
		}
		h.secrets.AddEmbedded(value)
		if slices.Contains(pass, name) || !secret && !altersShell(name) {
			env = append(env, pair)
		}
	}
	return h.inFork(env)
}

// altersShell reports a variable that would make the shell do something other than what was classified.
func altersShell(name string) bool {
	return slices.Contains([]string{"BASH_ENV", "CDPATH", "SHELLOPTS", "BASHOPTS"}, name) || strings.HasPrefix(name, "BASH_FUNC_")
}
