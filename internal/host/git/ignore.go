package git

import (
	"cmp"
	"hash/fnv"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/architect-sdk/architect/internal/textfile"
)

const (
	// IgnoreFile is the name of the file that holds a folder's rules.
	IgnoreFile = ".gitignore"
	// MaxIgnoreFile is how many bytes of such a file are read.
	MaxIgnoreFile = 1 << 20
)

// Ignores are the ignore rules in force in a folder. They match paths from the top of the repository.
// The zero value ignores nothing.
type Ignores struct {
	rules []rule // the strongest last
	fold  bool   // core.ignoreCase
	// Sum is the same for two values that were made of the same files.
	Sum uint64
}

// A rule is one line of a .gitignore. It is matched against an entry alone, as a scan has passed its parents.
type rule struct {
	base             string   // the folder of the .gitignore, with a final slash, or ""
	name             string   // a pattern for the last element, or
	elements         []string // patterns for the elements below base
	ending           string   // how the name must end: a cheap test that most entries fail
	negated, dirOnly bool
}

// Ignores returns the rules of a repository that are in no .gitignore: the user's own file, and info/exclude.
func (r Repository) Ignores() Ignores {
	settings := r.Settings()
	rules := Ignores{fold: settings.IsOn("core.ignorecase")}
	if rules.fold {
		rules.Sum = 1
	}
	for _, file := range []string{r.usersIgnoreFile(settings), filepath.Join(r.Common, "info", "exclude")} {
		rules = rules.With("", textfile.ReadStart(file, MaxIgnoreFile))
	}
	return rules
}

func (r Repository) usersIgnoreFile(settings Config) string {
	users := cmp.Or(ExpandHome(settings.Value("core.excludesfile")), filepath.Join(UserFolder(), "ignore"))
	if !filepath.IsAbs(users) {
		users = filepath.Join(r.Top, users)
	}
	return users
}

// ignoreText returns the content of an ignore file as UTF-8, with no byte order mark.
func ignoreText(file []byte) string {
	return strings.TrimPrefix(string(textfile.ToUTF8(file)), "\uFEFF")
}

// None returns rules that ignore nothing yet, and treat letter case as these do.
func (ig Ignores) None() Ignores { return Ignores{fold: ig.fold} }

// With returns the rules with those of one more file added. Base is that file's folder, with a final slash, or "".
func (ig Ignores) With(base string, file []byte) Ignores {
	if len(file) == 0 {
		return ig
	}
	sum := fnv.New64a()
	sum.Write([]byte(strconv.FormatUint(ig.Sum, 10) + " " + base + "\x00"))
	sum.Write(file)
	ig.Sum = sum.Sum64()
	ig.rules = slices.Clip(ig.rules)
	for line := range strings.SplitSeq(ignoreText(file), "\n") {
		line = trimSpaces(strings.TrimSuffix(line, "\r")) // a CR elsewhere is part of a name, as in macOS's Icon file
		if line != "" && line[0] != '#' {
			ig.rules = append(ig.rules, ig.parse(base, line))
		}
	}
	return ig
}

// trimSpaces removes the spaces at the end of a line, but not one that a backslash quotes.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

func (ig Ignores) parse(base, line string) rule {
	r := rule{base: base}
	line, r.negated = strings.CutPrefix(line, "!")
	line, r.dirOnly = strings.CutSuffix(line, "/")
	r.name = line
	if strings.Contains(line, "/") {
		r.elements = elementsOf(strings.TrimPrefix(line, "/"))
	}
	if !ig.fold {
		r.ending = line[strings.LastIndexAny(line, `/*?]\`)+1:]
	}
	return r
}

// Match reports whether the rules name an entry of the folder that they are for. It does not look at its parents.
func (ig Ignores) Match(name string, isDir bool) bool {
	last := path.Base(name)
	for i := len(ig.rules) - 1; i >= 0; i-- {
		r := &ig.rules[i]
		if r.dirOnly && !isDir || !strings.HasSuffix(last, r.ending) {
			continue
		}
		if r.elements == nil && matchName(r.name, last, ig.fold) {
			return !r.negated
		}
		if r.elements != nil && matchElements(r.elements, name[len(r.base):], ig.fold) {
			return !r.negated
		}
	}
	return false
}
