package sandbox

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"

	"github.com/architect-sdk/architect/internal/disk"
)

// A policy is what one command may do. Its paths exist, and are absolute and free of links.
type policy struct {
	workspace string
	temp      string // the session's
	cache     string // the workspace's
	support   string // files made for the command to read
	readable  []string
	links     map[string]string // those by which the readable and writable paths are known
	writable  []string
	readOnly  []string
	hidden    []host.HiddenPath
	env       []string

	network   bool      // all of it
	loopback  *loopback // the session's, or nil
	proxyPort string    // "" if there is no proxy

	lingering func(code int)
}

// credentials lie under the home folder.
const credentials = `.architect .ssh .gnupg .aws .azure .kube .docker .oci .netrc .git-credentials .npmrc .pypirc .pgpass .my.cnf .env
	.vault-token .password-store .terraform.d/credentials.tfrc.json .cargo/credentials .cargo/credentials.toml .gem/credentials
	.m2/settings.xml .gradle/gradle.properties .cache/huggingface/token .claude .claude.json .codex .gemini .mozilla
	.config/gcloud .config/gh .config/glab-cli .config/hub .config/op .config/sops .config/rclone .config/git/credentials
	.config/google-chrome .config/chromium .local/share/keyrings .bash_history .zsh_history
	Library/Keychains Library/Cookies`

const systemCredentials = "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssl/private /run/secrets /run/credentials"

func (b *box) plan(ctx context.Context, program, support string, command Command) (*policy, error) {
	found := command.Access
	p := &policy{workspace: command.Workspace, support: support, network: b.config.Network, lingering: command.Lingering}
	p.env = slices.Clone(command.BaseEnv)
	p.hidden = slices.Clone(found.Hidden)
	p.readOnly = slices.Concat(found.ReadOnly, existing(b.config.ReadOnly))
	if b.config.Kind != host.Off {
		if err := b.planView(p, program, command); err != nil {
			return nil, err
		}
		if err := b.connect(ctx, p, command); err != nil {
			return nil, err
		}
	}
	p.env = append(p.env, command.Env...)
	if found.Git == "" {
		return p, nil
	}
	prefix, _ := filepath.Rel(cmp.Or(found.Top, p.workspace), p.workspace) // both are absolute
	return p, p.guardGit(filepath.ToSlash(prefix), b.config.Kind == host.Bubblewrap)
}

// planView settles what the command can see and change.
func (b *box) planView(p *policy, program string, command Command) error {
	found, session := command.Access, command.Session
	git, err := session.userGit(p.workspace)
	if err != nil {
		return err
	}
	p.setenv("GIT_CONFIG_GLOBAL", git.file)
	if found.Top != "" { // the workspace is a mount of its own, at which git would stop looking
		p.setenv("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1")
	}

	p.temp, p.cache = session.temp(), b.openCache(cmp.Or(found.Origin, p.workspace), session)
	writable := slices.Concat([]string{p.workspace, p.cache}, found.Writable, b.config.Writable, command.Writable)
	var viewOnly []string
	if command.ReadOnly {
		viewOnly, writable = writable, []string{p.cache}
	}
	temp := "/tmp"
	if b.config.Kind != host.Bubblewrap || slices.Contains(existing(writable), disk.RealPath(temp)) {
		temp, writable = p.temp, append(writable, p.temp)
	}
	for _, name := range []string{"TMPDIR", "TMP", "TEMP"} {
		p.setenv(name, temp)
	}
	p.writable = existing(writable)

	downloads := p.useCaches(p.network || len(b.hosts)+len(command.Hosts) > 0)
	toolchains := session.installed(cmp.Or(found.Top, p.workspace))
	readable := slices.Concat(splitRoot(viewOnly), downloads, git.readable, found.Readable, splitRoot(b.config.Readable), []string{program, p.support, session.Dir()})
	p.readable = outermost(slices.Sorted(slices.Values(slices.Concat(toolchains.paths, existing(readable)))))
	p.links = linksTo(slices.DeleteFunc(slices.Concat(readable, writable), func(name string) bool { return !exists(name) }))
	maps.Copy(p.links, toolchains.links)
	for _, name := range found.Links {
		if target, err := os.Readlink(name); err == nil {
			p.links[name] = target
		}
	}

	private := slices.Concat(b.config.Private, strings.Fields(systemCredentials), below(os.Getenv("CARGO_HOME"), "credentials credentials.toml"))
	for _, name := range []string{"ARCHITECT_HOME", "KUBECONFIG", "GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE", "GNUPGHOME"} {
		private = append(private, os.Getenv(name))
	}
	for _, home := range homes() {
		private = append(private, below(home, credentials)...)
	}
	for _, name := range existing(private) {
		if info, err := os.Stat(name); err == nil && name != p.workspace && !slices.ContainsFunc(p.hidden, func(h host.HiddenPath) bool { return h.Real == name }) &&
			(info.IsDir() || info.Mode().IsRegular()) {
			p.hidden = append(p.hidden, host.HiddenPath{Real: name, Dir: info.IsDir()})
		}
	}
	p.hidden = slices.DeleteFunc(p.hidden, func(h host.HiddenPath) bool { return !p.shows(h.Real) })
	return nil
}

func (p *policy) shows(name string) bool {
	return withinAny(name, p.readable) || withinAny(name, p.writable)
}

func (p *policy) setenv(name, value string) {
	p.env = append(slices.DeleteFunc(p.env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") }), name+"="+value)
}

// appendEnv adds words to a variable that holds options.
func (p *policy) appendEnv(name, words string) {
	for _, pair := range p.env {
		if old, ok := strings.CutPrefix(pair, name+"="); ok {
			words = old + " " + words
		}
	}
	p.setenv(name, words)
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
