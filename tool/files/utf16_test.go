package files_test

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestUTF16StaysUTF16(t *testing.T) {
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		saved := func(text string) string {
			var data []byte
			for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
				data = order.AppendUint16(data, unit)
			}
			return string(data)
		}
		is := is.New(t)
		p := filetest.New(t, tree{"f": saved("añ\r\n𝄞\r\n")}, workspace.WithDelete())

		dry := p.In(p.DryRun())
		dry.OK(edit, args{"path": "f", "old_str": "añ", "new_str": "ñ"})
		diff, err := dry.Diff(dry.Ctx)
		is.NoErr(err)
		p.Git(diff, "apply")
		is.Equal(p.Read("f"), saved("ñ\r\n𝄞\r\n"))

		is.True(strings.Contains(p.OK(edit, args{"path": "f", "old_str": "ñ\n", "new_str": "ĊĊ\nb\n"}), "(+2 -1 lines)"))
		p.OK(patch, args{"path": "f", "patch": "@@\n-b\n+c\n 𝄞\n"})
		p.OK(write, args{"path": "f", "content": "d\n", "mode": "append"})
		is.Equal(p.Read("f"), saved("ĊĊ\r\nc\r\n𝄞\r\nd\r\n"))
		p.OK(read, args{"path": "f"})
		p.OK(write, args{"path": "f", "content": "e\n"})
		is.Equal(p.Read("f"), saved("e\r\n"))
		p.OK(patch, args{"patch": "--- a/f\n+++ /dev/null\n@@\n-e\n"})
		is.Equal(p.Snapshot(), tree{})
	}
}
