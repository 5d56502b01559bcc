package files_test

import (
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestLookAlikesAreNamedAndNeverDoubled(t *testing.T) {
	for asked, onDisk := range map[string]string{
		"at 9 AM.txt": "at 9\u202fAM.txt", "caf\u00e9/a.txt": "cafe\u0301/a.txt", "readme.md": "README.md", "it's.txt": "it\u2019s.txt",
	} {
		p := filetest.New(t, filetest.Files{onDisk: "a\n"}, workspace.WithDelete())
		named := `"` + onDisk + `"`
		p.Refused(files.Read(), filetest.Args{"path": asked}, named)
		p.Refused(files.Edit(), filetest.Args{"path": asked, "old_str": "a", "new_str": "b"}, named)
		p.Refused(files.Delete(), filetest.Args{"path": asked}, named)
		p.Refused(files.Write(), filetest.Args{"path": asked, "content": "b"}, named)
		p.Refused(files.Patch(), filetest.Args{"patch": "*** Begin Patch\n*** Add File: " + asked + "\n+b\n*** End Patch"}, named)
	}
	p := filetest.New(t, filetest.Files{"Docs/a.md": "a\n"})
	p.Refused(files.Write(), filetest.Args{"path": "docs/b.md", "content": "b"}, `"Docs" exists`)
	p.OK(files.Write(), filetest.Args{"path": "Docs/b.md", "content": "b"})
}

func TestAFileNeverGetsTwoEncodings(t *testing.T) {
	const latin1 = "caf\xe9\nport=80\n"
	p := filetest.New(t, filetest.Files{"a.ini": latin1, "stray.txt": "àéîõü \xff\nend\n"})
	p.OK(files.Read(), filetest.Args{"path": "a.ini"})
	p.Refused(files.Edit(), filetest.Args{"path": "a.ini", "old_str": "port", "new_str": "größe"}, "is not UTF-8")
	p.Refused(files.Write(), filetest.Args{"path": "a.ini", "content": "é\n", "mode": "append"}, "is not UTF-8")
	p.Refused(files.Write(), filetest.Args{"path": "a.ini", "content": "café\n"}, "is not UTF-8")
	p.OK(files.Edit(), filetest.Args{"path": "a.ini", "old_str": "80", "new_str": "81"})
	is.New(t).Equal(p.Read("a.ini"), "caf\xe9\nport=81\n")
	p.OK(files.Edit(), filetest.Args{"path": "stray.txt", "old_str": "end", "new_str": "ñ"})
}

func TestANotebookIsReadAndEditedAsItsCells(t *testing.T) {
	is := is.New(t)
	book := func(source string) string {
		return "{\n \"cells\": [\n  {\n   \"cell_type\": \"code\",\n   \"outputs\": [{\"data\": {\"image/png\": \"" + strings.Repeat("A", 50_000) +
			"\", \"text/plain\": [\"<Figure>\"]}}],\n   \"source\": [\n    " + source + "\n   ]\n  }\n ],\n \"nbformat\": 4\n}\n"
	}
	p := filetest.New(t, filetest.Files{"a.ipynb": book(`"draw(\"x\")"`)})
	_, cells, _ := strings.Cut(p.OK(files.Read(), filetest.Args{"path": "a.ipynb"}), "\n")
	is.Equal(cells, "     1\t[cell 1, code]\n     2\tdraw(\"x\")\n     3\t[output]\n     4\t<Figure>\n     5\t[image/png is not shown]")
	p.OK(files.Edit(), filetest.Args{"path": "a.ipynb", "old_str": `draw("x")`, "new_str": "if a < b:\n\tdraw(\"y\")"})
	is.Equal(p.Read("a.ipynb"), book(`"if a < b:\n",`+"\n    "+`"\tdraw(\"y\")"`))
	p.Refused(files.Write(), filetest.Args{"path": "a.ipynb", "content": "more", "mode": "append"}, "valid JSON")
}
