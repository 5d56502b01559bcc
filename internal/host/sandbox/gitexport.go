package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/architect-sdk/architect/internal/host/git"
)

// values holds the settings of a config file by their keys. In a list of changes, a key with none is removed.
type values map[string][]string

func valuesOf(config git.Config) values {
	all := values{}
	for _, setting := range config {
		all[setting.Key] = append(all[setting.Key], setting.Value)
	}
	return all
}

// changesTo returns what turns v into other.
func (v values) changesTo(other values) values {
	changes := values{}
	for _, side := range []values{v, other} {
		for key := range side {
			if !slices.Equal(v[key], other[key]) {
				changes[key] = other[key]
			}
		}
	}
	return changes
}

// applyTo returns a config with these changes.
func (v values) applyTo(config git.Config) git.Config {
	config = slices.DeleteFunc(slices.Clone(config), func(s git.Setting) bool {
		_, changed := v[s.Key]
		return changed
	})
	for _, key := range slices.Sorted(maps.Keys(v)) {
		for _, value := range v[key] {
			config = append(config, git.Setting{Key: key, Value: value})
		}
	}
	return config
}

// A border decides which changes to a repository's config may leave the sandbox: upstreams, new remotes and the
// registration of submodules. Any other could run a program or redirect a push.
type border struct {
	// users is the config that the user's git has, and added the remotes in it that the session's commands made.
	users values
	added map[string]bool
	// first is the repository's config when the session first saw it.
	first values
}

var remoteName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w[\w.-]*$`) })

// sort splits changes into those that may leave and those that must stay.
func (b *border) sort(changes values) (leave, stay values) {
	leave, stay = values{}, values{}
	keys := slices.Sorted(maps.Keys(changes))
	slices.Reverse(keys) // remotes come before the branches that name them
	for _, key := range keys {
		section, name, _ := git.Setting{Key: key}.Parts()
		if !b.admits(key, changes[key]) {
			stay[key] = changes[key]
			continue
		}
		leave[key] = changes[key]
		if section == "remote" {
			b.added[name] = true
		}
	}
	// Half an upstream would pair a branch with the wrong remote.
	for key := range stay {
		if branch, ok := strings.CutSuffix(key, ".remote"); ok && leave[branch+".merge"] != nil {
			stay[branch+".merge"] = leave[branch+".merge"]
			delete(leave, branch+".merge")
		}
	}
	return leave, stay
}

func (b *border) admits(key string, all []string) bool {
	setting := git.Setting{Key: key}
	section, subject, name := setting.Parts()
	if !setting.IsState() || strings.ContainsFunc(key, unicode.IsControl) {
		return false
	}
	if section == "remote" && (!remoteName().MatchString(subject) || b.hasRemote(subject) && !b.added[subject]) {
		return false
	}
	return !slices.ContainsFunc(all, func(value string) bool { return !b.admitsValue(key, subject, name, value) })
}

func (b *border) admitsValue(key, subject, name, value string) bool {
	if value == "" || value[0] == '-' || strings.ContainsFunc(value, unicode.IsControl) {
		return false
	}
	switch name {
	case "url":
		return isPlainAddress(value)
	case "fetch":
		_, to, _ := strings.Cut(value, ":")
		return strings.HasPrefix(to, "refs/remotes/"+subject+"/")
	case "remote": // a branch that had an upstream keeps pushing to a remote that the user chose
		return value == "." || b.added[value] && b.first[key] == nil || !b.added[value] && b.hasRemote(value)
	}
	return true
}

func (b *border) hasRemote(name string) bool {
	for key := range b.users {
		if section, subject, _ := (git.Setting{Key: key}).Parts(); section == "remote" && subject == name {
			return true
		}
	}
	return false
}

// isPlainAddress reports a path, or an address that git reaches itself. For any other it runs a helper of that name.
func isPlainAddress(url string) bool {
	if scheme, _, ok := strings.Cut(url, "://"); ok {
		return slices.Contains([]string{"https", "http", "ssh", "git", "file", "git+ssh"}, scheme)
	}
	return !strings.Contains(url, "::")
}

// writeConfig makes changes in a repository's config file, under git's own lock. It writes the file in place, because
// to replace it would take it out from under the covers of running jobs.
func writeConfig(file string, changes values) error {
	lock := file + ".lock"
	if err := takeLock(lock); err != nil {
		return err
	}
	defer os.Remove(lock)
	scratch, err := os.MkdirTemp("", git.ScratchPrefix+"config-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	content, err := readRegular(file)
	if err != nil {
		return err
	}
	draft := scratch + "/config"
	if err := os.WriteFile(draft, content, 0o600); err != nil {
		return err
	}
	present := valuesOf(git.ReadConfig(draft))
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(changes))) { // git's usual order: url before fetch
		var steps [][]string
		if present[key] != nil {
			steps = append(steps, []string{"--unset-all", "--", key})
		}
		for _, value := range changes[key] {
			steps = append(steps, []string{"--add", "--", key, value})
		}
		for _, step := range steps {
			if _, err := git.Text(context.Background(), scratch, "", append([]string{"config", "--file", draft}, step...)...); err != nil {
				return err
			}
		}
	}
	if content, err = os.ReadFile(draft); err != nil {
		return err
	}
	return overwrite(file, content)
}

func takeLock(name string) error {
	for deadline := time.Now().Add(time.Second); ; time.Sleep(10 * time.Millisecond) {
		file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return file.Close()
		}
		if !errors.Is(err, fs.ErrExist) || time.Now().After(deadline) {
			return err
		}
	}
}
