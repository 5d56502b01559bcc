package diff

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/architect-sdk/architect/internal/textfile"
)

const contextLines = 3

// A Side is a file before or after a change. Nil means that there is no file.
type Side struct {
	Mode fs.FileMode
	Data []byte
}

// Git returns a patch for `git apply`, or "" if the sides are equal. It is always valid UTF-8, so that it survives
// JSON: a change to other bytes becomes a binary patch.
func Git(name string, before, after *Side) string {
	if before != nil && after != nil && before.Mode.Type() != after.Mode.Type() {
		return Git(name, before, nil) + Git(name, nil, after)
	}
	file := describe(name, before, after)
	if file == nil {
		return ""
	}
	if patch := format(file); !file.IsBinary && utf8.ValidString(patch) {
		return patch
	}
	file.IsBinary, file.TextFragments = true, nil
	file.OldOIDPrefix, file.NewOIDPrefix = before.objectID(), after.objectID()
	file.BinaryFragment = &gitdiff.BinaryFragment{Method: gitdiff.BinaryPatchLiteral, Size: int64(len(after.data())), RawData: deflate(after.data())}
	return file.String()
}

// Readable is like Git, but shows UTF-16 as text and only names a binary file.
func Readable(name string, before, after *Side) string {
	file := describe(name, before.text(), after.text())
	if file == nil {
		return ""
	}
	return strings.ToValidUTF8(format(file), "\uFFFD")
}

// format ends a name that has a space with a tab, as git does, so that no reader takes part of it for a date.
func format(file *gitdiff.File) string {
	patch := file.String()
	if name := max(file.OldName, file.NewName); strings.Contains(name, " ") {
		for _, header := range []string{"\n--- a/" + name, "\n+++ b/" + name} {
			patch = strings.Replace(patch, header+"\n", header+"\t\n", 1)
		}
	}
	return patch
}

func describe(name string, before, after *Side) *gitdiff.File {
	sameData := bytes.Equal(before.data(), after.data())
	if sameData && before.gitMode() == after.gitMode() {
		return nil
	}
	file := &gitdiff.File{IsNew: before == nil, IsDelete: after == nil}
	if before != nil {
		file.OldName = name
	}
	if after != nil {
		file.NewName = name
	}
	if before.gitMode() != after.gitMode() {
		file.OldMode, file.NewMode = before.gitMode(), after.gitMode()
	}
	file.IsBinary = !sameData && (bytes.IndexByte(before.data(), 0) >= 0 || bytes.IndexByte(after.data(), 0) >= 0)
	if !file.IsBinary {
		file.TextFragments = fragments(Split(string(before.data())), Split(string(after.data())))
	}
	return file
}

func fragments(a, b []string) []*gitdiff.TextFragment {
	var all []*gitdiff.TextFragment
	for edits := Edits(a, b); len(edits) > 0; {
		count := 1
		for count < len(edits) && edits[count].Start-edits[count-1].End <= 2*contextLines {
			count++
		}
		at := max(0, edits[0].Start-contextLines)
		f := &gitdiff.TextFragment{OldPosition: int64(at), NewPosition: int64(edits[0].ReplStart - (edits[0].Start - at))}
		for _, edit := range edits[:count] {
			Append(f, gitdiff.OpContext, a[at:edit.Start]...)
			Append(f, gitdiff.OpDelete, a[edit.Start:edit.End]...)
			Append(f, gitdiff.OpAdd, b[edit.ReplStart:edit.ReplEnd]...)
			at = edit.End
		}
		Append(f, gitdiff.OpContext, a[at:min(len(a), at+contextLines)]...)
		// A side with no lines is numbered by the line before it.
		f.OldPosition += min(1, f.OldLines)
		f.NewPosition += min(1, f.NewLines)
		all, edits = append(all, f), edits[count:]
	}
	return all
}

// Append adds lines to a fragment and keeps its counts right.
func Append(f *gitdiff.TextFragment, op gitdiff.LineOp, lines ...string) {
	for _, line := range lines {
		f.Lines = append(f.Lines, gitdiff.Line{Op: op, Line: line})
		switch op {
		case gitdiff.OpAdd:
			f.NewLines, f.LinesAdded, f.TrailingContext = f.NewLines+1, f.LinesAdded+1, 0
		case gitdiff.OpDelete:
			f.OldLines, f.LinesDeleted, f.TrailingContext = f.OldLines+1, f.LinesDeleted+1, 0
		case gitdiff.OpContext:
			f.OldLines, f.NewLines = f.OldLines+1, f.NewLines+1
			if f.LinesAdded+f.LinesDeleted == 0 {
				f.LeadingContext++
			} else {
				f.TrailingContext++
			}
		}
	}
}

func (s *Side) text() *Side {
	if s == nil {
		return nil
	}
	return &Side{s.Mode, textfile.ToUTF8(s.Data)}
}

func (s *Side) data() []byte {
	if s == nil {
		return nil
	}
	return s.Data
}

func (s *Side) gitMode() fs.FileMode {
	if s == nil {
		return 0
	}
	return GitMode(s.Mode)
}

// GitMode returns the mode that git gives a file or a link.
func GitMode(mode fs.FileMode) fs.FileMode {
	switch {
	case mode&fs.ModeSymlink != 0:
		return 0o120000
	case mode&0o100 != 0:
		return 0o100755
	}
	return 0o100644
}

// objectID is git's name for the content, which a binary patch must give in full.
func (s *Side) objectID() string {
	if s == nil {
		return strings.Repeat("0", 2*sha1.Size)
	}
	return fmt.Sprintf("%x", sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(s.Data)), s.Data...)))
}

func deflate(data []byte) []byte {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(data) // a buffer does not fail
	w.Close()
	return packed.Bytes()
}

// Normalize puts LF in the place of each CRLF, as git does for a text file. It leaves a binary file as it is.
func Normalize(content []byte) []byte {
	if bytes.IndexByte(content, 0) >= 0 {
		return content
	}
	return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
}
