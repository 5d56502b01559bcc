// Package config makes an agent from the same files and variables as the architect command, so that a service obeys
// the rules that its team has written down.
//
//	a, err := config.Open(ctx, config.Sources{Files: []string{"service.yaml"}})
//	if err != nil {
//		return err
//	}
//	defer a.Close()
//	session, err := architect.Ask(ctx, a, "fix the failing test")
//
// The settings come from the home folder's config.yaml, the project's .architect/config.yaml, the files that you name,
// the environment and [Sources].Settings, in rising precedence. Until a project's file is trusted, only its restrictions
// count. Each key goes only to the provider that it belongs to. docs/configuration.md has the details.
//
// For more control, [Load] a [Config], change it, and call [Config.Open].
package config
