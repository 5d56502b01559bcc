package sandbox

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/secretfile"
)

// setUpGit gives git the settings that it needs in a sandbox.
func (p *policy) setUpGit(command Command, kind host.SandboxKind) error {
	var settings git.Config
	if kind != host.Off {
		// Housekeeping goes on in the background, and would leave its locks when it is ended with the run.
		settings = git.Config{{Key: "gc.auto", Value: "0"}, {Key: "maintenance.auto", Value: "false"}}
	}
	if found := command.Access; found.Git != "" {
		user, err := command.Session.userGit(p.workspace)
		if err != nil {
			return err
		}
		prefix, _ := filepath.Rel(cmp.Or(found.Top, p.workspace), p.workspace) // both are absolute
		guards, err := p.guardGit(user.attributes, filepath.ToSlash(prefix), kind == host.Bubblewrap)
		if err != nil {
			return err
		}
		settings = append(settings, guards...)
	}
	count := 0
	for _, pair := range p.env {
		if value, ok := strings.CutPrefix(pair, "GIT_CONFIG_COUNT="); ok {
			count, _ = strconv.Atoi(value)
		}
	}
	if len(settings) > 0 {
		p.env = append(p.env, settings.Environ(count)...)
	}
	return nil
}

// guardGit keeps hidden files out of git's diffs, which would otherwise read them from the repository.
// Where such a file is replaced by a blank one, git takes it as unchanged or refuses to add it, so that no commit
// empties it.
func (p *policy) guardGit(usersAttributes, prefix string, blanked bool) (git.Config, error) {
	var attributes strings.Builder
	attributes.WriteString(usersAttributes + "\n") // first, as later lines win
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
	content := []byte(attributes.String())
	file, err := p.session.supportFile(fmt.Sprintf("gitattributes-%.8x", sha256.Sum256(content)), func(name string) error {
		return os.WriteFile(name, content, 0o600)
	})
	settings := git.Config{
		{Key: "core.attributesFile", Value: file},
		{Key: "core.fsmonitor", Value: "false"},
		{Key: "diff.architect.binary", Value: "true"},
		{Key: "diff.architect.textconv", Value: "true"}, // this holds with --text too
		{Key: "commit.gpgSign", Value: "false"},         // a repository may ask for it, but commands have no keys
		{Key: "tag.gpgSign", Value: "false"},
		{Key: "filter.architect.clean", Value: "git cat-file blob :%f"},
		{Key: "filter.architect.smudge", Value: "cat"},
		{Key: "filter.architect.required", Value: "true"},
	}
	return settings, err
}

// userGit is the user's own configuration of git, without credentials.
type userGit struct {
	file       string
	readable   []string // the files that it names
	attributes string   // the text of the user's attributes file
}

// gitSections are those that commands get. The others hold credentials, or settings for signing and for remote servers.
const gitSections = `user author committer core init alias advice apply blame branch checkout color column commit diff feature fetch filter
	grep i18n index lfs log merge pretty pull push rebase rerere safe stash status submodule tag`

// userGit copies the configuration once for a session, with its includes resolved for the workspace.
func (s *Session) userGit(workspace string) (*userGit, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gitConfig != nil {
		return s.gitConfig, nil
	}
	g := &userGit{file: filepath.Join(s.Dir(), "gitconfig"), readable: below(git.UserFolder(), "ignore")}
	repository, _ := git.Find(workspace) // with none, no conditional include holds
	config := slices.DeleteFunc(repository.UserConfig(), staysOutside)
	for i, setting := range config {
		if setting.Key == "core.excludesfile" || setting.Key == "core.hookspath" || setting.Key == "commit.template" {
			config[i].Value = git.ExpandHome(setting.Value)
			if filepath.IsAbs(config[i].Value) {
				g.readable = append(g.readable, config[i].Value)
			}
		}
	}
	// By default git warns of line ends once for each file, which would fill a result.
	config = slices.Insert(config, 0, git.Setting{Key: "core.safecrlf", Value: "false"})
	config = slices.Concat(git.MissingIdentity(s.ctx, workspace), config)
	config = append(config, git.Setting{Key: "include.path", Value: filepath.Join(s.Dir(), madeConfig)})
	g.attributes = readSettings(cmp.Or(git.ExpandHome(config.Value("core.attributesfile")), filepath.Join(git.UserFolder(), "attributes")))
	for _, name := range []string{g.file, filepath.Join(s.git.configDir(), globalConfig)} {
		if err := os.WriteFile(name, []byte(config.String()), 0o600); err != nil {
			return nil, err
		}
	}
	s.gitConfig = g
	return g, nil
}

// staysOutside reports a setting that commands do not get.
func staysOutside(setting git.Setting) bool {
	section, _, name := setting.Parts()
	if !slices.Contains(strings.Fields(gitSections), section) || name == "gpgsign" || name == "sshcommand" {
		return true
	}
	return mask.IsSecretVariable(name) || section != "user" && holdsCredential().MatchString(setting.Key+"\n"+setting.Value)
}
