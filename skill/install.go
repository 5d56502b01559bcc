package skill

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/architect-sdk/architect/internal/host/local"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

const (
	installTime  = 5 * time.Minute
	installBytes = 50 << 20
	installFiles = 5000
)

// Install copies skills from a git repository into .architect/installed-skills: all of them, or none.
//
// The source is user/repo[/path] on GitHub, the address of a folder there, or a git URL or local path with an optional
// #path. If that folder has no SKILL.md, every skill below it is taken. Nothing from the repository is run, its links
// are left out, and no skill that is installed already is replaced.
func Install(ctx context.Context, ws *workspace.Workspace, source string) ([]Skill, error) {
	from, err := parseSource(source)
	if err != nil {
		return nil, err
	}
	if ws.IsDryRun() {
		return nil, errDryRun
	}
	ctx, cancel := context.WithTimeout(ctx, installTime)
	defer cancel()
	files, err := from.fetch(ctx)
	if err != nil {
		return nil, err
	}
	var skills []Skill
	var changes []tool.Change
	for _, folder := range skillFolders(files) {
		name := path.Base(cmp.Or(folder, from.name()))
		if err := checkFolderName(name); err != nil {
			return nil, err
		}
		dir := path.Join(installedDir, name)
		if exists(ctx, ws, dir) {
			return nil, fmt.Errorf("%s exists already: remove that skill first", dir)
		}
		if slices.ContainsFunc(skills, func(s Skill) bool { return strings.EqualFold(s.Dir, dir) }) {
			return nil, fmt.Errorf("the repository has two skills in folders named %s: give the path of one", name)
		}
		unpacked := below(files, folder, dir)
		s, _, err := load(unpacked, dir)
		if err != nil {
			return nil, fmt.Errorf("nothing was installed: %s: %w", path.Join(folder, skillFile), err)
		}
		s.Dir, s.Source = dir, Installed
		skills = append(skills, s)
		for name, file := range unpacked {
			changes = append(changes, tool.Change{Op: tool.Create, Path: name, After: file.Data, Mode: file.Mode})
		}
	}
	if err := create(ctx, ws, "skill install", changes); err != nil {
		return nil, err
	}
	return skills, nil
}

type remote struct{ url, ref, dir string }

func (r remote) name() string {
	url := strings.TrimRight(strings.TrimSuffix(strings.TrimRight(r.url, "/"), ".git"), "/")
	return url[strings.LastIndexAny(url, `/:\`)+1:]
}

func parseSource(source string) (r remote, err error) {
	const github = "https://github.com/"
	r.url, r.dir, _ = strings.Cut(strings.TrimSpace(source), "#")
	short := strings.TrimPrefix(strings.TrimPrefix(r.url, "https://"), "github.com/")
	parts := strings.Split(strings.Trim(short, "/"), "/")
	switch {
	case strings.HasPrefix(r.url, "-") || strings.Contains(r.url, "::"):
		r.url = ""
	case filepath.IsAbs(r.url) || strings.HasPrefix(r.url, "."):
		r.url, err = filepath.Abs(r.url)
	case strings.Contains(r.url, ":") && !strings.HasPrefix(r.url, github):
	case len(parts) < 2:
		r.url = ""
	default:
		r.url, parts = github+parts[0]+"/"+parts[1], parts[2:]
		if len(parts) >= 2 && (parts[0] == "tree" || parts[0] == "blob") {
			r.ref, parts = parts[1], parts[2:]
		}
		r.dir = path.Join(append(parts, r.dir)...)
	}
	if r.url == "" {
		return r, fmt.Errorf("%q is not a source: give user/repo, user/repo/path or a git URL", source)
	}
	r.dir = strings.Trim(path.Clean("/"+strings.TrimSuffix(r.dir, skillFile)), "/")
	return r, err
}

type blob struct {
	path, id string
	mode     fs.FileMode
	size     int
	data     []byte
}

// fetch returns the files of the skills at the source. It reads git's objects and checks nothing out, so no filter runs.
func (r remote) fetch(ctx context.Context) ([]blob, error) {
	clone, err := os.MkdirTemp("", "architect-skill-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(clone)
	args := []string{"clone", "--quiet", "--bare", "--depth=1", "--no-local", "--template="}
	if r.ref != "" {
		args = append(args, "--branch="+r.ref)
	}
	if _, err := local.GitAsUser(ctx, clone, "", append(args, "--", r.url, ".")...); err != nil {
		return nil, err
	}
	listing, err := local.GitAsUser(ctx, clone, "", "--git-dir=.", "ls-tree", "-r", "-l", "-z", "HEAD")
	if err != nil {
		return nil, err
	}
	files := r.choose(string(listing))
	if len(files) == 0 {
		return nil, fmt.Errorf("there is no %s in or below /%s of that repository", skillFile, r.dir)
	}
	var ids strings.Builder
	total := 0
	for _, file := range files {
		ids.WriteString(file.id + "\n")
		total += file.size
	}
	if total > installBytes || len(files) > installFiles {
		return nil, fmt.Errorf("that is over %d MB or %d files: give the path of one skill", installBytes>>20, installFiles)
	}
	contents, err := local.GitAsUser(ctx, clone, ids.String(), "--git-dir=.", "cat-file", "--batch")
	if err != nil {
		return nil, err
	}
	for i, file := range files {
		_, contents, _ = bytes.Cut(contents, []byte("\n"))
		if len(contents) <= file.size {
			return nil, fmt.Errorf("git gave only part of %s", file.path)
		}
		files[i].data, contents = contents[:file.size], contents[file.size+1:]
	}
	return files, nil
}

// choose picks from a tree's listing the regular files of the skills that were asked for.
func (r remote) choose(listing string) (files []blob) {
	for entry := range strings.SplitSeq(listing, "\x00") {
		var file blob
		about, name, _ := strings.Cut(entry, "\t")
		_, err := fmt.Sscanf(about, "100%o blob %s %d", &file.mode, &file.id, &file.size)
		if err == nil && within(name, r.dir) && fs.ValidPath(name) && !strings.Contains(name, `\`) && !workspace.IsSecret(name) {
			file.path = name
			files = append(files, file)
		}
	}
	folders := skillFolders(files)
	return slices.DeleteFunc(files, func(file blob) bool {
		return !slices.ContainsFunc(folders, func(folder string) bool { return within(file.path, folder) })
	})
}

func within(name, dir string) bool { return dir == "" || strings.HasPrefix(name, dir+"/") }

// skillFolders returns the outermost folders that hold a SKILL.md. The repository's top is "".
func skillFolders(files []blob) (outermost []string) {
	var folders []string
	for _, file := range files {
		if dir, name := path.Split(file.path); strings.EqualFold(name, skillFile) {
			folders = append(folders, strings.TrimSuffix(dir, "/"))
		}
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		if !slices.ContainsFunc(outermost, func(outer string) bool { return within(folder, outer) }) {
			outermost = append(outermost, folder)
		}
	}
	return outermost
}

// below returns the files of a skill's folder, as a file system whose paths start with to.
func below(files []blob, folder, to string) fstest.MapFS {
	moved := fstest.MapFS{}
	for _, file := range files {
		if within(file.path, folder) {
			moved[path.Join(to, file.path[len(folder):])] = &fstest.MapFile{Data: file.data, Mode: file.mode & 0o755}
		}
	}
	return moved
}
