package notebook_test

import (
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/notebook"
)

func FuzzAnEditLeavesANotebook(f *testing.F) {
	f.Add(`{"nbformat": 4, "cells": [{"cell_type": "code", "source": ["a = 1\n", "b"], "outputs": [{"text": "1"}]}]}`, "a = 1", "a = \"2\"\nc")
	f.Add(`{"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "# a"}]}`, "# a", "")
	f.Fuzz(func(t *testing.T, content, old, replacement string) {
		if _, ok := notebook.Render([]byte(content)); !ok || old == "" {
			return
		}
		after, found, err := notebook.Replace(content, old, replacement, true)
		if err == nil && found {
			_, ok := notebook.Render([]byte(after))
			is.New(t).True(ok)
		}
	})
}
