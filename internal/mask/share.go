package mask

import (
	"bytes"
	"slices"
	"strings"
)

// A Secret is what one Masker tells another, which may be in another process.
type Secret struct {
	Value, Mark string
	InContext   bool
}

// Within returns the secrets that any of the data holds, in UTF-16 too.
func (m *Masker) Within(data ...[]byte) (found []Secret) {
	for _, s := range m.all() {
		wide := []byte(strings.Join(strings.Split(s.value, ""), "\x00"))
		if slices.ContainsFunc(data, func(d []byte) bool { return bytes.Contains(d, []byte(s.value)) || bytes.Contains(d, wide) }) {
			found = append(found, Secret{s.value, s.mark, s.inContext})
		}
	}
	return found
}

// Learn hides the secrets from now on. As their sender may be hostile, it takes only so many, and none that would
// put other text in a secret's place than its own parts and a mark.
func (m *Masker) Learn(secrets []Secret) {
	const most, longest = 5000, 64 << 10
	for _, s := range secrets {
		before, after, _ := strings.Cut(s.Mark, SecretMark)
		isMark := s.Mark == KeyMark || strings.Contains(s.Mark, SecretMark) && strings.HasPrefix(s.Value, before) && strings.HasSuffix(s.Value, after)
		if isMark && s.Value != "" && len(s.Value) <= longest && len(m.all()) < most {
			m.add(secret{s.Value, s.Mark, s.InContext})
		}
	}
}
