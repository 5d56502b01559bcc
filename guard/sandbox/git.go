package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/secretfile"
)

// guardGit keeps hidden files out of git's diffs, which would otherwise read them from the repository.
// Where such a file is replaced by a blank one, git takes it as unchanged or refuses to add it, so that no commit
// empties it.
func (p *policy) guardGit(prefix string, blanked bool) error {
	var attributes strings.Builder
	attributes.WriteString(secretfile.GitAttributes())
	escape := strings.NewReplacer(`\`, `?`, `"`, `?`, "[", "?", "\n", "?")
	for _, entry := range p.hidden {
		if entry.Path == "" {
			continue
		}
		pattern, filter := escape.Replace(entry.Path), ""
		if strings.HasPrefix(pattern, "../") {
			pattern = escape.Replace(path.Join(prefix, entry.Path))
		}
		if entry.Dir {
			pattern += "/**"
		}
		if !entry.Dir && blanked {
			filter = " filter=architect"
		}
		fmt.Fprintf(&attributes, "\"**/%s\" diff=architect%s\n", pattern, filter)
	}
	file := filepath.Join(p.support, "gitattributes")
	count := 0
	for _, pair := range p.env {
		if value, ok := strings.CutPrefix(pair, "GIT_CONFIG_COUNT="); ok {
			count, _ = strconv.Atoi(value)
		}
	}
	for _, setting := range [][2]string{
		{"core.attributesFile", file}, {"core.fsmonitor", "false"},
		{"diff.architect.binary", "true"}, {"diff.architect.textconv", "true"}, // the second holds with --text too
		{"commit.gpgSign", "false"}, {"tag.gpgSign", "false"}, // a repository may ask for it, but commands have no keys
		{"filter.architect.clean", "git cat-file blob :%f"}, {"filter.architect.smudge", "cat"}, {"filter.architect.required", "true"},
	} {
		p.env = append(p.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting[1]))
		count++
	}
	p.env = append(p.env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
	return os.WriteFile(file, []byte(attributes.String()), 0o600)
}

// userGit is the user's own configuration of git, without credentials.
type userGit struct {
	file     string
	readable []string // the files that it names
}

// gitSections are those that commands get. The others hold credentials, or settings for signing and for remote servers.
const gitSections = `user author committer core init alias advice apply blame branch checkout color column commit diff feature fetch filter
	grep i18n index lfs log merge pretty pull push rebase rerere safe stash status submodule tag`

// userGit copies the configuration once for a session, with its includes resolved for the workspace.
func (s *Session) userGit(ctx context.Context, workspace string) (*userGit, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gitConfig != nil {
		return s.gitConfig, nil
	}
	home, _ := os.UserHomeDir()
	folder := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	g := &userGit{file: filepath.Join(s.Dir(), "gitconfig"), readable: below(folder, "ignore")}
	var listing []byte
	for _, file := range []string{filepath.Join(folder, "config"), cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(home, ".gitconfig"))} {
		if exists(file) {
			more, _ := exec.CommandContext(ctx, "git", "-C", workspace, "config", "--file", file, "--includes", "--list", "-z").Output() // git may be missing
			listing = append(listing, more...)
		}
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var config strings.Builder
	for setting := range strings.SplitSeq(string(listing), "\x00") {
		key, value, hasValue := strings.Cut(setting, "\n")
		section, rest, _ := strings.Cut(key, ".")
		name := rest[strings.LastIndexByte(rest, '.')+1:]
		if !slices.Contains(strings.Fields(gitSections), section) || name == "gpgsign" || name == "sshcommand" ||
			redact.IsSecretVariable(name) || holdsCredential().MatchString(setting) && section != "user" {
			continue
		}
		if !hasValue {
			value = "true"
		}
		if key == "core.excludesfile" || key == "core.hookspath" || key == "commit.template" {
			if rest, ok := strings.CutPrefix(value, "~/"); ok {
				value = filepath.Join(home, rest)
			}
			if filepath.IsAbs(value) {
				g.readable = append(g.readable, value)
			}
		}
		if subsection, ok := strings.CutSuffix(rest, "."+name); ok {
			section += ` "` + quote(subsection) + `"`
		}
		fmt.Fprintf(&config, "[%s]\n\t%s = \"%s\"\n", section, name, quote(value))
	}
	if err := cmp.Or(ctx.Err(), os.WriteFile(g.file, []byte(config.String()), 0o600)); err != nil {
		return nil, err
	}
	s.gitConfig = g
	return g, nil
}
