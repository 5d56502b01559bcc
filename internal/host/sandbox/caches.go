package sandbox

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/textfile"
)

const (
	unusedCacheLife = 30 * 24 * time.Hour
	ownerFile       = "workspace" // names the workspace that a cache belongs to; its time is that of the last use
)

// openCache returns the folder in which a workspace's commands keep their build caches. No other workspace's commands
// see it, so none can plant code for another.
func (b *box) openCache(workspace string, session *Session) string {
	all := b.config.CacheDir
	if user, err := os.UserCacheDir(); all == "" && err == nil {
		all = filepath.Join(user, "architect", "commands-v1")
	}
	own := filepath.Join(all, fmt.Sprintf("%.8x", sha256.Sum256([]byte(workspace))))
	if all != "" && !exists(own) {
		pruneCaches(all)
	}
	cache := filepath.Join(own, "cache")
	if all == "" || within(disk.RealPath(all), workspace) || os.MkdirAll(cache, 0o700) != nil || markUsed(filepath.Join(own, ownerFile), workspace) != nil {
		cache = filepath.Join(session.dir, "cache")
		_ = os.MkdirAll(cache, 0o700) // a tool that needs it will say so
	}
	return disk.RealPath(cache)
}

// markUsed renews the time of a cache's owner file. Writing the file again for each command would cost a flush to disk.
func markUsed(owner, workspace string) error {
	if now := time.Now(); os.Chtimes(owner, now, now) == nil {
		return nil
	}
	return os.WriteFile(owner, []byte(workspace), 0o600)
}

// pruneCaches removes the caches that are long unused, and sooner those whose workspace is gone.
func pruneCaches(all string) {
	entries, _ := os.ReadDir(all) // there may be none yet
	for _, entry := range entries {
		owner := filepath.Join(all, entry.Name(), ownerFile)
		info, err := os.Stat(owner)
		if err != nil {
			continue
		}
		if idle := time.Since(info.ModTime()); idle > unusedCacheLife || idle > time.Hour && !exists(string(textfile.ReadStart(owner, 4096))) {
			disk.RemoveAll(filepath.Dir(owner))
		}
	}
}

// useCaches points each toolchain at the workspace's own cache, unless the user made its usual one writable.
// It returns the user's downloads, which commands may read. Online says that they can download more.
func (p *policy) useCaches(online bool) (readable []string) {
	home, _ := os.UserHomeDir()
	user, _ := os.UserCacheDir()
	shared := func(dir string) bool { return filepath.IsAbs(dir) && withinAny(disk.RealPath(dir), p.writable) }
	for _, cache := range []struct{ variable, usual, own string }{
		{"GOCACHE", cmp.Or(goEnv("GOCACHE"), filepath.Join(user, "go-build")), "go-build"},
		{"npm_config_cache", filepath.Join(home, ".npm"), "npm"},
		{"pnpm_config_store_dir", filepath.Join(home, ".local/share/pnpm/store"), "pnpm-store"},
		{"YARN_GLOBAL_FOLDER", filepath.Join(home, ".yarn/berry"), "yarn-berry"},
		{"PIP_CACHE_DIR", filepath.Join(user, "pip"), "pip"},
		{"UV_CACHE_DIR", filepath.Join(user, "uv"), "uv"},
		{"GRADLE_USER_HOME", filepath.Join(home, ".gradle"), "gradle"},
		{"XDG_CACHE_HOME", user, "."},
	} {
		if usual := cmp.Or(os.Getenv(cache.variable), cache.usual); shared(usual) {
			p.setenv(cache.variable, usual)
		} else {
			p.setenv(cache.variable, filepath.Join(p.cache, cache.own))
		}
	}
	if target := os.Getenv("CARGO_TARGET_DIR"); filepath.IsAbs(target) && !shared(target) {
		p.setenv("CARGO_TARGET_DIR", filepath.Join(p.cache, "cargo-target"))
	}
	// Browsers are installed in the user's cache folder, and the user may have made other parts of it writable.
	browsers := existing(below(user, "ms-playwright puppeteer Cypress"))
	for _, name := range append(browsers, p.writable...) {
		if filepath.Dir(name) == disk.RealPath(user) {
			p.linkInCache(name, filepath.Base(name))
		}
	}

	// Offline, a command reads the user's downloads in place. Once it can download, it needs a copy of its own.
	needsOwn := func(usual, own string) bool {
		return !shared(usual) && (online || !exists(usual) || exists(filepath.Join(p.cache, own)))
	}
	modules := cmp.Or(goEnv("GOMODCACHE"), filepath.Join(goPaths()[0], "pkg/mod"))
	if needsOwn(modules, "go/pkg/mod/cache/download") {
		p.setenv("GOPATH", filepath.Join(p.cache, "go"))
		p.setenv("GOMODCACHE", filepath.Join(p.cache, "go/pkg/mod"))
		if exists(modules) {
			p.setenv("GOPROXY", withGoMirror(cmp.Or(goEnv("GOPROXY"), "https://proxy.golang.org,direct"), modules, online))
		}
	}
	cargo := cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo"))
	if needsOwn(filepath.Join(cargo, "registry"), "cargo/registry") {
		p.setenv("CARGO_HOME", filepath.Join(p.cache, "cargo"))
		if config := filepath.Join(cargo, "config.toml"); exists(config) {
			p.linkInCache(config, "cargo/config.toml")
		}
	}
	maven := filepath.Join(home, ".m2/repository")
	if needsOwn(maven, "maven") && !strings.ContainsAny(p.cache+maven, " \t") { // Maven splits its options at spaces
		p.appendEnv("MAVEN_OPTS", "-Dmaven.repo.local="+filepath.Join(p.cache, "maven")+" -Dmaven.repo.local.tail="+maven)
	}
	// Maven prints two lines for each download, which would push its errors out of the result.
	p.appendEnv("MAVEN_OPTS", "-Dorg.slf4j.simpleLogger.log.org.apache.maven.cli.transfer.Slf4jMavenTransferListener=warn")
	gradle := filepath.Join(cmp.Or(os.Getenv("GRADLE_USER_HOME"), filepath.Join(home, ".gradle")), "caches")
	if !shared(gradle) && exists(filepath.Join(gradle, "modules-2")) {
		p.setenv("GRADLE_RO_DEP_CACHE", gradle)
	}
	return append(append(browsers, modules, maven, filepath.Join(gradle, "modules-2")), below(cargo, "registry git")...)
}

// withGoMirror adds the user's module cache to a GOPROXY list. Online it follows the first proxy, as its lists of
// versions may be old.
func withGoMirror(list, modules string, online bool) string {
	mirror := (&url.URL{Scheme: "file", Path: filepath.Join(modules, "cache/download")}).String()
	end := strings.IndexAny(list+",", ",|")
	if !online || list[:end] == "off" || list[:end] == "direct" {
		return mirror + "," + list
	}
	return list[:end] + "|" + mirror + list[end:] + "," + list[:end] // the last gives its own error, and not the mirror's
}

// linkInCache makes a link in the cache. Commands write there, so it follows none of their links out of it.
func (p *policy) linkInCache(target, name string) {
	if root, err := os.OpenRoot(p.cache); err == nil {
		_ = root.MkdirAll(filepath.Dir(name), 0o700)
		_ = root.Symlink(target, name) // it may be there already
		root.Close()
	}
}

func goPaths() []string {
	home, _ := os.UserHomeDir()
	return filepath.SplitList(cmp.Or(goEnv("GOPATH"), filepath.Join(home, "go")))
}

// goEnv returns a setting of the go command without the cost of running it.
func goEnv(name string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	config, _ := os.UserConfigDir()
	for line := range strings.Lines(string(textfile.ReadStart(filepath.Join(config, "go", "env"), 1<<16))) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), name+"="); ok && config != "" {
			return value
		}
	}
	return ""
}
