package redact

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
