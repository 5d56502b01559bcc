package work

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
)

// A Transaction is a piece of work whose changes are found, judged and then kept or taken back together.
//
//	t, err := space.Begin(ctx, "generate", host.Everything, nil)
//	// ... do the work under t.Context(ctx) ...
//	found, err := t.End(ctx)
//	err = t.Keep(ctx) // or Revert, or Hold
//
// Each method does its work in one state only, and otherwise fails or does nothing. [host.State] shows the states.
type Transaction struct {
	space *Space
	host.Transaction
	// interrupted says that a crash ended it, so the user may have gone on working since.
	interrupted bool
	// workspace is the ID that the workspace had when it began.
	workspace string
	// tree is what it began from, if it watches everything.
	tree *host.Tree

	mu    sync.Mutex
	state host.State
	// treeIsFresh says that nothing has run since the tree was made.
	treeIsFresh bool
	// onlyCommand says that all of its work is one command.
	onlyCommand bool
	// wrote and refused say how writes through the workspace went. If all were refused, what differs is someone else's work.
	wrote, refused bool
	observed       *host.Observed
	found          *Findings
}

// forgotten is the state of a transaction that was cancelled.
const forgotten host.State = "forgotten"

// ErrDryRun means that something cannot be done in a dry run.
var ErrDryRun = errors.New("a dry run changes no files and no checkpoints")

// Begin opens a transaction. If it fails, change nothing. Label names the work in its checkpoint.
// With the scope [host.Files], it watches only the planned changes' files, and those that are written through s.
func (s *Space) Begin(ctx context.Context, label string, scope host.Scope, planned []host.Change) (*Transaction, error) {
	if s.dryRun {
		return nil, ErrDryRun
	}
	if scope == host.Everything && s.hasTurn(ctx) {
		scope = host.Nested
	}
	account := s.Ledger(ctx)
	t := &Transaction{space: s, state: host.Open}
	t.Transaction = host.Transaction{
		Token: host.Token(rand.Text()), Session: account.Session(), Request: account.Request(), Label: label, Scope: scope, Planned: planned,
	}
	var err error
	if t.tree, err = s.host.Begin(ctx, s.Rules(ctx), t.Transaction); err != nil {
		return nil, err
	}
	t.workspace = s.Info().ID
	s.live.setOpen(t.Token, true)
	// With this in the session, a later process finds the transaction even if the journal died with this one.
	pending := host.Record{Transaction: t.Transaction, Changes: planned}
	pending.Planned = nil
	if err := errors.Join(account.Keep(planned), account.Put(ledger.Pending, pending)); err != nil {
		t.Cancel(ctx)
		return nil, err
	}
	return t, nil
}

// Plan returns the previewed changes of a call in the form that [Space.Begin] takes.
func (s *Space) Plan(ctx context.Context, changes []tool.Change) ([]host.Change, error) {
	planned := ledger.AllFromTool(changes)
	for i, change := range changes {
		entry, err := s.LookAt(ctx, change.Path, host.Look{KeepLink: change.Op == tool.Delete})
		if err != nil {
			return nil, err
		}
		planned[i].Path = host.Path(entry.Path)
	}
	return planned, nil
}

type transactionKey struct{}

// enclosing is a transaction in a context, and the one around it.
type enclosing struct {
	*Transaction
	outer *enclosing
}

// Context binds the transaction to the context in which its work is done.
func (t *Transaction) Context(ctx context.Context) context.Context {
	outer, _ := ctx.Value(transactionKey{}).(*enclosing)
	return context.WithValue(ctx, transactionKey{}, &enclosing{t, outer})
}

// findOpen returns the innermost open transaction on s's host that match accepts, or nil.
func (s *Space) findOpen(ctx context.Context, match func(*Transaction) bool) *Transaction {
	for in, _ := ctx.Value(transactionKey{}).(*enclosing); in != nil; in = in.outer {
		if in.space.live == s.live && in.State() == host.Open && match(in.Transaction) {
			return in.Transaction
		}
	}
	return nil
}

func (s *Space) transactionIn(ctx context.Context) *Transaction {
	return s.findOpen(ctx, func(*Transaction) bool { return true })
}

// hasTurn reports whether work around ctx holds the workspace's turn, through any view or copy of s.
func (s *Space) hasTurn(ctx context.Context) bool {
	for in, _ := ctx.Value(transactionKey{}).(*enclosing); in != nil; in = in.outer {
		if in.space.Info().ID == s.Info().ID && in.Scope == host.Everything && in.State() == host.Open {
			return true
		}
	}
	return false
}

// State returns where the transaction is in its life.
func (t *Transaction) State() host.State {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.state
}

// move takes the transaction from one state to another, and fails if it is not in the first.
func (t *Transaction) move(from, to host.State) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.state != from {
		return fmt.Errorf("a transaction that is %s cannot become %s", t.state, to)
	}
	t.state = to
	return nil
}

func (t *Transaction) write(ctx context.Context, write host.Write) error {
	write.Token = t.Token
	err := t.space.host.Write(ctx, t.space.Rules(ctx), write)
	t.noteWrite(err)
	return err
}

func (t *Transaction) noteWrite(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.treeIsFresh = false
	if err == nil || errors.Is(err, host.ErrPartlyWritten) || errors.Is(err, host.ErrCut) { // after a cut, only the journal knows
		t.wrote = true
	} else {
		t.refused = true
	}
}

// Cancel forgets an open transaction under which nothing was changed. It does nothing to any other.
func (t *Transaction) Cancel(ctx context.Context) {
	if t.move(host.Open, forgotten) != nil {
		return
	}
	_ = t.space.host.Keep(context.WithoutCancel(ctx), t.Token) // else the journal ends it later, and finds nothing
	t.close(ctx)
}

func (t *Transaction) close(ctx context.Context) {
	t.space.Ledger(ctx).Remove(ledger.Pending, t.Token)
	t.space.live.setOpen(t.Token, false)
}

// End finds what has changed, even if ctx has ended. Follow it with Keep, Revert or Hold.
// If the journal could not store all of it, the findings come with the error, and can still be kept.
func (t *Transaction) End(ctx context.Context) (*Findings, error) {
	ctx = context.WithoutCancel(ctx)
	if err := t.move(host.Open, host.Ended); err != nil {
		return nil, err
	}
	s := t.space
	var err error
	if t.Scope == host.Files && t.refused && !t.wrote {
		_ = s.host.Keep(ctx, t.Token) // as in Cancel
		t.observed = &host.Observed{}
	} else {
		t.observed, err = s.host.End(ctx, s.Rules(ctx), t.Token)
	}
	if t.observed == nil && err != nil {
		s.live.setOpen(t.Token, false) // the next run takes it up
		return nil, err
	}
	if t.observed == nil && t.isInLostWorkspace() {
		t.observed = &host.Observed{}
		t.found = &Findings{Lost: true, AsPlanned: true}
		return t.found, nil
	}
	if t.observed == nil {
		t.observed = &host.Observed{Record: host.Record{Changes: t.landed(ctx)}}
	}
	t.found = s.findings(ctx, t.observed, t.Planned)
	return t.found, err
}

// isInLostWorkspace reports that another workspace has taken the place of the one that the transaction began in.
func (t *Transaction) isInLostWorkspace() bool {
	return t.workspace != "" && t.workspace != t.space.Info().ID
}

// landed returns the planned changes that are on the disk. If the journal died with its process, only those can be told.
func (t *Transaction) landed(ctx context.Context) (changes []host.Change) {
	for _, change := range t.Planned {
		if now, _ := t.space.peek(ctx, change.Path); now.Same(change.After) {
			changes = append(changes, change)
		}
	}
	return changes
}

// Keep makes the changes part of the session in ctx: its list of changed files, its diff and its limits.
func (t *Transaction) Keep(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	if err := t.move(host.Ended, host.Kept); err != nil {
		return err
	}
	defer t.close(ctx)
	s := t.space
	if t.isInLostWorkspace() && len(t.found.files)+len(t.found.other.Git) > 0 {
		return t.makeAgain(ctx)
	}
	for _, planned := range t.Planned { // what a formatter inside the tool made of a text that the model wrote counts as seen
		i := slices.IndexFunc(t.found.files, func(c host.Change) bool { return c.Path == planned.Path && c.Content != nil })
		if i >= 0 && planned.Content != nil && s.WasRead(ctx, string(planned.Path), planned.Content.After) {
			s.MarkRead(ctx, string(planned.Path), t.found.files[i].Content.After)
		}
	}
	err := errors.Join(record(s.account(ctx), t.Token, t.found), s.keepForms(ctx, t.found.files))
	if t.observed.ID == 0 {
		return err
	}
	return errors.Join(err, s.host.Keep(ctx, t.Token))
}

// makeAgain writes the changes in the workspace that took the place of theirs while they were being judged.
// That one has only the work that was on the account by then.
func (t *Transaction) makeAgain(ctx context.Context) error {
	write := host.Write{Changes: t.found.files, Git: t.found.other.Git, Packs: t.found.other.Packs, Foreign: true, AsGit: true}
	_, err := t.space.Commit(ctx, t.Label, write)
	return err
}

// Reverted says what a revert did.
type Reverted struct {
	// Names are the files and repositories that are as before again, and Left those that had to stay as they are.
	Names, Left []string
}

// Revert takes the changes back, to ignored files and repositories too. A redo can make them again.
// What has to stay becomes the session's work after all. After an error nothing is settled, so Keep can follow.
func (t *Transaction) Revert(ctx context.Context) (Reverted, error) {
	return t.takeBack(ctx, host.Reverted)
}

// Hold is Revert for changes that wait for approval. [Space.Release] makes them again, in this process or another.
func (t *Transaction) Hold(ctx context.Context) error {
	account := t.space.Ledger(ctx)
	held := host.Record{Transaction: t.Transaction, Changes: t.found.files, Git: t.found.other.Git}
	if err := errors.Join(account.Keep(held.Changes), account.Put(ledger.Held, held)); err != nil {
		return err
	}
	// The objects go on the account at once. No ref leads to them unless the changes are approved.
	if err := account.AddOther(ledger.Other{Token: t.Token, Packs: t.found.other.Packs}); err != nil {
		return err
	}
	_, err := t.takeBack(ctx, host.Held)
	return err
}

func (t *Transaction) takeBack(ctx context.Context, to host.State) (Reverted, error) {
	ctx = context.WithoutCancel(ctx)
	if t.State() != host.Ended {
		return Reverted{}, t.move(host.Ended, to)
	}
	s := t.space
	outcome, err := s.host.Revert(ctx, s.Rules(ctx), host.Revert{To: to, Token: t.Token, Force: !t.interrupted})
	wentWithWorkspace := errors.Is(err, host.ErrNoRecord) && t.isInLostWorkspace()
	if err != nil && !wentWithWorkspace {
		return Reverted{}, err
	}
	_ = t.move(host.Ended, to) // checked above
	defer t.close(ctx)
	isLeft := func(name string) bool { return slices.Contains(outcome.Left, name) }
	reverted := Reverted{Names: slices.DeleteFunc(Names(t.observed.Record), isLeft), Left: outcome.Left}
	stayed := slices.DeleteFunc(slices.Clone(t.found.files), func(c host.Change) bool { return !isLeft(string(c.Path)) })
	return reverted, s.account(ctx).Add(t.Token, stayed, stayed)
}

func (l *live) setOpen(token host.Token, open bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if open {
		l.open[token] = true
	} else {
		delete(l.open, token)
	}
}

func (l *live) isOpen(token host.Token) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.open[token]
}

// account is [Space.Ledger] for one who is about to add to it. From then on an undo reaches the session, while it lives.
func (s *Space) account(ctx context.Context) ledger.Ledger {
	account, bag := s.Ledger(ctx), state.From(ctx).ForWorkspace()
	if bag == nil {
		return account
	}
	if account.Home().Is(s.home()) && !s.isOtherCheckout(ctx) {
		account.SetHome(s.home())
	}
	s.live.mu.Lock()
	defer s.live.mu.Unlock()
	if s.live.sessions[bag.Session].Value() != bag {
		s.live.sessions[bag.Session] = weak.Make(bag)
		runtime.AddCleanup(bag, s.live.forget, bag.Session)
	}
	return account
}

func (l *live) forget(session string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sessions[session].Value() == nil {
		delete(l.sessions, session)
	}
}
