package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/architect-sdk/architect/internal/secretfile"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A policy is what one command may do. Its paths exist, and are absolute and free of links.
type policy struct {
	workspace string
	temp      string // the command's own
	support   string // files made for the command to read
	network   bool
	writable  []string
	readOnly  []string
	hidden    []workspace.HiddenPath
	env       []string
}

// credentials lie under the home folder.
const credentials = `.architect .ssh .gnupg .aws .azure .kube .docker .oci .netrc .git-credentials .npmrc .pypirc .pgpass .my.cnf .env
	.vault-token .password-store .terraform.d/credentials.tfrc.json .cargo/credentials .cargo/credentials.toml .gem/credentials
	.m2/settings.xml .gradle/gradle.properties .cache/huggingface/token .claude .claude.json .codex .gemini .mozilla
	.config/gcloud .config/gh .config/glab-cli .config/hub .config/op .config/sops .config/rclone .config/git/credentials
	.config/google-chrome .config/chromium .local/share/keyrings .bash_history .zsh_history
	Library/Keychains Library/Cookies`

const systemCredentials = "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssl/private /run/secrets /run/credentials"

// caches lie under the home folder, and cacheNames under the user's cache folder.
const (
	caches     = "go/pkg .npm .cargo/registry .cargo/git .m2/repository .gradle/caches .gradle/wrapper .gradle/native .gradle/daemon .gradle/.tmp"
	cacheNames = "golangci-lint staticcheck pip uv pypoetry yarn pnpm node-gyp ccache sccache"
)

func (s *Sandbox) plan(dir, scratch string, found *workspace.Access, env []string) (*policy, error) {
	p := &policy{workspace: dir, network: s.config.Network, env: append([]string{}, env...), support: scratch}
	p.hidden, p.readOnly = slices.Clone(found.Hidden), slices.Concat(found.ReadOnly, existing(s.config.ReadOnly))
	if found.Git != "" {
		if err := p.guardGit(s.Kind() == Bubblewrap); err != nil {
			return nil, err
		}
	}
	if s.Kind() == Off {
		return p, nil
	}

	p.temp = filepath.Join(scratch, "tmp")
	if err := os.Mkdir(p.temp, 0o700); err != nil {
		return nil, err
	}
	p.env = append(p.env, "TMPDIR="+p.temp, "TMP="+p.temp, "TEMP="+p.temp)
	p.writable = existing(slices.Concat([]string{dir, p.temp}, p.buildCaches(), s.config.Writable))

	private := slices.Concat(s.config.Private, strings.Fields(systemCredentials))
	for _, name := range []string{"ARCHITECT_HOME", "KUBECONFIG", "GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE", "GNUPGHOME"} {
		private = append(private, os.Getenv(name))
	}
	for _, home := range homes() {
		private = append(private, below(home, credentials)...)
	}
	for _, name := range existing(private) {
		if info, err := os.Stat(name); err == nil && name != dir && !slices.ContainsFunc(p.hidden, func(h workspace.HiddenPath) bool { return h.Real == name }) &&
			(info.IsDir() || info.Mode().IsRegular()) {
			p.hidden = append(p.hidden, workspace.HiddenPath{Real: name, Dir: info.IsDir()})
		}
	}
	return p, nil
}

// buildCaches come from the host's environment, not the command's, which a model can add to.
func (p *policy) buildCaches() []string {
	home, _ := os.UserHomeDir()
	cache, _ := os.UserCacheDir()
	goCache := cmp.Or(goEnv("GOCACHE"), filepath.Join(cache, "go-build"))
	if _, err := os.Stat(goCache); err != nil && goCache != "off" {
		// Go cannot build without a cache, and an empty one for each command would cost a full build each time.
		if _, err := exec.LookPath("go"); err != nil || !filepath.IsAbs(goCache) || os.MkdirAll(goCache, 0o755) != nil {
			p.env = append(p.env, "GOCACHE="+filepath.Join(p.temp, "go-build"))
		}
	}
	list := slices.Concat(below(home, caches), below(cache, cacheNames), below(os.Getenv("CARGO_HOME"), "registry git"))
	if gopath := filepath.SplitList(goEnv("GOPATH")); len(gopath) > 0 {
		list = append(list, below(gopath[0], "pkg")...)
	}
	for _, name := range []string{goCache, goEnv("GOMODCACHE"), os.Getenv("npm_config_cache"), os.Getenv("PIP_CACHE_DIR"), os.Getenv("CARGO_TARGET_DIR")} {
		if filepath.IsAbs(name) {
			list = append(list, name)
		}
	}
	return list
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

// guardGit keeps hidden files out of git's diffs, which would otherwise read them from the repository.
// Where such a file is replaced by a blank one, git takes it as unchanged or refuses to add it, so that no commit
// empties it.
func (p *policy) guardGit(blanked bool) error {
	var attributes strings.Builder
	attributes.WriteString(secretfile.GitAttributes())
	escape := strings.NewReplacer(`\`, `?`, `"`, `?`, "[", "?", "\n", "?")
	for _, entry := range p.hidden {
		if entry.Path == "" {
			continue
		}
		pattern, filter := escape.Replace(entry.Path), ""
		if entry.Dir {
			pattern += "/**"
		}
		if !entry.Dir && blanked {
			filter = " filter=architect"
		}
		fmt.Fprintf(&attributes, "\"**/%s\" -diff%s\n", pattern, filter)
	}
	file := filepath.Join(p.support, "gitattributes")
	count := 0
	for _, pair := range p.env {
		if value, ok := strings.CutPrefix(pair, "GIT_CONFIG_COUNT="); ok {
			count, _ = strconv.Atoi(value)
		}
	}
	for _, setting := range [][2]string{
		{"core.attributesFile", file}, {"core.fsmonitor", "false"},
		{"filter.architect.clean", "git cat-file blob :%f"}, {"filter.architect.smudge", "cat"}, {"filter.architect.required", "true"},
	} {
		p.env = append(p.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting[1]))
		count++
	}
	p.env = append(p.env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
	return os.WriteFile(file, []byte(attributes.String()), 0o600)
}

func homes() []string {
	home, _ := os.UserHomeDir()
	if account, err := user.Current(); err == nil && account.HomeDir != home {
		return []string{home, account.HomeDir}
	}
	return []string{home}
}

func below(dir, names string) (paths []string) {
	if !filepath.IsAbs(dir) {
		return nil
	}
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func existing(paths []string) (found []string) {
	for _, name := range paths {
		if _, err := os.Stat(name); err == nil {
			found = append(found, realPath(name))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func realPath(name string) string {
	if abs, err := filepath.Abs(name); err == nil {
		name = abs
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

// within reports whether name is dir or lies below it.
func within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

func withinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(name, dir) })
}

// anchors lists the writable folders above hidden and read-only paths. Renaming one would move such a path
// out from under its rule.
func (p *policy) anchors() []string {
	paths := slices.Clone(p.readOnly)
	for _, entry := range p.hidden {
		paths = append(paths, entry.Real)
	}
	var anchors []string
	for _, name := range paths {
		for dir := filepath.Dir(name); withinAny(dir, p.writable) && !slices.Contains(p.writable, dir); dir = filepath.Dir(dir) {
			if !withinAny(dir, p.readOnly) {
				anchors = append(anchors, dir)
			}
		}
	}
	slices.Sort(anchors)
	return slices.Compact(anchors)
}
