package main

import (
	"strings"
	"testing"

	"github.com/matryer/is"
)

func TestTheScriptedTourFixesTheTest(t *testing.T) {
	is := is.New(t)
	var out strings.Builder
	is.NoErr(tour(t.Context(), &out, "", ""))
	for _, want := range []string{"scripted", "got 3, want 2.5", "edit_file [stats.go]", "go test passes"} {
		is.True(strings.Contains(out.String(), want))
	}
}
