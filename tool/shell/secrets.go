package shell

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/joho/godotenv"

	"github.com/architect-sdk/architect/internal/survey"
	"github.com/architect-sdk/architect/internal/text"
)

const maxSecretFile = 256 << 10

// unattended keeps programs from waiting for a person.
var unattended = []string{
	"TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "EDITOR=false", "VISUAL=false", "GIT_EDITOR=false", "GIT_TERMINAL_PROMPT=0",
}

// namesSecret reports whether a variable is named like a key, token, secret or password.
func namesSecret(name string) bool {
	name = strings.ToUpper(name)
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") || name == "PWD" {
		return false
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		word = strings.TrimSuffix(word, "S")
		if slices.Contains([]string{"PAS", "PWD", "PAT", "AUTH", "AUTHORIZATION", "CRED", "COOKIE", "JWT", "DSN"}, word) ||
			slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL"}, func(end string) bool {
				return strings.HasSuffix(word, end)
			}) {
			return true
		}
	}
	return false
}

// environment returns the variables for a command, and the values to mask in its output.
func (s *Shell) environment() (env, secrets []string) {
	secrets = slices.Clone(s.config.Secrets)
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		secret := namesSecret(name) || value != "" && slices.Contains(s.config.Secrets, value)
		if secret {
			secrets = append(secrets, value)
		}
		secrets = append(secrets, embedded(value)...)
		// These would make the shell do something other than what was classified.
		alters := name == "BASH_ENV" || name == "CDPATH" || name == "SHELLOPTS" || name == "BASHOPTS" || strings.HasPrefix(name, "BASH_FUNC_")
		if !secret && !alters || slices.Contains(s.config.PassEnv, name) {
			env = append(env, pair)
		}
	}
	return append(env, unattended...), secrets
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
func fileSecrets(found *survey.Survey) (secrets []string) {
	if found.Git != "" {
		secrets = embedded(string(survey.Read(filepath.Join(found.Git, "config"), maxSecretFile)))
	}
	for _, entry := range found.Hidden {
		if !entry.Secret || entry.Dir {
			continue
		}
		content, _ := text.Decode(survey.Read(entry.Real, maxSecretFile)) // it replaces what it cannot decode
		if strings.Contains(content, "CERTIFICATE-----") && !strings.Contains(content, "PRIVATE KEY") {
			continue
		}
		values, _ := godotenv.Unmarshal(content) // one bad line fails the file, so lines are also taken one by one
		for name, value := range values {
			if namesSecret(name) {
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
			if name, value, ok := strings.Cut(line, "="); ok && namesSecret(name) {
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
