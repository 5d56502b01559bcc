package shell

import (
	"bytes"
	"io"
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

const (
	mask = "[masked]"
	// A shorter value, such as "true" or "test", would blot out ordinary output.
	minSecret     = 6
	maxSecretFile = 256 << 10
)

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

// A masker replaces secrets in a stream, also those that span two writes or overlap.
type masker struct {
	to      io.Writer
	secrets [][]byte
	longest int
	pending []byte // may hold the start of a secret
	covered int    // how much of pending a mask stands for already
}

func newMasker(to io.Writer, secrets []string) *masker {
	var lines []string
	for _, secret := range secrets {
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= minSecret {
				lines = append(lines, line)
			}
		}
	}
	slices.Sort(lines)
	m := &masker{to: to}
	for _, line := range slices.Compact(lines) {
		m.secrets, m.longest = append(m.secrets, []byte(line)), max(m.longest, len(line))
	}
	return m
}

func (m *masker) Write(p []byte) (int, error) {
	m.pending = append(m.pending, p...)
	m.emit(len(m.pending) - m.longest)
	return len(p), nil
}

func (m *masker) flush() { m.emit(len(m.pending)) }

// emit passes on the first n pending bytes.
func (m *masker) emit(n int) {
	if n <= 0 {
		return
	}
	var spans [][2]int
	for _, secret := range m.secrets {
		for from := 0; from < n; {
			i := bytes.Index(m.pending[from:], secret)
			if i < 0 || from+i >= n {
				break
			}
			spans = append(spans, [2]int{from + i, from + i + len(secret)})
			from += i + 1
		}
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	done := m.covered
	for _, span := range spans {
		if span[0] >= done {
			_, _ = m.to.Write(m.pending[done:span[0]]) // the output is in memory
			_, _ = io.WriteString(m.to, mask)
		}
		done = max(done, span[1])
	}
	if done < n {
		_, _ = m.to.Write(m.pending[done:n])
	}
	m.pending, m.covered = append(m.pending[:0], m.pending[n:]...), max(0, done-n)
}
