package sandbox

import (
	"cmp"
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/secretfile"
)

// A policy is what one command may do. Its paths exist, and are absolute and free of links.
type policy struct {
	workspace string
	session   *Session
	spares    *spares // may be nil
	temp      string  // the session's
	cache     *cache  // the workspace's
	home      *home   // nil unless the sandbox is bubblewrap
	readable  []string
	links     map[string]string // those by which the readable and writable paths are known
	writable  []string
	readOnly  []string
	hidden    []host.HiddenPath
	// standIns are the session's own files and folders that are shown in the place of others.
	standIns []mount
	// covered holds the read-only paths of git in whose place the command has a copy of its own.
	covered []string
	env     []string

	network  bool      // all of it
	loopback *loopback // the session's, or nil
	// localhost says that the command may connect to this machine's loopback, but for the closed ports.
	localhost   bool
	closedPorts []uint16

	proxyPort string // "" if there is no proxy
	terminal  string // the path of the command's own, or ""

	// started is called once the command's first process runs. Lingering may be nil.
	started   func(*exec.Cmd)
	lingering func(code int)
}

func (b *box) plan(ctx context.Context, program string, command Command) (*policy, error) {
	found := command.Access
	p := &policy{workspace: command.Workspace, session: command.Session, network: b.config.Network, lingering: command.Lingering}
	p.spares = command.Session.sparesFor(command.Command)
	p.env = slices.Clone(command.BaseEnv)
	p.hidden = slices.Clone(found.Hidden)
	p.readOnly = slices.Concat(found.ReadOnly, existing(b.config.ReadOnly))
	if b.config.Kind != host.Off {
		if err := b.planView(ctx, p, command, program); err != nil {
			return nil, err
		}
		if err := b.connect(ctx, p, command); err != nil {
			return nil, err
		}
	}
	p.env = append(p.env, command.Env...)
	return p, p.setUpGit(command, b.config.Kind)
}

// planView settles what the command can see and change. It can also read the extra paths.
func (b *box) planView(ctx context.Context, p *policy, command Command, extra ...string) (err error) {
	found, session := command.Access, command.Session
	git, err := session.userGit(p.workspace)
	if err != nil {
		return err
	}
	user, err := session.installed(cmp.Or(found.Top, p.workspace))
	if err != nil {
		return err
	}
	private := existing(b.config.Private)
	for _, entry := range p.hidden {
		private = append(private, entry.Real)
	}
	user = user.withoutStoresIn(private)
	if p.cache, err = session.openCache(b, cmp.Or(found.Origin, p.workspace), command.FreshHome); err != nil {
		return err
	}
	p.setenv("GIT_CONFIG_GLOBAL", git.file)
	if found.Top != "" { // the workspace is a mount of its own, at which git would stop looking
		p.setenv("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1")
	}
	given := slices.Concat([]string{p.workspace}, found.Writable, b.config.Writable, command.Writable)
	readable := slices.Concat(git.readable, found.Readable, splitRoot(b.config.Readable), extra, []string{session.Dir()})
	if command.ReadOnly {
		readable = append(readable, splitRoot(given)...)
	} else {
		p.writable = existing(given)
	}
	p.useTemp(session.temp(), b.config.Kind)

	online := p.network || len(b.hosts)+len(command.Hosts) > 0
	installed := user.paths
	if b.config.Kind == host.Bubblewrap {
		installed = user.besideHome
		p.home = planHome(p.cache, user, slices.Concat(existing(slices.Concat(given, readable)), installed))
		p.home.addStores(ctx, user.stores, existing(given), online)
		readable = append(readable, p.home.frozen...)
	}
	readable = append(readable, p.redirect(user, online)...)
	p.tuneToolchains(user)
	p.readable = outermost(slices.Sorted(slices.Values(slices.Concat(installed, existing(readable)))))
	p.links = linksTo(slices.DeleteFunc(slices.Concat(readable, given), func(name string) bool { return !exists(name) }))
	maps.Copy(p.links, user.links)
	for _, name := range found.Links {
		if target, err := os.Readlink(name); err == nil {
			p.links[name] = target
		}
	}
	p.hideCredentials(slices.Concat(b.config.Private, user.withCredentials, []string{CachesDir(b.config.CacheDir)}))
	return nil
}

// useTemp gives the command its temporary folder, which is /tmp where that can be mounted.
func (p *policy) useTemp(dir string, kind host.SandboxKind) {
	p.temp = dir
	seenAs := "/tmp"
	if kind != host.Bubblewrap || slices.Contains(p.writable, disk.RealPath(seenAs)) {
		seenAs, p.writable = dir, append(p.writable, dir)
	}
	for _, name := range []string{"TMPDIR", "TMP", "TEMP"} {
		p.setenv(name, seenAs)
	}
	if kind != host.Bubblewrap { // Java ignores those
		p.appendEnv("JAVA_TOOL_OPTIONS", `"-Djava.io.tmpdir=`+dir+`"`)
	}
}

// hideCredentials adds the known credentials, and more paths, to what is hidden. It keeps only what would show.
func (p *policy) hideCredentials(more []string) {
	private := slices.Concat(more, strings.Fields(secretfile.InSystem), below(os.Getenv("CARGO_HOME"), "credentials credentials.toml"))
	for _, name := range []string{"ARCHITECT_HOME", "KUBECONFIG", "GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE", "GNUPGHOME"} {
		private = append(private, os.Getenv(name))
	}
	for _, home := range homes() {
		private = append(private, below(home, secretfile.InHome)...)
	}
	for _, name := range existing(private) {
		info, err := os.Stat(name)
		isKnown := slices.ContainsFunc(p.hidden, func(h host.HiddenPath) bool { return h.Real == name })
		if err == nil && name != p.workspace && !isKnown && (info.IsDir() || info.Mode().IsRegular()) {
			p.hidden = append(p.hidden, host.HiddenPath{Real: name, Dir: info.IsDir()})
		}
	}
	p.hidden = slices.DeleteFunc(p.hidden, func(h host.HiddenPath) bool { return !p.shows(h.Real) })
}

// shows reports whether the command sees what this machine has at a path.
func (p *policy) shows(name string) bool {
	return withinAny(name, p.readable) || withinAny(name, p.writable) || p.home.overlays(name)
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
