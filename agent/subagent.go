package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// AsTool lets a model hand a task to another agent, which starts with an empty history and gives back its answer.
//
// The sub-agent works under its parent's guardrails, hooks, approver and budget, and shares its workspace, spend and
// counters. Its session is stored inside the parent's, so it can pause and resume. With [tool.ReadOnly] it may change
// nothing, and several calls of it run at once.
//
// All of that also holds for an agent that a tool of your own runs, under the context that the tool was given.
func AsTool(name, description string, sub Agent, options ...tool.Option) tool.Tool {
	type delegation struct {
		Task string `json:"task" jsonschema:"The whole task. The agent sees nothing of this conversation."`
	}
	options = append([]tool.Option{func(spec *tool.Spec) { spec.Delegates = true }}, options...)
	return tool.Func(name, description, func(ctx context.Context, in delegation) (string, error) {
		child := NewSession()
		child.Say(in.Task)
		err := Chain(sub).Run(guard.WithApprover(ctx, nil), child)
		switch {
		case err == nil:
			return child.Answer(), nil
		case errors.Is(err, ErrPaused) || errors.Is(err, ErrUnfinished) || child.Answer() == "":
			return "", fmt.Errorf("the sub-agent did not finish: %w", err)
		}
		return "", fmt.Errorf("the sub-agent did not finish: %w\nIt last said: %s", err, child.Answer())
	}, options...)
}

// An adoption is a session's time inside the call whose tool runs it. The parent stores it under the call's key, and
// keeps a copy when the run is over. If the tool is called again, the session that it brings becomes that copy.
type adoption struct {
	by      *invocation
	session *Session
	name    string
	// ended says that the run was over already, before a pause.
	ended bool
	// giveBack undoes what the parent's saves have done to the session's idea of what is stored.
	giveBack func()
}

// adopt takes in a session that has just been claimed.
func (i *invocation) adopt(s *Session) (_ *adoption, err error) {
	parent, task := i.session(), s.task()
	saving := &i.attempt.run.root.saving
	saving.Lock()
	name, earlier := i.place(task)
	a := &adoption{by: i, session: s, name: name, giveBack: func() {}}
	if !s.kept {
		a.giveBack = s.lendToParent()
	}
	if earlier != nil {
		err = s.copyFrom(earlier, !s.kept)
		a.ended = earlier.head.Returned
	}
	if earlier != nil && earlier.task() != task {
		s.Note("task", "Your task now reads as follows. Do not repeat what you have done for it.\n\n"+task)
		a.ended = false
	}
	switch {
	case !s.kept:
		parent.setChild(name, s)
	case !a.ended:
		parent.setChild(name, nil) // it is stored under its own name while it runs
	}
	saving.Unlock()
	if !a.ended && err == nil {
		err = i.catchUp()
	}
	return a, err
}

// place names the tool's next run, and returns what an earlier invocation left of it. Runs are known by their tasks.
// If they came one after another, they are also known by their order, as a task may quote the time.
func (i *invocation) place(task string) (name string, earlier *Session) {
	i.mu.Lock()
	defer i.mu.Unlock()
	parent, key := i.session(), i.attempt.key
	held := parent.inFlight(key)
	number := held.Runs
	for n := range held.Runs {
		stored := parent.Child(runName(key, n), nil)
		if stored == nil || slices.Contains(i.taken, n) {
			continue
		}
		if stored.task() == task {
			number, earlier = n, stored
			break
		}
		if earlier == nil && !held.Overlapped {
			number, earlier = n, stored
		}
	}
	i.taken = append(i.taken, number)
	i.running++
	parent.updateFlight(key, func(f *flight) { f.Runs, f.Overlapped = max(f.Runs, number+1), f.Overlapped || i.running > 1 })
	return runName(key, number), earlier
}

func runName(key string, number int) string {
	return fmt.Sprintf("%s%s%s%06d", callPrefix, key, below, number)
}

// end stores a copy of the session in its place, as the tool may go on using the session itself.
func (a *adoption) end(ctx context.Context, ending error) error {
	i, s := a.by, a.session
	saving := &i.attempt.run.root.saving
	saving.Lock()
	defer saving.Unlock()
	copied := &Session{}
	err := copied.copyFrom(s, !s.kept)
	copied.head.Returned = !errors.Is(ending, ErrPaused) && (ending == nil || ctx.Err() == nil)
	if ending != nil {
		copied.head.Outcome = outcomeOf(ctx, ending)
	}
	a.giveBack()
	_ = i.note(ending)
	i.mu.Lock()
	defer i.mu.Unlock()
	i.running--
	if !i.over {
		i.session().setChild(a.name, copied)
	}
	return err
}

// task returns the text of the session's newest request.
func (s *Session) task() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, messages := range [][]provider.Message{s.head.Queue, s.messages} {
		for _, message := range slices.Backward(messages) {
			if message.IsRequest() {
				return s.secrets.Mask(message.Text())
			}
		}
	}
	return ""
}

// belongsToCall reports whether a tool ran this child last. Its pauses then count only in the copy that the call keeps.
func (s *Session) belongsToCall() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.head.Called
}

// lendToParent has the parent's next save store the session whole. After giveBack, so does a save to a store of its own.
func (s *Session) lendToParent() (giveBack func()) {
	_, markAgain, _ := s.state.Changed() // the parent's save reports what cannot be encoded
	before := s.unsave()
	return func() {
		markAgain()
		s.unsave()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.saved = before
	}
}

// unsave forgets that any of the session is stored, and returns how much was.
func (s *Session) unsave() (before position) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before, s.saved = s.saved, position{}
	s.state.TouchAll()
	for _, inner := range s.children {
		inner.unsave()
	}
	return before
}

// copyFrom makes s a copy of other, which does not run. With samePlace, s also takes over what is stored of other.
func (s *Session) copyFrom(other *Session, samePlace bool) error {
	other.mu.Lock()
	head, messages, children, saved := other.head, other.messages, other.children, other.saved
	other.mu.Unlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	head.Queue, head.Returned = slices.Clone(head.Queue), false
	s.head, s.state.Session, s.saved = head, head.ID, position{}
	s.messages, s.view, s.viewTokens, s.savings, s.open, s.callIDs, s.children = nil, nil, 0, nil, nil, nil, map[string]*Session{}
	for _, message := range messages {
		s.index(message)
	}
	err := errors.Join(s.restoreView(), s.state.CopyFrom(&other.state))
	if samePlace {
		s.saved = saved
	} else {
		s.state.TouchAll()
	}
	for name, theirs := range children {
		mine := &Session{kept: theirs.kept}
		err = errors.Join(err, mine.copyFrom(theirs, samePlace))
		mine.head.Returned, s.children[name] = theirs.head.Returned, mine
	}
	return err
}
