package shell

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/process"
	"github.com/architect-sdk/architect/internal/text"
)

const (
	maxKept    = 64 << 20  // bytes of one command's output on disk
	saveEvery  = 256 << 10 // bytes of it that wait in memory
	maxLive    = 16 << 10  // bytes in one progress event
	maxLog     = 256 << 10 // bytes of its end that a person can ask for
	maxRefused = 10        // hosts named in one result
)

// An output takes what a command prints, masks it, and hands it out in pages. It is safe for concurrent use.
type output struct {
	mu       sync.Mutex
	masking  *mask.Writer
	maxLines int
	masker   *mask.Masker
	screen   text.Screen
	page     *text.Excerpt // since the last take
	live     []byte        // since the last takeLive
	log      []byte        // its end
	refused  []string

	// save adds to the file that holds the whole output, and returns its path. It is nil if there is to be none.
	save    func(data []byte) (string, error)
	unsaved []byte
	file    string
	size    int
}

// A page is what came since the last one.
type page struct {
	text    string
	file    string // holds the whole output, if text was cut
	refused []string
}

func newOutput(masker *mask.Masker, maxLines int) *output {
	o := &output{masker: masker, maxLines: maxLines}
	o.turnPage()
	o.masking = masker.Writer(maskedOutput{o})
	return o
}

func (o *output) turnPage() {
	o.page = &text.Excerpt{Limit: maxOutput}
	o.screen.Out = o.page
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.masking.Write(p)
}

// maskedOutput takes the text that comes out of the masker, with the lock held.
type maskedOutput struct{ *output }

func (o maskedOutput) Write(p []byte) (int, error) {
	o.live = append(o.live, p...)
	if len(o.live) > 2*maxLive {
		o.live = append(o.live[:0], o.live[len(o.live)-maxLive:]...)
	}
	o.log = append(o.log, p...)
	if len(o.log) > 2*maxLog {
		o.log = append(o.log[:0], o.log[len(o.log)-maxLog-1:]...)
	}
	o.keep(p)
	return o.screen.Write(p)
}

func (o *output) keep(p []byte) {
	if o.save == nil || o.size > maxKept {
		return
	}
	o.size += len(p)
	if o.size > maxKept {
		p = []byte("\n[the rest was not kept]\n")
	}
	o.unsaved = append(o.unsaved, p...)
	if len(o.unsaved) > saveEvery {
		o.flush()
	}
}

func (o *output) flush() {
	if o.save == nil || len(o.unsaved) == 0 {
		return
	}
	file, err := o.save(o.unsaved)
	if err != nil { // as with a full disk; the result still has both ends
		o.save, o.unsaved = nil, nil
		return
	}
	o.file, o.unsaved = file, o.unsaved[:0]
}

// finish lets out what the masker held back.
func (o *output) finish() {
	o.mu.Lock()
	defer o.mu.Unlock()
	_ = o.masking.Flush() // maskedOutput does not fail
	_ = o.screen.Flush()  // nor does an excerpt
	if o.page.Cut() || o.file != "" {
		o.flush()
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
	_ = o.screen.FlushWhole() // an excerpt does not fail
	// A move of the cursor in the middle of a secret has hidden it from the masker until now.
	p, cut := page{text: o.masker.Mask(o.page.String()), refused: o.refused}, o.page.Cut()
	if o.maxLines > 0 {
		lines := &process.Output{MaxBytes: 2 * len(p.text), MaxLines: o.maxLines}
		_, _ = lines.Write([]byte(p.text)) // as above
		p.text, cut = lines.String(), cut || lines.Cut()
	}
	if cut {
		o.flush()
		p.file = o.file
	}
	o.turnPage()
	o.refused = nil
	return p
}

// end returns the end of all that was printed, as a terminal would show it. It takes nothing from the model.
func (o *output) end() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	var shown strings.Builder
	kept := o.log
	if len(kept) > maxLog {
		_, kept, _ = bytes.Cut(kept[len(kept)-maxLog:], []byte("\n"))
		shown.WriteString("[the start was not kept]\n")
	}
	screen := text.Screen{Out: &shown}
	_, _ = screen.Write(kept) // a builder does not fail
	_ = screen.Flush()
	return o.masker.Mask(shown.String()) // as in take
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
	whole := strings.ToValidUTF8(string(o.live[:end]), "\uFFFD")
	o.live = append(o.live[:0], o.live[end:]...)
	return whole
}
