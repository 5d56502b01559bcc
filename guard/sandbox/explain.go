package sandbox

import (
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/tool/workspace"
)

// Describe tells the model what its commands may do.
func (s *Sandbox) Describe() string {
	if s.Kind() == Off {
		return "Commands run with no sandbox, and can use the network."
	}
	temp := "$TMPDIR"
	if s.Kind() == Bubblewrap {
		temp = "/tmp"
	}
	return fmt.Sprintf("Commands run in a sandbox. They see the project, the system and toolchains, and write only in the workspace and %s, which is kept between calls; %s.",
		temp, s.describeNetwork())
}

func (s *Sandbox) describeNetwork() string {
	network := "the network is off"
	switch {
	case s.config.Network:
		return "the network is open"
	case len(s.hosts) > 0:
		network = "the network reaches only " + strings.Join(s.config.Hosts, ", ") + " (through $HTTPS_PROXY)"
	}
	if s.nsenter != "" {
		return network + ", and localhost is private to your commands"
	}
	return network
}

// Confines reports whether commands are kept from changing anything outside the workspace.
func (s *Sandbox) Confines() bool { return s.Kind() != Off }

// Exposes returns why the project's code should not run unasked with this access, or "". That is so when Landlock
// was not asked for by name, and would leave a hidden file readable.
func (s *Sandbox) Exposes(access *workspace.Access) string {
	if !s.fellBack {
		return ""
	}
	for _, entry := range access.Hidden {
		if entry.Path != "" && !strings.HasPrefix(entry.Path, "../") {
			return "only Landlock works here, and it cannot hide " + entry.Path + " from the project's code. " +
				"The user can install bubblewrap, or accept that with commands.sandbox: landlock"
		}
	}
	return ""
}

// hints are for failures that the sandbox causes, and that have a permitted way around them.
var hints = []struct{ sign, advice string }{
	{"invalid cross-device link", "In the sandbox, a file cannot be renamed into or out of a folder that holds a secret or protected file. Use mv, and then git add."},
	{"filter 'architect' failed", "git cannot add a secret or sensitive file. Name the paths that you mean, or leave that file out with ':!PATH'."},
	{") - no such process", "A command cannot signal what another command started. Stop a job with the job tool."},
	{"could not write config file", "git's config is read-only in the sandbox. Give a setting to one command with git -c."},
	{"not a git repository (or any parent up to mount point", "Commands see a repository above the workspace only if it tracks a file in the workspace. " +
		"Do not run git init unless the user asked for a new repository."},
}

// Explain returns a note for the model if the output of a failed command suggests that the sandbox caused it, or "".
func (s *Sandbox) Explain(output string) string {
	if s.Kind() == Off {
		return ""
	}
	if strings.HasPrefix(output, "bwrap: ") {
		return "The sandbox could not start, so the command did not run. Tell the user."
	}
	output = strings.ToLower(output)
	has := func(signs ...string) bool {
		for _, sign := range signs {
			if strings.Contains(output, sign) {
				return true
			}
		}
		return false
	}
	for _, hint := range hints {
		if has(hint.sign) {
			return hint.advice
		}
	}
	var limits []string
	denied := has("permission denied", "operation not permitted", "eacces", "eperm")
	if denied || has("read-only file system", "erofs", "device or resource busy") {
		limits = append(limits, "writes are allowed only in the workspace and $TMPDIR (commands.writable adds folders), "+
			"the home folder and other projects cannot be read (commands.readable adds paths), protected files are read-only, and secrets cannot be read")
	}
	if has("device or resource busy") {
		limits = append(limits, "a file that is secret, protected or too large for undo cannot be moved or removed, and nor can a folder above it")
	}
	// On a shared loopback, a refused connection means that the project's own server is not up.
	closedPort := s.nsenter == "" && has("connection refused", "econnrefused", "couldn't connect", "failed to connect")
	if !s.config.Network && (closedPort || denied && has("socket", "listen", "connect", "dial") || has("network is unreachable", "could not resolve", "name resolution",
		"no such host", "eai_again", " enotfound", "enetunreach", "unknownhost")) {
		limits = append(limits, s.describeNetwork()+" (commands.network sets that)")
	}
	if len(limits) == 0 {
		return ""
	}
	return fmt.Sprintf("The sandbox (%s) is the likely cause: %s. Only the user can change that: do not try to get around it.", s.Kind(), strings.Join(limits, "; "))
}
