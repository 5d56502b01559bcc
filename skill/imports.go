package skill

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/hook"
)

const (
	importDepth = 5
	importLimit = 4 * pageSize // bytes, of all the files that one set of instructions imports
)

// mentions matches an @path at the start of a word. It matches code too, so that what is inside it is passed over.
var mentions = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?s)```.*?```|~~~.*?~~~|<!--.*?-->|`[^`\n]*`|(?:^|[\\s(*])@((?:\\\\ |[^\\s`，。、：；）])+)")
})

// imports returns the text of the files that a file's content imports, each under a heading.
func (r *instructionReader) imports(file, content string, depth int) string {
	if !strings.Contains(content, "@") {
		return ""
	}
	var out strings.Builder
	for _, mention := range mentions().FindAllStringSubmatch(content, -1) {
		name := r.locate(file, mention[1])
		if name == "" || r.seen[name] {
			continue
		}
		if depth > importDepth || r.imported >= importLimit {
			hook.Warn(r.ctx, "skipped the import of %s: imports go %d deep and take %d kB at most", r.shown(name), importDepth, importLimit>>10)
			continue
		}
		if imported, ok := r.read(name); ok && imported != "" {
			r.imported += len(imported)
			out.WriteString("\n\n## Imported from " + r.shown(name) + "\n\n" + imported + r.imports(name, imported, depth+1))
		}
	}
	return out.String()
}

// locate returns the file that a mention names, or "". Most mentions name a person or a package, and get no warning.
func (r *instructionReader) locate(file, mention string) string {
	mention, _, _ = strings.Cut(strings.ReplaceAll(mention, `\ `, " "), "#")
	mention = strings.ReplaceAll(strings.TrimRight(mention, ".,;:!?)*"), `\`, "/")
	if mention == "" {
		return ""
	}
	name := path.Join(path.Dir(file), mention)
	if filepath.IsAbs(mention) || path.IsAbs(mention) {
		name, _ = filepath.Rel(r.top, mention) // empty, and so refused, if there is no way there
		name = filepath.ToSlash(name)
	}
	info, err := fs.Stat(r.project, name)
	switch {
	case strings.HasPrefix(mention, "~/") || errors.Is(err, fs.ErrPermission):
		hook.Warn(r.ctx, "skipped the import of %s in %s: it is outside the repository, secret or hidden", mention, r.shown(file))
	case err == nil && !info.IsDir():
		return name
	case err != nil && strings.EqualFold(path.Ext(name), ".md"):
		hook.Warn(r.ctx, "skipped the import of %s in %s: there is no such file", mention, r.shown(file))
	}
	return ""
}
