package sandbox

import (
	"context"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
)

// Abilities say what a runner of commands can enforce. The zero value promises nothing.
type Abilities struct {
	// Confines says that a command can change nothing outside the workspace. The autonomous mode needs that.
	Confines bool
	// HidesFiles says that a command is kept from the paths in its Access. Without it, one that reads a whole folder
	// needs approval if the folder holds a sensitive file.
	HidesFiles bool
	// ReadOnly says that it enforces the field of that name in a [Command]. Without it, every command is observed.
	ReadOnly bool
	// Shortfall says why it hides no files, if the user has not chosen that. While the workspace has a file to hide,
	// a command that does more than read then needs approval.
	Shortfall string
	// About tells the model, in a sentence or two, where its commands run and what they may do.
	About string
	// Explain, if set, returns a note for the model if a command's output shows that the runner's own limits stopped
	// something, or else "". It is asked whatever the exit code, as a pipe or a script may hide a failure.
	Explain func(output string) string
}

// Describe returns what the sandbox can enforce for the workspace in ctx.
func (s *Sandbox) Describe(ctx context.Context) (Abilities, error) {
	confinement, err := s.inner().Confinement(ctx)
	if err != nil {
		return Abilities{}, err
	}
	if confinement.Machine {
		return inForce{confinement, s.inner().Settings()}.ofMachine(), nil
	}
	if confinement.Kind == host.Off {
		return Abilities{About: "Commands run with no sandbox, and can use the network."}, nil
	}
	limits := inForce{confinement, s.inner().Settings()}
	abilities := Abilities{Confines: true, HidesFiles: confinement.HidesFiles(), ReadOnly: true, About: limits.about(), Explain: limits.explain}
	if confinement.FellBack {
		abilities.Shortfall = "only Landlock works here. The user can install bubblewrap, or accept that with commands.sandbox: landlock"
	}
	return abilities, nil
}

// inForce is a sandbox's settings, and what a machine makes of them.
type inForce struct {
	host.Confinement
	settings *host.Sandbox
}

// ofMachine returns the abilities in a machine that was made for the work. That is a sandbox, whatever works inside it.
func (s inForce) ofMachine() Abilities {
	s.SharedLoopback = true
	abilities := Abilities{Confines: true, HidesFiles: s.HidesFiles(), ReadOnly: s.Kind != host.Off, Explain: s.explain}
	abilities.About = "Commands run in a container of their own, without root. Write only in the workspace and $TMPDIR; " + s.describeNetwork() + "."
	if !abilities.HidesFiles {
		abilities.Shortfall = "a container cannot hide one file of its checkout"
	}
	return abilities
}

func (s inForce) about() string {
	temp := "$TMPDIR (not /tmp), which is"
	if s.Kind == host.Bubblewrap {
		temp = "a private /tmp and home, which are"
	}
	return fmt.Sprintf("Commands run in a sandbox. They see the project, the system and toolchains, and write only in the workspace and %s kept between calls; %s.",
		temp, s.describeNetwork())
}

func (s inForce) describeNetwork() string {
	network := "the network is off"
	switch {
	case s.settings.Network:
		return "the network is open"
	case len(s.settings.Hosts) > 0:
		network = "the network reaches only " + strings.Join(s.settings.Hosts, ", ") + " (through $HTTPS_PROXY)"
	}
	if s.SharedLoopback {
		return network + ", and localhost is private to your commands"
	}
	return network
}

const noTerminals = "This sandbox does not let a command open a terminal. Ask run_command for one, with terminal."

// hints are for failures that the sandbox causes, and that have a permitted way around them.
var hints = []struct{ sign, advice string }{
	{"invalid cross-device link", "In the sandbox, a file cannot be renamed into or out of a folder that holds a secret or protected file. Use mv, and then git add."},
	{"filter 'architect' failed", "git cannot add a secret or sensitive file. Name the paths that you mean, or leave that file out with ':!PATH'."},
	{") - no such process", "A command cannot signal what another command started. Stop a job with the job tool."},
	{"could not write config file", "git's config is read-only in the sandbox, so that setting was not saved. Give it to one command with git -c."},
	{"out of pty devices", noTerminals},
	{"/dev/ptmx", noTerminals},
	{"not a git repository (or any parent up to mount point", "Commands see a repository above the workspace only if it tracks a file in the workspace. " +
		"Do not run git init unless the user asked for a new repository."},
}

// explain returns a note for the model if the output of a command suggests that the sandbox caused it, or "".
func (s inForce) explain(output string) string {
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
	denied := has("permission denied", "operation not permitted", "eacces", "eperm", "accessdeniedexception")
	if denied || has("read-only file system", "erofs", "device or resource busy") {
		limits = append(limits, "writes are allowed only in "+s.writable()+" (commands.writable adds folders), "+
			"the user's home folder and other projects cannot be read (commands.readable adds paths), protected files are read-only, and secrets cannot be read")
	}
	if has("device or resource busy") {
		limits = append(limits, "a file that is secret, protected or too large for undo cannot be moved or removed, and nor can a folder above it")
	}
	// On a shared loopback, a refused connection means that the project's own server is not up.
	closedPort := !s.SharedLoopback && has("connection refused", "econnrefused", "couldn't connect", "failed to connect")
	if !s.settings.Network && (closedPort || denied && has("socket", "listen", "connect", "dial") || has("network is unreachable", "could not resolve", "name resolution",
		"no such host", "eai_again", " enotfound", "enetunreach", "unknownhost")) {
		limits = append(limits, s.describeNetwork()+" (commands.network sets that)")
	}
	if len(limits) == 0 {
		return ""
	}
	return fmt.Sprintf("The sandbox (%s) is the likely cause: %s. Find a way that keeps within that, such as another folder or what is installed. "+
		"If there is none, ask with hosts or paths, or tell the user.", s.Kind, strings.Join(limits, "; "))
}

func (s inForce) writable() string {
	if s.Kind == host.Bubblewrap {
		return "the workspace, /tmp and the private home"
	}
	return "the workspace and $TMPDIR"
}
