package patch

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

const noFile = "/dev/null"

// startsFile tells a ---/+++ header from a removed line that starts with "-- " and an added one that starts with "++ ".
func (p *parser) startsFile(lines []string) bool {
	if len(lines) < 2 || !strings.HasPrefix(lines[0], "--- ") || !strings.HasPrefix(lines[1], "+++ ") {
		return false
	}
	if p.hunk == nil {
		return true
	}
	from, to := headerName(lines[0][4:]), headerName(lines[1][4:])
	if from == noFile || to == noFile || strings.HasPrefix(from, "a/") && strings.HasPrefix(to, "b/") {
		return true
	}
	return !p.envelope && len(lines) > 2 && strings.HasPrefix(lines[2], "@@") &&
		(from == to || len(p.hunk.side('+')) == p.hunk.oldCount && len(p.hunk.side('-')) == p.hunk.newCount)
}

func (p *parser) fileHeader(from, to string) {
	from, to = headerName(from), headerName(to)
	if name, ok := strings.CutPrefix(to, "b/"); ok && (from == name || from == "a/"+name+".orig") {
		from = "a/" + name
	}
	prefixed := (from == noFile || strings.HasPrefix(from, "a/")) && (to == noFile || strings.HasPrefix(to, "b/"))
	if prefixed {
		from, to = strings.TrimPrefix(from, "a/"), strings.TrimPrefix(to, "b/")
	}
	if f := p.file; p.envelope && f != nil && len(f.Hunks) == 0 && p.hunk != nil && len(p.hunk.lines) == 0 && (f.Path == from || f.Path == to) {
		return // it repeats the line with ***
	}
	// After "diff --git" these lines name the same file again, unless that one was empty or only renamed.
	if f := p.file; !p.gitHead || f.Path != from && f.Path != to && (f.Create || f.Delete || f.MoveTo != "") {
		p.begin(&File{})
	}
	switch f := p.file; {
	case from == noFile:
		f.Path, f.Create = to, true
	case to == noFile:
		f.Path, f.Delete = from, true
	case from != to && (prefixed || f.MoveTo != ""):
		f.Path, f.MoveTo = from, to
	case slices.Contains([]string{"a b", "old new", "original modified", "original new", "before after"}, strings.ToLower(from+" "+to)):
		f.Path = "" // these name the sides, not a file
	default:
		f.Path = to // as in "diff -u f.orig f"
	}
	p.gitHead = false
}

// headerName takes off git's quotes, and the date that diff puts after a tab.
func headerName(name string) string {
	name, _, _ = strings.Cut(name, "\t")
	name = strings.TrimSpace(name)
	if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return unquoted
	}
	return name
}

// gitName returns the path in "a/PATH b/PATH". Other lines name a file that is renamed.
func gitName(names string) string {
	return strings.TrimPrefix(headerName(names[len(names)/2:]), "b/")
}

func (p *parser) gitLine(line string) error {
	if mode, ok := strings.CutPrefix(line, "new file mode "); ok {
		p.file.Create = true
		switch mode {
		case "100755":
			p.file.Mode = 0o755
		case "120000", "160000":
			return errors.New("a patch cannot make a link or a submodule")
		}
	} else if name, ok := strings.CutPrefix(line, "rename from "); ok {
		p.file.Path = headerName(name)
	} else if name, ok := strings.CutPrefix(line, "rename to "); ok {
		p.file.MoveTo = headerName(name)
	} else if strings.HasPrefix(line, "deleted file mode") {
		p.file.Delete = true
	} else if strings.HasPrefix(line, "new mode") || strings.HasPrefix(line, "copy from") {
		return errors.New("a patch cannot copy a file or change its mode: leave that out")
	}
	return nil
}

func (p *parser) envelopeLine(line string) error {
	verb, name, _ := strings.Cut(line, ":")
	name = strings.TrimSpace(name)
	switch verb {
	case "Begin Patch", "End Patch":
		p.endHunk()
		p.envelope = verb == "Begin Patch"
	case "Add File", "Update File", "Delete File":
		p.begin(&File{Path: name, Create: verb == "Add File", Delete: verb == "Delete File"})
		p.envelope = true
		p.hunkHeader("@@") // the first is optional
	case "Move to":
		if p.file == nil {
			return errors.New("it must follow *** Update File")
		}
		p.file.MoveTo = name
	case "End of File":
		if p.hunk != nil {
			p.hunk.atEnd = true
		}
	default:
		return errors.New("use *** Add File: PATH, *** Update File: PATH or *** Delete File: PATH")
	}
	return nil
}
