package git

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/textfile"
)

const maxConfig = 1 << 20 // bytes

// A Config is git's settings, in the order read.
type Config []Setting

// A Setting is one line of a config file. Its Key is "section.name" or "section.subsection.name", in lower case but
// for the subsection.
type Setting struct{ Key, Value string }

// Parts splits the key.
func (s Setting) Parts() (section, subsection, name string) {
	section, rest, _ := strings.Cut(s.Key, ".")
	if i := strings.LastIndexByte(rest, '.'); i >= 0 {
		return section, rest[:i], rest[i+1:]
	}
	return section, "", rest
}

// Value returns a key's last value, or "".
func (c Config) Value(key string) string {
	for _, setting := range slices.Backward(c) {
		if setting.Key == key {
			return setting.Value
		}
	}
	return ""
}

// IsOn reports whether a key has one of git's words for true.
func (c Config) IsOn(key string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(c.Value(key)))
}

// String returns the settings as a config file.
func (c Config) String() string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var file strings.Builder
	for _, setting := range c {
		section, subsection, name := setting.Parts()
		if subsection != "" {
			section += ` "` + quote(subsection) + `"`
		}
		fmt.Fprintf(&file, "[%s]\n\t%s = \"%s\"\n", section, name, quote(setting.Value))
	}
	return file.String()
}

// Environ returns the variables that give git these settings, numbered from first on. They outrank every file.
func (c Config) Environ(first int) (env []string) {
	for i, setting := range c {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", first+i, setting.Key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", first+i, setting.Value))
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", first+len(c)))
}

// Config returns the repository's own settings, without the files that they include.
func (r Repository) Config() Config { return ReadConfig(filepath.Join(r.Common, "config")) }

// Settings returns the user's settings and then the repository's, with the files that they include.
func (r Repository) Settings() Config {
	return slices.Concat(r.UserConfig(), r.withIncludes(filepath.Join(r.Common, "config"), 0))
}

// UserFolder returns the folder of the user's own ignore and attributes files.
func UserFolder() string {
	home, _ := os.UserHomeDir() // without one, nothing is found there
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
}

// UserConfig returns the user's own settings, as they hold in the repository. The zero Repository stands for none.
func (r Repository) UserConfig() Config {
	if chosen := os.Getenv("GIT_CONFIG_GLOBAL"); chosen != "" {
		return r.withIncludes(chosen, 0)
	}
	return slices.Concat(r.withIncludes(filepath.Join(UserFolder(), "config"), 0), r.withIncludes(ExpandHome("~/.gitconfig"), 0))
}

// ExpandHome spells out a ~ at the start of a setting's path.
func ExpandHome(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, _ := os.UserHomeDir() // without one, the file is not found
		return filepath.ToSlash(home) + "/" + rest
	}
	return name
}

func (r Repository) withIncludes(file string, depth int) (all Config) {
	const deepest = 10 // as in git
	for _, setting := range ReadConfig(file) {
		section, condition, name := setting.Parts()
		switch {
		case section != "include" && section != "includeif":
			all = append(all, setting)
		case name == "path" && depth < deepest && (section == "include" || r.meets(condition, file)):
			included := ExpandHome(setting.Value)
			if !filepath.IsAbs(included) {
				included = filepath.Join(filepath.Dir(file), included)
			}
			all = append(all, r.withIncludes(included, depth+1)...)
		}
	}
	return all
}

// meets reports whether the repository meets the condition of an includeIf section in a file.
func (r Repository) meets(condition, file string) bool {
	if r.Dir == "" {
		return false
	}
	kind, pattern, _ := strings.Cut(condition, ":")
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	switch kind {
	case "onbranch":
		return matchPath(pattern, r.Branch(), false)
	case "hasconfig":
		pattern = strings.TrimPrefix(pattern, "remote.*.url:")
		return slices.ContainsFunc(r.Config(), func(s Setting) bool {
			section, _, name := s.Parts()
			return section == "remote" && name == "url" && matchPath(pattern, s.Value, false)
		})
	case "gitdir", "gitdir/i":
		pattern = ExpandHome(pattern)
		if strings.HasPrefix(pattern, "./") {
			pattern = path.Join(filepath.ToSlash(filepath.Dir(file)), pattern)
		} else if !filepath.IsAbs(pattern) {
			pattern = "**/" + pattern
		}
		return matchPath(pattern, filepath.ToSlash(r.Dir), kind == "gitdir/i")
	}
	return false
}

// ReadConfig reads one file. One that is missing sets nothing.
func ReadConfig(file string) Config {
	content, _ := textfile.Decode(textfile.ReadStart(file, maxConfig)) // it replaces what it cannot decode
	return ParseConfig(content)
}

var (
	sectionHeader = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\[([\w.-]+)(?:[ \t]+"((?:[^"\\\n]|\\.)*)")?\]`)
	})
	escaped     = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
	credentials = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)(https?://)[^/\s@]+@|^\s*(?:extraheader|password|token)\s*=.*\n?`)
	})
)

// WithoutCredentials removes tokens from the text of a config file, where CI systems put them.
func WithoutCredentials(config []byte) []byte { return credentials().ReplaceAll(config, []byte("$1")) }

// ParseConfig reads the text of a config file. It passes over lines that it cannot read.
func ParseConfig(text string) (config Config) {
	section := ""
	for text != "" {
		text = strings.TrimLeft(text, " \t\r\n")
		if strings.HasPrefix(text, "[") {
			if header := sectionHeader().FindStringSubmatch(text); header != nil {
				section = strings.TrimSuffix(strings.ToLower(header[1])+"."+escaped.Replace(header[2]), ".")
				text = text[len(header[0]):]
				continue
			}
		}
		end := strings.IndexAny(text, "=\n#;")
		if end < 0 {
			end = len(text)
		}
		name, value := strings.ToLower(strings.TrimSpace(text[:end])), "true" // a name alone is a switch that is on
		if rest, ok := strings.CutPrefix(text[end:], "="); ok {
			value, text = parseValue(rest)
		} else {
			_, text, _ = strings.Cut(text[end:], "\n")
		}
		if name != "" && section != "" && !strings.ContainsAny(name, ".[] \t\"") {
			config = append(config, Setting{Key: section + "." + name, Value: value})
		}
	}
	return config
}

// parseValue reads a value up to the end of its line, which a backslash continues.
func parseValue(text string) (value, rest string) {
	var out strings.Builder
	quoted, blank := false, ""
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '\n':
			return out.String(), text[i+1:]
		case !quoted && (c == '#' || c == ';'):
			_, rest, _ = strings.Cut(text[i:], "\n")
			return out.String(), rest
		case !quoted && (c == ' ' || c == '\t' || c == '\r'):
			if out.Len() > 0 {
				blank += string(c) // it counts only if more follows
			}
			continue
		}
		out.WriteString(blank)
		blank = ""
		switch {
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(text):
			i++
			out.WriteString(unescape(text[i : i+1]))
		default:
			out.WriteByte(c)
		}
	}
	return out.String(), ""
}

func unescape(c string) string {
	switch c {
	case "n":
		return "\n"
	case "t":
		return "\t"
	case "b":
		return "\b"
	case "\n":
		return ""
	}
	return c
}

// IsState reports a setting that everyday git commands write: an upstream, a remote, or a submodule's registration.
// None of these keys names a program.
func (s Setting) IsState() bool {
	section, subsection, name := s.Parts()
	names := map[string][]string{"branch": {"remote", "merge"}, "remote": {"url", "fetch"}, "submodule": {"url", "active"}}
	return subsection != "" && slices.Contains(names[section], name)
}
