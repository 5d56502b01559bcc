package repotest_test

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/cli"
	"github.com/architect-sdk/architect/internal/config"
)

func read(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join(root, name))
	is.New(t).NoErr(err)
	return string(data)
}

// pages returns the manual, by path from the repository's root.
func pages(t *testing.T) map[string]string {
	all := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		names, err := filepath.Glob(filepath.Join(root, pattern))
		is.New(t).NoErr(err)
		for _, name := range names {
			name = strings.TrimPrefix(filepath.ToSlash(name), root+"/")
			all[name] = read(t, name)
		}
	}
	return all
}

func eachBlock(t *testing.T, language string, check func(t *testing.T, block string)) {
	fence, found := regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```"), 0
	for name, page := range pages(t) {
		for _, at := range fence.FindAllStringSubmatchIndex(page, -1) {
			found++
			t.Run(fmt.Sprint(name, ":", 1+strings.Count(page[:at[0]], "\n")), func(t *testing.T) { check(t, page[at[2]:at[3]]) })
		}
	}
	is.New(t).True(found > 0)
}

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
	for _, name := range strings.Fields(`context errors fmt log os slices strings time net/http encoding/json testing log/slog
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

	eachBlock(t, "go", func(t *testing.T, block string) {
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

func architect(t *testing.T, args ...string) (output string, code int) {
	t.Setenv("ARCHITECT_HOME", t.TempDir())
	var out bytes.Buffer
	code = cli.Main(t.Context(), append([]string{"architect"}, args...), strings.NewReader(""), &out, &out)
	return out.String(), code
}

func TestYAMLSnippetsLoad(t *testing.T) {
	validate := func(t *testing.T, block string) {
		file := filepath.Join(t.TempDir(), "config.yaml")
		is.New(t).NoErr(os.WriteFile(file, []byte(block), 0o644))
		if output, code := architect(t, "validate-config", "-c", file); code != 0 {
			t.Error(output)
		}
	}
	eachBlock(t, "yaml", validate)
	validate(t, read(t, "config.example.yaml"))
}

func TestTheExampleConfigHasEveryKeyAtItsDefault(t *testing.T) {
	is := is.New(t)
	t.Setenv("ARCHITECT_HOME", t.TempDir())
	example := read(t, "config.example.yaml")
	defaults, err := config.Load("", nil)
	is.NoErr(err)
	loaded, err := config.Load(root+"/config.example.yaml", nil)
	is.NoErr(err)
	loaded.Workspace.Root = defaults.Workspace.Root // one is absolute

	var mentions func(reflect.Type)
	mentions = func(section reflect.Type) {
		for section.Kind() == reflect.Slice || section.Kind() == reflect.Map {
			section = section.Elem()
		}
		for i := 0; section.Kind() == reflect.Struct && i < section.NumField(); i++ {
			if key, _, _ := strings.Cut(section.Field(i).Tag.Get("yaml"), ","); key != "-" && !strings.Contains(example, key) {
				t.Errorf("config.example.yaml lacks %s", key)
			}
			mentions(section.Field(i).Type)
		}
	}
	for field, value := range reflect.ValueOf(*defaults).Fields() {
		if field.IsExported() && field.Tag.Get("yaml") != "-" && field.Tag.Get("file") != "no" {
			mentions(field.Type)
			is.Equal(fmt.Sprint(reflect.ValueOf(*loaded).FieldByIndex(field.Index)), fmt.Sprint(value))
		}
	}
}

func TestTheCLIPageHasEveryCommandAndFlag(t *testing.T) {
	page := read(t, "docs/cli.md")
	help, _ := architect(t, "run", "--help")
	top, _ := architect(t, "--help")
	for _, match := range regexp.MustCompile(`(?m)^   ((?:--)?[a-z][a-z-]+)`).FindAllStringSubmatch(help+top, -1) {
		if name := match[1]; name != "architect" && name != "dev" && !strings.Contains(page, "`"+name) {
			t.Errorf("docs/cli.md lacks %s", name)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]+)(?:#[\w-]+)?\)`)
	for name, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(regexp.MustCompile("(?s)```.*?```|`[^`]*`").ReplaceAllString(page, ""), -1) {
			if _, err := os.Stat(filepath.Join(root, filepath.Dir(name), match[1])); err != nil {
				t.Errorf("%s links to %s", name, match[1])
			}
		}
	}
}
