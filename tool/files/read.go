package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/architect-sdk/architect/internal/habit"
	"github.com/architect-sdk/architect/internal/notebook"
	"github.com/architect-sdk/architect/internal/patch"
	"github.com/architect-sdk/architect/internal/picture"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

const (
	defaultLines = 500
	pageBytes    = 32 << 10
	longPage     = 128 << 10 // for a call that asks for more than defaultLines
	maxNotebook  = 64 << 20  // most of it is images
	numberWidth  = 6
)

type readInput struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"first line, from 1"`
	Limit  int    `json:"limit,omitempty" jsonschema:"lines, default 500"`
}

// Read returns read_file, which gives a page of numbered lines from a file of any size, or an image.
func Read() tool.Tool {
	return tool.Func("read_file", "Read a page of a text file, or view an image. The line numbers are not part of the file.", read,
		tool.ReadOnly(), habit.Accepted(nil),
		func(s *tool.Spec) { s.Paged = true },
		tool.WithPreview(func(ctx context.Context, in readInput) (tool.Effect, error) {
			ws := workspace.From(ctx)
			if ws == nil {
				return tool.Effect{}, errNoWorkspace
			}
			name, err := ws.Resolve(work.ReachOutside(ctx), in.Path)
			return tool.Effect{Reads: []string{name}}, err
		}))
}

func read(ctx context.Context, in readInput) (tool.Result, error) {
	ws := workspace.From(ctx)
	if ws == nil {
		return tool.Result{}, errNoWorkspace
	}
	if in.Offset < 0 || in.Limit < 0 {
		return tool.Result{}, errors.New("offset and limit cannot be negative: the first line is 1")
	}
	ctx, glance := (*work.Space)(ws).GlanceAt(work.ReachOutside(ctx), in.Path)
	defer glance.End()
	name, err := ws.Resolve(ctx, in.Path)
	if err != nil {
		return tool.Result{}, err
	}
	file, err := ws.FS(ctx).Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return tool.Result{}, errMissing(ctx, ws, in.Path, "look for it with find_files")
	} else if err != nil {
		return tool.Result{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return tool.Result{}, err
	}
	if info.IsDir() {
		return tool.Result{}, fmt.Errorf("%s is a folder: use list_files", in.Path)
	}

	// A file that can be changed is read whole, so that what counts as seen is what the page came from.
	whole := info.Size() <= workspace.MaxFileSize || notebook.IsNamed(name) && info.Size() <= maxNotebook
	limit := int64(textfile.SniffLength)
	if whole {
		limit = info.Size()
	}
	start := make([]byte, limit)
	n, err := io.ReadFull(file, start)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
		return tool.Result{}, err
	}
	start = start[:n]
	if textfile.IsBinary(start) || bytes.HasPrefix(start, []byte("%PDF-")) && in.Offset == 0 {
		return describeBinary(name, start, file, info.Size())
	}
	shown, heading := start, ""
	if notebook.IsNamed(name) && whole {
		if cells, ok := notebook.Render(start); ok {
			shown, heading = []byte(cells), "[A notebook, shown as its cells. To change one, give edit_file its text as it is here.]\n"
		}
	}
	var source io.Reader = bytes.NewReader(shown)
	if !whole {
		source = io.MultiReader(source, file)
	}
	page, next, err := readPage(ctx, textfile.NewReader(source), max(in.Offset, 1), cmp.Or(in.Limit, defaultLines))
	if err != nil {
		return tool.Result{}, fmt.Errorf("%s: %w", in.Path, err)
	}
	if whole {
		if next > lineCount(textfile.ToUTF8(shown)) { // a last line that was cut
			next = theEnd
		}
		markPage(ctx, ws, name, start, max(in.Offset, 1), next)
	}
	return tool.Text(heading + page), nil
}

func lineCount(content []byte) int {
	return bytes.Count(bytes.TrimSuffix(content, []byte{'\n'}), []byte{'\n'}) + 1
}

// describeBinary shows a file whose start has been read. The agent scales down an image that providers would refuse.
func describeBinary(name string, start []byte, rest io.Reader, size int64) (tool.Result, error) {
	switch kind := http.DetectContentType(start); kind {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		if size > picture.MaxSource {
			return tool.Text(fmt.Sprintf("%s is an image of %d bytes, too large to show: the limit is %d.", name, size, picture.MaxSource)), nil
		}
		more, err := io.ReadAll(io.LimitReader(rest, picture.MaxSource))
		return tool.Result{Parts: []tool.Part{{Text: name}, {Image: &tool.Image{MediaType: kind, Data: append(start, more...)}}}}, err
	case "application/pdf":
		if size > picture.MaxBytes {
			return tool.Text(fmt.Sprintf("%s is a PDF of %d bytes, too large to show: the limit is %d.", name, size, picture.MaxBytes)), nil
		}
		return tool.Result{Parts: []tool.Part{{Text: name}, {Document: &tool.Document{Name: path.Base(name), MediaType: kind, Data: start}}}}, nil
	}
	return tool.Text(fmt.Sprintf("%s is a binary file of %d bytes (or UTF-16 with no BOM), so it is not shown.", name, size)), nil
}

// readPage also returns the first line that it leaves out.
func readPage(ctx context.Context, source io.Reader, first, limit int) (_ string, next int, _ error) {
	budget := tool.RoomFor(ctx).Fit(pageBytes)
	if limit > defaultLines {
		budget = tool.RoomFor(ctx).FitLarge(longPage)
	}
	r := bufio.NewReaderSize(source, budget)
	skipped, err := skipLines(ctx, r, first-1)
	if err != nil {
		return "", 0, err
	}
	var page strings.Builder
	for n := first; ; n++ {
		line, err := r.ReadSlice('\n')
		cut := errors.Is(err, bufio.ErrBufferFull)
		switch {
		case err != nil && !cut && !errors.Is(err, io.EOF):
			return "", 0, err
		case len(line) == 0 && n > first:
			return strings.TrimSuffix(page.String(), "\n"), theEnd, nil
		case len(line) == 0 && skipped == 0:
			return "[The file is empty.]", theEnd, nil
		case len(line) == 0:
			return "", 0, fmt.Errorf("offset %d is past the end: the last line is %d", first, skipped)
		case n-first == limit || n > first && page.Len()+len(line) > budget:
			return fmt.Sprintf("%s[There is more: continue with offset %d.]", &page, n), n, nil
		case cut:
			shown := text.Head(patch.Shown(string(line)), budget-utf8.UTFMax)
			return fmt.Sprintf("%*d\t%s\n[Line %d is cut at %d kB: search it with grep. Any further lines start at offset %d.]",
				numberWidth, n, shown, n, budget>>10, n+1), n + 1, nil
		}
		fmt.Fprintf(&page, "%*d\t%s\n", numberWidth, n, patch.Shown(string(line)))
	}
}

// skipLines passes count lines a buffer at a time, and returns how many there were.
func skipLines(ctx context.Context, r *bufio.Reader, count int) (int, error) {
	skipped, midLine := 0, false
	for skipped < count {
		chunk, err := r.Peek(r.Size())
		if err != nil && !errors.Is(err, io.EOF) || ctx.Err() != nil {
			return 0, cmp.Or(ctx.Err(), err)
		}
		if len(chunk) == 0 {
			if midLine {
				skipped++
			}
			break
		}
		used := len(chunk)
		if lines := bytes.Count(chunk, []byte{'\n'}); skipped+lines < count {
			skipped += lines
		} else {
			for used = 0; skipped < count; skipped++ {
				used += bytes.IndexByte(chunk[used:], '\n') + 1
			}
		}
		midLine = chunk[used-1] != '\n'
		_, _ = r.Discard(used) // it is in the buffer
	}
	return skipped, nil
}
