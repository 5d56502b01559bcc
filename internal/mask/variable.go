package mask

import (
	"slices"
	"strings"
)

// IsSecretVariable reports whether an environment variable is named like a key, token, secret or password.
func IsSecretVariable(name string) bool {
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

// AddVariable hides the value of a secret variable from now on. A value that is short, or could be an ordinary word
// such as "postgres", is hidden only after its name and as the password in a URL. Any other is hidden everywhere.
func (m *Masker) AddVariable(name, value string) {
	if value = strings.TrimSpace(value); value == "" || !isOrdinary(value) {
		m.AddSecret(value)
		return
	}
	m.add(secret{":" + value + "@", ":" + SecretMark + "@", true})
	if name == "" {
		return
	}
	for _, between := range []string{"=", `="`, "='", " = ", ` = "`, " = '"} {
		m.add(secret{name + between + value, name + between + SecretMark, true})
	}
	if name == "password" { // as .netrc spells it
		m.add(secret{name + " " + value, name + " " + SecretMark, true})
	}
}

// isOrdinary reports a value that is likely to appear in text for other reasons: a short one, a small number, or a word.
func isOrdinary(value string) bool {
	const longestWord, mostConsonants = 12, 4
	if len(value) < shortestSecret || len(value) == shortestSecret && strings.Trim(value, "0123456789") == "" {
		return true
	}
	lower := strings.ToLower(value)
	if len(value) > longestWord || strings.Trim(lower, "abcdefghijklmnopqrstuvwxyz") != "" || value[1:] != lower[1:] && value != strings.ToUpper(value) {
		return false
	}
	consonants := strings.FieldsFunc(lower, func(r rune) bool { return strings.ContainsRune("aeiouy", r) })
	return !slices.ContainsFunc(consonants, func(run string) bool { return len(run) > mostConsonants })
}
