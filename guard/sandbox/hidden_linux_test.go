package sandbox_test

import (
	"strings"
	"testing"

	"github.com/architect-sdk/architect/guard/sandbox"
)

func TestAFailureOnAHiddenPathNamesTheRule(t *testing.T) {
	w := newWorld(t, sandbox.Config{Kind: sandbox.Bubblewrap}, map[string]string{
		"work/.env": "DATABASE_URL=postgres://db\n", "work/data/people.csv": "a\n", "work/load.sh": "cat data/people.csv",
		"work/start.sh": `set -eu; . ./.env; echo "$DATABASE_URL"`,
	})
	const secret, sensitive = ".env is a secret file", "data is private or sensitive (guardrails.sensitive_files"
	for line, want := range map[string]string{
		"sh load.sh":                      sensitive,
		"sh load.sh 2>&1 | tail":          sensitive,
		"sh start.sh":                     secret,
		"grep -q DATABASE .env":           secret,
		"ls -a":                           "",
		"echo process.env.HOME; exit 1":   "",
		"cat .env.example":                "",
		"cat metadata/a.txt database.txt": "",
		"echo no data came; exit 1":       "",
	} {
		_, output := w.run(line)
		if !strings.Contains(output, want) || want == "" && strings.Contains(output, "sandbox") {
			t.Errorf("%s: want %q in:\n%s", line, want, output)
		}
	}
}
