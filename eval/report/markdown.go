package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/provider"
)

// These limits, in bytes, keep a report within the 65,536 characters of a pull request's description on GitHub.
const (
	longestAnswer  = 12_000
	longestOutput  = 2000
	longestPhrase  = 400
	longestSection = 6000
)

// Markdown returns the report for a pull request or a job summary. Long parts are cut short, but every step of the
// timeline is there, so a report with one may be too long for those.
//
// All that a model, a command or a file's name has supplied is set as code. So it cannot add HTML, links or images,
// mention people or close issues.
func (r *Report) Markdown() string {
	var page strings.Builder
	fmt.Fprintf(&page, "## architect: %s\n\n", r.Status)
	if r.shortfall() != "" {
		fmt.Fprintf(&page, "The run ended with %s.\n\n", span(r.StopReason))
	}
	page.WriteString(block(r.Error, longestOutput))
	if r.Task != "" && r.Review == nil {
		page.WriteString("### Task\n\n" + block(r.Task, longestOutput))
	}
	if r.Review != nil {
		page.WriteString(block(r.Review.Summary, longestAnswer))
		section(&page, "Findings", findingItems(r.Review.Findings))
	} else if r.Answer != "" {
		page.WriteString("### Answer\n\n" + block(r.Answer, longestAnswer))
	}
	if len(r.Changes) == 0 && r.Review == nil {
		page.WriteString("No file changed.\n\n")
	}
	section(&page, r.changesTitle(), r.changeItems())
	section(&page, "Checks", r.checkItems())
	section(&page, "Proof", r.proofItems())
	section(&page, "Attempts", attemptItems(r.Attempts, ""))
	section(&page, "Refused calls", r.refusalItems())
	r.writeSteps(&page)
	if len(r.Models) > 0 {
		fmt.Fprintf(&page, "Model: %s. ", span(strings.Join(r.Models, ", ")))
	}
	fmt.Fprintf(&page, "Steps: %d. Cost: %s (%d tokens in, %d out).\n", r.Steps, r.Cost.amount(), r.Cost.Usage.Input, r.Cost.Usage.Output)
	if breakdown := block(strings.Join(r.Cost.Lines(), "\n"), longestSection); breakdown != "" {
		page.WriteString("\n" + strings.TrimSuffix(breakdown, "\n"))
	}
	return page.String()
}

func (r *Report) writeSteps(page *strings.Builder) {
	for i, step := range r.Timeline {
		fmt.Fprintf(page, "### Step %d", i+1)
		if step.Attempt != "" {
			fmt.Fprintf(page, ", in attempt %s", span(step.Attempt))
		}
		page.WriteString(strings.TrimSuffix(": "+step.facts(), ": ") + "\n\n")
		for _, remark := range step.Heard {
			if i > 0 || remark.From != "" { // the first is the task
				fmt.Fprintf(page, "From %s:\n\n%s", span(cmp.Or(remark.From, "user")), block(remark.Text, longestOutput))
			}
		}
		page.WriteString(block(step.Text, longestOutput))
		for _, call := range step.Calls {
			fmt.Fprintf(page, "Called %s", span(call.Tool+" "+call.Subject))
			if call.Failed {
				page.WriteString(", which **failed**:\n\n" + block(call.Output, longestOutput))
			} else {
				page.WriteString("\n\n")
			}
		}
		for _, d := range step.Diffs {
			fmt.Fprintf(page, "%s: %s\n\n%s", span(d.Path), d.verb(), strings.Replace(block(d.Text, longestDiff), "`text\n", "`diff\n", 1))
		}
	}
	if slices.ContainsFunc(r.Timeline, func(step Step) bool { return len(step.Diffs) > 0 }) {
		return
	}
	for _, d := range r.Diffs { // an older session, or a dry run, knows only the sum of its steps
		fmt.Fprintf(page, "### Diff of %s\n\n%s", span(d.Path), block(d.Text, longestDiff))
	}
}

func (c Cost) amount() string {
	switch {
	case c.USD == nil:
		return "unknown"
	case c.Usage.Estimated:
		return "about " + provider.USD(*c.USD).String()
	}
	return provider.USD(*c.USD).String()
}

func findingItems(findings []Finding) (items []string) {
	for _, f := range findings {
		items = append(items, fmt.Sprintf("- %s at %s\n\n%s", span(string(f.Severity)), span(f.Place()), block(f.Message, longestOutput)))
	}
	return items
}

func (r *Report) changeItems() (items []string) {
	for _, c := range r.Changes {
		items = append(items, fmt.Sprintf("- %s: %s, +%d -%d\n", span(c.Path), c.Op, c.Added, c.Removed))
	}
	return items
}

func (r *Report) checkItems() (items []string) {
	for _, check := range r.Checks {
		item := "- Passed: " + span(check.Name) + "\n"
		if !check.Passed && check.Required {
			item = "- **Failed**: " + span(check.Name) + "\n\n" + block(check.Output, longestOutput)
		} else if !check.Passed {
			item = "- Failed, but optional: " + span(check.Name) + "\n\n" + block(check.Output, longestOutput)
		}
		if check.FailedBefore {
			item = strings.Replace(item, "\n", ", which already failed before this request\n", 1)
		}
		items = append(items, item)
	}
	if v := r.Verdict; v != nil {
		items = append(items, fmt.Sprintf("- The judge found the work complete: %t, with confidence %.2f\n\n%s",
			v.Completed, v.Confidence, block(strings.Join(v.Issues, "\n"), longestOutput)))
	}
	return items
}

func (r *Report) proofItems() (items []string) {
	for _, check := range r.Checks {
		proof := check.Proof
		if proof == nil {
			continue
		}
		if proof.Check != "" {
			items = append(items, evidenceItem(proof))
		}
		for _, test := range proof.Weakened {
			items = append(items, "- **Weakened or deleted**: "+span(test)+"\n")
		}
	}
	return items
}

func evidenceItem(proof *eval.Proof) string {
	item := fmt.Sprintf("- %s passes now, and fails without the changes to %s. ", span(proof.Check), span(strings.Join(proof.Fix, ", ")))
	if len(proof.Tests) > 0 {
		item += "The changes to " + span(strings.Join(proof.Tests, ", ")) + " were kept."
	} else {
		item += "Its tests are untouched."
	}
	if slices.ContainsFunc(proof.Tests, func(name string) bool { return slices.Contains(proof.Fix, name) }) {
		item += " Of a file that is named twice, only the tests were kept."
	}
	if proof.DidNotBuild {
		item += " The tests seem not to build that way, which shows less than an assertion that fails."
	}
	return item + "\n\n" + block(text.Shorten(proof.Output, longestOutput), longestOutput)
}

func attemptItems(attempts []Attempt, indent string) (items []string) {
	for i, a := range attempts {
		how := "did not finish"
		switch {
		case a.Chosen:
			how = "**chosen**"
		case a.Passed:
			how = "passed"
		case a.Error != "":
			how = "failed with " + span(a.Error)
		}
		items = append(items, fmt.Sprintf("%s- Number %d: %s. Steps: %d\n", indent, i+1, how, a.Steps))
		items = append(items, attemptItems(a.Attempts, indent+"  ")...)
	}
	return items
}

func (r *Report) refusalItems() (items []string) {
	for _, refusal := range r.Refused {
		items = append(items, fmt.Sprintf("- %s: %s\n", span(refusal.title()), span(refusal.Reason)))
	}
	return items
}

// section writes whole items only, as a cut one could leave a code fence open.
func section(page *strings.Builder, title string, items []string) {
	if len(items) == 0 {
		return
	}
	fmt.Fprintf(page, "### %s\n\n", title)
	start := page.Len()
	for i, item := range items {
		if page.Len()-start > longestSection {
			fmt.Fprintf(page, "- And %d more\n", len(items)-i)
			break
		}
		page.WriteString(item)
	}
	if !strings.HasSuffix(page.String(), "\n\n") {
		page.WriteString("\n")
	}
}

// span sets text as code within a line.
func span(s string) string {
	s = text.Line(text.Ends(s, longestPhrase))
	ticks := ticksAround(s, 1)
	if len(ticks) > 1 || s == "" {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// block sets text as a block of code, or returns "" if there is none.
func block(s string, limit int) string {
	s = strings.TrimSpace(text.Printable(text.Ends(strings.ReplaceAll(s, "\r\n", "\n"), limit)))
	if s == "" {
		return ""
	}
	fence := ticksAround(s, 3)
	return fence + "text\n" + s + "\n" + fence + "\n\n"
}

// ticksAround returns a run of backticks that is longer than any in s.
func ticksAround(s string, fewest int) string {
	length, run := fewest, 0
	for _, c := range s {
		if run++; c != '`' {
			run = 0
		}
		length = max(length, run+1)
	}
	return strings.Repeat("`", length)
}
