package shellscan

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/tool/workspace"
)

func (a *analysis) abs(name string) string {
	if a.ws == nil {
		return "/"
	}
	return filepath.Join(a.ws.Dir(), name)
}

// climbs reports a ".." that follows a name. If that name is a link, the path does not lead where it seems to.
func climbs(name string) bool {
	named := false
	for part := range strings.SplitSeq(name, "/") {
		if part == ".." && named {
			return true
		}
		named = named || part != ".." && part != "."
	}
	return false
}

// locate returns the path that an argument spells, and the one that it leads to if that is open to tools.
func (a *analysis) locate(target arg, dir string) (spelled, resolved string) {
	if a.work++; target.unknown || a.ws == nil || a.work > maxWork {
		return "", ""
	}
	spelled = filepath.ToSlash(target.text)
	if !path.IsAbs(spelled) && !filepath.IsAbs(target.text) {
		if dir == nowhere {
			return "", ""
		}
		spelled = path.Join(dir, spelled)
	} else if rel, err := filepath.Rel(a.ws.Dir(), target.text); err == nil && filepath.IsLocal(rel) {
		spelled = filepath.ToSlash(rel)
	}
	resolved, _ = a.ws.Resolve(a.ctx, spelled)
	return spelled, resolved
}

// name checks a path that a command only names, and returns where it leads.
func (a *analysis) name(target arg, dir string) string {
	if target.text == "/dev/null" || target.text == "" && !target.unknown {
		return ""
	}
	spelled, resolved := a.locate(target, dir)
	switch {
	case spelled == "":
		a.dangerous("%s is not known before it runs", target.text)
	case resolved == "" || climbs(target.text):
		a.dangerous("%s may be secret or outside the workspace", target.text)
	case a.ws.Hidden(a.ctx, resolved) || a.ws.Hidden(a.ctx, spelled):
		a.dangerous("%s is a sensitive file", target.text)
		a.Reads = append(a.Reads, spelled, resolved)
	}
	return resolved
}

// mention is name for callers that do not need to know where the path leads.
func (a *analysis) mention(target arg, dir string) { a.name(target, dir) }

// sink checks a file that output goes to.
func (a *analysis) sink(target arg, dir string, appends bool) {
	before := len(a.Writes)
	if a.write(target, dir) && !appends {
		a.dangerous("it overwrites %s", target.text)
	}
	a.sinks += len(a.Writes) - before
}

// read checks a path whose content a command reads.
func (a *analysis) read(target arg, dir string) {
	if resolved := a.name(target, dir); resolved != "" && a.stat(resolved) != nil {
		a.Reads = append(a.Reads, resolved)
	}
}

// write checks a path that a command changes, and reports whether a file with content is there.
func (a *analysis) write(target arg, dir string) (exists bool) {
	switch {
	case slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, target.text):
		return false
	case disk().MatchString(target.text):
		a.block(writesDisk)
	}
	a.dev()
	a.name(target, dir)
	spelled, resolved := a.locate(target, dir)
	if resolved == "" {
		if filepath.IsLocal(spelled) && (workspace.IsSecret(spelled) || a.ws.Hidden(a.ctx, spelled)) {
			a.block(target.text + " is off limits: no tool changes .git, .env files, keys or credentials")
		}
		return false
	}
	if strings.HasPrefix(path.Base(spelled), "-") && a.stat(resolved) == nil {
		a.dangerous("a pattern could turn the name of %s into an option", target.text)
	}
	a.Writes = append(a.Writes, resolved)
	if filepath.IsLocal(spelled) {
		a.Writes = append(a.Writes, spelled)
	}
	info := a.stat(resolved)
	if info == nil || info.Mode().IsRegular() && info.Mode()&0o222 != 0 && info.Size() < 1<<18 { // Prepare reads the file
		if _, err := a.ws.Prepare(a.ctx, resolved); errors.Is(err, fs.ErrPermission) {
			a.block(err.Error())
		}
	}
	return info != nil && info.Size() > 0
}

func (a *analysis) stat(resolved string) fs.FileInfo {
	info, err := os.Stat(a.abs(resolved))
	if err != nil {
		return nil
	}
	return info
}

func (a *analysis) cd(c invocation) flow {
	a.programs.enter(c)
	a.checkEnv(c.env)
	if len(c.args) == 2 && c.args[0].text == "cd" && !strings.HasPrefix(c.args[1].text, "-") {
		spelled, _ := a.locate(c.args[1], c.dir)
		resolved := a.name(c.args[1], c.dir)
		if resolved != spelled { // a later "cd .." would go back through the link
			a.dangerous("it changes folder through a link")
		}
		if resolved != "" {
			if info := a.stat(resolved); info != nil && info.IsDir() && info.Mode()&0o111 == 0o111 {
				return stay([]string{resolved})
			}
			return flow{ok: []string{resolved}, any: union([]string{c.dir}, []string{resolved})}
		}
	}
	a.dangerous("it changes to a folder that may be outside the workspace")
	return stay(union([]string{c.dir}, []string{nowhere}))
}

// leadsToPython reports the link to its interpreter that every Python environment has.
func leadsToPython(link string) bool {
	target, err := filepath.EvalSymlinks(link)
	if err != nil || !isPython(filepath.Base(target)) {
		return false
	}
	info, err := os.Stat(target)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// followLinks checks for a program that follows links that none in the workspace leads out, or to a secret.
func (a *analysis) followLinks(program string) {
	a.read(arg{text: "."}, ".")
	seen := 0
	err := fs.WalkDir(os.DirFS(a.abs(".")), ".", func(name string, entry fs.DirEntry, err error) error {
		switch seen++; {
		case a.ws == nil || seen > maxWork:
			return fs.ErrInvalid
		case err == nil && entry.Type()&fs.ModeSymlink != 0 && !leadsToPython(a.abs(name)):
			_, err = a.ws.Resolve(a.ctx, name)
		}
		return err
	})
	if a.work += seen / 10; err != nil {
		a.dangerous("%s would follow links, and one may lead outside the workspace or to a secret", program)
	}
}

func (a *analysis) exists(target arg, dir string) bool {
	_, resolved := a.locate(target, dir)
	return resolved != "" && a.stat(resolved) != nil
}

func (a *analysis) isFolder(target arg, dir string) bool {
	_, resolved := a.locate(target, dir)
	if resolved == "" {
		return false
	}
	info := a.stat(resolved)
	return info != nil && info.IsDir()
}
