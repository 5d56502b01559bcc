package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/textfile"
)

// HandOver writes into the .git folder of a copy what decides a commit and may be set outside the repository: who makes
// it, which files are ignored, and how lines end. Nothing else is taken, as it may be a credential or name a program.
// The trusted settings say which file has the user's ignore rules.
func (r Repository) HandOver(ctx context.Context, copied string, trusted Config) error {
	if err := r.handOverSettings(ctx, filepath.Join(copied, "config")); err != nil {
		return err
	}
	return handOverIgnores(r.usersIgnoreFile(trusted), filepath.Join(copied, "info", "exclude"))
}

func (r Repository) handOverSettings(ctx context.Context, file string) error {
	committer := r.identity(ctx, "GIT_COMMITTER_IDENT")
	author := r.identity(ctx, "GIT_AUTHOR_IDENT")
	handed := Config{{"user.name", committer.name}, {"user.email", committer.email}}
	if author != committer {
		handed = append(handed, Setting{"author.name", author.name}, Setting{"author.email", author.email})
	}
	settings, _ := allSettings(ctx, r.Top) // with no git here, the user has none
	for _, key := range []string{"core.autocrlf", "core.eol"} {
		if value := settings.Value(key); value != "" {
			handed = append(handed, Setting{key, value})
		}
	}
	config, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return os.WriteFile(file, append(config, handed.String()...), 0o644)
}

// handOverIgnores puts the user's rules before those that the copy has, as later ones win.
func handOverIgnores(users, file string) error {
	rules := ignoreText(textfile.ReadStart(users, MaxIgnoreFile)) + "\n"
	rules += ignoreText(textfile.ReadStart(file, MaxIgnoreFile))
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	if err := os.RemoveAll(file); err != nil { // it may have been copied read-only
		return err
	}
	return os.WriteFile(file, []byte(rules), 0o644)
}

type identity struct{ name, email string }

// identity returns whom git names in one of its variables.
func (r Repository) identity(ctx context.Context, variable string) identity {
	who, err := Text(ctx, r.Top, "", "var", variable)
	if err != nil { // git has not been told who the user is
		return identity{"architect", "architect@localhost"}
	}
	name, rest, _ := strings.Cut(who, " <")
	email, _, _ := strings.Cut(rest, ">")
	return identity{name, email}
}
