package work

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
)

// A session is not tied to its checkout. When it finds itself in another, such as a fresh clone or a new fork, its
// ledger has all that is needed to make its work again. In its own checkout nothing is ever made again, since what is
// missing there is what the user took back.

// ErrMisfit means that a session's work cannot be made again in a workspace.
var ErrMisfit = errors.New("its work does not fit")

// isOtherCheckout reports whether the session in ctx takes s for its workspace, but last worked in another folder.
func (s *Space) isOtherCheckout(ctx context.Context) bool {
	home := s.Ledger(ctx).Home()
	return !s.dryRun && home.ID != "" && home.ID != s.Info().ID && home.Is(s.home())
}

// A Rebuild is a plan to make a session's work again.
type Rebuild struct {
	space *Space
	// home is the workspace that the plan is for. A cut can put another in its place.
	home   ledger.Home
	stages []ledger.Stage
	// writes holds the changes to files, by stage.
	writes [][]host.Change
	// tokens are those of the stages' transactions.
	tokens []host.Token
	// begun says that a crash has cut off a rebuild in this folder.
	begun bool
	// found counts the changed files that are as the session left them, and missing those that are not.
	found, missing int
	misfits        []string
	lost           []host.Path
}

// PlanRebuild checks the files, and changes none. It returns nil if the session in ctx is in its own checkout.
// Save the session before [Rebuild.Do], so that it can tell what a crash has left.
func (s *Space) PlanRebuild(ctx context.Context) (*Rebuild, error) {
	if s == nil || !s.isOtherCheckout(ctx) {
		return nil, nil
	}
	account, home := s.Ledger(ctx), s.home()
	stages, stagesErr := account.Stages()
	results, resultsErr := account.Results()
	if err := errors.Join(stagesErr, resultsErr); err != nil {
		return nil, err
	}
	names := make([]string, len(results))
	for i := range results {
		names[i] = string(results[i][0].Path)
	}
	present, err := s.present(ctx, names)
	if err != nil {
		return nil, err
	}
	r := &Rebuild{space: s, home: home, stages: stages, writes: make([][]host.Change, len(stages))}
	r.begun = account.Home().Next == home.ID
	for i := range results {
		r.addFile(present[i], results[i])
	}
	if r.found == 0 && !s.isFork {
		if err := s.checkProject(ctx); err != nil {
			return nil, err
		}
	}
	if len(r.misfits) > 0 && (s.isFork || !r.isInPlace()) {
		return nil, fmt.Errorf("%w these files as they are now: %s", ErrMisfit, strings.Join(r.misfits, ", "))
	}
	if r.isInPlace() {
		return r, nil
	}
	last := account.Home()
	last.Next = home.ID
	account.SetHome(last)
	return r, r.nameTransactions(account)
}

func (r *Rebuild) nameTransactions(account ledger.Ledger) (err error) {
	r.tokens = make([]host.Token, len(r.stages))
	for n, stage := range r.stages {
		r.tokens[n] = host.Token(rand.Text())
		if !r.space.isFork { // a fork does not outlast its run, so nobody will ask about its transactions
			err = errors.Join(err, account.StandIn(r.tokens[n], stage))
		}
	}
	return err
}

// checkProject fails unless the workspace is the same folder of the same repository as the session began in.
func (s *Space) checkProject(ctx context.Context) error {
	account := s.Ledger(ctx)
	base, folder := account.Base().Commit, string(account.Home().Prefix)
	if !s.hasCommit(ctx, base) {
		return fmt.Errorf("%w %s, which lacks the commit %s that it began on", ErrMisfit, s.Location(), base)
	}
	if base != "" && folder != s.Info().Prefix {
		return fmt.Errorf("%w %s: it belongs to the folder %s of this repository", ErrMisfit, s.Location(), cmp.Or(folder, "."))
	}
	return nil
}

// isInPlace reports that the work has come with the files, as in a copy of the folder or after it was pushed.
func (r *Rebuild) isInPlace() bool { return r.found > 0 && r.missing == 0 && !r.begun }

func (s *Space) hasCommit(ctx context.Context, commit string) bool {
	if commit == "" || commit == s.head(ctx).Commit { // the second needs no git on the machine
		return true
	}
	_, err := s.GitLine(ctx, "", "cat-file", "-e", "--end-of-options", commit)
	return err == nil
}

// addFile plans the writes that take a file from how it is now to the last of its results.
func (r *Rebuild) addFile(now file, results []ledger.Result) {
	final := results[len(results)-1]
	isAt := func(result ledger.Result) bool { return now.SameToGit(result.After) || now.SameToGit(result.OnDisk) }
	changed := !final.Before.SameToGit(final.After)
	switch {
	case changed && isAt(final):
		if final.After.Exists() { // a file that is not there says nothing about which project this is
			r.found++
		}
	case !changed && !now.SameToGit(final.Before):
	case final.Content == nil, r.space.mayReplay([]host.Change{final.Change}) != nil:
		if changed {
			r.lost = append(r.lost, final.Path)
		}
	case now.Same(final.Before):
		r.addWrites(now, results, changed)
	case slices.ContainsFunc(results, isAt):
		r.addWrites(now, results[slices.IndexFunc(results, isAt)+1:], changed)
	default:
		r.addMerged(now, final)
	}
}

func (r *Rebuild) addWrites(now file, results []ledger.Result, changed bool) {
	if changed {
		r.missing++
	}
	for _, result := range results {
		if result.Content == nil || now.SameToGit(result.After) {
			continue
		}
		change := host.Change{Path: result.Path, Before: now.Version, After: result.After, Content: &host.Content{After: result.Content.After}}
		r.writes[result.Stage] = append(r.writes[result.Stage], change)
		now.Version = result.After
	}
}

// addMerged handles a file that someone else has changed. Only a fork takes the work on top of that: its files follow
// the user's, who goes on working meanwhile.
func (r *Rebuild) addMerged(now file, final ledger.Result) {
	merged, clean := now.merge(final.Change)
	switch {
	case clean && now.Same(merged.After):
		r.found++
	case clean && r.space.isFork:
		final.Change = merged
		r.addWrites(now, []ledger.Result{final}, true)
	default:
		r.misfits = append(r.misfits, string(final.Path))
	}
}

// Gone is what a rebuild could not make again.
type Gone struct {
	// Commands says that commands have run, so their jobs and what they installed are gone.
	Commands bool
	// Files are ignored, secret or too large.
	Files []string
	// Commits says that the changes which were committed are there, but not committed.
	Commits bool
}

// Do makes the work again, each request as one transaction. After an error the workspace is as it was.
// After [host.ErrCut], make a new plan.
func (r *Rebuild) Do(ctx context.Context) (gone Gone, err error) {
	s := r.space
	account := s.Ledger(ctx)
	_, hasCommits := account.Head()
	withGit := true
	if !r.isInPlace() {
		err = r.write(ctx, withGit)
	}
	if s.isFork && (r.isInPlace() && r.headDiffers(ctx, true) || errors.Is(err, ErrMisfit)) {
		withGit = false
		err = errors.Join(r.nameTransactions(account), r.write(ctx, withGit))
	}
	head := s.head(ctx)
	if r.isOutdated() {
		return gone, host.ErrCut
	}
	if err == nil && !withGit {
		err = account.ForgetGit()
	}
	if err != nil {
		return gone, err
	}
	account.SetHome(r.home)
	if s.isFork && (!hasCommits || !withGit) {
		account.SetBase(head)
	}
	if r.isInPlace() && !s.isFork {
		return gone, nil
	}
	totals, err := account.Totals()
	gone = Gone{Commands: totals.Commands > 0, Files: account.Ignored(), Commits: hasCommits && !withGit}
	for _, name := range r.lost {
		gone.Files, err = append(gone.Files, string(name)), errors.Join(err, account.Forget(name))
	}
	return gone, errors.Join(err, account.ForgetIgnored())
}

// isOutdated reports that the workspace has been replaced since the plan was made, and the writes so far went with it.
func (r *Rebuild) isOutdated() bool { return r.space.Info().ID != r.home.ID }

func (s *Space) head(ctx context.Context) host.Head {
	facts, _ := s.host.Facts(ctx, host.WantHead) // a host that fails here fails the next step too
	return facts.Head
}

// headDiffers reports that the session has moved refs, and ended on another branch or commit than is checked out.
func (r *Rebuild) headDiffers(ctx context.Context, byCommit bool) bool {
	want, moved := r.space.Ledger(ctx).Head()
	now := r.space.head(ctx)
	return moved && (want.Branch != now.Branch || byCommit && want.Commit != now.Commit)
}

func (r *Rebuild) write(ctx context.Context, withGit bool) (err error) {
	s := r.space
	account := s.Ledger(ctx)
	var written []host.Token
	for n, stage := range r.stages {
		write := host.Write{Token: r.tokens[n], Changes: r.writes[n], Foreign: true, AsGit: true}
		if withGit {
			write.Git, write.Packs = stage.Git, stage.Packs
		}
		if err == nil && len(write.Changes)+len(write.Git)+len(write.Packs) > 0 {
			written = append(written, write.Token)
			t := host.Transaction{Token: write.Token, Session: account.Session(), Request: stage.Request, Label: "earlier work", Scope: host.Files}
			err = r.writeUnrecorded(ctx, t, write)
		}
	}
	if conflict, ok := errors.AsType[*host.ConflictError](err); ok {
		err = fmt.Errorf("%w these as they are now: %s", ErrMisfit, strings.Join(conflict.Names, ", "))
	}
	if want, _ := account.Head(); err == nil && withGit && r.headDiffers(ctx, s.isFork) {
		err = fmt.Errorf("%w what is checked out: its commits are on the branch %q", ErrMisfit, want.Branch)
	}
	if err != nil {
		return cmp.Or(r.takeBack(ctx, written), err)
	}
	return nil
}

func (r *Rebuild) takeBack(ctx context.Context, tokens []host.Token) error {
	s := r.space
	for _, token := range slices.Backward(tokens) {
		_, err := s.host.Revert(context.WithoutCancel(ctx), s.Rules(ctx), host.Revert{To: host.Reverted, Token: token})
		if err != nil && !errors.Is(err, host.ErrNoRecord) {
			return fmt.Errorf("the session's work was only partly made again: %w", err)
		}
	}
	return nil
}

// writeUnrecorded makes a write that the journal records, and that the ledger has already.
func (r *Rebuild) writeUnrecorded(ctx context.Context, t host.Transaction, write host.Write) error {
	s := r.space
	rules := s.Rules(ctx)
	if _, err := s.host.Begin(ctx, rules, t); err != nil {
		return err
	}
	if r.isOutdated() { // the next plan must find the new workspace as it was made
		return errors.Join(host.ErrCut, s.host.Keep(ctx, t.Token))
	}
	writeErr := s.host.Write(ctx, rules, write)
	ctx = context.WithoutCancel(ctx)
	_, endErr := s.host.End(ctx, rules, t.Token)
	return errors.Join(writeErr, endErr, s.host.Keep(ctx, t.Token))
}
