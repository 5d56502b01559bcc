package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/mask"
)

// toolchains is what a session finds out once about the system and the user's tools. The paths are real ones.
type toolchains struct {
	// paths are the system and its programs, and links the links by which they and the stores are known.
	paths []string
	links map[string]string
	// besideHome is paths for a sandbox with a private home, which has its own folder in the place of one such as ~/.cargo.
	besideHome []string
	// withCredentials holds the files of settings that were left out of paths.
	withCredentials []string

	folders folders
	stores  []store // sorted
	// roots and open are as in a [home].
	roots, open []string
	// npmrc and pnpmrc are copies of those files of the user's, without credentials. The first may be "".
	npmrc, pnpmrc string
}

// findToolchains keeps its copies of files in dir.
func findToolchains(project, dir string) (*toolchains, error) {
	t := &toolchains{folders: userFolders()}
	var all []string
	for _, home := range homes() {
		all = append(all, below(home, settings)...)
	}
	t.withCredentials = slices.DeleteFunc(all, func(name string) bool { return !holdsCredential().MatchString(readSettings(name)) })
	spelled := slices.DeleteFunc(installed(project), func(name string) bool { return slices.Contains(t.withCredentials, name) })
	t.paths = existing(spelled)
	t.links = linksTo(append(spelled, t.findStores(project)...))
	for _, name := range t.paths {
		if slices.Contains(t.open, name) {
			t.besideHome = append(t.besideHome, subfolders(name)...)
		} else {
			t.besideHome = append(t.besideHome, name)
		}
	}
	return t, t.copyNodeSettings(dir)
}

// findStores returns the stores' and the roots' paths as they are spelled.
func (t *toolchains) findStores(project string) (spelled []string) {
	f, v := t.folders, view{apart: append(existing(homes()), project)}
	for _, s := range f.stores() {
		if !v.holdsApart(s.path) {
			spelled, t.stores = append(spelled, s.path), append(t.stores, store{disk.RealPath(s.path), s.use})
		}
	}
	slices.SortFunc(t.stores, func(a, b store) int { return strings.Compare(a.path, b.path) })
	var usual []string
	for _, dir := range append(homes(), f.cache, f.data, f.state, f.config, f.cargo, f.gradle, f.goPath, f.npm()) {
		if filepath.IsAbs(dir) && !within("/tmp", disk.RealPath(dir)) {
			spelled, usual = append(spelled, dir), append(usual, disk.RealPath(dir))
		}
	}
	t.roots = outermost(slices.Sorted(slices.Values(usual)))
	for _, s := range t.stores {
		if !withinAny(s.path, t.roots) && !exists(s.path) {
			t.roots = append(t.roots, s.path)
		}
		usual = append(usual, filepath.Dir(s.path))
	}
	for _, dir := range slices.Concat(usual, t.roots) {
		for ; withinAny(dir, t.roots); dir = filepath.Dir(dir) {
			t.open = append(t.open, dir)
		}
	}
	slices.Sort(t.open)
	t.open = slices.Compact(t.open)
	return spelled
}

// withoutStoresIn returns a copy that lacks the stores in some folders.
func (t *toolchains) withoutStoresIn(dirs []string) *toolchains {
	rest := *t
	rest.stores = slices.DeleteFunc(slices.Clone(t.stores), func(s store) bool { return withinAny(s.path, dirs) })
	return &rest
}

func subfolders(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // what cannot be listed is not shown
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, filepath.Join(dir, entry.Name()))
		}
	}
	return names
}

func (t *toolchains) copyNodeSettings(dir string) error {
	if exists(t.folders.npmrc()) {
		t.npmrc = filepath.Join(dir, "npmrc")
		if err := os.WriteFile(t.npmrc, []byte(withoutLogins(readSettings(t.folders.npmrc()))), 0o600); err != nil {
			return err
		}
	}
	// pnpm cannot link from one mount to another. Unless its store is named, it then makes a new one in the workspace,
	// and takes the user's node_modules for someone else's. Only this file can name it without a warning from npm.
	t.pnpmrc = filepath.Join(dir, "pnpmrc")
	content := withoutLogins(readSettings(filepath.Join(t.folders.config, "pnpm/rc"))) + "store-dir=" + t.folders.pnpmStore() + "\n"
	return os.WriteFile(t.pnpmrc, []byte(content), 0o600)
}

// withoutLogins keeps those lines of an .npmrc file that are settings and hold no credential.
func withoutLogins(content string) string {
	var kept strings.Builder
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		name, value, isSetting := strings.Cut(line, "=")
		isForOneHost := strings.Contains(name, "//")
		isComment := strings.IndexAny(line, "#;") == 0
		isLogin := mask.IsSecretVariable(name) || holdsCredential().MatchString(line) || slices.Contains([]string{"otp", "cert"}, strings.TrimSpace(name))
		if isSetting && !isForOneHost && !isComment && !isLogin && !strings.Contains(value, "${") {
			kept.WriteString(line + "\n")
		}
	}
	return kept.String()
}

// tuneToolchains gives the tools the settings with which they work in a sandbox as they do outside.
func (p *policy) tuneToolchains(user *toolchains) {
	if user.npmrc != "" {
		p.setenv("NPM_CONFIG_USERCONFIG", user.npmrc)
		p.setenv("npm_config_userconfig", user.npmrc)
	}
	if store := user.folders.pnpmStore(); p.home.serves(disk.RealPath(store)) {
		p.setenv("pnpm_config_store_dir", store)
	}
	if file := disk.RealPath(filepath.Join(user.folders.config, "pnpm/rc")); p.home != nil && withinAny(file, p.home.roots) {
		p.standIns = append(p.standIns, mount{"--ro-bind", user.pnpmrc, file})
	}
	if p.home != nil { // uv cannot link from its cache either, and would warn of that each time
		p.setenv("UV_LINK_MODE", "copy")
	}
	// Maven prints two lines for each download, which would push its errors out of the result.
	p.appendEnv("MAVEN_OPTS", "-Dorg.slf4j.simpleLogger.log.org.apache.maven.cli.transfer.Slf4jMavenTransferListener=warn")
	// A daemon would do the work of later commands in the sandbox of the first.
	p.appendEnv("GRADLE_OPTS", "-Dorg.gradle.daemon=false")
}
