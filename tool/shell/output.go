package shell

import (
	"os"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/process"
)

const (
	maxKept    = 64 << 20 // bytes of one command's output on disk
	maxLive    = 16 << 10 // bytes in one progress event
	maxRefused = 10       // hosts named in one result
)

// An output takes what a command prints, masks it, and hands it out in pages. It is safe for concurrent use.
type output struct {
	mu       sync.Mutex
	masking  *redact.Writer
	maxLines int
	page     *process.Output // since the last take
	live     []byte          // since the last takeLive
	refused  []string

	keepIn string // the folder for the whole output, or "" not to keep it
	start  []byte // the whole output, until it is long enough to need the file
	file   *os.File
	size   int
}

// A page is what came since the last one.
type page struct {
	text    string
	file    string // holds the whole output, if text was cut
	masked  bool
	refused []string
}

func newOutput(masker *redact.Masker, maxLines int) *output {
	o := &output{maxLines: maxLines, page: &process.Output{MaxBytes: maxOutput, MaxLines: maxLines}}
	o.masking = masker.Writer(maskedOutput{o})
	return o
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.masking.Write(p)
}

// maskedOutput takes the text that comes out of the masker, with the lock held.
type maskedOutput struct{ *output }

func (o maskedOutput) Write(p []byte) (int, error) {
	if o.live = append(o.live, p...); len(o.live) > 2*maxLive {
		o.live = append(o.live[:0], o.live[len(o.live)-maxLive:]...)
	}
	o.keep(p)
	return o.page.Write(p)
}

func (o *output) keep(p []byte) {
	if o.keepIn == "" || o.size > maxKept {
		return
	}
	if o.size += len(p); o.size > maxKept {
		p = []byte("\n[the rest was not kept]\n")
	}
	if o.file != nil {
		_, _ = o.file.Write(p) // with a full disk, the result still has both ends
	} else if o.start = append(o.start, p...); len(o.start) > maxOutput {
		o.openFile()
	}
}

func (o *output) openFile() {
	if o.file != nil || o.keepIn == "" {
		return
	}
	var err error
	if o.file, err = os.CreateTemp(o.keepIn, "output-*.log"); err != nil {
		o.keepIn = ""
		return
	}
	_, _ = o.file.Write(o.start) // as in keep
	o.start = nil
}

// finish lets out what the masker held back.
func (o *output) finish() {
	o.mu.Lock()
	defer o.mu.Unlock()
	_ = o.masking.Flush() // maskedOutput does not fail
	if o.page.Cut() {
		o.openFile()
	}
	if o.file != nil {
		o.file.Close()
	}
}

func (o *output) refuse(host string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.refused) < maxRefused && !slices.Contains(o.refused, host) {
		o.refused = append(o.refused, host)
	}
}

func (o *output) take() page {
	o.mu.Lock()
	defer o.mu.Unlock()
	p := page{text: o.page.String(), masked: o.masking.Masked(), refused: o.refused}
	if o.page.Cut() {
		if o.openFile(); o.file != nil {
			p.file = o.file.Name()
		}
	}
	o.page, o.refused = &process.Output{MaxBytes: maxOutput, MaxLines: o.maxLines}, nil
	return p
}

// takeLive returns the text for a progress event. It keeps back a character that is not complete yet.
func (o *output) takeLive() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	end := len(o.live)
	for i := end - 1; i >= max(0, end-utf8.UTFMax); i-- {
		if utf8.RuneStart(o.live[i]) {
			if !utf8.FullRune(o.live[i:]) {
				end = i
			}
			break
		}
	}
	text := strings.ToValidUTF8(string(o.live[:end]), "\uFFFD")
	o.live = append(o.live[:0], o.live[end:]...)
	return text
}
