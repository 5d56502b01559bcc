package chat

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/tool"
)

const mostMentions = 20

var mention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[\s(])@("(?:[^"\\\n]|\\.)+"|\S+)`) })

// withMentions returns a message with the files that it names as @path. A word that names no file, such as a
// decorator or a person, is just text.
func (c *chat) withMentions(ctx context.Context, message tool.Part) []tool.Part {
	parts := []tool.Part{message}
	var seen []string
	for _, match := range mention().FindAllStringSubmatch(message.Text, -1) {
		path, info := c.mentioned(match[1])
		if info == nil || slices.Contains(seen, path) {
			continue
		}
		if seen = append(seen, path); len(seen) > mostMentions {
			c.Stderr.Warn("only the first %d files were attached", mostMentions)
			break
		}
		result, err := c.Show(ctx, path, info.IsDir())
		if err != nil {
			c.Stderr.Warn("%s was not attached: %s", path, terminal.Clip(err.Error(), terminal.FailureShown))
			continue
		}
		parts = append(parts, tool.Part{Text: fmt.Sprintf("\n\n<attachment name=%q>\n%s\n</attachment>", path, strings.TrimSuffix(result.Text(), "\n")), Quoted: true})
		parts = append(parts, slices.DeleteFunc(result.Parts, func(part tool.Part) bool { return !part.IsMedia() })...)
		if !c.Stderr.Quiet {
			c.Stderr.Line(terminal.Dim, "attached %s", path)
		}
	}
	return parts
}

// mentioned finds the file that a word names, with or without the punctuation at its end. Info is nil if there is none.
func (c *chat) mentioned(word string) (path string, info os.FileInfo) {
	if unquoted, err := strconv.Unquote(word); err == nil {
		word = unquoted
	}
	for _, path := range []string{word, strings.TrimRight(word, `.,;:!?)'"。，、？！`)} {
		full := path
		if !filepath.IsAbs(path) {
			full = filepath.Join(c.WS.Dir(), path)
		}
		if info, err := os.Stat(full); err == nil && path != "" {
			return path, info
		}
	}
	return "", nil
}
