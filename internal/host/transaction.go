package host

import (
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/mask"
)

// A Token names a transaction. The controller chooses it, so it can ask about one that it never heard back from.
type Token string

// SinceFork is the token for which End, in a fork, returns all that has changed since the fork was made. It records nothing.
// For this token, Revert takes back the changes that a merge would leave behind: those to ignored files, and to
// installed dependencies. What tools can make again from the rest may stay. In a workspace that is no fork, as in a
// disposable machine, it takes back the session's changes to ignored files. Call it inside a transaction.
const SinceFork Token = "since-fork"

// A Transaction is one piece of work whose changes are recorded together, as those of a call are.
type Transaction struct {
	Token Token `json:"token,omitempty"`
	// Session and Request say whose work it is. Request is the same for all that one message of the user led to.
	Session string `json:"session,omitempty"`
	Request string `json:"request,omitempty"`
	Label   string `json:"label"`
	Scope   Scope  `json:"scope,omitempty"`
	// Planned holds the changes of a transaction with the scope [Files]. Only their Path and After count.
	Planned []Change `json:"planned,omitempty"`
	// Amends, with the scope [Files], names a kept transaction whose files are the planned ones. What becomes of them is
	// made part of that one's record. If that cannot be, this one ends as a record of its own, without an Amends.
	Amends Token `json:"amends,omitempty"`
}

// Scope is what a transaction watches.
type Scope string

// The scopes.
const (
	// Files watches the planned files only.
	Files Scope = "files"
	// Everything watches all files and repositories. Such transactions take turns, in all processes.
	Everything Scope = "everything"
	// Nested is Everything for work inside another transaction, which has the turn already.
	Nested Scope = "nested"
	// Background is Everything for the time between calls, while a job lives. It takes no turn. Its changes may be
	// the user's, so an undo leaves them unless it is forced.
	Background Scope = "background"
	// Nothing only notes that a request has begun, so that an undo of that request stops there. It ends at once.
	Nothing Scope = "nothing"
)

// A State is where a transaction is in its life.
//
//	open ─keep→ forgotten
//	open ─end or crash→ observed ─keep→ kept ─undo→ undone or partly undone ─redo→ kept
//	                                         ─undo of some paths→ trimmed ─undo→ undone
//	                             ─revert→ reverted ─redo→ kept
//	                             ─hold→ held ─redo→ kept
type State string

// The states. The values are part of the stored format.
const (
	Open State = "open"
	// Ended is a transaction whose changes are known, and not judged yet. For undo it counts as kept.
	Ended  State = "observed"
	Kept   State = "kept"
	Undone State = "undone"
	// PartlyUndone is a transaction whose Left files only a forced undo takes back.
	PartlyUndone State = "partly-undone"
	// Trimmed is a transaction of which single paths have been undone. Its Left files are still in force.
	Trimmed State = "trimmed"
	// Reverted is a transaction that a guardrail or a person refused.
	Reverted State = "reverted"
	// Held is a transaction that is off the disk while it waits for approval.
	Held State = "held"
)

// InForce reports whether the changes are on the disk.
func (s State) InForce() bool { return s == Ended || s == Kept || s == Trimmed }

// A Record is a transaction that has ended, and what it changed.
type Record struct {
	// ID counts up from 1.
	ID    int   `json:"-"`
	State State `json:"-"`
	Transaction
	Time    time.Time    `json:"time"`
	Changes []Change     `json:"files"`
	Git     []RepoChange `json:"git,omitempty"`
	// Damaged lists git's own files that the work left unreadable. They have been mended since.
	Damaged []string `json:"damaged,omitempty"`
	// Left holds the paths that the revert of this record did not take back.
	Left []Path `json:"left,omitempty"`
}

// Hollow reports a record with nothing to take back.
func (r *Record) Hollow() bool {
	return len(r.Git) == 0 && !slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Class != Rebuildable })
}

// A Change takes one path from one version to another.
type Change struct {
	Path   Path    `json:"path"`
	Before Version `json:"before,omitzero"`
	After  Version `json:"after,omitzero"`
	Class  Class   `json:"class,omitempty"`
	// InPlace says that the file itself was written, and so changed under any other names that it has.
	InPlace bool `json:"in_place,omitempty"`
	// Built says that an ignored path is the output of a build.
	Built bool `json:"built,omitempty"`
	// Inherited says that the new content came whole from a commit that was there before, as in a switch of branch.
	Inherited bool `json:"inherited,omitempty"`

	// Form is set only in a session's summed-up changes.
	Form Form `json:"-"`
	// Content is nil unless both sides have been loaded. It is never stored with the change.
	Content *Content `json:"-"`
}

// Content is both sides of a [Change]. A link's content is its target.
type Content struct{ Before, After []byte }

// OfFile reports whether either side is a file or a link.
func (c Change) OfFile() bool { return c.Before.IsFile() || c.After.IsFile() }

// Class says who cares about a changed path. The values are part of the stored format.
type Class string

// The classes.
const (
	// Listed is a path that git would show.
	Listed Class = ""
	// Unlisted is a path that git ignores.
	Unlisted Class = "ignored"
	// GitData is a file of a repository that was made or destroyed, or an object that one lost.
	GitData Class = "repository"
	// Rebuildable is a folder that a tool can make again. The change only says that something in it changed.
	Rebuildable Class = "generated"
	// Unrecorded is the same for a folder that has too many files to record.
	Unrecorded Class = "unrecorded"
)

// A RepoChange takes one part of a repository's own state from one value to another. An empty value is none.
type RepoChange struct {
	// Repo is the top of the repository's checkout, relative to the workspace.
	Repo   Path     `json:"repo"`
	Part   RepoPart `json:"part"`
	Name   Path     `json:"name,omitempty"`
	Before Text     `json:"before,omitempty"`
	After  Text     `json:"after,omitempty"`
}

// Shallow lists the commits at which git cuts history short, as after git fetch --depth.
const Shallow = "shallow"

// RuleFiles say which files and commits git shows. All worktrees of a repository share them.
var RuleFiles = []string{"info/exclude", "info/attributes", "info/grafts", Shallow}

// OfRuleFile reports a change to one of the [RuleFiles].
func (c RepoChange) OfRuleFile() bool {
	return c.Part == Progress && slices.Contains(RuleFiles, string(c.Name))
}

// A RepoPart is a kind of a repository's state. The values are part of the stored format.
type RepoPart string

// The parts.
const (
	// Ref is HEAD, a branch or a tag. Its value is a hash, or "ref: " and another's name.
	Ref RepoPart = "ref"
	// Stash is the whole list of stashes, one to a line, the oldest first.
	Stash RepoPart = "stash"
	// Staged is the index's entries for one path.
	Staged RepoPart = "index"
	// Progress is a file that says how far a merge, rebase or bisect has got, or one of the [RuleFiles].
	Progress RepoPart = "progress"
	// Setting is a key of the repository's config. Its values are one to a line.
	Setting RepoPart = "setting"
	// Worktree is git's entry for a linked worktree. It means nothing in another checkout.
	Worktree RepoPart = "worktree"
)

// A Write is changes to make. Each has its Content.
type Write struct {
	Token   Token
	Changes []Change
	// UsualMode lists the new files whose permissions the umask decides.
	UsualMode []Path
	// AsGit treats folders as git does: one that the changes leave empty goes, and can make way for a file.
	AsGit bool
	// Remove lists files and folders to delete with all that they hold.
	Remove []Path
	// Git holds changes to make in repositories too, and Packs the objects that they need.
	Git   []RepoChange
	Packs []Pack
	// Foreign says that those were made in another checkout, whose index, stash and local branches were not this one's.
	// They are fitted to what is here. Only a ref that has gone another way is a conflict.
	Foreign bool
}

// A Pack is git objects for one repository, in the form that git sends them.
type Pack struct {
	Repo Path   `json:"repo"`
	Data []byte `json:"data"`
	// Sealed holds the files with a secret in them, which Data leaves out.
	Sealed []SealedFile `json:"sealed,omitempty"`
}

// A SealedFile is a committed or staged file, with its secrets cut out.
type SealedFile struct {
	// Path is from the top of its repository.
	Path Path `json:"path"`
	mask.Sealed
}

// Observed is what a transaction changed. The listed changes have their content, as far as there is room.
type Observed struct {
	Record
	// Authored is what the work itself wrote, if it also changed a repository: in files, commits and the index.
	// Lines that older commits hold are on both sides of each change. It is nil if that is the same as Changes.
	Authored *[]Change
	// Stranded lists the files that git's index or a new stash says have changed, but that could not be written.
	Stranded []string
	// Packs holds the new commits and staged files.
	Packs []Pack
}

// A Revert says what to take back. With only To, it selects the newest record.
type Revert struct {
	// To is the state that the records get: Undone, Reverted or Held. Kept asks for a redo of the newest revert.
	To State
	// Session, if set, leaves other sessions' records alone. A record that names no session is its own if it has
	// the session's present request.
	Session, Present string
	// Token selects one record. Since selects the one with this ID and all later ones. Request selects all that have
	// the same request as the newest.
	Token   Token
	Since   int
	Request bool
	// Paths, if set, limits an undo to these files and folders. The newest record or request is then chosen for each.
	Paths []string
	// Spare lists paths to leave alone, with [SinceFork].
	Spare []string
	// Force also takes back what someone has changed since.
	Force bool
}

// Selects reports whether a path that a user has named is the other path, or a folder above it. Letter case counts.
func Selects(named, name string) bool {
	return named == "." || name == named || strings.HasPrefix(name, named+"/")
}

// An Outcome is what a revert did.
type Outcome struct {
	// Records were taken back or redone, newest first.
	Records []Record
	// Left holds the files and refs that are not as they should be.
	Left []string
	// Rebuildable holds the folders that changed, and that are left to the tool which makes them.
	Rebuildable []string
}

// A RecordQuery says which records to list.
type RecordQuery struct {
	// Session, if set, leaves out other sessions' records. Those that name no session stay.
	Session string
	// Brief leaves out the changes, and all but the ID, state, token and session of a record that is in force.
	Brief bool
}
