package workspace

import (
	"context"
	"path/filepath"
	"slices"
)

// restrictions are the rules that a context adds to a workspace's own. A new rule makes a new value.
type restrictions struct {
	hiders     []func(path string) bool
	protectors []func(context.Context) func(path string) bool
}

type restrictionsKey struct{}

var noRestrictions = &restrictions{}

func restrictionsIn(ctx context.Context) *restrictions {
	if r, ok := ctx.Value(restrictionsKey{}).(*restrictions); ok {
		return r
	}
	return noRestrictions
}

// Hide leaves the paths that hidden reports out of searches, listings and the project tree, in addition to those that
// ctx hides already, and makes [Workspace.Prepare] refuse them. The function must be safe for concurrent use.
// To refuse a read by name too, use a guardrail.
func Hide(ctx context.Context, hidden func(path string) bool) context.Context {
	r := *restrictionsIn(ctx)
	r.hiders = append(slices.Clip(r.hiders), hidden)
	return context.WithValue(ctx, restrictionsKey{}, &r)
}

// Protect makes paths read-only in [Workspace.Access], and so for commands. Before each command, protected is asked
// for a test of paths in the workspace. To refuse the file tools' changes too, use a guardrail.
func Protect(ctx context.Context, protected func(context.Context) func(path string) bool) context.Context {
	r := *restrictionsIn(ctx)
	r.protectors = append(slices.Clip(r.protectors), protected)
	return context.WithValue(ctx, restrictionsKey{}, &r)
}

func (r *restrictions) hides(path string) bool {
	return slices.ContainsFunc(r.hiders, func(hidden func(string) bool) bool { return hidden(path) })
}

func (r *restrictions) protected(ctx context.Context) func(path string) bool {
	tests := make([]func(string) bool, len(r.protectors))
	for i, protector := range r.protectors {
		tests[i] = protector(ctx)
	}
	return func(path string) bool {
		return slices.ContainsFunc(tests, func(test func(string) bool) bool { return test(path) })
	}
}

// Hidden reports whether listings and searches leave out a resolved path: it is secret, private or hidden by [Hide].
func (w *Workspace) Hidden(ctx context.Context, path string) bool {
	return IsSecret(path) || covers(w.private, path) || restrictionsIn(ctx).hides(path)
}

// IsReadOnly reports whether a resolved path is one that [WithReadOnlyPaths] named, or lies below one.
func (w *Workspace) IsReadOnly(path string) bool { return covers(w.readOnly, path) }

// TouchesReadOnly is like [Workspace.IsReadOnly], but is also true for a parent folder of a read-only path.
// Replacing such a folder with a link or a file would change the read-only path too.
func (w *Workspace) TouchesReadOnly(path string) bool {
	return w.IsReadOnly(path) || slices.ContainsFunc(w.readOnly, func(below string) bool { return covers([]string{path}, below) })
}

// Private returns a view of w in which a folder is private too, as with [WithPrivatePaths]. It returns w itself if
// the folder is private already, or is the workspace.
func (w *Workspace) Private(dir string) *Workspace {
	dir = realPath(dir)
	if rel, inside := w.relative(dir); inside && (rel == "." || covers(w.private, rel)) || slices.Contains(w.privateOutside, dir) {
		return w
	}
	view := *w
	view.private, view.privateOutside = slices.Clip(w.private), slices.Clip(w.privateOutside)
	WithPrivatePaths(dir)(&view)
	return &view
}

// outside returns where those of the paths lead that are not in the workspace.
func (w *Workspace) outside(paths ...string) (found []string) {
	for _, name := range paths {
		if !filepath.IsAbs(name) {
			name = filepath.Join(w.dir, name)
		}
		if _, inside := w.relative(realPath(name)); !inside {
			found = append(found, realPath(name))
		}
	}
	return found
}
