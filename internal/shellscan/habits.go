package shellscan

import (
	"slices"
	"strings"
)

const (
	patchProgram = `apply_?patch`
	intoFolder   = `^\s*(?:cd\s+([\w./@+-]+|'[^'\n]+'|"[^"\n$\\\x60]+")\s*&&\s*)?`
	hereDocument = `<<\s*(\w+|'\w+'|"\w+")`
)

// These match the text and not a syntax tree: a model means its patch literally, even where a shell would expand it
// or fail to parse it.
var (
	patchAsInput    = lazy(intoFolder + patchProgram + `\s*` + hereDocument + `[ \t]*\n`)
	patchFromCat    = lazy(intoFolder + `cat\s*` + hereDocument + `\s*\|\s*` + patchProgram + `[ \t]*\n`)
	patchAsArgument = lazy(intoFolder + patchProgram + `\s+'([^']+)'\s*$`)
	escaped         = lazy("\\\\[$`\\\\]")
)

// Patch returns the patch of a command that only gives one to apply_patch, and the folder that it changes to first, if any.
// For any other command the patch is "".
func Patch(line string) (patch, dir string) {
	if found := patchAsArgument().FindStringSubmatch(line); found != nil {
		return found[2], strings.Trim(found[1], `'"`)
	}
	head := patchAsInput().FindStringSubmatch(line)
	if head == nil {
		head = patchFromCat().FindStringSubmatch(line)
	}
	if head == nil {
		return "", ""
	}
	end := strings.Trim(head[2], `'"`)
	body, rest, ended := strings.Cut(line[len(head[0])-1:]+"\n", "\n"+end+"\n")
	// Without quotes, \$ may stand for itself or for $.
	if !ended || body == "" || strings.TrimSpace(rest) != "" || end == head[2] && escaped().MatchString(body) {
		return "", ""
	}
	return body[1:] + "\n", strings.Trim(head[1], `'"`)
}

// RunsPatch reports whether one of a command's parts, as a [Report] lists them, takes apply_patch for a program.
func RunsPatch(parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.HasPrefix(part+" ", "apply_patch ") })
}

// Sleeps reports whether one of a command's parts, as a [Report] lists them, is there to pass time.
func Sleeps(parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.HasPrefix(part, "sleep ") })
}
