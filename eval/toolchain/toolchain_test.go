package toolchain_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/eval/toolchain"
)

func Example() {
	found := toolchain.Detect(fstest.MapFS{"go.mod": {}})
	fmt.Println(found.Checks[1].Command, "|", found.Formatters[0].Command)
	// Output: go test ./... | gofmt -w {file}
}

func TestCommandsSuitTheProject(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"":          {"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`},
		"make test": {"Makefile": "all:\r\ntest: all\r\n"},
		"pnpm run test; npx --no-install prettier --write {file}": {
			"package.json": "\ufeff" + `{"scripts": {"test": "vitest"}, "devDependencies": {"prettier": "3"}}`, "pnpm-lock.yaml": "",
		},
		"ruff check .; python3 -m pytest -q; black -q {file}": {"pyproject.toml": "[tool.ruff]\n[tool.black]\n[tool.pytest.ini_options]"},
	} {
		project := fstest.MapFS{}
		for name, content := range files {
			project[name] = &fstest.MapFile{Data: []byte(content)}
		}
		var commands []string
		found := toolchain.Detect(project)
		for _, check := range found.Checks {
			commands = append(commands, check.Command)
		}
		for _, formatter := range found.Formatters {
			commands = append(commands, formatter.Command)
		}
		is.New(t).Equal(strings.Join(commands, "; "), want)
	}
}
