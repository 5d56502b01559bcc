package mask

import (
	"os"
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

// settingEndings end the names of variables that look secret, and only set how a tool works.
var settingEndings = []string{
	"COREPACK_INTEGRITY_KEYS", "MAX_TOKENS", "_AUTH_TYPE", "_AUTH_METHOD", "_CREDENTIAL_PROVIDER", "_CREDENTIAL_PROVIDERS", "_CREDENTIAL_STORE", "_CACHE_DIR",
}

// IsSecret reports whether a variable holds a secret. One with a secret's name does, unless it is empty, a boolean or
// a known setting.
func IsSecret(name, value string) bool {
	isSwitch := slices.Contains([]string{"", "0", "1", "true", "false", "yes", "no", "on", "off"}, strings.ToLower(strings.TrimSpace(value)))
	isSetting := slices.ContainsFunc(settingEndings, func(end string) bool { return strings.HasSuffix(strings.ToUpper(name), end) })
	return IsSecretVariable(name) && !isSwitch && !isSetting
}

// modelKeys are the variables from which the providers take their keys.
const modelKeys = `ARCHITECT_API_KEY LITELLM_API_KEY OPENAI_API_KEY ANTHROPIC_API_KEY GEMINI_API_KEY GOOGLE_API_KEY OPENROUTER_API_KEY GROQ_API_KEY
	DEEPSEEK_API_KEY MISTRAL_API_KEY XAI_API_KEY TOGETHER_API_KEY AZURE_OPENAI_API_KEY AWS_BEARER_TOKEN_BEDROCK GOOGLE_OAUTH_ACCESS_TOKEN`

// IsModelKey reports whether a variable is one from which a provider takes its key.
func IsModelKey(name string) bool { return slices.Contains(strings.Fields(modelKeys), name) }

// PassOn returns NAME=value for each of the named variables that this process has, and hides the secrets among them.
func (m *Masker) PassOn(names []string) (pairs []string) {
	for _, name := range names {
		value, isSet := os.LookupEnv(name)
		if !isSet {
			continue
		}
		pairs = append(pairs, name+"="+value)
		m.AddEmbedded(value)
		if IsSecret(name, value) {
			m.AddVariable(name, value)
		}
	}
	return pairs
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
