package mask

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/joho/godotenv"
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
	base := strings.ToLower(path.Base(name))
	if strings.HasSuffix(base, "netrc") {
		m.addPasswords(strings.Fields(content))
		return
	}
	values, _ := godotenv.Unmarshal(content) // one bad line fails the file, so lines are also taken one by one
	for name, value := range values {
		if IsSecretVariable(name) {
			m.AddVariable(name, value)
		}
	}
	mayBeKey := !strings.HasPrefix(base, ".env")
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
	if !ok || !IsSecretVariable(name) {
		return
	}
	value, _, _ = strings.Cut(value, " #")
	m.AddVariable(strings.TrimSpace(strings.TrimPrefix(name, "export ")), strings.Trim(value, "\"' \t"))
}

// isKeyLine reports a line of a private key's body.
func isKeyLine(line string) bool {
	return len(line) >= shortestKey && !strings.HasPrefix(line, "-----") && !strings.Contains(strings.TrimRight(line, "="), "=")
}
