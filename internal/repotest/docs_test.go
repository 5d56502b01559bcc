package repotest_test

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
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
	link, pages := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), repotest.Pages(t)
	for name, page := range pages {
		for _, match := range link.FindAllStringSubmatch(regexp.MustCompile("(?s)```.*?```|`[^`]*`").ReplaceAllString(page, ""), -1) {
			if _, err := os.Stat(filepath.Join(root, filepath.Dir(name), match[1])); err != nil {
				t.Errorf("%s links to %s", name, match[1])
			}
			target := path.Join(path.Dir(name), cmp.Or(match[1], path.Base(name)))
			if match[2] != "" && !slices.Contains(anchorsOf(pages[target]), match[2]) {
				t.Errorf("%s links to %s#%s", name, target, match[2])
			}
		}
	}
}

// anchorsOf returns the names that GitHub gives a page's headings.
func anchorsOf(page string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(heading[1], "")), " ", "-"))
	}
	return anchors
}
