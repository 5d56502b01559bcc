package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/git"
)

// privateGit holds a session's own copies of the files that decide which programs git runs: each repository's config
// and its hooks. Under bubblewrap, commands change those copies and never the user's. After each command, the few
// settings that a [border] admits are written to the real config.
//
// git replaces its config by renaming a new file, which fails on a mount. But it follows a link first. So a link is
// mounted on the real file, and leads to the copy, in a folder that commands can write.
type privateGit struct {
	dir string

	mu      sync.Mutex
	configs map[string]*privateConfig // by the real path
	hooks   map[string]*privateHooks  // the same
	exposed exposedGit
	made    map[string]madePlace // the same
	// shared is the text of the file madeConfig.
	shared string
}

const (
	// configsSeenAt is where a command sees the copies. Each sandbox has a /dev of its own.
	configsSeenAt = "/dev/git"
	globalConfig  = "global"
	maxConfig     = 1 << 20 // bytes
	mostListed    = 500     // bytes of names in a warning
)

func newPrivateGit(dir string) *privateGit {
	return &privateGit{dir: dir, configs: map[string]*privateConfig{}, hooks: map[string]*privateHooks{}, made: map[string]madePlace{}}
}

func (g *privateGit) configDir() string { return filepath.Join(g.dir, "configs") }

type privateConfig struct {
	border
	original, copy string
	// base is the real file, and seen the copy, when they were last compared.
	base []byte
	seen values
	// own holds the changes that stay in the sandbox.
	own values
}

func (g *privateGit) config(original string) *privateConfig {
	if g.configs[original] == nil {
		c := &privateConfig{original: original, copy: filepath.Join(g.configDir(), nameFor(original)), own: values{}}
		c.added, c.first = map[string]bool{}, valuesOf(git.ReadConfig(original))
		g.configs[original] = c
	}
	return g.configs[original]
}

// update brings the copy up to date with the real file, which the user or an undo may have changed.
func (c *privateConfig) update() error {
	content, err := readRegular(c.original)
	if err != nil || c.seen != nil && bytes.Equal(content, c.base) {
		return err
	}
	c.base = content
	if len(c.own) > 0 {
		content = []byte(c.own.applyTo(git.ParseConfig(string(content))).String())
	}
	c.seen = valuesOf(git.ParseConfig(string(content)))
	return replaceIn(filepath.Dir(c.copy), filepath.Base(c.copy), content)
}

// collect takes what commands have changed in the copy, and returns the keys that stay in the sandbox.
func (c *privateConfig) collect() (stayed []string, err error) {
	content, err := readRegular(c.copy)
	if err != nil || c.seen == nil { // a command has removed it, so the next one gets a new copy
		c.seen = nil
		return nil, nil //nolint:nilerr // that is no fault of the real config
	}
	now := valuesOf(git.ParseConfig(string(content)))
	changes := c.seen.changesTo(now)
	c.seen = now
	stay, err := c.export(changes)
	for key := range changes {
		delete(c.own, key)
	}
	maps.Copy(c.own, stay)
	return slices.Collect(maps.Keys(stay)), err
}

// export writes to the real config those changes that may leave the sandbox, and returns the others.
func (c *privateConfig) export(changes values) (stay values, err error) {
	if len(changes) == 0 {
		return nil, nil
	}
	dir := filepath.Dir(c.original)
	c.users = valuesOf(git.Repository{Dir: dir, Common: dir}.Settings())
	leave, stay := c.sort(changes)
	if len(leave) == 0 || filepath.Base(c.original) != "config" { // undo does not cover a worktree's own file
		return changes, nil
	}
	if err := writeConfig(c.original, leave); err != nil {
		return changes, err
	}
	return stay, nil
}

// A gitWork is one command's use of the session's [privateGit].
type gitWork struct {
	*privateGit
	policy *policy
	access *host.Access
	// configs and hooks are the real paths of which the command has a copy.
	covers, hookFolders []string
	// openConfigs and openHooks are those that the sandbox cannot keep the command from writing.
	openConfigs, openHooks []string
	// changedHooks says that it wrote in one of openHooks, which fails it as any protected file does.
	changedHooks bool
	// aside is the folder for what is replaced.
	aside string
	// checkouts is [Command.Checkouts], and known holds the places that need no cleaning.
	checkouts   func() []string
	known       []gitPlace
	knownStamps []controlStamps
	// kept names what stays in the sandbox, and dropped what was taken back. They and faults have not been reported yet.
	kept, dropped []string
	faults        []error
}

// begin gives a command the copies. What cannot be copied stays read-only.
func (g *privateGit) begin(p *policy, command Command, kind host.SandboxKind) *gitWork {
	g.mu.Lock()
	defer g.mu.Unlock()
	w := &gitWork{privateGit: g, policy: p, access: command.Access, aside: p.aside(), checkouts: command.Checkouts}
	if command.ReadOnly {
		w.checkouts = func() []string { return nil }
	}
	w.known = w.guarded(command.open)
	w.stampKnown()
	switch kind {
	case host.Bubblewrap:
		w.mountCopies(command.ReadOnly)
	case host.Landlock:
		w.expose()
	}
	return w
}

func (w *gitWork) mountCopies(readOnly bool) {
	p, option := w.policy, "--bind"
	if readOnly {
		option = "--ro-bind"
	}
	p.standIns = append(p.standIns, mount{option, w.configDir(), configsSeenAt})
	p.setenv("GIT_CONFIG_GLOBAL", configsSeenAt+"/"+globalConfig)
	if p.cache.mounts != nil {
		configs := slices.Concat(w.access.GitConfigs, w.makeWorktreeConfigs())
		failed := p.cache.mounts.cover(configs, p.cache.linkFor)
		for _, original := range configs {
			if !slices.Contains(failed, original) {
				c := w.config(original)
				w.collect(c) // a job may have changed it
				w.faults = append(w.faults, c.update())
				w.covers = append(w.covers, original)
			}
		}
	}
	for _, original := range w.access.GitHooks {
		if hooks := w.hooksOf(original); withinAny(original, p.writable) && hooks.update(p) == nil {
			w.hookFolders = append(w.hookFolders, original)
			p.standIns = append(p.standIns, mount{"--bind", hooks.copy, original})
		}
	}
	p.covered = slices.Concat(w.covers, w.hookFolders)
	p.readOnly = append(p.readOnly, p.covered...) // so that the folders above them cannot be moved
}

// makeWorktreeConfigs makes, empty, each config.worktree that git would read, as only what exists can be covered.
func (w *gitWork) makeWorktreeConfigs() (made []string) {
	for _, name := range w.access.Absent {
		if filepath.Base(name) != "config.worktree" {
			continue
		}
		common := filepath.Dir(name)
		if host.IsWorktreeEntry(common) {
			common = filepath.Dir(filepath.Dir(common))
		}
		if !(git.Repository{Common: common}).Config().IsOn("extensions.worktreeconfig") {
			continue
		}
		file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL, 0o644)
		closeFiles(file)
		if err == nil || errors.Is(err, fs.ErrExist) { // another command may have started meanwhile
			made = append(made, name)
		}
	}
	return made
}

// linkFor returns a link to where commands see the copy of a config.
func (c *cache) linkFor(original string) (string, error) {
	link := filepath.Join(c.workDirs(), nameFor(original))
	err := errors.Join(os.MkdirAll(c.workDirs(), 0o700), os.Symlink(configsSeenAt+"/"+nameFor(original), link))
	if errors.Is(err, fs.ErrExist) {
		return link, nil
	}
	return link, err
}

// keepCovered covers a config again that the user's git has replaced while the command runs.
func (w *gitWork) keepCovered() {
	if len(w.covers) > 0 {
		w.policy.cache.mounts.cover(w.covers, w.policy.cache.linkFor)
	}
}

func (w *gitWork) collect(c *privateConfig) {
	stayed, err := c.collect()
	w.kept, w.faults = append(w.kept, stayed...), append(w.faults, err)
}

// settle lets out of the sandbox what may leave it. It returns notes on the rest for the model, and a warning for the user.
func (w *gitWork) settle() (notes []string, warning string, failed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, original := range w.covers {
		w.collect(w.config(original))
	}
	w.takeBackAll(w.openConfigs)
	warning = w.warningOf(w.cleanAllBut(w.isKnown))
	w.faults = append(w.faults, w.shareMade())
	kept, dropped, faults, aside := w.kept, w.dropped, w.faults, w.aside
	w.kept, w.dropped, w.faults = nil, nil, nil
	for _, original := range w.hookFolders {
		kept = append(kept, w.hooksOf(original).collect()...)
	}
	const why = "Only upstreams, new remotes and submodules reach the user's repository"
	if len(kept) > 0 {
		notes = append(notes, fmt.Sprintf("The sandbox left out of the user's git: %s. %s. The rest holds for your commands in this run", listed(kept), why))
	}
	if len(dropped) > 0 {
		notes = append(notes, fmt.Sprintf("The sandbox left out of the user's git: %s. %s. Give a setting to one command with git -c. What was replaced is in %s",
			listed(dropped), why, aside))
	}
	if err := errors.Join(faults...); err != nil {
		notes = append(notes, "The sandbox could not write git's config or hooks: "+err.Error())
	}
	return notes, warning, w.changedHooks
}

func listed(names []string) string {
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// rootOf opens the writable folder that holds a path, and returns the path within it. A command may have put links on
// the way, which must not lead this process out of that folder.
func (p *policy) rootOf(name string) (files.Root, string, error) {
	i := slices.IndexFunc(p.writable, func(dir string) bool { return within(name, dir) })
	if i < 0 {
		return files.Root{}, "", fs.ErrPermission
	}
	top := p.writable[i]
	if top == name {
		top = filepath.Dir(name)
	}
	root, err := files.Open(top)
	return root, strings.TrimPrefix(name, top+"/"), err
}

// replace puts a new file in the place of whatever is at a path in a writable folder.
func (p *policy) replace(name string, content []byte) error {
	root, inside, err := p.rootOf(name)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(inside), 0o755); err != nil {
		return err
	}
	return replaceAt(root.Root, inside, content)
}

func replaceIn(dir, name string, content []byte) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return replaceAt(root, name, content)
}

func replaceAt(root *os.Root, name string, content []byte) error {
	mode, draft := fs.FileMode(0o644), name+".architect"
	if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() {
		mode = info.Mode().Perm()
	} else {
		_ = root.RemoveAll(name) // a rename does not replace a folder
	}
	_ = root.RemoveAll(draft)
	return errors.Join(root.WriteFile(draft, content, mode), root.Rename(draft, name))
}

// readRegular reads a file that a command may have replaced with a link or a pipe.
func readRegular(name string) ([]byte, error) {
	if disk.RealPath(name) != name {
		return nil, files.ErrSpecial
	}
	root, err := os.OpenRoot(filepath.Dir(name))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var content bytes.Buffer
	err = files.Read(root, filepath.Base(name), maxConfig, &content)
	return content.Bytes(), err
}

// overwrite changes a file's content, and keeps it the same file.
func overwrite(name string, content []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Truncate(int64(len(content))), file.Close())
}
