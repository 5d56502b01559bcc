package mask_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/provider/registry"
)

func twoSecrets() *mask.Masker {
	m := mask.New()
	m.AddFile(".env", "A_KEY=one-1111\nB_KEY=two-2222\nDB_PASSWORD=postgres\n")
	return m
}

func TestAnEditPutsEachSecretBackInItsPlace(t *testing.T) {
	const sections = "a:\n  key: one-1111\nb:\n  key: two-2222\n"
	for _, c := range []struct{ text, edited, want string }{
		{"a = one-1111\nb = two-2222\n", "b = [masked]\na = [masked]\nc\n", "b = two-2222\na = one-1111\nc\n"},
		{"a = one-1111\nb = two-2222\n", "a = [masked]\nrenamed = [masked]\n", "a = one-1111\nrenamed = two-2222\n"},
		{"a = one-1111\n", "a = env()\n", "a = env()\n"},
		{"f(one-1111, two-2222)\n", "f([masked], [masked], 3)\n", "f(one-1111, two-2222, 3)\n"},
		{sections, "b:\n  key: [masked]\na:\n  key: [masked]\n", "b:\n  key: two-2222\na:\n  key: one-1111\n"},
		{sections, "b:\n  key: [masked]\n", "b:\n  key: two-2222\n"},
		{sections, "a:\n  key: [masked]\nb:\n  x: 1\n  key: [masked]\n", "a:\n  key: one-1111\nb:\n  x: 1\n  key: two-2222\n"},
		{"db://u:postgres@h\nsays [masked]\n", "db://u:[masked]@other\nsays [masked]\n", "db://u:postgres@other\nsays [masked]\n"},
		{"a = one-1111\nb = two-2222\n", "x = [masked]\ny = [masked]\n", ""},
		{"a = one-1111\n", "a = [masked]\nsend([masked])\n", ""},
	} {
		got, err := twoSecrets().Edit(c.text, func(string) (string, error) { return c.edited, nil })
		if got != c.want || errors.Is(err, mask.ErrUnknownMark) != (c.want == "") {
			t.Errorf("%q as %q: got %q, %v", c.text, c.edited, got, err)
		}
	}
}

func FuzzAnEditShowsNoSecretAndLosesNone(f *testing.F) {
	f.Add("a = one-1111\nb = two-2222one-1111 [masked]\nDB_PASSWORD=postgres u:postgres@", "more\n")
	f.Fuzz(func(t *testing.T, text, added string) {
		if strings.Contains(added, "]") {
			return
		}
		m := twoSecrets()
		got, err := m.Edit(text, func(shown string) (string, error) {
			is.New(t).True(!strings.Contains(shown, "one-1111"))
			return shown + added, nil
		})
		if err != nil || got != text+added {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestEachKindOfSecretFileGivesItsValues(t *testing.T) {
	for name, content := range map[string]string{
		".envrc": "use flake .#default\nexport API_TOKEN='s3same-9'\n", "prod.env": "\r\nAPI_KEY=s3same-9\r\n", ".env~": "API_KEY=s3same-9",
		".dev.vars": `API_KEY="s3same-9"`, ".pypirc": "[distutils]\nindex-servers = pypi\n[pypi]\npassword: s3same-9\n",
		".pgpass": "# use flake .#default\ndb.example:5432:*:app:s3same-9\n", ".git-credentials": "https://me:s3same-9@example.test\n",
	} {
		m := mask.New()
		m.AddFile(name, content)
		if got := m.Mask("use flake .#default db.example s3same-9"); got != "use flake .#default db.example [masked]" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func FuzzAnySecretFileCanBeRead(f *testing.F) {
	f.Add(".pgpass", `a:1:*:u:p\:w`)
	f.Add(".pypirc", "password: x")
	f.Fuzz(func(t *testing.T, name, content string) {
		m := mask.New()
		m.AddFile(name, content)
		is.New(t).Equal(m.Mask(""), "")
	})
}

func TestSettingsAreNoSecrets(t *testing.T) {
	is := is.New(t)
	is.True(!mask.IsSecret("COREPACK_INTEGRITY_KEYS", `{"npm":[]}`) && !mask.IsSecret("USE_AUTH", "False") && !mask.IsSecret("API_KEY", ""))
	is.True(mask.IsSecret("API_KEY", "12") && mask.IsSecret("SSH_AUTH_SOCK", "/run/agent"))
}

func TestEachVendorsVariableIsAModelKey(t *testing.T) {
	for _, vendor := range registry.Vendors() {
		for _, name := range []string{vendor.KeyEnv, vendor.OtherKeyEnv} {
			is.New(t).True(name == "" || mask.IsModelKey(name))
		}
	}
}
