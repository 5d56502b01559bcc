package files_test

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
)

func TestReadShowsAnySavedFormAlike(t *testing.T) {
	for _, content := range []string{"é\nb\n", "é\nb", "\uFEFFé\r\nb\r\n", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\n\x00b"} {
		is.New(t).Equal(filetest.New(t, tree{"f": content}).OK(read, args{"path": "f"}), "     1\té\n     2\tb")
	}
}

func TestPagesCoverAFileOnce(t *testing.T) {
	is := is.New(t)
	var content, want, got strings.Builder
	for n := 1; n <= 3000; n++ {
		fmt.Fprintf(&content, "%s\n", strings.Repeat("x", n%200))
		fmt.Fprintf(&want, "%6d\t%s\n", n, strings.Repeat("x", n%200))
	}
	p := filetest.New(t, tree{"f": content.String()})
	more := regexp.MustCompile(`\[There is more.*offset (\d+)\.\]$`)
	for offset := 1; offset > 0; {
		page := p.OK(read, args{"path": "f", "offset": offset})
		is.True(len(page) < 33<<10)
		got.WriteString(more.ReplaceAllString(page, ""))
		if offset = 0; more.MatchString(page) {
			offset, _ = strconv.Atoi(more.FindStringSubmatch(page)[1])
		}
	}
	is.True(got.String()+"\n" == want.String())
	p.Refused(read, args{"path": "f", "offset": 3001}, "the last line is 3000")
}

func TestReadOfWhatIsNotText(t *testing.T) {
	is := is.New(t)
	const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"
	p := filetest.New(t, tree{"pic": png, "bin": "a\x00b", "empty": "", "dir/f": ""})
	image := p.Call(read, args{"path": "pic"}).Parts[1].Image
	is.Equal(image.MediaType+string(image.Data), "image/png"+png)
	is.True(strings.Contains(p.OK(read, args{"path": "bin"}), "binary file of 3 bytes"))
	is.Equal(p.OK(read, args{"path": "empty"}), "[The file is empty.]")
	p.Refused(read, args{"path": "dir"}, "list_files")
	p.Refused(read, args{"path": "gone"}, "does not exist")
	p.Link("loop", "loop")
	p.Refused(read, args{"path": "loop"}, "loop of links")
}

func TestHugeFiles(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, tree{"log": strings.Repeat("entry\n", 9000), "line": strings.Repeat("é", 9<<20) + "\nnext"})
	is.NoErr(os.Truncate(p.Path("log"), 2<<30))
	is.Equal(p.OK(read, args{"path": "log", "offset": 8000, "limit": 1}), "  8000\tentry\n[There is more: continue with offset 8001.]")
	p.Refused(edit, args{"path": "log", "old_str": "entry", "new_str": "x"}, "16 MB")
	p.Refused(write, args{"path": "log", "content": "x"}, "16 MB")
	page := p.OK(read, args{"path": "line"})
	is.True(len(page) < 33<<10 && strings.Contains(page, "is cut") && !strings.Contains(page, "\uFFFD"))
	is.Equal(p.OK(read, args{"path": "line", "offset": 2}), "     2\tnext")
}
