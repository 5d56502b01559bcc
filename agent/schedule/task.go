package schedule

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/architect-sdk/architect/guard"
)

// A Task is a prompt, when to run it, and with what.
type Task struct {
	// ID is given by [File.Add].
	ID     string `json:"id"`
	Prompt string `json:"prompt"`
	// Every is an interval of at least a second, such as "90m", "2h", "1d" or "1w". A task has this or Cron.
	Every string `json:"every,omitempty"`
	// Cron is five cron fields or a word such as "@daily", in the runner's time zone unless CRON_TZ=ZONE comes first.
	Cron     string   `json:"cron,omitempty"`
	Settings Settings `json:"settings"`

	Paused bool `json:"paused,omitempty"`
	// Next is when the task is due.
	Next time.Time `json:"next"`
	// Last is its latest run, or nil.
	Last *Outcome `json:"last,omitempty"`
}

// Settings is what a task keeps for its [Runner], so that it runs the same wherever that starts. Put no key in it.
type Settings struct {
	Workspace  string     `json:"workspace,omitempty"`
	Agent      string     `json:"agent,omitempty"`
	Mode       guard.Mode `json:"mode,omitempty"`
	BudgetUSD  float64    `json:"budget_usd,omitempty"`
	Model      string     `json:"model,omitempty"`
	BaseURL    string     `json:"base_url,omitempty"`
	DryRun     bool       `json:"dry_run,omitempty"`
	ConfigFile string     `json:"config_file,omitempty"`
	// More is whatever else the runner needs.
	More []Setting `json:"more,omitempty"`
}

// A Setting is a value under a name of the runner's choosing.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// An Outcome is how a run went.
type Outcome struct {
	// Status is the runner's word for it, or [Running] or [Interrupted].
	Status    string `json:"status"`
	Error     string `json:"error,omitempty"`
	SessionID string `json:"session_id,omitempty"`
	// Started and Ended are filled in by the [File].
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
}

// The statuses of a run that has not reported its end.
const (
	Running     = "running"
	Interrupted = "interrupted" // its runner died
)

// Validate reports what is wrong with the task's prompt or timing.
func (t Task) Validate() error {
	if strings.TrimSpace(t.Prompt) == "" {
		return errors.New("the prompt is empty")
	}
	_, err := t.after(time.Now())
	return err
}

// after returns the task's first time after now, however many it has missed.
func (t Task) after(now time.Time) (time.Time, error) {
	if (t.Every == "") == (t.Cron == "") {
		return time.Time{}, errors.New("a task needs either an interval or a cron expression")
	}
	if t.Cron != "" {
		return nextCron(strings.TrimSpace(t.Cron), now)
	}
	if strings.HasSuffix(strings.TrimSpace(t.Every), "M") {
		return time.Time{}, fmt.Errorf("%q could mean minutes or months: write m for minutes, or use the cron word @monthly", t.Every)
	}
	every, err := parseInterval(strings.ToLower(strings.TrimSpace(t.Every)))
	switch {
	case err != nil || every < time.Second:
		return time.Time{}, fmt.Errorf("%q is not an interval of a second or more, such as 30m, 2h or 1d", t.Every)
	case t.Next.IsZero():
		return now.Add(every), nil
	case t.Next.After(now):
		return t.Next, nil
	}
	return now.Add(every - now.Sub(t.Next)%every), nil // keeps the rhythm, so that a late runner causes no drift
}

func parseInterval(text string) (time.Duration, error) {
	for unit, hours := range map[string]float64{"d": 24, "w": 7 * 24} {
		if number, ok := strings.CutSuffix(text, unit); ok {
			count, err := strconv.ParseFloat(number, 64)
			if err != nil {
				return 0, err
			}
			return time.ParseDuration(fmt.Sprintf("%fh", count*hours))
		}
	}
	return time.ParseDuration(text)
}

func nextCron(expression string, now time.Time) (time.Time, error) {
	fields := strings.Fields(expression)
	if n := len(fields); n >= 5 {
		fields[n-1] = sundayAsZero(fields[n-1])
	}
	if len(fields) == 1 && strings.Contains(expression, "TZ=") {
		fields = append(fields, "") // the library panics on a zone that no space follows
	}
	times, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return time.Time{}, fmt.Errorf("%q is not a cron expression such as \"0 9 * * 1-5\": %w", expression, err)
	}
	next := nextTime(times, now)
	if next.IsZero() {
		return next, fmt.Errorf("%q names a day that never comes", expression)
	}
	return next, nil
}

// sundayAsZero rewrites the weekday 7, which crontab takes and the library does not.
func sundayAsZero(weekdays string) string {
	items := strings.Split(weekdays, ",")
	for i, item := range items {
		if from, ok := strings.CutSuffix(item, "-7"); ok {
			items[i] = from + "-6,0"
		} else if item == "7" {
			items[i] = "0"
		}
	}
	return strings.Join(items, ",")
}
