package guard

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/globs"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Protect denies changes to files that match a pattern, or lie in a folder that does, in any letter case and through
// any link. A pattern with no slash matches a name at any depth, and ** crosses folders. One that starts with a slash
// is anchored at the workspace, unless it is an absolute path into it.
//
// Like every built-in rule, the result is a [Validator], and denies every call while a pattern is bad.
func Protect(patterns ...string) Guardrail {
	files := newFileSet("protected_files", patterns)
	return &protected{files, rule{"protected_files", files.err, func(ctx context.Context, effect tool.Effect) Verdict {
		if name := files.first(ctx, written(effect)); name != "" {
			return deny("%s is protected, so it cannot be changed. Leave it as it is, and tell the user if it needs a change", name)
		}
		return allow()
	}}}
}

type protected struct {
	files fileSet
	rule
}

func (p *protected) Check(ctx context.Context, action Action) Verdict {
	Announce(ctx, p)
	return p.rule.Check(ctx, action)
}

func (p *protected) Protected(ctx context.Context) func(string) bool { return p.files.matcher(ctx) }

// Sensitive is like [Protect], but also denies reading the files, and keeps them out of searches and listings.
func Sensitive(patterns ...string) Guardrail {
	files := newFileSet("sensitive_files", patterns)
	return &sensitive{protected{files, rule{"sensitive_files", files.err, func(ctx context.Context, effect tool.Effect) Verdict {
		if name := files.first(ctx, append(written(effect), effect.Reads...)); name != "" {
			return deny("%s is sensitive, so it cannot be read or changed. Go on without it", name)
		}
		return allow()
	}}}}
}

type sensitive struct{ protected }

func (s *sensitive) Check(ctx context.Context, action Action) Verdict {
	Announce(ctx, s)
	return s.rule.Check(ctx, action)
}

func (s *sensitive) Hidden(ctx context.Context) func(string) bool { return s.files.matcher(ctx) }

func (s *sensitive) Hides(path string) bool { return s.files.covers(path) }

func written(effect tool.Effect) []string {
	paths := effect.Writes()
	for _, change := range effect.Changes {
		if change.Alias != "" {
			paths = append(paths, change.Alias)
		}
	}
	return paths
}

type fileSet struct {
	set      globs.Set
	roots    []string // the paths that patterns spell out whole, each of which may be a link
	absolute []string // patterns that may spell out the workspace's own path
	err      error
}

func newFileSet(name string, patterns []string) fileSet {
	var files fileSet
	patterns = globs.AsMeant(patterns)
	all := slices.Clone(patterns)
	for _, pattern := range patterns {
		if filepath.IsAbs(pattern) {
			files.absolute = append(files.absolute, pattern)
		}
		root := strings.TrimSuffix(strings.TrimSuffix(pattern, "/**"), "/")
		if root == "" || root == "." {
			continue
		}
		if strings.HasSuffix(pattern, "/**") { // the folder itself, so that it is not moved away
			all = append(all, "/"+strings.TrimPrefix(root, "/"))
		} else if root != pattern {
			all = append(all, root)
		}
		if !strings.ContainsAny(root, "*?") {
			files.roots = append(files.roots, strings.TrimPrefix(root, "/"))
		}
	}
	files.set, files.err = compilePaths(name, all)
	return files
}

// covers reports whether the path or a folder above it matches.
func (f fileSet) covers(name string) bool {
	if f.err != nil {
		return true
	}
	if f.set.Empty() { // a search asks about every file, so the usual case must cost nothing
		return false
	}
	for name = path.Clean(name); name != "." && name != "/"; name = path.Dir(name) {
		if f.set.Match(name) {
			return true
		}
	}
	return false
}

// matcher is like covers, and knows where the links that patterns name lead.
func (f fileSet) matcher(ctx context.Context) func(string) bool {
	var targets []string
	var inside fileSet
	if ws := workspace.From(ctx); ws != nil {
		if len(f.absolute) > 0 {
			inside = newFileSet("", relativeTo(ctx, ws, f.absolute))
		}
		for _, root := range f.roots {
			if target, err := ws.Resolve(ctx, root); err == nil && target != path.Clean(root) {
				targets = append(targets, strings.ToLower(target)+"/")
			}
		}
	}
	return func(name string) bool {
		return f.covers(name) || inside.covers(name) || slices.ContainsFunc(targets, func(t string) bool { return strings.HasPrefix(strings.ToLower(name)+"/", t) })
	}
}

// relativeTo anchors in the workspace those absolute patterns that lead into it.
func relativeTo(ctx context.Context, ws *workspace.Workspace, patterns []string) (anchored []string) {
	for _, pattern := range patterns {
		dir, rest := filepath.ToSlash(pattern), ""
		if i := strings.IndexAny(dir, "*?[{"); i >= 0 {
			i = strings.LastIndexByte(dir[:i], '/') + 1
			dir, rest = dir[:i], dir[i:]
		}
		if resolved, err := ws.Resolve(ctx, dir); err == nil {
			anchored = append(anchored, path.Join("/", resolved, rest))
		}
	}
	return anchored
}

func (f fileSet) first(ctx context.Context, names []string) string {
	if len(names) == 0 {
		return ""
	}
	if i := slices.IndexFunc(names, f.matcher(ctx)); i >= 0 {
		return names[i]
	}
	return ""
}
