package host

import (
	"slices"
	"strings"
)

// A TreeQuery says which names to list.
type TreeQuery struct {
	// Dir is the folder to list. Whoever names an ignored folder wants what is in it, so the rules that ignore Dir do not count.
	Dir string
	// Shallow leaves out what Dir's folders hold.
	Shallow bool
	// ForCommands lists all that a sandbox must look at, and not only what searches cover.
	ForCommands bool
}

// A Tree is the result of a scan.
type Tree struct {
	// Root is the folder that was asked for. Its Name is its path.
	Root Node
	// Beside holds the rest of the checkout, if the workspace is a subfolder of one. Each Name starts with "../".
	// Only a tree for commands has it.
	Beside []Node
	// Cut says that there were too many names to list them all.
	Cut bool
}

// A Folder is what a scan found in one folder. It never changes afterwards, and later scans share it for as long as it
// holds true. So two equal pointers mean that nothing below has changed.
type Folder struct {
	// Entries are sorted by name.
	Entries []Node
	// Count is the number of entries at any depth.
	Count int
	// Notable says that something at any depth is secret, private or unreadable. A .git folder counts as secret.
	Notable bool

	// These let the next scan skip work. Listed is the folder's stamp when it was listed, if that was settled.
	// Rules stands for the ignore rules that its entries were matched with.
	Listed Stamp  `json:"-"`
	Rules  uint64 `json:"-"`
}

// A Node is a file, link or folder.
type Node struct {
	Name string
	// Stamp always has the type in its Mode. The rest is filled in only by a scan for the journal, as is Version.
	Stamp   Stamp
	Version Version
	Flags   Flags
	// Folder is nil for a file, and for a folder that no scan has entered.
	Folder *Folder
}

// Flags are what a scan knows of a node. The values are part of the manifest's format.
type Flags uint16

// The flags.
const (
	// Matched says that an ignore rule names the node, or a folder above it.
	Matched Flags = 1 << iota
	// Ignored is Matched, unless git tracks the node or something in it.
	Ignored
	// Secret says that the node has a secret's name, or lies in a folder that has one and is not git's.
	Secret
	// Private marks a path of [Rules.Private].
	Private
	// Own marks a file that this process writes, such as its log.
	Own
	// Generated marks a folder that a tool can make again. Its files are not recorded.
	Generated
	// Closed marks a Generated folder whose own folders no scan enters, such as node_modules.
	Closed
	// Built marks an ignored folder that a build writes, and all in it. It is recorded only while it is small.
	Built
	// Needed marks a Generated or Built folder that code imports from, so that a fork must have it.
	Needed
	// Bulky marks an ignored folder with too many files to record.
	Bulky
	// Vendored marks a folder that searches skip for its name.
	Vendored
	// Unreadable marks a folder that could not be listed.
	Unreadable
	// Settled says that an equal stamp means equal content.
	Settled
	// Unstored marks a file whose hash is known, but whose content the journal does not hold yet.
	Unstored
)

// Is reports whether the node has any of the flags.
func (n *Node) Is(flags Flags) bool { return n.Flags&flags != 0 }

// IsDir reports whether the node is a folder.
func (n *Node) IsDir() bool { return n.Stamp.Mode.IsDir() }

// Searched reports whether searches, listings and the project tree cover the node.
func (n *Node) Searched() bool { return !n.Is(Ignored | Secret | Private | Generated | Vendored) }

// Sum sets Count and Notable from the entries.
func (f *Folder) Sum() {
	f.Count, f.Notable = len(f.Entries), false
	for i := range f.Entries {
		n := &f.Entries[i]
		f.Notable = f.Notable || n.Is(Secret|Private|Unreadable)
		if n.Folder != nil {
			f.Count += n.Folder.Count
			f.Notable = f.Notable || n.Folder.Notable
		}
	}
}

// Find returns the entry with this name, or nil.
func (f *Folder) Find(name string) *Node {
	if f == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(f.Entries, name, func(n Node, name string) int { return strings.Compare(n.Name, name) })
	if !found {
		return nil
	}
	return &f.Entries[i]
}

// At returns the node of a path below the folder, or nil.
func (f *Folder) At(name string) (n *Node) {
	for element := range strings.SplitSeq(name, "/") {
		n = f.Find(element)
		if n == nil {
			return nil
		}
		f = n.Folder
	}
	return n
}

// Walk visits the entries of the folder dir in order. It goes into a folder if visit returns true for it.
func (f *Folder) Walk(dir string, visit func(name string, n *Node) bool) {
	if f == nil {
		return
	}
	for i := range f.Entries {
		n := &f.Entries[i]
		name := Join(dir, n.Name)
		if visit(name, n) {
			n.Folder.Walk(name, visit)
		}
	}
}
