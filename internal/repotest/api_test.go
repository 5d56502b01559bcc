package repotest_test

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/matryer/is"
)

const apiFile = root + "/docs/api.txt"

var update = flag.Bool("update", false, "write docs/api.txt from the code")

var positions = token.NewFileSet()

// compiled imports packages from the compiler's export data.
var compiled = sync.OnceValues(func() (types.Importer, error) {
	out, err := goCommand(root, "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", "./...", "./agent/postgres/...", "./agent/temporal/...")
	files := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	return importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) }), err
})

func TestTheExportedAPIIsAsRecorded(t *testing.T) {
	is := is.New(t)
	imports, err := compiled()
	is.NoErr(err)
	var now []string
	for _, p := range packages(t) {
		if p.public() {
			pkg, err := imports.Import(p.ImportPath)
			is.NoErr(err)
			for _, line := range describe(pkg) {
				now = append(now, strings.Replace(p.path(), ".", "architect", 1)+": "+line)
			}
		}
	}
	slices.Sort(now)
	if *update {
		is.NoErr(os.WriteFile(apiFile, []byte(strings.Join(now, "\n")+"\n"), 0o644))
	}
	data, err := os.ReadFile(apiFile)
	is.NoErr(err)
	recorded := strings.Split(strings.TrimSpace(string(data)), "\n")
	for _, line := range recorded {
		if !slices.Contains(now, line) {
			t.Errorf("removed or changed, which breaks users (see CONTRIBUTING.md): %s", line)
		}
	}
	for _, line := range now {
		if !slices.Contains(recorded, line) {
			t.Errorf("not recorded (go test ./internal/repotest -update): %s", line)
		}
	}
}

// describe gives one line for each exported name, field and method.
func describe(pkg *types.Package) (lines []string) {
	qualify := func(other *types.Package) string {
		if other == pkg {
			return ""
		}
		return other.Name()
	}
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		line := declaration(object, qualify)
		if constant, ok := object.(*types.Const); ok && !strings.HasSuffix(line, " Fault") { // a fault's text is for people
			line += " = " + constant.Val().ExactString()
		}
		if named, ok := types.Unalias(object.Type()).(*types.Named); ok && isPublicNameOf(named, object) {
			if fields, ok := named.Underlying().(*types.Struct); ok {
				line, _, _ = strings.Cut(line, "{")
				for i := range fields.NumFields() {
					if field := fields.Field(i); field.Exported() {
						lines = append(lines, strings.TrimSpace(fmt.Sprintf("type %s, %s %s", name, types.ObjectString(field, qualify), fields.Tag(i))))
					}
				}
			}
			for method := range named.Methods() {
				if method.Exported() {
					lines = append(lines, declaration(method, qualify))
				}
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// isPublicNameOf reports the object that declares a type. For an internal type that is its alias, whose fields users reach too.
func isPublicNameOf(named *types.Named, object types.Object) bool {
	_, isType := object.(*types.TypeName)
	return named.Obj() == object || isType && strings.Contains(named.Obj().Pkg().Path(), "/internal/")
}

// declaration leaves out the names of a function's parameters, which callers do not depend on.
func declaration(object types.Object, qualify types.Qualifier) string {
	line := types.ObjectString(object, qualify)
	function, ok := object.(*types.Func)
	if !ok {
		return line
	}
	list := func(tuple *types.Tuple, variadic bool) string {
		var names []string
		for v := range tuple.Variables() {
			names = append(names, types.TypeString(v.Type(), qualify))
		}
		if last := len(names) - 1; variadic {
			names[last] = "..." + strings.TrimPrefix(names[last], "[]")
		}
		return "(" + strings.Join(names, ", ") + ")"
	}
	signature := function.Signature()
	head := line[:len("func (")+strings.Index(line[len("func ("):], "(")]
	return head + list(signature.Params(), signature.Variadic()) + strings.TrimSuffix(" "+list(signature.Results(), false), " ()")
}
