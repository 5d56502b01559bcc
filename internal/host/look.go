package host

import (
	"github.com/architect-sdk/architect/internal/grep"
)

// MaxLoaded is the size in bytes of the largest file whose content is handed over whole.
const MaxLoaded = 16 << 20

// MaxStored is the size in bytes of the largest file whose content the journal stores.
const MaxStored = 64 << 20

// A Look asks what is at some paths.
type Look struct {
	// Names are as a model or a user spelled them: relative to the workspace or absolute, with links on the way.
	Names []string
	// KeepLink does not follow a link in the last element.
	KeepLink bool
	// Want says what to return besides a stamp.
	Want Want
	// Reach says where the names may lead.
	Reach Reach
	// Gone lists paths to take for absent, because a dry run has replaced them.
	Gone []string
}

// Want is a set of the optional parts of an [Entry].
type Want uint8

// The parts.
const (
	WantData Want = 1 << iota
	WantEntries
	WantLines
	WantForm
)

// A Form is how git stores a file. The values are part of the session format.
type Form string

// The forms.
const (
	AsIs Form = ""
	// Normalized is with LF in place of each CRLF.
	Normalized Form = "lf"
	// Filtered is as a program or an encoding makes it.
	Filtered Form = "filtered"
)

// Reach is how far a [Look] may go.
type Reach uint8

// The reaches.
const (
	// InWorkspace refuses what is outside the workspace, secret or private. Tools use this.
	InWorkspace Reach = iota
	// InProject also allows the rest of the repository of which the workspace is a subfolder.
	InProject
	// Anywhere refuses nothing. It is for finding where a path leads, and returns nothing optional.
	Anywhere
	// OwnSettings is InWorkspace, but allows secret files. It is for the program's own use of the project's .env.
	OwnSettings
)

// An Entry is what is at one path.
type Entry struct {
	// Path is where the name leads: cleaned, with forward slashes and with links followed. It need not exist.
	// It is relative to the workspace, except that under [Anywhere] a path outside it is absolute.
	Path string
	// Spelled is the name, made relative, before any link was followed.
	Spelled string
	// Err says why the name is refused, or cannot be looked at.
	Err error

	Exists bool
	Stamp  Stamp
	// Settled says that the file cannot change without a change of its stamp.
	Settled bool
	// Obstacle is the parent, if any, that keeps a missing path from being made, because it is no folder.
	Obstacle string

	// Data is a file's content, or a link's target. With it come Denied, which says that the host's user may not write
	// the file, and Linked, which says that it has other hard links. DataErr is why there is no Data.
	Data           []byte
	Denied, Linked bool
	DataErr        error
	// Entries are those of a folder, with only their names and types.
	Entries []Node
	// Lines is the number of lines, or -1 if the file is not text.
	Lines int
	// Form is how git would store a file here.
	Form Form
}

// A Search looks for lines in a file, or in the files that a [Tree] of a folder has as searched.
type Search struct {
	Path string
	// Pattern is a regular expression.
	Pattern string
	// Take and Leave are globs for the files, written from the workspace or from Path.
	Take, Leave []string
	// Around is the number of lines to return on each side of a match, and Limit the most matches in one file.
	Around, Limit int
}

// Found is the matches in one file, or why it could not be read.
// A search of a folder in which no file passed the globs yields one Found with no Path.
type Found struct {
	Path  string
	Lines []grep.Line
	// Pieces says that a very long line was searched in pieces.
	Pieces bool
	Err    error
}
