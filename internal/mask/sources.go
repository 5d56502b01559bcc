package mask

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/joho/godotenv"

	"github.com/architect-sdk/architect/internal/secretfile"
)

var credential = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)://[^/\s:@]*:([^/\s@]+)@|://([^/\s:@]{20,})@|authorization: *\w+ +([^\s"']+)`)
})

// AddEmbedded hides the passwords in the URLs and authorization headers of a text.
func (m *Masker) AddEmbedded(text string) {
	if !strings.Contains(text, "@") && !strings.Contains(text, ": ") {
		return
	}
	for _, match := range credential().FindAllStringSubmatch(text, -1) {
		m.AddVariable("", strings.Join(match[1:], ""))
	}
}

// AddFile hides the secret values in a secret file, such as .env, .netrc or a private key.
func (m *Masker) AddFile(name, content string) {
	if strings.Contains(content, "CERTIFICATE-----") && !strings.Contains(content, "PRIVATE KEY") {
		return
	}
	base := strings.ToLower(strings.TrimRight(path.Base(name), "~"))
	switch {
	case strings.HasSuffix(base, "netrc"):
		m.addPasswords(strings.Fields(content))
		return
	case base == ".pgpass":
		m.addPostgres(content)
		return
	case base == ".pypirc": // its lines may be "name: value" too
		content = strings.ReplaceAll(content, "password:", "password=")
	}
	values, _ := godotenv.Unmarshal(content) // one bad line fails the file, so lines are also taken one by one
	for name, value := range values {
		if IsSecret(name, value) {
			m.AddVariable(name, value)
		}
	}
	mayBeKey := !secretfile.HoldsSettings(base)
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		m.AddEmbedded(line)
		m.addAssignment(line)
		if mayBeKey && isKeyLine(line) {
			m.AddSecret(line)
		}
	}
}

func (m *Masker) addPasswords(words []string) {
	for i := 1; i < len(words); i++ {
		if words[i-1] == "password" {
			m.AddVariable("password", words[i])
		}
	}
}

func (m *Masker) addAssignment(line string) {
	name, value, ok := strings.Cut(line, "=")
	value, _, _ = strings.Cut(value, " #")
	name, value = strings.TrimSpace(strings.TrimPrefix(name, "export ")), strings.Trim(value, "\"' \t")
	if ok && IsSecret(name, value) {
		m.AddVariable(name, value)
	}
}

// addPostgres reads lines of host:port:database:user:password.
func (m *Masker) addPostgres(content string) {
	const fields = 5
	for line := range strings.Lines(content) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", fields)
		if len(parts) == fields && !strings.HasPrefix(line, "#") {
			m.AddVariable("PGPASSWORD", parts[fields-1])
			m.AddVariable("PGPASSWORD", strings.NewReplacer(`\:`, ":", `\\`, `\`).Replace(parts[fields-1]))
		}
	}
}

// isKeyLine reports a line of a private key's body.
func isKeyLine(line string) bool {
	return len(line) >= shortestKey && !strings.HasPrefix(line, "-----") && !strings.Contains(strings.TrimRight(line, "="), "=")
}
