package report

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Severity says how much a finding matters.
type Severity string

// The severities, from least to most.
const (
	Low    Severity = "low"
	Medium Severity = "medium"
	High   Severity = "high"
)

// Valid reports whether s is one of the three severities.
func (s Severity) Valid() bool { return s.rank() >= 0 }

func (s Severity) rank() int { return slices.Index([]Severity{Low, Medium, High}, s) }

// A Review is the typed answer of a code review. Ask for one with architect.AskFor, or with eval.SchemaFor.
type Review struct {
	Summary  string    `json:"summary"`
	Findings []Finding `json:"findings"`
}

// A Finding is one defect.
type Finding struct {
	Path     string   `json:"path" jsonschema:"Relative to the workspace."`
	Line     int      `json:"line" jsonschema:"In the present file, from 1. 0 for the whole file."`
	Severity Severity `json:"severity" validate:"oneof=low medium high"`
	Message  string   `json:"message" jsonschema:"How it goes wrong, and a fix."`
}

// Place returns PATH:LINE, or the path alone for a finding about a whole file.
func (f Finding) Place() string {
	if f.Line < 1 {
		return f.Path
	}
	return fmt.Sprintf("%s:%d", f.Path, f.Line)
}

// Count returns how many findings have this severity or a higher one.
func (r *Review) Count(least Severity) (count int) {
	for _, f := range r.Findings {
		if f.Severity.rank() >= least.rank() {
			count++
		}
	}
	return count
}

// Tidy puts the worst findings first, and makes their paths relative to the workspace in dir, with forward slashes.
func (r *Review) Tidy(dir string) {
	r.Findings = append([]Finding{}, r.Findings...) // so that the JSON has a list even if the model gave none
	for i, f := range r.Findings {
		if within, err := filepath.Rel(dir, f.Path); err == nil && filepath.IsAbs(f.Path) {
			f.Path = within
		}
		r.Findings[i].Path, r.Findings[i].Line = path.Clean(strings.ReplaceAll(f.Path, `\`, "/")), max(f.Line, 0)
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return b.Severity.rank() - a.Severity.rank() })
}
