package cli_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/cmd/architect/internal/cli"
	"github.com/architect-sdk/architect/internal/repotest"
)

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
	repotest.EachBlock(t, "yaml", validate)
	validate(t, repotest.Read(t, "config.example.yaml"))
}

func TestTheExampleConfigHasEveryKeyAtItsDefault(t *testing.T) {
	is := is.New(t)
	t.Setenv("ARCHITECT_HOME", t.TempDir())
	example := repotest.Read(t, "config.example.yaml")
	defaults, err := config.Load(t.Context(), config.Sources{})
	is.NoErr(err)
	loaded, err := config.Load(t.Context(), config.Sources{Files: []string{filepath.Join(repotest.Root(), "config.example.yaml")}})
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
	page := repotest.Read(t, "docs/cli.md")
	help, _ := architect(t, "run", "--help")
	top, _ := architect(t, "--help")
	for _, match := range regexp.MustCompile(`(?m)^   ((?:--)?[a-z][a-z-]+)`).FindAllStringSubmatch(help+top, -1) {
		if name := match[1]; name != "architect" && name != "dev" && !strings.Contains(page, "`"+name) {
			t.Errorf("docs/cli.md lacks %s", name)
		}
	}
}
