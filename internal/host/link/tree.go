package link

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/architect-sdk/architect/internal/host"
)

// A tree is sent as how it differs from one that the controller holds.

type treeDelta struct {
	// Number names the tree for a later request. It is 0 for one that the host does not keep.
	Number int
	Root   nodeDelta
	Beside []nodeDelta
	Cut    bool
}

// A nodeDelta is a node, whose folder is that of the same path in the older tree if Same is set.
type nodeDelta struct {
	Name   string
	Stamp  host.Stamp
	Flags  host.Flags
	Unread string // the hash of a version of that kind; the controller needs no other
	Same   bool
	Folder *folderDelta
}

type folderDelta struct{ Entries []nodeDelta }

type numberedTree struct {
	number int
	tree   *host.Tree
}

func (t numberedTree) root() *host.Node {
	if t.tree == nil {
		return nil
	}
	return &t.tree.Root
}

func (t numberedTree) beside(name string) *host.Node {
	if t.tree == nil {
		return nil
	}
	if i := slices.IndexFunc(t.tree.Beside, func(n host.Node) bool { return n.Name == name }); i >= 0 {
		return &t.tree.Beside[i]
	}
	return nil
}

// sentTrees holds the newest trees that a host has sent.
type sentTrees struct {
	mu   sync.Mutex
	last []numberedTree
}

// delta returns how a tree differs from the one with a number, and keeps it. It returns nil for no tree.
func (s *sentTrees) delta(tree *host.Tree, have int) *treeDelta {
	const kept = 16
	if tree == nil {
		return nil
	}
	// The number is random, so that one from an earlier connection names nothing.
	now := numberedTree{1 + rand.IntN(math.MaxInt32), tree}
	var older numberedTree
	s.mu.Lock()
	if i := slices.IndexFunc(s.last, func(t numberedTree) bool { return t.number == have }); i >= 0 {
		older = s.last[i]
		s.last = append(slices.Delete(s.last, i, i+1), older)
	}
	s.last = append(s.last[max(0, len(s.last)-kept):], now)
	s.mu.Unlock()
	d := deltaOf(tree, older)
	d.Number = now.number
	return d
}

func deltaOf(tree *host.Tree, older numberedTree) *treeDelta {
	d := &treeDelta{Root: nodeDeltaOf(&tree.Root, older.root()), Cut: tree.Cut}
	for i, n := range tree.Beside {
		d.Beside = append(d.Beside, nodeDeltaOf(&tree.Beside[i], older.beside(n.Name)))
	}
	return d
}

// bare returns what is sent of a node itself.
func bare(n *host.Node) nodeDelta {
	d := nodeDelta{Name: n.Name, Stamp: host.Stamp{Mode: n.Stamp.Mode}, Flags: n.Flags &^ (host.Settled | host.Unstored)}
	if n.Version.Kind == host.Unread {
		d.Stamp, d.Unread = n.Stamp, n.Version.Hash
	}
	return d
}

func nodeDeltaOf(n, older *host.Node) nodeDelta {
	d := bare(n)
	if n.Folder == nil {
		return d
	}
	var was *host.Folder
	if older != nil {
		was = older.Folder
	}
	d.Same = n.Folder == was
	if d.Same {
		return d
	}
	d.Same = was != nil && len(was.Entries) == len(n.Folder.Entries)
	folder := &folderDelta{Entries: make([]nodeDelta, len(n.Folder.Entries))}
	for i := range n.Folder.Entries {
		entry := &n.Folder.Entries[i]
		earlier := was.Find(entry.Name)
		folder.Entries[i] = nodeDeltaOf(entry, earlier)
		d.Same = d.Same && earlier != nil && bare(earlier) == bare(entry) && (folder.Entries[i].Same || entry.Folder == nil && earlier.Folder == nil)
	}
	if !d.Same {
		d.Folder = folder
	}
	return d
}

// node is the reverse of nodeDeltaOf.
func (d *nodeDelta) node(older *host.Node) (host.Node, error) {
	n := host.Node{Name: d.Name, Stamp: d.Stamp, Flags: d.Flags}
	if d.Unread != "" {
		n.Version = host.Version{Kind: host.Unread, Hash: d.Unread, Mode: d.Stamp.Mode, Size: d.Stamp.Size}
	}
	var was *host.Folder
	if older != nil {
		was = older.Folder
	}
	switch {
	case d.Same && was == nil:
		return n, errNonsense
	case d.Same:
		n.Folder = was
		return n, nil
	case d.Folder == nil:
		return n, nil
	}
	n.Folder = &host.Folder{Entries: make([]host.Node, len(d.Folder.Entries))}
	for i := range d.Folder.Entries {
		entry := &d.Folder.Entries[i]
		if !isName(entry.Name) || i > 0 && entry.Name <= d.Folder.Entries[i-1].Name {
			return n, badPath(entry.Name)
		}
		var err error
		if n.Folder.Entries[i], err = entry.node(was.Find(entry.Name)); err != nil {
			return n, err
		}
	}
	n.Folder.Sum()
	if n.Folder.Count > maxElements { // each frame could add to the one before
		return n, errNonsense
	}
	return n, nil
}

func (d *treeDelta) tree(older numberedTree) (*host.Tree, error) {
	root, err := d.Root.node(older.root())
	if err != nil || root.Folder == nil && root.IsDir() && root.Name == "." {
		return nil, cmp.Or(err, errNonsense)
	}
	tree := &host.Tree{Root: root, Cut: d.Cut}
	for i := range d.Beside {
		n, err := d.Beside[i].node(older.beside(d.Beside[i].Name))
		if err != nil || !isClean(n.Name) {
			return nil, cmp.Or(err, badPath(n.Name))
		}
		tree.Beside = append(tree.Beside, n)
	}
	return tree, nil
}

// tree returns the newest whole tree of a kind that the controller holds.
func (h *Host) tree(forCommands bool) numberedTree {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.trees[forCommands]
}

// takeTree makes a whole tree of a delta, which may be nil, and holds it.
func (h *Host) takeTree(forCommands bool, older numberedTree, delta *treeDelta) (*host.Tree, error) {
	if delta == nil {
		return nil, nil
	}
	tree, err := delta.tree(older)
	if err != nil || tree.Root.Folder == nil {
		return nil, cmp.Or(err, errNonsense)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.trees == nil {
		h.trees = map[bool]numberedTree{}
	}
	h.trees[forCommands] = numberedTree{delta.Number, tree}
	return tree, nil
}

type treeInput struct {
	Query host.TreeQuery
	Have  int
}

func isWhole(query host.TreeQuery) bool {
	return (query.Dir == "" || query.Dir == ".") && !query.Shallow
}

var listTree = single("tree", repeatable, func(ctx context.Context, c call, in treeInput) (*treeDelta, error) {
	tree, err := c.Tree(ctx, c.rules, in.Query)
	if err != nil || isWhole(in.Query) {
		return c.space.trees.delta(tree, in.Have), err
	}
	return deltaOf(tree, numberedTree{}), nil
})

// Tree implements [host.Reader].
func (h *Host) Tree(ctx context.Context, rules host.Rules, query host.TreeQuery) (*host.Tree, error) {
	have := h.tree(query.ForCommands)
	delta, err := listTree.call(ctx, h, rules, treeInput{query, have.number})
	switch {
	case err != nil || delta == nil:
		return nil, cmp.Or(err, errNonsense)
	case isWhole(query):
		return h.takeTree(query.ForCommands, have, delta)
	}
	return delta.tree(numberedTree{})
}
