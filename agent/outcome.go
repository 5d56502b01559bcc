package agent

import (
	"cmp"
	"context"
	"errors"

	"github.com/architect-sdk/architect/internal/text"
)

// An Outcome is how a run ended. It is stored with the session, so another process can read it.
type Outcome struct {
	Status Status `json:"status"`
	// Stop is the reason, if the status is [Stopped].
	Stop Stop `json:"stop,omitempty"`
	// Error is the text of the run's error.
	Error string `json:"error,omitempty"`
}

// Status is the kind of an [Outcome].
type Status string

// The statuses.
const (
	Succeeded   Status = "succeeded"   // the model answered, and every check passed
	Stopped     Status = "stopped"     // the run returned a [Stop]
	Interrupted Status = "interrupted" // its context ended
	Failed      Status = "failed"      // it returned any other error
)

const outcomeErrorLimit = 4000 // bytes

// Outcome returns how the latest run on the current request ended, as the outermost [Chain] saw it.
// It is the zero value while the request is new or under way, and if the process died during the run.
func (s *Session) Outcome() Outcome {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.head.Outcome
}

// hasWorked reports whether the present run has taken up the task, and has not only tidied up as a compaction does.
func (s *Session) hasWorked() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.worked
}

// reopen forgets the outcome, because work on the session goes on.
func (s *Session) reopen() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reopenLocked()
}

func (s *Session) reopenLocked() { s.head.Outcome, s.worked = Outcome{}, true }

// conclude records how a run ended. A run that only tidies up, as a compaction does, leaves the task's outcome alone.
func (s *Session) conclude(ctx context.Context, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.worked && (err == nil || s.head.Outcome.Status != "") {
		return
	}
	if err == nil {
		if s.endsInAnswer() && len(s.head.Queue) == 0 {
			s.head.Outcome = Outcome{Status: Succeeded}
		}
		return
	}
	s.head.Outcome = outcomeOf(ctx, err)
}

func outcomeOf(ctx context.Context, err error) Outcome {
	if err == nil {
		return Outcome{Status: Succeeded}
	}
	outcome := Outcome{Status: Failed, Error: text.Ends(err.Error(), outcomeErrorLimit)}
	if stop, stopped := errors.AsType[Stop](err); stopped {
		outcome.Status, outcome.Stop = Stopped, stop
	} else if ctx.Err() != nil {
		outcome.Status = Interrupted
	}
	return outcome
}

// Err returns an error with the outcome's text, in which [errors.Is] finds its stop. It is nil unless the run fell short.
func (o Outcome) Err() error {
	switch {
	case o.Status == "" || o.Status == Succeeded:
		return nil
	case o.Stop != "":
		return &pastError{cmp.Or(o.Error, o.Stop.Error()), o.Stop}
	}
	return errors.New(cmp.Or(o.Error, string(o.Status)))
}

type pastError struct {
	text string
	stop Stop
}

func (e *pastError) Error() string { return e.text }
func (e *pastError) Unwrap() error { return e.stop }
