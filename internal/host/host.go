// Package host is the seam between an agent and the machine that holds its files.
//
//	the controller                                the host
//	model keys, session, guardrails, hooks  ───▶  files, journal, search, sandbox, jobs
//
// A host knows no session, guardrail, hook or model. It reports names and facts, and the controller decides.
// There is one operation for each thing that an agent does, and all that goes in or out is plain data, so a host can
// be at the far end of a stream.
//
// This package holds the interface and its data. The packages below it are the local host's parts, and nothing
// outside this folder may import them, except local to open one.
package host

import (
	"context"
	"io"
	"iter"

	"github.com/architect-sdk/architect/internal/mask"
)

// A Host is one workspace on some machine. It is safe for concurrent use.
type Host interface {
	Reader
	Journal
	Runner

	// Info returns what never changes while the host is open, but for the ID of a workspace that is lost and made again.
	Info() Info
	// Facts returns those of the facts that are wanted. With none, it only makes sure that the workspace is there.
	Facts(ctx context.Context, want Fact) (Facts, error)
	// Secrets knows the values from the workspace's secret files that the controller may meet. It only grows.
	Secrets() *mask.Masker
	// Fork returns a temporary copy of the workspace. Closing the copy deletes it.
	Fork(ctx context.Context, rules Rules) (Host, error)
	Close() error
}

// A Reader looks at files. Each of its operations changes nothing, and so may be repeated.
type Reader interface {
	// Look returns one entry for each name in the query.
	Look(ctx context.Context, rules Rules, query Look) ([]Entry, error)
	// Content opens a version of a file. The zero Version stands for the file as it is now.
	Content(ctx context.Context, rules Rules, name Path, version Version) (io.ReadCloser, error)
	// Tree lists names and their classes.
	Tree(ctx context.Context, rules Rules, query TreeQuery) (*Tree, error)
	// Search yields the files that match, those of a folder before those of its folders.
	Search(ctx context.Context, rules Rules, query Search) iter.Seq2[Found, error]
}

// A Journal records changes, and takes them back. [State] shows the life of a transaction.
type Journal interface {
	// Begin opens a transaction. If it watches the whole workspace, the result is the tree that it starts from.
	Begin(ctx context.Context, rules Rules, transaction Transaction) (*Tree, error)
	// Write makes all of the changes or none, for an open transaction. If a file is not the change's Before, the
	// error is a [*ConflictError]. So a repeated Write does no harm.
	Write(ctx context.Context, rules Rules, write Write) error
	// End finds out what a transaction changed. It is safe to repeat, so it is also the recovery after a crash.
	// It returns nil for a transaction that it does not know, and it may forget one that had no plan and changed nothing.
	// With [ErrStorage], it still returns what it found.
	End(ctx context.Context, rules Rules, token Token) (*Observed, error)
	// Keep accepts a transaction that has ended. For one that is open, it says that nothing was run, and forgets it.
	Keep(ctx context.Context, token Token) error
	// Revert takes back the selected transactions, or an earlier revert.
	Revert(ctx context.Context, rules Rules, revert Revert) (Outcome, error)
	// Records lists the transactions that have ended, newest first.
	Records(ctx context.Context, rules Rules, query RecordQuery) ([]Record, error)
	// Clear forgets all records.
	Clear(ctx context.Context, rules Rules) error
}

// A Runner starts programs. An operation that starts one must never be repeated.
type Runner interface {
	// Probe says what a sandbox with these settings can enforce here. If none works, the error is [ErrNoSandbox].
	Probe(ctx context.Context, settings Sandbox) (Confinement, error)
	// Access works out what a command may see and change.
	Access(ctx context.Context, rules Rules, limits Limits) (*Access, error)
	// Run returns a command's exit code. If ctx ends first, so does the command, and the error is ctx's.
	Run(ctx context.Context, rules Rules, command Command, streams Streams) (int, error)
	// Git runs git, and no program that the repository names.
	Git(ctx context.Context, rules Rules, command Git) (Output, error)
	// Save adds data to a file that the commands of a series can read, and returns the file's path.
	Save(ctx context.Context, series Series, name string, data []byte) (string, error)
	// Dial connects to a port on the localhost of a series. The stream may also have a CloseWrite method.
	Dial(ctx context.Context, series Series, port uint16) (io.ReadWriteCloser, error)
	// Release frees what the commands of a series share.
	Release(series Series)
}

// Info describes a host.
type Info struct {
	// ID is the workspace's identity. A renamed folder keeps it, and a new folder at the same path gets another.
	ID string
	// Dir is the folder's absolute path on the host, with links resolved.
	Dir string
	// Prefix is the path from the top of the repository down to Dir, or "" unless Dir is a subfolder of one.
	Prefix string
	// Home is the home folder of the user whom commands run as.
	Home string
	// OS and Arch are named as in Go.
	OS, Arch string
	// Local says that the host is in this process, so that its paths are this machine's.
	Local bool
	// Machine names the machine of a host that is not local.
	Machine string
	// Disposable says that the machine was made for this work, so that only what the session holds will reach the user.
	Disposable bool `link:"-"`
	// Store is the folder of the journal, or "" if that lasts only until the host is closed.
	Store string
}

// Facts are what may change between runs.
type Facts struct {
	// Branch is the git branch that is checked out, or "".
	Branch string
	// Tools names the usual toolchains that are on PATH.
	Tools []string
	// Path holds the folders of PATH that lie in the workspace or are relative. A model can put a program there.
	Path []string
	// Commits are those that HEAD and the newest branches point to.
	Commits []string
	// Head is what the project's repository has checked out.
	Head Head
	// UnderWay is the command that git has stopped in the middle of, such as "rebase", or "".
	UnderWay string
}

// Head is what a repository has checked out. Its JSON is part of the session format.
type Head struct {
	// Branch is "" if HEAD is detached, and Commit is "" before the first one.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// Fact is a set of the fields of [Facts].
type Fact uint8

// The facts.
const (
	WantBranch Fact = 1 << iota
	WantTools
	WantPath
	WantCommits
	WantHead
	WantUnderWay
)

// Rules are what a host must leave out of one operation.
type Rules struct {
	// Private paths are neither read nor recorded. One in the workspace is relative, and any other is absolute.
	Private []string
	// Keys are the controller's own secrets, to be cut out of all that is stored. They never leave this process.
	Keys []string `json:"-" link:"-"`
	// Within is the open transaction, if any, that the operation is part of.
	Within Token `link:"-"`
	// View, if set, lets Look, Content, Tree, Search and Write take an absolute path outside the workspace, which is
	// then absolute in their results too. Such a Write is no part of a transaction, and is not recorded.
	View *View `json:",omitempty"`
}

// A View is what the commands of a series see outside the workspace. File tools may read its temporary folder, its kept
// output and its toolchains, and may write in the first.
type View struct {
	Sandbox Sandbox
	Series  Series
}
