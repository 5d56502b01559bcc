package sandbox

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/disk"
)

// system holds the operating system and the programs that it installs, on Linux and macOS.
const system = `/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /nix /gnu/store /run/current-system
	/var/lib/dpkg /var/lib/rpm /var/lib/ca-certificates /var/cache/fontconfig /home/linuxbrew/.linuxbrew
	/System/Library /System/Cryptexes /System/Volumes/Preboot /Library /Applications /private/var/db /private/var/select`

// managed lists, under the home folder, where version managers keep the toolchains that a shim or a venv leads to.
const managed = `.rustup .pyenv .nvm .sdkman .asdf .volta .rbenv .jdks .tool-versions .local/share/uv/python .local/share/mise .config/mise
	.m2/wrapper .m2/toolchains.xml`

// settings lists, under the home folder, the files that tell toolchains of mirrors and options. One that holds a
// credential is left out.
const settings = `.config/go/env .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .cargo/config.toml .cargo/config .condarc
	.m2/settings.xml`

// locations lists the variables that name a toolchain, or the certificates that it trusts.
const locations = `GOROOT JAVA_HOME MAVEN_HOME M2_HOME GRADLE_HOME RUSTUP_HOME PYENV_ROOT NVM_DIR VIRTUAL_ENV CONDA_PREFIX ANDROID_HOME DOTNET_ROOT
	PLAYWRIGHT_BROWSERS_PATH PIP_FIND_LINKS SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE PIP_CERT NODE_EXTRA_CA_CERTS CARGO_HTTP_CAINFO`

var holdsCredential = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)://[^/\s]+@|token|password|passphrase|secret|authorization|<server>`)
})

// installed returns the system and the toolchains, without any folder that holds the project or a home folder.
// Nothing in the project decides it, since a command could change that.
func installed(project string) []string {
	v := view{project: project, apart: append(existing(homes()), project)}
	for name := range strings.FieldsSeq(system) {
		v.addSystem(name)
	}
	v.add("/etc/resolv.conf") // often a link into /run
	for _, home := range homes() {
		v.add(below(home, managed)...)
		v.add(below(home, settings)...)
	}
	for name := range strings.FieldsSeq(locations) {
		v.add(os.Getenv(name))
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) || within(dir, project) || within(disk.RealPath(dir), project) {
			continue
		}
		v.addPrograms(filepath.Clean(dir))
		if !slices.Contains([]string{"/usr/bin", "/usr/sbin", "/bin", "/sbin"}, dir) {
			v.addLinked(dir)
		}
	}
	return v.paths
}

type view struct {
	project string
	apart   []string // folders that must not be shown as a part of something else
	paths   []string
}

// holdsApart reports whether showing a folder would show the project's neighbours or a home folder.
func (v *view) holdsApart(dir string) bool {
	dir = disk.RealPath(dir)
	return slices.ContainsFunc(v.apart, func(name string) bool { return within(name, dir) || dir == filepath.Join(name, ".local") })
}

func (v *view) add(names ...string) {
	for _, name := range names {
		if _, err := os.Stat(name); err == nil && filepath.IsAbs(name) && !v.holdsApart(name) && !slices.Contains(v.paths, name) {
			v.paths = append(v.paths, name)
		}
	}
}

// addSystem leaves out the branch that the project is in, such as /usr/src, and the checkouts beside it.
func (v *view) addSystem(dir string) {
	if !v.holdsApart(dir) {
		v.add(dir)
		return
	}
	entries, _ := os.ReadDir(dir) // what cannot be listed is not shown
	for _, entry := range entries {
		if name := filepath.Join(dir, entry.Name()); !exists(filepath.Join(name, ".git")) {
			v.add(name)
		}
	}
}

// addPrograms adds a folder of programs and the installation that it belongs to.
func (v *view) addPrograms(dir string) {
	v.add(dir)
	top := filepath.Dir(dir)
	switch {
	case !slices.Contains([]string{"bin", "sbin", "shims"}, filepath.Base(dir)), slices.Contains(v.apart, disk.RealPath(top)):
	case filepath.Base(top) == ".local":
		v.add(below(top, "lib")...)
	case slices.Contains(goPaths(), top) || filepath.Base(top) == "go" && !exists(filepath.Join(top, "VERSION")): // its src holds checkouts
	case v.holdsApart(top):
		v.add(below(top, "lib lib64 libexec include share etc")...)
	default:
		v.add(top)
	}
}

// addLinked adds what the links in a folder of programs lead to, as pipx and npm install them.
func (v *view) addLinked(dir string) {
	entries, _ := os.ReadDir(dir) // PATH may name a folder that is not there
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			continue
		}
		link := filepath.Join(dir, entry.Name())
		target := disk.RealPath(link)
		if _, err := exec.LookPath(target); err != nil || within(target, v.project) || filepath.Dir(target) == dir {
			continue
		}
		v.add(link)
		if modules, _, ok := strings.Cut(target, "/node_modules/"); ok {
			v.add(modules + "/node_modules")
		} else if filepath.Base(filepath.Dir(target)) == "bin" {
			v.addPrograms(filepath.Dir(target))
		}
	}
}

// linksTo finds the links on the way to each path, and returns what each one says, by where it is.
func linksTo(paths []string) map[string]string {
	links, seen := map[string]string{}, map[string]bool{}
	var follow func(name string)
	follow = func(name string) {
		for ; !seen[name] && name != filepath.Dir(name); name = filepath.Dir(name) {
			seen[name] = true
			if target, err := os.Readlink(name); err == nil {
				dir := disk.RealPath(filepath.Dir(name))
				if links[filepath.Join(dir, filepath.Base(name))] = target; !filepath.IsAbs(target) {
					target = filepath.Join(dir, target)
				}
				follow(target)
			}
		}
	}
	for _, name := range paths {
		follow(name)
	}
	return links
}

// splitRoot replaces / with what it holds, except for the folders that a sandbox has its own of, and /run with the
// sockets of the machine's services.
func splitRoot(paths []string) []string {
	if slices.Contains(paths, "/") {
		all, _ := filepath.Glob("/*") // the pattern is valid
		paths = append(slices.DeleteFunc(all, func(name string) bool { return name == "/run" }), paths...)
	}
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return slices.Contains([]string{"/", "/tmp", "/dev", "/proc"}, name) })
}
