package git

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/textfile"
)

// HandOver writes into the .git folder of a copy what decides a commit and may be set outside the repository: who makes
// it, which files are ignored, and how lines end. So a commit on another machine is the one that would be made here.
func (r Repository) HandOver(ctx context.Context, own string) error {
	settings, _ := allSettings(ctx, r.Top) // with no git here, the user has none
	committer, author := r.identity(ctx, "GIT_COMMITTER_IDENT"), r.identity(ctx, "GIT_AUTHOR_IDENT")
	handed := Config{{"user.name", committer.name}, {"user.email", committer.email}}
	if author != committer {
		handed = append(handed, Setting{"author.name", author.name}, Setting{"author.email", author.email})
	}
	for _, key := range []string{"core.autocrlf", "core.eol"} {
		if value := settings.Value(key); value != "" {
			handed = append(handed, Setting{key, value})
		}
	}
	var ignored []byte
	for _, file := range r.ignoreFiles(settings) {
		rules := bytes.TrimPrefix(textfile.ReadStart(file, MaxIgnoreFile), []byte("\ufeff"))
		ignored = append(ignored, rules...)
		ignored = append(ignored, '\n')
	}
	configFile, excludeFile := filepath.Join(own, "config"), filepath.Join(own, "info", "exclude")
	config, err := os.ReadFile(configFile)
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(configFile, append(config, handed.String()...), 0o644),
		os.MkdirAll(filepath.Dir(excludeFile), 0o777),
		os.RemoveAll(excludeFile), // it may have been copied read-only
		os.WriteFile(excludeFile, ignored, 0o644),
	)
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
