package suite

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/architect-sdk/architect/eval/report"
)

// A Verdict says how a trial went.
type Verdict string

// The verdicts.
const (
	Passed    Verdict = "passed"
	Failed    Verdict = "failed"
	Unchecked Verdict = "unchecked" // the task has no check
	Broken    Verdict = "broken"    // the setup, the provider or the sandbox failed
)

// A Trial is one contender's try at one task.
type Trial struct {
	Task      string  `json:"task"`
	Contender string  `json:"contender"`
	Verdict   Verdict `json:"verdict"`
	// Detail is the output of a check that failed, or what broke the trial.
	Detail  string  `json:"detail,omitempty"`
	Patch   string  `json:"patch"`
	Seconds float64 `json:"seconds"`
	// Report is nil if the agent never began.
	Report *report.Report `json:"report,omitempty"`
}

// Results are trials in the order of their tasks, and then of their contenders.
type Results []Trial

// A Score sums up one contender's trials.
type Score struct {
	Contender string `json:"contender"`
	Trials    int    `json:"trials"`
	Passed    int    `json:"passed"`
	Broken    int    `json:"broken"`
	Unchecked int    `json:"unchecked"`
	Steps     int    `json:"steps"`
	// USD is nil if a model has no known price.
	USD *float64 `json:"usd"`
}

// PassRate returns the share that passed, from 0 to 1, of all trials but the unchecked ones. A broken trial counts
// against it, so that an outage cannot raise a score.
func (s Score) PassRate() float64 { return float64(s.Passed) / float64(max(s.Trials-s.Unchecked, 1)) }

// Scores returns one score for each contender.
func (r Results) Scores() (scores []Score) {
	for _, trial := range r {
		i := slices.IndexFunc(scores, func(s Score) bool { return s.Contender == trial.Contender })
		if i < 0 {
			i, scores = len(scores), append(scores, Score{Contender: trial.Contender, USD: new(0.0)})
		}
		scores[i].add(trial)
	}
	return scores
}

func (s *Score) add(trial Trial) {
	s.Trials++
	switch trial.Verdict {
	case Passed:
		s.Passed++
	case Broken:
		s.Broken++
	case Unchecked:
		s.Unchecked++
	case Failed:
	}
	if trial.Report == nil {
		return
	}
	s.Steps += trial.Report.Steps
	if usd := trial.Report.Cost.USD; usd == nil {
		s.USD = nil
	} else if s.USD != nil {
		*s.USD += *usd
	}
}

// WritePredictions writes the patches as the JSON lines that SWE-bench grades. It takes one trial for each task,
// as SWE-bench would silently keep only the last.
func (r Results) WritePredictions(w io.Writer) error {
	type prediction struct {
		Instance string `json:"instance_id"`
		Model    string `json:"model_name_or_path"`
		Patch    string `json:"model_patch"`
	}
	seen := map[string]bool{}
	for _, trial := range r {
		if seen[trial.Task] {
			return fmt.Errorf("predictions take one trial for each task, and %s has several", trial.Task)
		}
		seen[trial.Task] = true
	}
	for _, trial := range r {
		if err := json.NewEncoder(w).Encode(prediction{trial.Task, trial.Contender, trial.Patch}); err != nil {
			return err
		}
	}
	return nil
}
