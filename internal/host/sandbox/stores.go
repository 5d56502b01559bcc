package sandbox

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/textfile"
)

// A store is a folder in which a toolchain keeps what it has downloaded, built or installed for the user.
// None holds a credential: where a tool keeps one close by, the stores are the folders beside it.
type store struct {
	path string
	use  use
}

// use says what a store is good for when it cannot be written, as without an overlay.
type use uint8

const (
	useless   use = iota // the tool fails, or ignores it
	downloads            // it serves until the tool must download more
	programs             // it holds installed tools, which cannot be made again at once
)

// folders are those that toolchains keep their stores in.
type folders struct {
	home, cache, data, state, config string
	// java is the home folder of the user's account, as Java ignores $HOME.
	java                  string
	cargo, gradle, goPath string
}

func userFolders() folders {
	var f folders
	f.home, _ = os.UserHomeDir()   // without one, no store has an absolute path
	f.cache, _ = os.UserCacheDir() // the same
	f.data = variable("XDG_DATA_HOME", f.home, ".local/share")
	f.state = variable("XDG_STATE_HOME", f.home, ".local/state")
	f.config = variable("XDG_CONFIG_HOME", f.home, ".config")
	f.java = f.home
	if account, err := user.Current(); err == nil {
		f.java = account.HomeDir
	}
	f.cargo = variable("CARGO_HOME", f.home, ".cargo")
	f.gradle = variable("GRADLE_USER_HOME", f.java, ".gradle")
	f.goPath = goPaths()[0]
	return f
}

// variable returns the folder that a variable names, or else the usual one.
func variable(name, dir, usual string) string {
	if chosen := os.Getenv(name); filepath.IsAbs(chosen) {
		return filepath.Clean(chosen)
	}
	return filepath.Join(dir, usual)
}

func (f folders) goCache() string {
	return cmp.Or(goEnv("GOCACHE"), filepath.Join(f.cache, "go-build"))
}

func (f folders) goModules() string {
	return cmp.Or(goEnv("GOMODCACHE"), filepath.Join(f.goPath, "pkg/mod"))
}

func (f folders) npm() string {
	return variable("npm_config_cache", variable("NPM_CONFIG_CACHE", f.home, ".npm"), "")
}

func (f folders) pnpm() string { return variable("PNPM_HOME", f.data, "pnpm") }

// pnpmStore follows the setting in each of the places where some version of pnpm looks for it.
func (f folders) pnpmStore() string {
	chosen := cmp.Or(
		os.Getenv("pnpm_config_store_dir"), os.Getenv("npm_config_store_dir"), settingIn(filepath.Join(f.config, "pnpm/config.yaml"), "storeDir:"),
		settingIn(f.npmrc(), "store-dir="), settingIn(filepath.Join(f.config, "pnpm/rc"), "store-dir="),
	)
	if rest, ok := strings.CutPrefix(chosen, "~/"); ok {
		return filepath.Join(f.home, rest)
	}
	return cmp.Or(chosen, filepath.Join(f.pnpm(), "store"))
}

func (f folders) npmrc() string {
	return variable("npm_config_userconfig", variable("NPM_CONFIG_USERCONFIG", f.home, ".npmrc"), "")
}

// stores lists the known stores, whether or not the user has them.
func (f folders) stores() (all []store) {
	add := func(use use, dir, names string) {
		for _, name := range below(dir, names) {
			all = append(all, store{name, use})
		}
	}
	named := func(use use, name, dir, usual string) { add(use, variable(name, dir, usual), ".") }

	add(useless, f.goCache(), ".")
	add(downloads, f.goModules(), ".")
	add(useless, f.goPath, "pkg/sumdb")
	add(programs, cmp.Or(goEnv("GOBIN"), filepath.Join(f.goPath, "bin")), ".")
	add(useless, f.cache, "golangci-lint staticcheck")

	add(downloads, f.cargo, "registry git")
	add(programs, f.cargo, "bin")
	named(programs, "RUSTUP_HOME", f.home, ".rustup")
	add(useless, os.Getenv("CARGO_TARGET_DIR"), ".")

	add(useless, f.npm(), "_cacache _npx")
	add(useless, f.pnpm(), ".")
	add(useless, f.pnpmStore(), ".")
	add(useless, f.cache, "pnpm node-gyp typescript deno/npm deno/remote")
	named(useless, "YARN_CACHE_FOLDER", f.cache, "yarn")
	if os.Geteuid() == 0 { // Yarn 1 gives root another home folder
		add(useless, "/usr/local/share", ".cache/yarn")
	}
	named(useless, "YARN_GLOBAL_FOLDER", f.home, ".yarn/berry")
	add(useless, f.data, "yarn/berry")
	named(downloads, "COREPACK_HOME", f.cache, "node/corepack")
	add(useless, f.home, ".bun/install/cache")
	named(programs, "PLAYWRIGHT_BROWSERS_PATH", f.cache, "ms-playwright")
	add(programs, f.cache, "puppeteer Cypress")

	named(useless, "PIP_CACHE_DIR", f.cache, "pip")
	named(useless, "UV_CACHE_DIR", f.cache, "uv")
	named(programs, "UV_PYTHON_INSTALL_DIR", f.data, "uv/python")
	named(useless, "UV_TOOL_DIR", f.data, "uv/tools")
	named(downloads, "PRE_COMMIT_HOME", f.cache, "pre-commit")
	add(useless, f.cache, "pypoetry pdm pipx virtualenv")
	add(useless, f.data, "virtualenv")
	add(useless, f.data, "pipx/venvs pipx/shared")
	add(programs, f.home, ".local/bin .local/lib")

	add(downloads, f.java, ".m2/repository .m2/wrapper")
	add(useless, f.gradle, "caches wrapper jdks")
	add(useless, f.java, ".ivy2/cache .sbt/boot")
	add(useless, f.cache, "coursier")

	named(downloads, "NUGET_PACKAGES", f.home, ".nuget/packages")
	named(useless, "CCACHE_DIR", f.cache, "ccache")
	named(useless, "SCCACHE_DIR", f.cache, "sccache")
	add(useless, f.cache, "zig composer/files")
	add(useless, f.home, ".ccache .conan2/p .hex/packages")
	add(downloads, f.home, ".pub-cache/hosted")
	add(programs, f.home, ".gem/ruby")
	add(programs, f.data, "gem/ruby")
	return all
}

func goPaths() []string {
	home, _ := os.UserHomeDir()
	return filepath.SplitList(cmp.Or(goEnv("GOPATH"), filepath.Join(home, "go")))
}

// goEnv returns a setting of the go command without the cost of running it.
func goEnv(name string) string {
	config, err := os.UserConfigDir()
	if value := os.Getenv(name); value != "" || err != nil {
		return value
	}
	return settingIn(filepath.Join(config, "go", "env"), name+"=")
}

// settingIn returns the value on a file's first line that starts with a key. The key ends in its separator.
func settingIn(file, key string) string {
	name, separator := key[:len(key)-1], key[len(key)-1:]
	for line := range strings.Lines(readSettings(file)) {
		if found, value, ok := strings.Cut(line, separator); ok && strings.TrimSpace(found) == name {
			return strings.Trim(strings.TrimSpace(value), `"'`)
		}
	}
	return ""
}

// readSettings returns the text of a small file, or "".
func readSettings(file string) string {
	content, _ := textfile.Decode(textfile.ReadStart(file, 1<<16)) // it replaces what it cannot decode
	return content
}
