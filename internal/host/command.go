package host

import (
	"io"
	"net"
	"os"
)

// A Series names commands that share a temporary folder and a loopback.
type Series string

// A Command is a program to run.
type Command struct {
	// Line is a shell command. If it is empty, Args is the program and its arguments.
	Line string
	Args []string
	// Dir is the absolute path of the folder that it starts in. If empty, that is the workspace.
	Dir string
	// Env holds NAME=value pairs to set.
	Env []string
	// BaseEnv is what Env is added to. If nil, that is the host's own environment, without secrets.
	BaseEnv []string
	// PassEnv names variables of the host to pass on although they are named like secrets.
	PassEnv []string
	// WithoutKeys keeps the keys of models from a command that has no Sandbox, but for those that PassEnv names.
	WithoutKeys bool

	// Sandbox is how to confine it. If nil, it is the user's own program, such as a hook, and runs as it is.
	Sandbox *Sandbox
	// Limits are what the sandbox hides and protects. If Access is set, that is used in their place.
	Limits Limits
	Access *Access
	// ReadOnly keeps it from writing in the workspace and the repository.
	ReadOnly bool
	// Hosts and Writable add to the sandbox's settings, for this command only.
	Hosts, Writable []string
	// SoleWorkOf names the open transaction, if any, that does nothing but run this command. A change to a path that the
	// command finds read-only is then someone else's, and is left out.
	SoleWorkOf Token
	// Series is what it shares with other commands. If empty, it shares nothing.
	Series Series
	// FreshHome gives it a home folder in which no other series has written. All commands of a series must agree on it.
	FreshHome bool
	// Terminal gives a command with a Sandbox a terminal of its own, for its input and its output.
	Terminal bool

	// Outlives says how long what it starts may go on.
	Outlives Outlives
	// Input is all of its standard input, unless [Streams] has a file for that.
	Input []byte
}

// Outlives is what the processes of a command may outlive.
type Outlives uint8

// The choices.
const (
	// NotItsShell ends them when the first process ends, unless [Streams.Lingering] is set.
	NotItsShell Outlives = iota
	// ItsRun leaves them alone when the first process ends, and Run does not wait for them.
	ItsRun
	// TheHost lets even the first process go on when the host has ended. It works only with the sandbox off, or with none.
	TheHost
)

// Streams connect a running command to the controller. Any field may be nil.
type Streams struct {
	// Output takes its standard output, and its standard error too unless Errors is set.
	// The output of a command with a Sandbox has the host's secrets masked.
	Output, Errors io.Writer
	// Input is its standard input.
	Input *os.File
	// Started is called once a command with no Sandbox runs.
	Started func()
	// Refused is told of each host that the command asks for and may not reach. Calls may be concurrent.
	Refused func(host string)
	// Warn is given what the user must know of a command with a Sandbox, even if nobody reads its output any more.
	Warn func(message string)
	// Proxy, if set, is given each connection to the command's HTTP proxy, in the place of the host's own proxy.
	// It is for a machine that has no network.
	Proxy func(client net.Conn)
	// Lingering is given the exit code of the first process, if others outlive it. Run then waits for those.
	Lingering func(code int)
	// Listening is given the TCP ports that a command with a Sandbox listens on, each time that they change.
	Listening func(ports []uint16)
}

// SandboxKind names a way to confine commands.
type SandboxKind string

// The kinds of sandbox.
const (
	Auto       SandboxKind = "auto"
	Bubblewrap SandboxKind = "bubblewrap"
	Landlock   SandboxKind = "landlock"
	Seatbelt   SandboxKind = "sandbox-exec"
	Off        SandboxKind = "off"
)

// Sandbox is the settings of a sandbox. sandbox.Config documents them.
type Sandbox struct {
	Kind                                  SandboxKind
	Network                               bool
	Hosts                                 []string
	Readable, Writable, ReadOnly, Private []string
	CacheDir                              string
	MaxMemoryMB, MaxProcesses             int
}

// Confinement is what a sandbox can enforce on a host.
type Confinement struct {
	// Kind is never Auto.
	Kind SandboxKind
	// FellBack says that Landlock was not asked for, but is all that works.
	FellBack bool
	// SharedLoopback says that the commands of a series share a private localhost.
	SharedLoopback bool
	// Machine says that the whole machine was made for the work, and confines commands whatever the Kind.
	Machine bool
}

// HidesFiles reports whether the sandbox can hide or protect single files inside the workspace.
func (c Confinement) HidesFiles() bool { return c.Kind == Bubblewrap || c.Kind == Seatbelt }

// Limits are the controller's decisions about the names in a [Tree]. The host adds secret files and git's own.
type Limits struct {
	// Hidden and ReadOnly hold paths, each of which stands for all below it. One that is absolute lies outside the workspace.
	Hidden, ReadOnly []string
	// Commits are those that the branches pointed to when the session began. A secret file that one of them holds
	// as it is now is not hidden.
	Commits []string
	// CommittedKeys says that this holds for private keys too.
	CommittedKeys bool
}

// Access lists the paths that a command must not read or change. It names what exists now, and a folder stands for
// all that it holds.
type Access struct {
	Hidden []HiddenPath
	// ReadOnly holds absolute paths with links resolved.
	ReadOnly []string
	// Absent holds the absolute paths of git's control files that do not exist, and that a command must not create.
	Absent []string
	// GitConfigs and GitHooks hold the config files and the folders of hooks of the repositories. Those that exist
	// are among ReadOnly too. A runner may give the command copies in their place.
	GitConfigs, GitHooks []string
	// Committed holds the files, such as .env.test, that are named like secrets but are not hidden, because they were
	// committed as they are before the session began. Their secret values should still be masked.
	Committed []HiddenPath
	// Fixtures holds the files in folders of test data that are named like secrets. They are neither hidden nor masked.
	Fixtures []HiddenPath
	// Git is the .git folder of the repository that the workspace is in, if any, and Top the top of its checkout.
	Git, Top string
	// Readable and Writable hold the absolute paths outside the workspace that git needs: the rest of the checkout,
	// and the repository itself.
	Readable, Writable []string
	// Links holds the absolute paths of the tracked links in the rest of the checkout. git must see each link, or it
	// would commit a deletion. What a link leads to is not to be shown for that.
	Links []string
	// Origin is the workspace that this one is a fork of, if it is one. The two share a build cache.
	Origin string
	// Env is the host's environment without its secrets, as a command in this workspace should have it.
	Env []string
}

// A HiddenPath is a secret, private or sensitive file or folder.
type HiddenPath struct {
	// Path is relative to the workspace, and empty for something outside its repository.
	Path string
	// Real is absolute, with links resolved.
	Real string
	Dir  bool
	// Secret says that it is hidden for its name and not by a rule.
	Secret bool
	// Tracked says that git's index has the file.
	Tracked bool
}

// Git is a git command.
type Git struct {
	// Dir is the folder to run it in, relative to the workspace.
	Dir   string
	Args  []string
	Input []byte
	// Env holds NAME=value pairs to set, such as the author of a commit.
	Env []string
	// Limit is the most bytes of output that are wanted. 0 is no limit.
	Limit int
}

// Output is what git printed.
type Output struct {
	Data []byte
	// Cut says that there was more than the limit.
	Cut bool
}
