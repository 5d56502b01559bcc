package frontmatter_test

import (
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/frontmatter"
)

func FuzzSplit(f *testing.F) {
	f.Add("---\nname: 'a' # note\nglobs: [\"*.{go,py}\", b]\ntext: >-\n  one\n  two\non: true\n---\nBody\n")
	f.Add("---\nglobs:\n  - a\n  - \"b\"\n---")
	f.Fuzz(func(t *testing.T, content string) {
		is := is.New(t)
		fields, body, err := frontmatter.Split(content)
		if err != nil {
			return
		}
		is.True(strings.Contains(content, body)) // the body is never rewritten
		for key := range fields {
			fields.Text(key)
			fields.List(key)
			fields.Bool(key, false)
		}
	})
}
