package repotest_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/repotest"
)

// given is what a snippet may take as declared already.
const given = `
var (
	ctx      context.Context
	model    architect.Provider
	a        architect.Agent
	session  *architect.Session
	sessions store.Store
	ws       *workspace.Workspace
	err      error
)
`

func TestGoSnippetsCompile(t *testing.T) {
	imports, err := compiled()
	is.New(t).NoErr(err)
	known := map[string]string{}
	for _, name := range strings.Fields(`context errors fmt log os os/exec slices strings time net/http encoding/json testing log/slog
		github.com/jackc/pgx/v5/pgxpool go.temporal.io/sdk/client go.temporal.io/sdk/worker`) {
		known[path.Base(name)] = name
	}
	for _, p := range packages(t) {
		if p.public() {
			known[p.Name] = p.ImportPath
		}
	}
	header := "package snippet\n"
	for _, name := range known {
		header += fmt.Sprintf("import %q\n", name)
	}

	repotest.EachBlock(t, "go", func(t *testing.T, block string) {
		var file *ast.File
		var err error
		for _, source := range []string{block, header + given + block, header + given + "func _() (_ error) {\n" + block + "\nreturn\n}"} {
			if file, err = parser.ParseFile(positions, "snippet.go", source, 0); err == nil {
				break
			}
		}
		is.New(t).NoErr(err)
		checker := types.Config{Importer: imports, Error: func(err error) {
			if !strings.Contains(err.Error(), "and not used") {
				t.Error(err)
			}
		}}
		_, _ = checker.Check("snippet", positions, []*ast.File{file}, nil) // each error has been reported
	})
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]+)(?:#[\w-]+)?\)`)
	for name, page := range repotest.Pages(t) {
		for _, match := range link.FindAllStringSubmatch(regexp.MustCompile("(?s)```.*?```|`[^`]*`").ReplaceAllString(page, ""), -1) {
			if _, err := os.Stat(filepath.Join(root, filepath.Dir(name), match[1])); err != nil {
				t.Errorf("%s links to %s", name, match[1])
			}
		}
	}
}
