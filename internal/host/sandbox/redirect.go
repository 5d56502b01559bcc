package sandbox

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/disk"
)

// A redirection sends each toolchain whose own folder a command cannot write to one in the cache, through its variable.
// That is all of them under Landlock and on macOS, where nothing can be mounted.
type redirection struct {
	*policy
	user folders
	// online says that the command can download.
	online bool
	dir    string
	used   bool
}

// redirect returns the user's stores that the command may read where they are.
func (p *policy) redirect(user *toolchains, online bool) (readable []string) {
	r := &redirection{policy: p, user: user.folders, online: online, dir: filepath.Join(p.cache.dir, "cache")}
	r.scratch()
	r.golang()
	r.cargoAndJava()
	if !r.used {
		return nil
	}
	_ = os.MkdirAll(r.dir, 0o700) // a tool that needs it will say so
	p.writable = append(p.writable, r.dir)
	for _, s := range user.stores {
		if s.use != useless && !r.canWrite(s.path) {
			readable = append(readable, s.path)
		}
	}
	r.linkStores(user.stores)
	return append(readable, filepath.Join(r.user.gradle, "caches/modules-2"))
}

func (r *redirection) canWrite(dir string) bool {
	resolved := disk.RealPath(dir)
	return !filepath.IsAbs(dir) || withinAny(resolved, r.writable) || r.home.serves(resolved)
}

// own returns a folder in the cache.
func (r *redirection) own(name string) string {
	r.used = true
	return filepath.Join(r.dir, name)
}

// scratch is for the tools that must write in their folder.
func (r *redirection) scratch() {
	for _, tool := range []struct{ variable, usual, own string }{
		{"XDG_CACHE_HOME", r.user.cache, "."},
		{"XDG_DATA_HOME", r.user.data, "xdg-data"},
		{"XDG_STATE_HOME", r.user.state, "xdg-state"},
		{"GOCACHE", r.user.goCache(), "go-build"},
		{"npm_config_cache", filepath.Join(r.user.npm(), "_cacache"), "npm"},
		{"pnpm_config_store_dir", r.user.pnpmStore(), "pnpm-store"},
		{"YARN_GLOBAL_FOLDER", variable("YARN_GLOBAL_FOLDER", r.user.home, ".yarn/berry"), "yarn-berry"},
		{"PIP_CACHE_DIR", variable("PIP_CACHE_DIR", r.user.cache, "pip"), "pip"},
		{"UV_CACHE_DIR", variable("UV_CACHE_DIR", r.user.cache, "uv"), "uv"},
		{"GRADLE_USER_HOME", filepath.Join(r.user.gradle, "caches"), "gradle"},
		{"CARGO_TARGET_DIR", os.Getenv("CARGO_TARGET_DIR"), "cargo-target"},
		{"PNPM_HOME", os.Getenv("PNPM_HOME"), "xdg-data/pnpm"},
	} {
		if !r.canWrite(tool.usual) {
			r.setenv(tool.variable, r.own(tool.own))
		}
	}
}

// needsOwn reports whether a tool must leave the user's downloads. Offline it reads those in place, at the path that
// its builds have recorded. Once it can download, it needs a folder of its own.
func (r *redirection) needsOwn(usual, own string) bool {
	return !r.canWrite(usual) && (r.online || !exists(usual) || exists(filepath.Join(r.dir, own)))
}

func (r *redirection) golang() {
	modules := r.user.goModules()
	if !r.needsOwn(modules, "go/pkg/mod/cache/download") {
		return
	}
	r.setenv("GOPATH", r.own("go"))
	r.setenv("GOMODCACHE", r.own("go/pkg/mod"))
	if exists(modules) {
		r.setenv("GOPROXY", withGoMirror(goEnv("GOPROXY"), modules, r.online))
	}
}

func (r *redirection) cargoAndJava() {
	crates := filepath.Join(r.user.cargo, "registry")
	if fromGit := filepath.Join(r.user.cargo, "git"); !exists(crates) && exists(fromGit) {
		crates = fromGit
	}
	if r.needsOwn(crates, "cargo/registry") {
		r.setenv("CARGO_HOME", r.own("cargo"))
		if config := filepath.Join(r.user.cargo, "config.toml"); exists(config) && !holdsCredential().MatchString(readSettings(config)) {
			r.link(config, "cargo/config.toml", false)
		}
	}
	maven := filepath.Join(r.user.java, ".m2/repository")
	if r.needsOwn(maven, "maven") && !strings.ContainsAny(r.dir+maven, " \t") { // Maven splits its options at spaces
		r.appendEnv("MAVEN_OPTS", "-Dmaven.repo.local="+r.own("maven")+" -Dmaven.repo.local.tail="+maven)
	}
	if caches := filepath.Join(r.user.gradle, "caches"); !r.canWrite(caches) && exists(filepath.Join(caches, "modules-2")) {
		r.setenv("GRADLE_RO_DEP_CACHE", caches)
	}
}

// linkStores makes some of the user's folders appear in the new cache and data folders: those that the user has made
// writable, installed programs, and while the command is offline, downloads.
func (r *redirection) linkStores(stores []store) {
	for own, usual := range map[string]string{".": r.user.cache, "xdg-data": r.user.data} {
		if r.canWrite(usual) {
			continue
		}
		place := func(name string) (string, bool) {
			rest, inside := strings.CutPrefix(name, disk.RealPath(usual)+"/")
			return filepath.Join(own, rest), inside && exists(name)
		}
		for _, s := range stores {
			name, inside := place(s.path)
			switch {
			case !inside || r.canWrite(s.path):
			case s.use == programs, s.use == downloads && !r.online:
				r.link(s.path, name, false)
			default:
				r.unlink(name)
			}
		}
		for _, dir := range r.writable {
			if name, inside := place(dir); inside && dir != r.workspace && dir != r.dir { // a fork lies there too
				r.link(dir, name, true)
			}
		}
	}
}

// link makes a link in the cache, if there is nothing yet or replace is set. Commands write there, so it follows none
// of their links out of it.
func (r *redirection) link(target, name string, replace bool) {
	_ = os.MkdirAll(r.dir, 0o700) // as in redirect
	root, err := os.OpenRoot(r.dir)
	if err != nil {
		return
	}
	defer root.Close()
	if present, _ := root.Readlink(name); replace && present != target {
		_ = root.RemoveAll(name)
	}
	_ = root.MkdirAll(filepath.Dir(name), 0o700)
	_ = root.Symlink(target, name) // it may be there already
}

// unlink removes a link that an earlier command needed.
func (r *redirection) unlink(name string) {
	root, err := os.OpenRoot(r.dir)
	if err != nil {
		return
	}
	defer root.Close()
	if _, err := root.Readlink(name); err == nil {
		_ = root.Remove(name)
	}
}

// withGoMirror adds the user's module cache to a GOPROXY list. Online it follows the first proxy, as its lists of
// versions may be old.
func withGoMirror(list, modules string, online bool) string {
	if list == "" {
		list = "https://proxy.golang.org,direct"
	}
	mirror := (&url.URL{Scheme: "file", Path: filepath.Join(modules, "cache/download")}).String()
	end := strings.IndexAny(list+",", ",|")
	if !online || list[:end] == "off" || list[:end] == "direct" {
		return mirror + "," + list
	}
	return list[:end] + "|" + mirror + list[end:] + "," + list[:end] // the last gives its own error, and not the mirror's
}
