package plugin

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/tool"
)

const template = `#!/bin/sh
case "$1" in
describe)
	cat <<'JSON'
{"version": 1, "tools": [{
  "name": "%[1]s",
  "description": "Repeat the arguments. Replace this with what your tool does.",
  "schema": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
  "read_only": false
}]}
JSON
	;;
call)
	# $2 is the tool's name, and its arguments are JSON on standard input. Print the result, or exit 1 to fail.
	cat
	;;
*)
	echo "usage: $0 describe | call NAME" >&2
	exit 2
	;;
esac
`

// Create writes a working plugin, as a shell script to start from, in dir. It returns the file's path.
func Create(dir, name string) (string, error) {
	if err := tool.Validate(&executable{spec: tool.Spec{Name: name}}); err != nil {
		return "", err
	}
	if existing, _ := named(dir, name); len(existing) > 0 {
		return "", fmt.Errorf("%s exists already: edit it, or choose another name", existing[0])
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintf(file, template, name)
	return path, errors.Join(err, file.Close())
}

// Remove deletes the plugin in dir that has the given name or file name, and returns its path.
func Remove(dir, name string) (string, error) {
	switch paths, err := named(dir, name); {
	case err != nil:
		return "", err
	case len(paths) == 0:
		return "", fmt.Errorf("there is no plugin %q in %s", name, dir)
	case len(paths) > 1:
		return "", fmt.Errorf("%q could mean %s: give the file's whole name", name, strings.Join(paths, " or "))
	default:
		return paths[0], os.Remove(paths[0])
	}
}

func named(dir, name string) ([]string, error) {
	paths, err := filesIn(dir)
	if i := slices.IndexFunc(paths, func(path string) bool { return filepath.Base(path) == name }); i >= 0 {
		return paths[i : i+1], err
	}
	return slices.DeleteFunc(paths, func(path string) bool { return nameOf(path) != name }), err
}
