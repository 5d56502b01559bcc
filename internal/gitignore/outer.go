package gitignore

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/gitdb"
	"github.com/architect-sdk/architect/internal/textfile"
)

// Outer returns the rules that hold in dir before its own .gitignore is read: the user's global file, the repository's
// info/exclude, and the .gitignore of each folder from the repository's top down. Outside a repository there are none.
// Dir is absolute, and the result matches paths relative to it.
//
// Whoever works in an ignored folder wants its files, so rules that ignore dir itself are dropped.
func Outer(dir string) Rules {
	repository, ok := gitdb.Find(dir)
	if !ok {
		return nil
	}
	rules, at := Base(repository, "."), "."
	for name := range strings.SplitSeq(repository.Prefix(dir), "/") {
		if name == "" {
			break
		}
		rules = rules.With(at, textfile.ReadStart(filepath.Join(repository.Top, at, FileName), MaxFileSize))
		if at = strings.TrimPrefix(at+"/"+name, "./"); rules.Ignores(at, true) {
			rules = nil
		}
	}
	for i := range rules {
		rules[i].above, rules[i].base = repository.Prefix(dir)[len(rules[i].base):], ""
	}
	return rules
}

// Base returns the rules of a repository that are in no .gitignore. Top is the path that its top folder has in the
// names that will be matched.
func Base(repository gitdb.Repository, top string) Rules {
	return Rules(nil).
		With(top, textfile.ReadStart(globalFile(repository), MaxFileSize)).
		With(top, textfile.ReadStart(filepath.Join(repository.Common, "info", "exclude"), MaxFileSize))
}

func globalFile(repository gitdb.Repository) string {
	home, _ := os.UserHomeDir() // without one, the files below are not found
	settings := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	configs := []string{filepath.Join(settings, "config"), filepath.Join(home, ".gitconfig")}
	if chosen := os.Getenv("GIT_CONFIG_GLOBAL"); chosen != "" {
		configs = []string{chosen}
	}
	file := filepath.Join(settings, "ignore")
	for _, config := range append(configs, filepath.Join(repository.Common, "config")) {
		file = cmp.Or(excludesFile(config), file)
	}
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return file
}

// excludesFile returns the value of core.excludesFile in a git config file, or "".
func excludesFile(config string) (file string) {
	content, _ := textfile.Decode(textfile.ReadStart(config, MaxFileSize)) // what is not text sets nothing
	inCore := false
	for line := range strings.Lines(content) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			inCore = strings.HasPrefix(strings.ToLower(line), "[core]")
		} else if key, value, _ := strings.Cut(line, "="); inCore && strings.EqualFold(strings.TrimSpace(key), "excludesfile") {
			file = strings.Trim(strings.TrimSpace(value), `"`)
		}
	}
	return file
}
