package attach

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/search"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A Mention is a file that a message names.
type Mention struct {
	// Name is its path as the message spells it, with any range of lines.
	Name  string
	Parts []tool.Part
	// Err is why it has no parts.
	Err error
	// Typed says that the user saw its name as they sent the message.
	Typed bool
}

const (
	mostMentions = 20
	usualLines   = 2000
)

var (
	mention = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|[\s(])@("(?:[^"\\\n]|\\.)+"\S*|(?:\\ |\S)+)`)
	})
	lineRange = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:#L|[:#])(\d{1,9})(?:-L?(\d{1,9})|:\d+)?$`) })
)

// Mentions returns the files that a message names as @path, @"two words", or @path:10-20 for some lines. A word that
// names no file, such as a decorator or a person, is just text.
//
// A file in the workspace of ctx is read as the model's own call would read it, under the guardrails and hooks of ctx.
// Typed is the part of the message that a person has just seen and sent. Only a path in that may have a range or lead
// outside the workspace, and there a missing file is an error if its name looks like a path. A secret file is never read.
func Mentions(ctx context.Context, message, typed string) (found []Mention) {
	if strings.TrimSpace(typed) == strings.TrimSpace(message) && isRooted(strings.TrimLeft(message, ` '"`)) {
		message = AsMentions(ctx, message) // a drag, in a terminal that does not mark pastes
		typed = message
	}
	var typedWords []string
	for _, match := range mention().FindAllStringSubmatch(typed, -1) {
		typedWords = append(typedWords, match[1])
	}
	for _, match := range mention().FindAllStringSubmatch(message, -1) {
		isTyped := slices.Contains(typedWords, match[1])
		file, exists := locate(ctx, match[1], isTyped)
		if !exists && (!isTyped || !looksLikePath(ctx, file.path)) || slices.ContainsFunc(found, func(m Mention) bool { return m.Name == file.String() }) {
			continue
		}
		m := Mention{Name: file.String(), Typed: isTyped}
		switch {
		case len(found) == mostMentions:
			m.Err = fmt.Errorf("a message can attach %d files at most", mostMentions)
			return append(found, m)
		case !exists:
			m.Err = errors.New("there is no such file")
		case file.last < file.first:
			m.Err = errors.New("its range of lines must go from a lower number to a higher one")
		case file.outside != "":
			m.Parts, m.Err = file.readOutside(ctx)
		default:
			m.Parts, m.Err = file.readInside(ctx)
		}
		found = append(found, m)
	}
	return found
}

// A named is what a word may stand for.
type named struct {
	path        string
	first, last int // lines, or 0 for the whole file
	isFolder    bool
	outside     string // its real path on this machine, if it is not in the workspace
}

func (n named) String() string {
	switch n.first {
	case 0:
		return n.path
	case n.last:
		return fmt.Sprintf("%s:%d", n.path, n.first)
	}
	return fmt.Sprintf("%s:%d-%d", n.path, n.first, n.last)
}

// readings returns what a word may mean: as it stands, without the punctuation at its end, and with a range of lines.
func readings(word string) (all []named) {
	for _, spelled := range []string{word, strings.TrimRight(word, `.,;:!?)'"。，、？！`), strings.TrimRight(word, `.,;:!?)。，、？！`)} {
		all = append(all, named{path: unquote(spelled)})
		if at := lineRange().FindStringSubmatch(spelled); at != nil {
			first, _ := strconv.Atoi(at[1]) // digits
			last, err := strconv.Atoi(at[2])
			if err != nil {
				last = first
			}
			all = append(all, named{path: unquote(strings.TrimSuffix(spelled, at[0])), first: max(first, 1), last: last})
		}
	}
	return all
}

func unquote(word string) string {
	if plain, err := strconv.Unquote(word); err == nil && word[0] == '"' {
		return plain
	}
	return strings.ReplaceAll(word, `\ `, " ")
}

// locate finds the file that a word names. One that is out of bounds counts, so that the user learns why it is not attached.
// If there is none, it returns the word's barest reading.
func locate(ctx context.Context, word string, typed bool) (file named, exists bool) {
	ws, refused := workspace.From(ctx), named{}
	all := slices.DeleteFunc(readings(word), func(n named) bool { return n.path == "" || n.first > 0 && !typed })
	for _, file = range all {
		inside := file.path
		if typed {
			inside, file.outside = place(ctx, file.path)
		}
		if file.outside != "" {
			return file, true
		}
		if ws == nil || inside == "" {
			continue
		}
		resolved, err := ws.Resolve(ctx, inside)
		if errors.Is(err, fs.ErrPermission) && refused.path == "" {
			refused = file
		}
		if info, err := fs.Stat(ws.FS(ctx), resolved); err == nil {
			file.path, file.isFolder = inside, info.IsDir()
			return file, true
		}
		if !errors.Is(err, fs.ErrPermission) && resolved != "" && ws.Hidden(ctx, resolved) && refused.path == "" {
			refused = file
		}
	}
	if refused.path != "" {
		return refused, true
	}
	return file, false
}

// usualEndings tell a file's name from a decorator such as @app.route, and from a person such as @ann.lee.
const usualEndings = " c cc cfg cpp cs css csv gif go h html ini java jpeg jpg js json jsx kt log md pdf php png py rb rs sh sql svg swift toml ts tsx txt vue webp xml yaml yml "

func looksLikePath(ctx context.Context, name string) bool {
	if isRooted(name) || strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") {
		return true
	}
	if ending := strings.TrimPrefix(path.Ext(name), "."); ending != "" && strings.Contains(usualEndings, " "+strings.ToLower(ending)+" ") {
		return true
	}
	top, _, hasFolder := strings.Cut(name, "/") // but @types/node is a package
	ws := workspace.From(ctx)
	if !hasFolder || ws == nil {
		return false
	}
	info, err := fs.Stat(ws.FS(ctx), top)
	return err == nil && info.IsDir() && top != "types"
}

// readInside returns a file or a folder's listing as the model's own call would get it. A call that would need approval fails.
func (n named) readInside(ctx context.Context) ([]tool.Part, error) {
	args := struct {
		Path   string `json:"path"`
		Offset int    `json:"offset,omitempty"`
		Limit  int    `json:"limit,omitempty"`
	}{Path: n.path}
	reader := files.Read()
	switch {
	case n.isFolder:
		reader = search.List()
	case n.first > 0:
		args.Offset, args.Limit = n.first, n.last-n.first+1
	default:
		args.Limit = usualLines
	}
	encoded, _ := json.Marshal(args) // a string and numbers
	result, err := agent.Call(ctx, reader, tool.Call{ID: "mention", Args: encoded})
	if err != nil {
		return nil, err
	}
	if result.Failed {
		return nil, errors.New(result.Text())
	}
	parts := []tool.Part{quote(n.String(), result.Text())}
	return append(parts, slices.DeleteFunc(result.Parts, func(part tool.Part) bool { return !part.IsMedia() })...), nil
}
