package tool

import (
	"context"
	"io/fs"
	"slices"

	"github.com/architect-sdk/architect/internal/runinfo"
)

// An Effect is what a call would do. Guardrails, approvals, dry runs, checkpoints, hooks and skills all judge
// this one value. The zero Effect touches nothing.
//
// Paths are relative to the workspace, with forward slashes and with links resolved.
type Effect struct {
	// Reads lists the files and folders that the call reads.
	Reads []string `json:"reads,omitempty"`
	// Changes lists the exact changes that the call makes to files.
	Changes []Change `json:"changes,omitempty"`
	// Command is the shell command that the call runs.
	Command *Command `json:"command,omitempty"`
	// URL is the remote service that the call contacts.
	URL string `json:"url,omitempty"`
	// Opaque says that the call may change things that the other fields do not show.
	Opaque bool `json:"opaque,omitempty"`
	// Confirm, if set, is why the call needs approval in every mode.
	Confirm string `json:"confirm,omitempty"`
}

// ReadOnly reports whether the call leaves everything as it is.
func (e Effect) ReadOnly() bool {
	return !e.Opaque && len(e.Changes) == 0 && (e.Command == nil || e.Command.Class == Safe)
}

// Writes lists the paths that the call changes, the targets of a command's redirects included.
func (e Effect) Writes() []string {
	var paths []string
	for _, change := range e.Changes {
		paths = append(paths, change.Path)
	}
	if e.Command != nil {
		paths = append(paths, e.Command.Writes...)
	}
	return paths
}

// Files lists every path that the call writes or reads, each once.
func (e Effect) Files() []string {
	paths := append(e.Writes(), e.Reads...)
	slices.Sort(paths)
	return slices.Compact(paths)
}

// A Change takes one file from one content to another. A rename is a [Delete] and a [Create].
type Change struct {
	Op   Op     `json:"op"`
	Path string `json:"path"`
	// Alias is the path as the call spelled it, if a link made that differ from Path.
	Alias  string `json:"alias,omitempty"`
	Before []byte `json:"before,omitempty"`
	After  []byte `json:"after,omitempty"`
	// Mode is the mode of the file that is changed or deleted, or the one to give a new file (0 for the default).
	Mode fs.FileMode `json:"mode,omitempty"`
	// NewMode is set in an observed change that gave the file another mode.
	NewMode fs.FileMode `json:"new_mode,omitempty"`
	// Unread marks an observed change without Before and After, because the file is secret or very large.
	Unread bool `json:"unread,omitempty"`
	// Ignored marks an observed change to a file that git ignores. Guardrails see one only if it is a deletion or the
	// file is protected. It is Unread, and counts toward no limit.
	Ignored bool `json:"ignored,omitempty"`
	// Normalized and Filtered say that git stores the file in another form: with LF for each CRLF, or as a filter such as
	// Git LFS makes it. Only a session's summed-up changes have them, for the sake of a patch.
	Normalized bool `json:"normalized,omitempty"`
	Filtered   bool `json:"filtered,omitempty"`
}

// Op is the kind of a [Change].
type Op string

// The kinds of change.
const (
	Create Op = "create"
	Modify Op = "modify"
	Delete Op = "delete"
)

// A Command is a shell command and what is known of it before it runs.
type Command struct {
	Line string `json:"line"`
	// Dir is the folder that it runs in, and Env the NAME=value pairs that the call adds.
	Dir   string   `json:"dir,omitempty"`
	Env   []string `json:"env,omitempty"`
	Class Class    `json:"class"`
	// Test says that a zero exit status means that tests ran and passed.
	Test bool `json:"test,omitempty"`
	// Writes lists the targets of its redirects.
	Writes []string `json:"writes,omitempty"`
	// Hosts and Paths are what the call asks to reach beyond its sandbox. The paths are absolute.
	Hosts []string `json:"hosts,omitempty"`
	Paths []string `json:"paths,omitempty"`

	// The rest is not stored with a pause. Like Class, Test and Writes, it is filled in by guard.CommandPolicy.

	// Parts lists the simple commands in Line, each also without its quotes, wrappers and folder.
	Parts []string `json:"-"`
	// Irreversible says what it does that neither a sandbox nor undo covers, such as a push.
	Irreversible string `json:"-"`
	// MoreAfterTest says that other commands follow its tests, so a change may have come after them.
	MoreAfterTest bool `json:"-"`
	// ReadOnly says that it runs where it cannot write in the workspace. What any other command changes is observed.
	ReadOnly bool `json:"-"`
}

// Class is how much harm a command can do.
type Class string

// The classes of command. Any other value counts as Dangerous.
const (
	Safe      Class = "safe"      // only reads
	Dev       Class = "dev"       // builds, tests, lints or formats
	Dangerous Class = "dangerous" // anything else
)

// Approved returns the effect that passed the guardrails for the running call, so that a tool can do exactly that
// and not work it out again. It reports false for a read-only tool, and for a tool that was called directly.
func Approved(ctx context.Context) (Effect, bool) {
	if running := runinfo.CallFrom[Effect](ctx); running != nil {
		return running.Effect, true
	}
	return Effect{}, false
}
