package search_test

import (
	"encoding/json"
	"fmt"
	"go/build"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/search"
	"github.com/architect-sdk/architect/tool/workspace"
)

type (
	args = filetest.Args
	tree = filetest.Files
)

var list, find, grep, code, changes = search.List(), search.Find(), search.Grep(), search.Code(), search.GitChanges()

func TestTheTenToolsAreSmall(t *testing.T) {
	size := 0
	for _, tool := range slices.Concat(files.Tools(), search.Tools()) {
		data, err := json.Marshal(tool.Spec())
		is.New(t).NoErr(err)
		size += len(data)
	}
	t.Log(size, "bytes")
	is.New(t).True(size < 6000)
}

func TestWhatIsSkipped(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, tree{
		"a.go": "hit", ".github/ci": "hit", ".env.example": "hit", ".gitignore": "\uFEFFout/\r\n*.log\r\n", "sub/b.go": "hit", "sub/b.log": "hit",
		"out/c.log": "hit", "node_modules/d": "hit", ".ENV": "hit", "sub/k.pem": "hit", ".git/config": "hit", "bin": "hit\x00", "pay/roll": "hit",
	})
	p.Link("alias", ".ENV")
	p.Link("loop", ".")
	p.Link("away", filetest.New(t, tree{"e": "hit"}).Dir())
	p.Ctx = work.Restrict(p.Ctx, work.Restriction{Hides: func(name string) bool { return name == "pay/roll" }})
	is.Equal(p.OK(grep, args{"text": "hit"}), ".env.example:1:hit\na.go:1:hit\n.github/ci:1:hit\nsub/b.go:1:hit")
	is.Equal(p.OK(grep, args{"text": "hit", "path": "sub"}), "sub/b.go:1:hit")
	is.Equal(p.OK(grep, args{"text": "hit", "path": "out"}), "out/c.log:1:hit")
	is.Equal(p.OK(grep, args{"text": "HIT", "case_sensitive": false, "file_pattern": "sub/*.{go,c}"}), "sub/b.go:1:hit")
	is.Equal(p.OK(find, args{"pattern": "**/*.go"}), "a.go\nsub/b.go")
	is.Equal(p.OK(list, nil), ".env.example\n.github/\n.gitignore\na.go\nalias\naway\nbin\nloop\npay/\nsub/")
	is.Equal(p.OK(list, args{"path": p.Path("sub"), "recursive": true}), "sub/b.go")
	for name, why := range map[string]string{"alias": "off limits", "pay/roll": "off limits", "away": "outside", "bin": "binary", "gone": "does not exist"} {
		p.Refused(grep, args{"text": "hit", "path": name}, why)
	}
	p.Refused(code, args{"pattern": "(?<=a)"}, "RE2")
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	names := tree{}
	for _, dir := range []string{"", "a/", "a/b/", "a/b/a/", "b/", "b/c/a/"} {
		for _, name := range []string{"x.go", "y.log", "c.d", "#z", "[k]"} {
			names[dir+name] = ""
		}
	}
	p := filetest.New(t, names)
	p.Git("", "init", "-q")
	rules := []string{"*", "!*/", "!*.go", "*.log ", "!y.log", "/a", "a/", "!a/", "a/b", "a/**", "**/a/x.go", "a/**/y.log", "b/*", "!b/c", "[!x]*.*", `\#z`, "#z", `\[k\]`, "?.d", "/*.go", "**/b/**/a"}
	for seed := range uint64(80) {
		r := rand.New(rand.NewPCG(seed, 0))
		for _, name := range []string{".gitignore", "a/.gitignore"} {
			r.Shuffle(len(rules), func(i, j int) { rules[i], rules[j] = rules[j], rules[i] })
			p.Write(name, strings.Join(rules[:r.IntN(5)], "\n"))
		}
		got, want := p.OK(find, args{"pattern": "*"}), strings.TrimSpace(p.Git("", "ls-files", "-o", "--exclude-standard"))
		if got != want && (want != "" || !strings.HasPrefix(got, "No files")) {
			t.Fatalf("with %q and %q\n got %q\nwant %q", p.Read(".gitignore"), p.Read("a/.gitignore"), got, want)
		}
	}
}

func TestCappedResultsSaySo(t *testing.T) {
	is := is.New(t)
	many := tree{}
	for n := range 600 {
		many[fmt.Sprintf("d%d/f%03d", n/100, n)] = "a\nhit\nb\n"
	}
	p := filetest.New(t, many)
	is.Equal(p.OK(code, args{"pattern": "hit", "max_results": 1}),
		"d0/f000-1-a\nd0/f000:2:hit\nd0/f000-3-b\n[Capped at 1 matches, and there are more: narrow the search or raise max_results.]")
	is.True(strings.HasSuffix(p.OK(grep, args{"text": "hit", "max_results": 600}), "d5/f599:2:hit"))
	is.True(strings.Contains(p.OK(find, args{"pattern": "f*"}), "Capped at 500 of 600"))
}

func TestSavedFormsAndLongLines(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, tree{"a": "\uFEFFé\r\n", "b": "\xff\xfe\xe9\x00\r\x00\n\x00", "long": strings.Repeat("x", 2<<20-3) + "needle" + strings.Repeat("x", 5<<20) + "\nend"})
	is.Equal(p.OK(code, args{"pattern": "^é$", "context_lines": 0, "file_pattern": "?"}), "a:1:é\nb:1:é")
	found := p.OK(code, args{"pattern": "needle|end"})
	is.True(len(found) < 1000 && strings.Count(found, "xneedlex") == 1 && strings.Contains(found, "long:2:end") && strings.Contains(found, "in pieces"))
}

func TestSearchSeesADryRun(t *testing.T) {
	p := filetest.New(t, tree{"a/edited": "miss", "a/gone": "hit", "a/b/kept": "hit"}, workspace.WithDelete())
	p = p.In(p.DryRun())
	p.OK(files.Edit(), args{"path": "a/edited", "old_str": "miss", "new_str": "hit"})
	p.OK(files.Delete(), args{"path": "a/gone"})
	p.OK(files.Write(), args{"path": "new/deep/f", "content": "hit"})
	is.New(t).Equal(p.OK(grep, args{"text": "hit"}), "a/edited:1:hit\na/b/kept:1:hit\nnew/deep/f:1:hit")
}

func TestSearchFindsWhatAPlainRegexpFinds(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	words := []string{"ask", "ASK", "aſK", "é", "É", "x", "0x", "xx", " ", "(", "foo", "Foo", "\xe9"}
	lines := map[string][]string{}
	p := filetest.New(t, nil)
	for name, count := range map[string]int{"a": 40, "b": 12_000} {
		for range count {
			line := ""
			for range r.IntN(12) {
				line += words[r.IntN(len(words))]
			}
			lines[name] = append(lines[name], line)
		}
		p.Write(name, strings.Join(lines[name], map[string]string{"a": "\n", "b": "\r\n"}[name])+"\n")
	}
	atoms := []string{"ask", "(?i:ask)", "(?i:é)", "(?i:Éfoo)", "x0x", `\(`, "^", "$", ".", `\w+`, "(foo|xx)", "(foo|)", "[xé]", "(ask)?", "(Foo){2}", `\b`, `\x{FFFD}`, "|é é", `\s`}
	for range 120 {
		expr, around := "", r.IntN(3)
		for range 1 + r.IntN(5) {
			expr += atoms[r.IntN(len(atoms))]
		}
		re := regexp.MustCompile(expr)
		var want []string
		for _, name := range []string{"a", "b"} {
			matched := make([]bool, len(lines[name]))
			for i := 0; i < len(matched) && len(want) < 600; i++ {
				for j := i; j <= i+around && j < len(matched); j++ {
					matched[j] = matched[j] || (i == 0 || j == i+around) && re.MatchString(lines[name][j])
				}
				if mark := map[bool]string{true: ":", false: "-"}[matched[i]]; slices.Contains(matched[max(0, i-around):min(len(matched), i+around+1)], true) {
					want = append(want, fmt.Sprint(name, mark, i+1, mark, strings.ToValidUTF8(lines[name][i], "\uFFFD")))
				}
			}
		}
		got := strings.Split(p.OK(code, args{"pattern": expr, "context_lines": around, "max_results": 600}), "\n")
		got = slices.DeleteFunc(got, func(line string) bool { return line == "--" || strings.HasPrefix(line, "No matches") })
		if got = got[:min(len(got), 600)]; !slices.Equal(got, want) {
			t.Fatalf("%q with %d lines of context: got %d lines, want %d", expr, around, len(got), len(want))
		}
	}
}

func TestContextCrossesReads(t *testing.T) {
	const width, perRead = 16, 128 << 10 / 16
	var content strings.Builder
	for n := 1; n < 2*perRead; n++ {
		fmt.Fprintf(&content, "%0*d\n", width-1, n)
	}
	p := filetest.New(t, tree{"f": content.String()})
	for n := perRead - 2; n < perRead+4; n++ {
		found := p.OK(code, args{"pattern": fmt.Sprintf("00%d", n), "context_lines": 1})
		is.New(t).Equal(found, fmt.Sprintf("f-%d-%015[1]d\nf:%d:%015[2]d\nf-%d-%015[3]d", n-1, n, n+1))
	}
}

func BenchmarkGoSource(b *testing.B) {
	p := filetest.Open(b, filepath.Join(build.Default.GOROOT, "src"))
	for i, pattern := range []string{`ErrUnexpectedTrailer`, `(?i)deadline exceeded`, `func \(\w+ \*\w+\) CloseIdle\w+\(`, `\w+HandshakeTimeout\(`} {
		b.Run(fmt.Sprint(i), func(b *testing.B) {
			for b.Loop() {
				p.OK(code, args{"pattern": pattern, "context_lines": 0, "max_results": 200})
			}
		})
	}
}

func TestNoMatchIsNeverTheFaultOfAPattern(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, filetest.Files{"a.go": "x\ny\n", "b.py": "x\n", "c,d.txt": "x\n"})
	for pattern, want := range map[string]string{
		"*.go, *.py": "a.go:1:x\nb.py:1:x", "*.{go,py},!a*": "b.py:1:x", "!*.go,!*.py": "c,d.txt:1:x", "c,d.txt": "c,d.txt:1:x",
	} {
		is.Equal(p.OK(search.Grep(), filetest.Args{"text": "x", "file_pattern": pattern}), want)
	}
	is.True(strings.HasPrefix(p.OK(search.Grep(), filetest.Args{"text": "x", "file_pattern": ".go"}), "No file was searched"))
	p.Refused(search.Code(), filetest.Args{"pattern": `x\s*\ny`}, "one line at a time")
}
