package patch_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/internal/patch"
)

func apply(content, text string) (string, error) {
	files, err := patch.Parse(text)
	if err != nil {
		return "", err
	}
	return files[0].Apply(content)
}

// randomEdit returns a file's lines before and after a few changes. Lines repeat, and some look like a patch's own.
func randomEdit(r *rand.Rand) (before, after []string) {
	line := func() string {
		if r.IntN(3) == 0 {
			return fmt.Sprintf("\tstep(%d)", r.IntN(1000))
		}
		awkward := []string{"", "}", "\t}", "-- a", "++ b", "@@", "```", "*** x", " lead", "é"}
		return awkward[r.IntN(len(awkward))]
	}
	for range 1 + r.IntN(40) {
		before = append(before, line())
	}
	after = slices.Clone(before)
	for range 1 + r.IntN(4) {
		at := r.IntN(len(after))
		after = slices.Replace(after, at, min(len(after), at+r.IntN(3)), []string{line(), line()}[:r.IntN(3)]...)
		if len(after) == 0 {
			after = []string{"last"}
		}
	}
	return before, after
}

var header = regexp.MustCompile(`(?m)^@@ -(\d+),\d+ \+(\d+),\d+ @@`)

func TestADamagedDiffGivesTheIntendedBytesOrNothing(t *testing.T) {
	damages := map[string]func(*rand.Rand, string) string{
		"none": func(_ *rand.Rand, s string) string { return s },
		"counts": func(r *rand.Rand, s string) string {
			return header.ReplaceAllString(s, fmt.Sprintf("@@ -$1,%d +$2,%d @@", r.IntN(9), r.IntN(9)))
		},
		"numbers": func(r *rand.Rand, s string) string {
			return header.ReplaceAllString(s, fmt.Sprintf("@@ -%d,3 +1,3 @@", 100+r.IntN(9)))
		},
		"bare":   func(_ *rand.Rand, s string) string { return header.ReplaceAllString(s, "@@") },
		"fenced": func(_ *rand.Rand, s string) string { return "```diff\n" + s + "```" },
		"trimmed": func(_ *rand.Rand, s string) string {
			return strings.TrimRight(regexp.MustCompile(`(?m)^ $`).ReplaceAllString(s, ""), "\n")
		},
		"envelope": func(_ *rand.Rand, s string) string {
			return "*** Begin Patch\n*** Update File: f\n" + header.ReplaceAllString(s[strings.Index(s, "@@"):], "@@") + "*** End Patch"
		},
	}
	for name, damage := range damages {
		const runs = 1500
		refused := 0
		for seed := range uint64(runs) {
			r := rand.New(rand.NewPCG(seed, 0))
			a, b := randomEdit(r)
			before, after := strings.Join(a, "\n")+"\n"[:min(1, r.IntN(4))], strings.Join(b, "\n")+"\n"[:min(1, r.IntN(4))]
			text := diff.Git("f", &diff.Side{Data: []byte(before)}, &diff.Side{Data: []byte(after)})
			if text == "" {
				continue
			}
			if text = damage(r, text); r.IntN(2) == 0 && strings.Contains(before, "\n") {
				before, after = "\uFEFF"+strings.ReplaceAll(before, "\n", "\r\n"), "\uFEFF"+strings.ReplaceAll(after, "\n", "\r\n")
			}
			got, err := apply(before, text)
			if err != nil && name != "none" {
				refused++
			} else if got != after {
				t.Fatalf("%s, seed %d: %v\n%s\nbefore %q\n   got %q\n  want %q", name, seed, err, text, before, got, after)
			}
		}
		if refused > runs/50 {
			t.Errorf("%s: %d of %d patches were refused", name, refused, runs)
		}
	}
}

func TestARandomReplacementGivesTheIntendedBytesOrNothing(t *testing.T) {
	done := 0
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 0))
		a, b := randomEdit(r)
		content := strings.Join(a, "\n") + "\n"
		from := r.IntN(len(a))
		old, text := strings.Join(a[from:min(len(a), from+3)], "\n"), strings.Join(b[:min(len(b), 3)], "\n")
		save := strings.NewReplacer("\n", []string{"\n", "\r\n"}[r.IntN(2)]).Replace
		got, err := patch.Replace(save(content), old, text, false)
		if unique := old != "" && strings.Index(content, old) == strings.LastIndex(content, old); unique != (err == nil) {
			t.Fatalf("seed %d: %q in %q: %v", seed, old, save(content), err)
		}
		if want := save(strings.Replace(content, old, text, 1)); err == nil && got != want {
			t.Fatalf("seed %d: got %q, want %q", seed, got, want)
		} else if err == nil {
			done++
		}
	}
	if done < 2000 {
		t.Errorf("only %d replacements were made", done)
	}
}

func FuzzPatch(f *testing.F) {
	f.Add("a\nb\n", "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n")
	f.Add("f:\r\n\tx", "*** Begin Patch\n*** Update File: f\n@@ f:\n-    x\n+    y\n*** End of File\n*** End Patch")
	f.Add("", "diff --git a/f b/f\nnew file mode 100755\n--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+a\n")
	f.Fuzz(func(t *testing.T, content, text string) {
		got, err := apply(content, text)
		if err != nil {
			return
		}
		// No more lines go than the patch removes.
		if lost := strings.Count(content, "\n") - strings.Count(got, "\n") - 1; lost > strings.Count(text, "\n-") {
			t.Fatalf("%q became %q", content, got)
		}
	})
}

func FuzzReplace(f *testing.F) {
	f.Add("\uFEFF{\r\n\ta\r\n\xe9}\n", "    a\n\uFFFD}", "  b\n", false)
	f.Add("\ta\n\tb\n", "a\n  b", "c", true)
	f.Fuzz(func(t *testing.T, content, old, text string, all bool) {
		got, err := patch.Replace(content, old, text, all)
		plain := utf8.ValidString(old) && !strings.ContainsAny(content+old+text, "\r\uFEFF\uFFFD")
		if plain && all && old != "" && strings.Contains(content, old) && (err != nil || got != strings.ReplaceAll(content, old, text)) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
