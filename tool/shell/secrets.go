package shell

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/joho/godotenv"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/tool/workspace"
)

const maxSecretFile = 256 << 10

// unattended keeps programs from waiting for a person.
var unattended = []string{
	"TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "EDITOR=false", "VISUAL=false", "GIT_EDITOR=false", "GIT_TERMINAL_PROMPT=0",
}

var credential = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)://[^/\s:@]*:([^/\s@]+)@|://([^/\s:@]{20,})@|authorization: *\w+ +([^\s"']+)`)
})

// embedded finds the passwords in URLs and authorization headers.
func embedded(value string) (secrets []string) {
	if !strings.Contains(value, "@") && !strings.Contains(value, ": ") {
		return nil
	}
	for _, match := range credential().FindAllStringSubmatch(value, -1) {
		secrets = append(secrets, strings.Join(match[1:], ""))
	}
	return secrets
}

// fileSecrets reads the workspace's secret files for the values that a command must not show, however it got them.
func fileSecrets(found *workspace.Access) (secrets []string) {
	if found.Git != "" {
		secrets = embedded(string(textfile.ReadStart(filepath.Join(found.Git, "config"), maxSecretFile)))
	}
	for _, entry := range found.Hidden {
		if !entry.Secret || entry.Dir {
			continue
		}
		content, _ := textfile.Decode(textfile.ReadStart(entry.Real, maxSecretFile)) // it replaces what it cannot decode
		if strings.Contains(content, "CERTIFICATE-----") && !strings.Contains(content, "PRIVATE KEY") {
			continue
		}
		values, _ := godotenv.Unmarshal(content) // one bad line fails the file, so lines are also taken one by one
		for name, value := range values {
			if redact.IsSecretVariable(name) {
				secrets = append(secrets, value)
			}
		}
		base := strings.ToLower(filepath.Base(entry.Path))
		if strings.HasSuffix(base, "netrc") {
			words := strings.Fields(content)
			for i := 1; i < len(words); i++ {
				if words[i-1] == "password" {
					secrets = append(secrets, words[i])
				}
			}
			continue
		}
		isKey := !strings.HasPrefix(base, ".env")
		for line := range strings.Lines(content) {
			line = strings.TrimSpace(line)
			secrets = append(secrets, embedded(line)...)
			if name, value, ok := strings.Cut(line, "="); ok && redact.IsSecretVariable(name) {
				value, _, _ = strings.Cut(value, " #")
				secrets = append(secrets, strings.Trim(value, "\"' \t"))
			}
			if isKey && len(line) >= 12 && !strings.HasPrefix(line, "-----") && !strings.Contains(strings.TrimRight(line, "="), "=") {
				secrets = append(secrets, line)
			}
		}
	}
	return secrets
}

// environment sorts this process's variables. Host is those that a command on this machine may have, passed those that
// the user listed for any runner, and secrets the values to mask in output.
func (s *Shell) environment(ctx context.Context) (host, passed, secrets []string) {
	known := slices.Concat(s.config.Secrets, redact.From(ctx).Values())
	secrets = slices.Clone(known)
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		secret := redact.IsSecretVariable(name) || value != "" && slices.Contains(known, value)
		if secret {
			secrets = append(secrets, value)
		}
		secrets = append(secrets, embedded(value)...)
		// These would make the shell do something other than what was classified.
		alters := name == "BASH_ENV" || name == "CDPATH" || name == "SHELLOPTS" || name == "BASHOPTS" || strings.HasPrefix(name, "BASH_FUNC_")
		if slices.Contains(s.config.PassEnv, name) {
			passed = append(passed, pair)
		} else if !secret && !alters {
			host = append(host, pair)
		}
	}
	return host, passed, secrets
}
