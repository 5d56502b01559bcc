// Package mask finds secrets, and keeps them out of text and out of stored content.
// The controller and the host both use it. Package redact is its public face.
package mask

import (
	"slices"
	"strings"
	"sync"
)

// The text that stands in for a secret.
const (
	KeyMark    = "[hidden key]" // for a key given to [New] or [Masker.AddKey]
	SecretMark = "[masked]"     // for a value given to [Masker.AddSecret]
)

const (
	// Shorter keys are placeholders for local servers, such as "ollama", and masking them would garble ordinary text.
	shortestKey = 12
	// A shorter value, such as "true" or "test", would blot out ordinary output.
	shortestSecret = 6
)

// A Masker replaces the secrets that it has been told of. It is safe for concurrent use. A nil Masker masks nothing.
type Masker struct {
	mu      sync.RWMutex
	secrets []secret // never changed in place, so a reader can keep the slice
	outer   []*Masker
	// unlisted keeps its secrets out of Values.
	unlisted bool
}

type secret struct {
	value, mark string
	inContext   bool // value and mark include the text around the secret
}

// Joined returns a Masker that also knows all that the others do, now and later. Any of them may be nil.
func Joined(others ...*Masker) *Masker { return &Masker{outer: others} }

// Unlisted returns a Masker that hides what another does, now and later, and whose [Masker.Values] are none.
// It is for the workspace's own secrets. Unlike the program's keys, they need not be kept from the workspace's machine.
func Unlisted(m *Masker) *Masker { return &Masker{outer: []*Masker{m}, unlisted: true} }

// Includes reports whether m is other, or was joined with it.
func (m *Masker) Includes(other *Masker) bool {
	return m == other || m != nil && slices.ContainsFunc(m.outer, func(outer *Masker) bool { return outer.Includes(other) })
}

// WithoutWords returns a Masker for what m knows now, but for those [Unlisted] secrets that could be ordinary text, such
// as "my-service". It is for data in which to mask a file's name or a command would do harm.
func (m *Masker) WithoutWords() *Masker {
	listed, all := m.collect(false), m.all()
	if len(listed) == len(all) {
		return m
	}
	distinct := slices.DeleteFunc(slices.Clone(all), func(s secret) bool { return s.inContext || IsWordlike(s.value) })
	return &Masker{secrets: append(distinct, listed...)}
}

// IsWordlike reports a value that is made only of words in lower case, as names of files often are.
func IsWordlike(value string) bool {
	return strings.Trim(value, "abcdefghijklmnopqrstuvwxyz-_./") == ""
}

// Adopt hides from now on the secrets of another Masker, but for those that isPublic reports.
func (m *Masker) Adopt(other *Masker, isPublic func(value string) bool) {
	for _, s := range other.all() {
		if s.inContext || !isPublic(s.value) {
			m.add(s)
		}
	}
}

// New returns a Masker that knows these keys.
func New(keys ...string) *Masker {
	m := &Masker{}
	for _, key := range keys {
		m.AddKey(key)
	}
	return m
}

// AddKey hides an API key or token from now on. It ignores one of fewer than 12 characters.
func (m *Masker) AddKey(key string) {
	if key = strings.TrimSpace(key); len(key) >= shortestKey {
		m.add(secret{key, KeyMark, false})
	}
}

// AddSecret hides a password, or each line of a private key, from now on. It ignores lines of fewer than 6 characters.
func (m *Masker) AddSecret(value string) {
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortestSecret {
			m.add(secret{line, SecretMark, false})
		}
	}
}

func (m *Masker) add(s secret) {
	if m == nil || slices.ContainsFunc(m.collect(false), func(known secret) bool { return known.value == s.value }) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.secrets = append(m.secrets, s)
}

func (m *Masker) all() []secret { return m.collect(true) }

func (m *Masker) collect(withUnlisted bool) []secret {
	if m == nil || m.unlisted && !withUnlisted {
		return nil
	}
	m.mu.RLock()
	all := slices.Clip(m.secrets)
	m.mu.RUnlock()
	for _, outer := range m.outer {
		if more := outer.collect(withUnlisted); len(all) == 0 {
			all = more
		} else {
			all = append(all, more...)
		}
	}
	return slices.Clip(all)
}

// Values returns the secrets that m hides, for code that must keep them from another program.
func (m *Masker) Values() []string { return valuesOf(m.collect(false)) }

// AllValues is [Masker.Values] with the [Unlisted] ones.
func (m *Masker) AllValues() []string { return valuesOf(m.all()) }

// Texts returns each text that m replaces. For a value that is hidden only after its name, that has the name in it.
func (m *Masker) Texts() (texts []string) {
	for _, s := range m.all() {
		texts = append(texts, s.value)
	}
	return texts
}

func valuesOf(secrets []secret) (values []string) {
	for _, s := range secrets {
		if !s.inContext {
			values = append(values, s.value)
		}
	}
	return values
}

// Empty reports whether m knows no secret.
func (m *Masker) Empty() bool { return !m.hasAny(func(secret) bool { return true }) }

// hasAny reports whether one of the secrets passes a test. It makes no list of them, as each request asks this of all its messages.
func (m *Masker) hasAny(test func(secret) bool) bool {
	if m == nil {
		return false
	}
	m.mu.RLock()
	own := m.secrets
	m.mu.RUnlock()
	return slices.ContainsFunc(own, test) || slices.ContainsFunc(m.outer, func(outer *Masker) bool { return outer.hasAny(test) })
}

// Mask returns text with a mark in the place of each secret.
func (m *Masker) Mask(text string) string {
	hasEscapes := strings.IndexByte(text, esc) >= 0
	if !m.hasAny(func(s secret) bool { return hasEscapes || strings.Contains(text, s.value) }) {
		return text
	}
	var masked strings.Builder
	w := m.Writer(&masked)
	_, _ = w.Write([]byte(text)) // a Builder cannot fail
	_ = w.Flush()
	return masked.String()
}
