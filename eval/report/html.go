package report

import (
	"cmp"
	_ "embed" // the page's styles
	"encoding/base64"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
)

//go:embed page.css
var styles string

// These limits, in bytes, keep the page of a long run quick to open. The JSON form has everything.
const (
	longestOnPage = 8 << 10
	longestDiff   = 200 << 10
	imagesOnPage  = 20 << 20
)

// HTML returns the report as one page. It has no script and loads nothing, and its policy forbids both.
// All that a model, a command or a file has supplied stays text.
func (r *Report) HTML() string {
	p := &page{imageRoom: imagesOnPage}
	p.WriteString(`<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">` +
		`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">`)
	p.printf("<title>%s</title>", "architect: "+phrase(cmp.Or(r.Task, string(r.Status))))
	p.WriteString("<style>" + styles + "</style>\n")
	p.printf(`<h1>architect: <span class="%s">%s</span></h1>`, string(r.Status), strings.TrimSuffix(string(r.Status)+", "+r.shortfall(), ", "))
	p.printf(`<p class="dim">%s</p>`, strings.Join(r.facts(), " · "))
	p.block("failed", r.Error)
	p.part("Task", r.Task != "", func() { p.block("words user", r.Task) })
	p.part("Answer", r.Answer != "", func() { p.block("words", text.Ends(r.Answer, longestDiff)) })
	p.part("Review", r.Review != nil, func() { p.review(r.Review) })
	p.part(r.changesTitle(), true, func() { p.changes(r) })
	p.part("Checks", len(r.Checks) > 0 || r.Verdict != nil, func() { p.checks(r) })
	p.part("Attempts", len(r.Attempts) > 0, func() { p.attempts(r.Attempts, "") })
	p.part("Refused calls", len(r.Refused) > 0, func() {
		for _, refusal := range r.Refused {
			p.fold(refusal.title(), "", func() { p.block("", refusal.Reason) }, badge{"partial", "refused"})
		}
	})
	p.part("Steps", len(r.Timeline) > 0, func() { p.steps(r.Timeline) })
	p.part("Cost", len(r.Cost.Lines()) > 0, func() { p.block("words", strings.Join(r.Cost.Lines(), "\n")) })
	return p.String() + "</html>\n"
}

func (r *Report) facts() []string {
	facts := []string{
		strings.Join(r.Models, ", "), fmt.Sprintf("%d steps", max(r.Steps, len(r.Timeline))),
		fmt.Sprintf("%s (%d tokens in, %d out)", r.Cost.amount(), r.Cost.Usage.Input, r.Cost.Usage.Output),
	}
	if len(r.Timeline) > 0 && !r.Timeline[0].Began.IsZero() {
		seconds := 0.0
		for _, step := range r.Timeline {
			seconds += step.Seconds
		}
		facts = append(facts, duration(seconds), r.Timeline[0].Began.Format("2006-01-02 15:04 MST"))
	}
	if r.Session != "" {
		facts = append(facts, "session "+r.Session)
	}
	return slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
}

// A page is HTML that is being written.
type page struct {
	strings.Builder
	imageRoom int
}

// printf writes markup. It is the one way that text gets into the page, and it escapes each of the texts.
func (p *page) printf(markup string, texts ...string) {
	for i, piece := range strings.Split(markup, "%s") {
		if i > 0 {
			p.WriteString(html.EscapeString(text.Printable(texts[i-1])))
		}
		p.WriteString(piece)
	}
}

func phrase(s string) string { return text.Line(text.Head(s, longestPhrase)) }

func (p *page) part(title string, shown bool, write func()) {
	if shown {
		p.printf("\n<h2>%s</h2>\n", title)
		write()
	}
}

func (p *page) block(class, content string) {
	if content = strings.Trim(content, "\r\n"); content != "" {
		p.printf(`<pre class="%s">%s</pre>`, class, content)
	}
}

// A badge is a few words at the end of a folded row.
type badge struct{ class, words string }

// fold writes a row that opens. A browser lays out nothing of a closed one.
func (p *page) fold(title, number string, write func(), badges ...badge) {
	p.WriteString("<details><summary>")
	if number != "" {
		p.printf(`<span class="dim">%s</span>`, number)
	}
	p.printf("<code>%s</code>", phrase(title))
	for _, b := range badges {
		if b.words != "" {
			p.printf(`<span class="%s">%s</span>`, b.class, b.words)
		}
	}
	p.WriteString("</summary><div>")
	write()
	p.WriteString("</div></details>\n")
}

func lineBadges(added, removed int) []badge {
	return []badge{{"success", fmt.Sprintf("+%d", added)}, {"failed", fmt.Sprintf("−%d", removed)}}
}

func (p *page) changes(r *Report) {
	if len(r.Changes) == 0 {
		p.WriteString("<p>No file changed.</p>")
	}
	for i, c := range r.Changes {
		write := func() {
			if i < len(r.Diffs) {
				p.diff(r.Diffs[i].Text)
			}
		}
		p.fold(c.Path, "", write, append([]badge{{"dim", string(c.Op)}}, lineBadges(c.Added, c.Removed)...)...)
	}
}

func (p *page) diff(patch string) {
	if _, hunks, found := strings.Cut(patch, "\n@@"); found {
		patch = "@@" + hunks
	}
	p.WriteString("<pre>")
	for line := range strings.Lines(text.Ends(patch, longestDiff)) {
		switch line[0] {
		case '+':
			p.printf("<ins>%s</ins>", line)
		case '-':
			p.printf("<del>%s</del>", line)
		case '@':
			p.printf(`<span class="dim">%s</span>`, line)
		default:
			p.printf("%s", line)
		}
	}
	p.WriteString("</pre>")
}

func (p *page) review(review *Review) {
	p.block("words", review.Summary)
	for _, f := range review.Findings {
		p.printf("<p><b>%s</b> at <code>%s</code></p>", string(f.Severity), f.Place())
		p.block("words", f.Message)
	}
}

func (p *page) checks(r *Report) {
	for _, check := range r.Checks {
		result := badge{"success", "passed"}
		switch {
		case check.Passed:
		case check.FailedBefore:
			result = badge{"failed", "failed, as it did before"}
		case check.Required:
			result = badge{"failed", "failed"}
		default:
			result = badge{"partial", "failed, but optional"}
		}
		p.fold(check.Name, "", func() {
			p.block("", cmp.Or(text.Ends(check.Output, longestOnPage), "No output was kept."))
			if proof := check.Proof; proof != nil && proof.Check != "" {
				p.printf("<p><code>%s</code> fails without the changes to <code>%s</code>:</p>", proof.Check, strings.Join(proof.Fix, ", "))
				p.block("", text.Ends(proof.Output, longestOnPage))
			}
		}, result)
		if check.Proof != nil && len(check.Proof.Weakened) > 0 {
			p.printf(`<p class="failed">Weakened or deleted: <code>%s</code></p>`, strings.Join(check.Proof.Weakened, ", "))
		}
	}
	if v := r.Verdict; v != nil {
		p.printf("<p>%s</p>", fmt.Sprintf("The judge found the work complete: %t, with confidence %.2f", v.Completed, v.Confidence))
		p.block("words", strings.Join(v.Issues, "\n"))
	}
}

func (p *page) attempts(attempts []Attempt, above string) {
	for i, a := range attempts {
		name, how := fmt.Sprint(above, i+1), cmp.Or(a.Error, "did not finish")
		if a.Chosen {
			how = "chosen"
		} else if a.Passed {
			how = "passed"
		}
		p.printf("<p>%s</p>", fmt.Sprintf("Number %s, of %d steps: %s", name, a.Steps, phrase(how)))
		p.attempts(a.Attempts, name+".")
	}
}

func (p *page) steps(steps []Step) {
	attempt := ""
	for i, step := range steps {
		if step.Attempt != attempt && step.Attempt != "" {
			p.printf("<p><b>Attempt %s</b></p>", step.Attempt)
		}
		attempt = step.Attempt
		for _, remark := range step.Heard {
			if remark.From != "" {
				p.fold(remark.Text, "", func() { p.block("", text.Ends(remark.Text, longestOnPage)) }, badge{"dim", "from " + remark.From})
			} else if i > 0 || len(remark.Attached) > 0 { // the first is the task
				p.block("words user", strings.Join(append([]string{text.Ends(remark.Text, longestOnPage)}, remark.Attached...), "\nattached: "))
			}
		}
		p.fold(step.title(), fmt.Sprint(i+1), func() { p.step(step) }, step.badges()...)
	}
}

func (s Step) badges() (badges []badge) {
	if slices.ContainsFunc(s.Calls, func(c Call) bool { return c.Refused }) {
		badges = append(badges, badge{"partial", "refused"})
	} else if slices.ContainsFunc(s.Calls, func(c Call) bool { return c.Failed }) {
		badges = append(badges, badge{"failed", "failed"})
	}
	added, removed := 0, 0
	for _, d := range s.Diffs {
		added, removed = added+d.Added, removed+d.Removed
	}
	if len(s.Diffs) > 0 {
		badges = append(badges, lineBadges(added, removed)...)
	}
	return append(badges, badge{"dim", s.facts()})
}

func (p *page) step(step Step) {
	p.block("words", text.Ends(step.Text, longestOnPage))
	for _, call := range step.Calls {
		class := ""
		if call.Failed {
			class = "failed"
		}
		p.printf(`<p><b class="%s">%s</b> <code>%s</code></p>`, class, call.Tool, text.Ends(cmp.Or(call.Subject, call.Arguments), longestOutput))
		p.block("", text.Ends(call.Output, longestOnPage))
		for _, image := range call.Images {
			p.image(image)
		}
	}
	for _, d := range step.Diffs {
		p.printf(`<p><code>%s</code> <span class="dim">%s</span></p>`, d.Path, d.verb())
		p.diff(d.Text)
	}
}

func (d Diff) verb() string {
	if d.Undone {
		return string(d.Op) + ", undone since"
	}
	return string(d.Op)
}

// image leaves out SVG, which is no picture but a document.
func (p *page) image(image tool.Image) {
	if len(image.Data) > p.imageRoom || !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, image.MediaType) {
		p.WriteString(`<p class="dim">An image is left out.</p>`)
		return
	}
	p.imageRoom -= len(image.Data)
	p.printf(`<img alt="An image that the call returned" src="data:%s;base64,%s">`, image.MediaType, base64.StdEncoding.EncodeToString(image.Data))
}
