package local

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/host/scan"
)

// maxNames ends the scan of a folder that is no project, such as a home folder.
const maxNames = 1_000_000

// A view is the newest tree for commands. The controller has just made its decisions from it, so Access needs no scan.
type view struct {
	tree    *host.Tree
	private []string
	outer   *host.Folder // the scan that tree.Beside comes from
}

// Tree implements [host.Reader].
func (h *Host) Tree(ctx context.Context, rules host.Rules, query host.TreeQuery) (*host.Tree, error) {
	if h.isOutside(rules, query.Dir) {
		return h.treeOutside(ctx, rules, query)
	}
	if query.Dir != "" && query.Dir != "." || query.Shallow {
		return h.subtree(ctx, rules, query)
	}
	h.mu.Lock()
	options := scan.Options{Purpose: scan.ForSearch, Previous: h.names, Private: rules.Private, Limit: maxNames}
	h.mu.Unlock()
	if query.ForCommands {
		options.Purpose = scan.ForCommands
	}
	result, err := h.scanner.Scan(ctx, options)
	if err != nil {
		return nil, err
	}
	if query.ForCommands {
		return h.treeForCommands(ctx, rules, result.Root, result.Cut)
	}
	h.noticeSecrets(rules, result.Root, false)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.names = result.Root
	return &host.Tree{Root: rootNode(result.Root), Cut: result.Cut}, nil
}

// entriesSeen is [journal.Options.Entries].
func (h *Host) entriesSeen() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.names == nil {
		return 0
	}
	return h.names.Count
}

func rootNode(folder *host.Folder) host.Node {
	return host.Node{Name: ".", Stamp: host.Stamp{Mode: fs.ModeDir}, Folder: folder}
}

// subtree scans one folder as if nothing ignored it, so the result is of no use to a later scan.
func (h *Host) subtree(ctx context.Context, rules host.Rules, query host.TreeQuery) (*host.Tree, error) {
	dir := path.Clean(query.Dir)
	below := func(name string, _ *host.Node) bool { return !query.Shallow && strings.HasPrefix(name, dir+"/") }
	result, err := h.scanner.Scan(ctx, scan.Options{Purpose: scan.ForSearch, Private: rules.Private, Wanted: dir, Enter: below, Limit: maxNames})
	if err != nil {
		return nil, err
	}
	if dir == "." {
		return &host.Tree{Root: rootNode(result.Root)}, nil
	}
	node := result.Root.At(dir)
	if node == nil { // on a disk that ignores letter case, it may be spelled in another way
		return nil, host.Explain(dir, fs.ErrNotExist)
	}
	tree := &host.Tree{Root: *node, Cut: result.Cut}
	tree.Root.Name = dir
	return tree, nil
}

// Begin implements [host.Journal].
func (h *Host) Begin(ctx context.Context, rules host.Rules, transaction host.Transaction) (*host.Tree, error) {
	if transaction.Scope == host.Nothing { // a run begins
		removeAbandonedForks()
	}
	root, err := h.Journal.Begin(ctx, rules, transaction)
	if root == nil || err != nil {
		return nil, err
	}
	tree, err := h.treeForCommands(ctx, rules, root, false)
	if err != nil {
		_ = h.Keep(context.WithoutCancel(ctx), transaction.Token) // nothing has run, so this only forgets it
	}
	return tree, err
}

// treeForCommands adds the rest of the checkout to a scan of the workspace, and keeps the result for Access.
func (h *Host) treeForCommands(ctx context.Context, rules host.Rules, root *host.Folder, cut bool) (*host.Tree, error) {
	h.mu.Lock()
	v := view{tree: &host.Tree{Root: rootNode(root), Cut: cut}, private: rules.Private, outer: h.view.outer}
	h.mu.Unlock()
	if repository, ok := h.project(); ok && repository.Top != h.root.Dir {
		if err := h.scanBeside(ctx, repository, &v); err != nil {
			return nil, err
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.names, h.view = root, v
	return v.tree, nil
}

// project returns the repository that commands may use. A subfolder belongs to it once git tracks one of its files.
func (h *Host) project() (git.Repository, bool) {
	repository, ok := git.Project(h.root.Dir)
	if !ok || !repository.Genuine() {
		return git.Repository{}, false
	}
	prefix := strings.TrimSuffix(repository.Prefix(h.root.Dir), "/")
	return repository, prefix == "" || h.scanner.Indexes.Of(repository).Tracks(prefix)
}

// scanBeside lists what lies beside each folder on the way up to the top. Only what git tracks belongs to the project,
// and its dependencies: the rest may be other checkouts.
func (h *Host) scanBeside(ctx context.Context, repository git.Repository, v *view) error {
	prefix, index := strings.TrimSuffix(repository.Prefix(h.root.Dir), "/"), h.scanner.Indexes.Of(repository)
	onTheWay := func(name string) bool { return name == "." || strings.HasPrefix(prefix, name+"/") }
	enter := func(name string, _ *host.Node) bool {
		return name != prefix && (!onTheWay(path.Dir(name)) || index.Tracks(name))
	}
	scanner := scan.Scanner{Root: files.Root{Dir: repository.Top}, Indexes: h.scanner.Indexes}
	result, err := scanner.Scan(ctx, scan.Options{Purpose: scan.ForCommands, Previous: v.outer, Enter: enter, Limit: maxNames})
	if os.IsPermission(err) { // what cannot be listed is not shown
		return nil
	}
	if err != nil {
		return err
	}
	v.outer = result.Root
	result.Root.Walk(".", func(name string, n *host.Node) bool {
		shown := n.Name == ".git" || n.Is(host.Needed) && n.Is(host.Generated) || index.Tracks(name)
		if shown && name != prefix && !onTheWay(name) && !n.Stamp.Special() {
			node := *n
			node.Name, _ = h.relative(scanner.Root.Abs(name))
			v.tree.Beside = append(v.tree.Beside, node)
		}
		return onTheWay(name)
	})
	return nil
}

// viewFor returns the newest tree for commands, if it was made under the same rules, and else a new one.
func (h *Host) viewFor(ctx context.Context, rules host.Rules) (*host.Tree, error) {
	h.mu.Lock()
	v := h.view
	h.mu.Unlock()
	if v.tree != nil && slices.Equal(v.private, rules.Private) {
		return v.tree, nil
	}
	return h.Tree(ctx, rules, host.TreeQuery{ForCommands: true})
}
