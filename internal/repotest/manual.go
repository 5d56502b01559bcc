// Package repotest checks the repository itself: its import order, its exported API and its manual.
package repotest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/matryer/is"
)

// Root returns the repository's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}

// Read returns a file of the repository.
func Read(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join(Root(), name))
	is.New(t).NoErr(err)
	return string(data)
}

// Pages returns the manual, by path from the repository's root.
func Pages(t *testing.T) map[string]string {
	all := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		names, err := filepath.Glob(filepath.Join(Root(), pattern))
		is.New(t).NoErr(err)
		for _, name := range names {
			name = strings.TrimPrefix(filepath.ToSlash(name), filepath.ToSlash(Root())+"/")
			all[name] = Read(t, name)
		}
	}
	return all
}

// EachBlock checks each of the manual's code blocks in a language.
func EachBlock(t *testing.T, language string, check func(t *testing.T, block string)) {
	fence, found := regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```"), 0
	for name, page := range Pages(t) {
		for _, at := range fence.FindAllStringSubmatchIndex(page, -1) {
			found++
			t.Run(fmt.Sprint(name, ":", 1+strings.Count(page[:at[0]], "\n")), func(t *testing.T) { check(t, page[at[2]:at[3]]) })
		}
	}
	is.New(t).True(found > 0)
}
