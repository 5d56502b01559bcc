package shellscan

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/secretfile"
)

// abs returns a path of the workspace as the shell spells it.
func (a *analysis) abs(name string) string { return path.Join("/", filepath.ToSlash(a.ws.Dir()), name) }

// look returns what is at a path. Its Path is "" if that is not open to tools.
func (a *analysis) look(name string) host.Entry {
	entry, known := a.known[name]
	if known {
		return entry
	}
	entry, err := a.ws.LookAt(a.ctx, name, host.Look{})
	if err != nil {
		entry = host.Entry{}
	}
	a.known[name], a.known[entry.Path] = entry, entry
	return entry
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
	a.effort++
	if target.unknown || a.ws == nil || a.effort > maxEffort {
		return "", ""
	}
	spelled = filepath.ToSlash(target.text)
	switch {
	case !host.IsAbs(spelled) && dir == nowhere:
		return "", ""
	case !host.IsAbs(spelled):
		spelled = path.Join(dir, spelled)
	case path.Clean(spelled) == a.abs("."):
		spelled = "."
	default:
		spelled = strings.TrimPrefix(path.Clean(spelled), a.abs(".")+"/")
	}
	return spelled, a.look(spelled).Path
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
	if a.write(target, dir) && !appends {
		a.dangerous("it overwrites %s", target.text)
	}
}

// read checks a path whose content a command reads.
func (a *analysis) read(target arg, dir string) {
	if resolved := a.name(target, dir); resolved != "" && a.look(resolved).Exists {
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
		if fs.ValidPath(spelled) && a.ws.Hidden(a.ctx, spelled) {
			a.block(target.text + " is off limits: no tool changes .git, .env files, keys or credentials")
		}
		return false
	}
	if strings.HasPrefix(path.Base(spelled), "-") && !a.look(resolved).Exists {
		a.dangerous("a pattern could turn the name of %s into an option", target.text)
	}
	a.Writes = append(a.Writes, resolved)
	if fs.ValidPath(spelled) {
		a.Writes = append(a.Writes, spelled)
	}
	if a.ws.IsReadOnly(resolved) {
		a.block(resolved + " is read-only: it configures this agent")
	}
	return a.look(resolved).Stamp.Size > 0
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
			if mode := a.look(resolved).Stamp.Mode; mode.IsDir() && mode&0o111 == 0o111 {
				return stay([]string{resolved})
			}
			return flow{ok: []string{resolved}, any: union([]string{c.dir}, []string{resolved})}
		}
	}
	a.dangerous("it changes to a folder that may be outside the workspace")
	return stay(union([]string{c.dir}, []string{nowhere}))
}

// followLinks checks, for a program that follows links, that none in the workspace leads out or to a secret.
func (a *analysis) followLinks(program string) {
	a.read(arg{text: "."}, ".")
	if a.ws == nil || !a.linksStayInside() {
		a.dangerous("%s would follow links, and one may lead outside the workspace or to a secret", program)
	}
}

func (a *analysis) linksStayInside() bool {
	a.effort += maxEffort / 100 // so that one line cannot ask for the tree without end
	tree, err := a.ws.Host().Tree(a.ctx, a.ws.Rules(a.ctx), host.TreeQuery{ForCommands: true})
	if err != nil || tree.Cut || a.effort > maxEffort {
		return false
	}
	var links []string
	tree.Root.Folder.Walk(".", func(name string, n *host.Node) bool {
		if n.Stamp.Mode&fs.ModeSymlink != 0 {
			links = append(links, name)
		}
		return true
	})
	targets, err := a.ws.Look(a.ctx, host.Look{Names: links, Reach: host.Anywhere})
	return err == nil && !slices.ContainsFunc(targets, func(target host.Entry) bool {
		mode := target.Stamp.Mode
		isInterpreter := isPython(path.Base(target.Path)) && mode.IsRegular() && mode&0o111 != 0 // every Python environment links to one
		return !isInterpreter && (target.Err != nil || host.IsAbs(target.Path) || a.ws.Hidden(a.ctx, target.Path))
	})
}

func (a *analysis) exists(target arg, dir string) bool {
	_, resolved := a.locate(target, dir)
	return resolved != "" && a.look(resolved).Exists
}

func (a *analysis) isFolder(target arg, dir string) bool {
	_, resolved := a.locate(target, dir)
	return resolved != "" && a.look(resolved).Stamp.Mode.IsDir()
}

// startsSettings reports a copy of a template, such as .env.example, to a secret file that does not exist yet.
func (a *analysis) startsSettings(from, to arg, dir string) bool {
	_, template := a.locate(from, dir)
	spelled, _ := a.locate(to, dir)
	name := path.Base(spelled)
	if !secretfile.IsTemplate(path.Base(template)) || !secretfile.Match(name) || !secretfile.HoldsSettings(name) {
		return false
	}
	folder := a.look(path.Dir(spelled)).Path
	if folder == "" || folder != "." && a.ws.Hidden(a.ctx, folder) {
		return false
	}
	entry, err := a.ws.LookAt(a.ctx, path.Join(folder, name), host.Look{KeepLink: true, Reach: host.Anywhere})
	if err != nil || entry.Exists || a.ws.IsReadOnly(entry.Path) {
		return false
	}
	a.Writes = append(a.Writes, entry.Path)
	return true
}
