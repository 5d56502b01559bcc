package git

import (
	"context"
	"strings"
)

type identity struct{ name, email string }

// standIn makes the commits where git has not been told who the user is.
var standIn = identity{"architect", "architect@localhost"}

// as returns the settings that give it a role: "user" or "author".
func (i identity) as(role string) Config {
	return Config{{role + ".name", i.name}, {role + ".email", i.email}}
}

// identityIn returns whom git names in one of its variables, or else the stand-in.
func identityIn(ctx context.Context, dir, variable string) identity {
	who, err := Text(ctx, dir, "", "var", variable)
	if err != nil {
		return standIn
	}
	name, rest, _ := strings.Cut(who, " <")
	email, _, _ := strings.Cut(rest, ">")
	return identity{name, email}
}

// MissingIdentity returns settings with which git can commit in dir although it does not know the user, as on a new
// server. It returns none if git knows them, or if they have told git never to guess.
func MissingIdentity(ctx context.Context, dir string) Config {
	repository, _ := Find(dir) // with none, the user's settings still count
	settings := repository.UserConfig()
	if repository.Top != "" {
		settings = repository.Settings()
	}
	isSet := settings.Value("user.name") != "" && settings.Value("user.email") != ""
	if isSet || settings.IsOn("user.useconfigonly") {
		return nil
	}
	if identityIn(ctx, dir, "GIT_COMMITTER_IDENT") != standIn { // git has it from the system or the environment
		return nil
	}
	return standIn.as("user")
}
