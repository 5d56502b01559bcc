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
	"TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "EDITOR=false", "VISUAL=false", "GIT_TERMINAL_PROMPT=0",
	"GIT_EDITOR=true",                                                     // git keeps the message that it proposes, as after a rebase, and still refuses an empty one
	"npm_config_update_notifier=false", "PIP_DISABLE_PIP_VERSION_CHECK=1", // these would show as refused hosts
}

var credential = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)://[^/\s:@]*:([^/\s@]+)@|://([^/\s:@]{20,})@|authorization: *\w+ +([^\s"']+)`)
})

// maskEmbedded hides the passwords in URLs and authorization headers.
func maskEmbedded(masker *redact.Masker, value string) {
	if !strings.Contains(value, "@") && !strings.Contains(value, ": ") {
		return
	}
	for _, match := range credential().FindAllStringSubmatch(value, -1) {
		masker.AddVariable("", strings.Join(match[1:], ""))
	}
}

// maskFiles reads the workspace's secret files for the values that a command must not show, however it got them.
func maskFiles(masker *redact.Masker, found *workspace.Access) {
	for _, git := range append([]string{found.Git}, found.Writable...) {
		if git != "" {
			maskEmbedded(masker, string(textfile.ReadStart(filepath.Join(git, "config"), maxSecretFile)))
		}
	}
	for _, entry := range slices.Concat(found.Hidden, found.Committed) {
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
				masker.AddVariable(name, value)
			}
		}
		base := strings.ToLower(filepath.Base(entry.Path))
		if strings.HasSuffix(base, "netrc") {
			words := strings.Fields(content)
			for i := 1; i < len(words); i++ {
				if words[i-1] == "password" {
					masker.AddVariable("password", words[i])
				}
			}
			continue
		}
		isKey := !strings.HasPrefix(base, ".env")
		for line := range strings.Lines(content) {
			line = strings.TrimSpace(line)
			maskEmbedded(masker, line)
			if name, value, ok := strings.Cut(line, "="); ok && redact.IsSecretVariable(name) {
				value, _, _ = strings.Cut(value, " #")
				masker.AddVariable(strings.TrimSpace(strings.TrimPrefix(name, "export ")), strings.Trim(value, "\"' \t"))
			}
			if isKey && len(line) >= 12 && !strings.HasPrefix(line, "-----") && !strings.Contains(strings.TrimRight(line, "="), "=") {
				masker.AddSecret(line)
			}
		}
	}
}

// environment sorts this process's variables. Host is those that a command on this machine may have, and passed those that
// the user listed for any runner. It tells masker the values to hide.
func (s *Shell) environment(ctx context.Context, masker *redact.Masker) (host, passed []string) {
	known := slices.Concat(s.config.Secrets, redact.From(ctx).Values())
	for _, value := range known {
		masker.AddSecret(value)
	}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		secret := redact.IsSecretVariable(name) || value != "" && slices.Contains(known, value)
		if secret {
			masker.AddVariable(name, value)
		}
		maskEmbedded(masker, value)
		// These would make the shell do something other than what was classified.
		alters := name == "BASH_ENV" || name == "CDPATH" || name == "SHELLOPTS" || name == "BASHOPTS" || strings.HasPrefix(name, "BASH_FUNC_")
		if slices.Contains(s.config.PassEnv, name) {
			passed = append(passed, pair)
		} else if !secret && !alters {
			host = append(host, pair)
		}
	}
	return host, passed
}
