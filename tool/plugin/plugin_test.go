//go:build unix

package plugin_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/plugin"
)

func Example() {
	dir, _ := os.MkdirTemp("", "plugins")
	defer os.RemoveAll(dir)
	_, _ = plugin.Create(dir, "repeat")

	for _, p := range plugin.Load(context.Background(), plugin.Config{Dir: dir}) {
		result, _ := p.Tools[0].Call(context.Background(), tool.Call{Args: []byte(`{"text":"$(hello)"}`)})
		fmt.Println(p.Name, result.Text())
	}
	// Output: repeat {"text":"$(hello)"}
}

func TestBrokenPluginsSayWhy(t *testing.T) {
	is, dir := is.New(t), t.TempDir()
	cases := map[string][2]string{
		"slow":   {"\nsleep 60", "did not finish"},
		"prose":  {"\necho hello", "as JSON"},
		"fails":  {"\necho oops >&2; exit 3", "code 3: oops"},
		"newer":  {"\necho '{\"version\":2}'", "version 2"},
		"taken":  {"\necho '[{\"name\":\"grep\"}]'", "another tool"},
		"spaced": {"\necho '[{\"name\":\"a b\"}]'", "letters"},
		"crlf":   {"\r\necho", "LF line ends"},
		"mode":   {"\n", "chmod"},
	}
	for name, c := range cases {
		is.NoErr(os.WriteFile(filepath.Join(dir, name+".sh"), []byte("#!/bin/sh"+c[0]), 0o755))
	}
	is.NoErr(os.Chmod(filepath.Join(dir, "mode.sh"), 0o644))
	is.NoErr(os.WriteFile(filepath.Join(dir, "README.md"), nil, 0o644))
	plugins := plugin.Load(t.Context(), plugin.Config{Dir: dir, Reserved: []string{"grep"}, Timeout: 2 * time.Second})
	is.Equal(len(plugins), len(cases))
	for _, p := range plugins {
		if got := fmt.Sprint(p.Err); p.Tools != nil || !strings.Contains(got, p.Path) || !strings.Contains(got, cases[p.Name][1]) {
			t.Errorf("%s: %s", p.Name, got)
		}
	}
}

func TestOutputIsBounded(t *testing.T) {
	is, path := is.New(t), filepath.Join(t.TempDir(), "p")
	is.NoErr(os.WriteFile(path, []byte("#!/bin/sh\n[ $1 = call ] && yes | head -c 5000000 || echo '[{\"name\":\"big\"}]'"), 0o755))
	big := plugin.Load(t.Context(), plugin.Config{Paths: []string{path}})[0].Tools[0]
	result, err := big.Call(t.Context(), tool.Call{})
	is.NoErr(err)
	is.True(len(result.Text()) > 1e6 && len(result.Text()) < 1.1e6)
	effect, _ := big.Spec().Preview(t.Context(), tool.Call{})
	is.True(effect.Opaque)
}

func TestNamesAreNotPaths(t *testing.T) {
	is, home := is.New(t), t.TempDir()
	dir := filepath.Join(home, "plugins")
	_, err := plugin.Create(home, "keep")
	is.NoErr(err)
	_, err = plugin.Create(home, "keep")
	is.True(err != nil)
	_, err = plugin.Create(dir, "../x")
	is.True(err != nil)
	_, err = plugin.Remove(dir, "../keep")
	is.True(err != nil)
	_, err = plugin.Remove(home, "keep")
	is.NoErr(err)
}
