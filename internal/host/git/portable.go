package git

import (
	"context"
	"os"
	"path/filepath"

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
	committer := identityIn(ctx, r.Top, "GIT_COMMITTER_IDENT")
	author := identityIn(ctx, r.Top, "GIT_AUTHOR_IDENT")
	handed := committer.as("user")
	if author != committer {
		handed = append(handed, author.as("author")...)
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
