package agent

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/architect-sdk/architect/internal/unwrap"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A Store keeps sessions as logs of records. Package store has one for files, and adds loading and listing.
type Store interface {
	// Lock reserves a session, which need not exist yet, for one run. It fails at once with [ErrBusy] if another
	// holds it. A lock must not outlive its process for long.
	Lock(ctx context.Context, id string) (unlock func(), err error)
	// Append stores a record, whole or not at all. It fails with [ErrStale] unless the record's Seq is
	// the number of records that the session already has.
	Append(ctx context.Context, record *Record) error
}

// A FolderStore is a [Store] that keeps sessions in a folder on this machine. While a run uses it, the folder is
// private: no tool or command can read or change it.
type FolderStore interface {
	Folder() string
}

// A StoreWrapper is a [Store] that stands in front of another. Through Unwrap the agent finds a [FolderStore].
type StoreWrapper interface {
	Unwrap() Store
}

func hideStore(ctx context.Context) (context.Context, error) {
	store, _ := ctx.Value(storeKey{}).(Store)
	if r := currentRun(ctx); r != nil && r.root.store != nil { // an agent's own store may have taken its place in ctx
		var err error
		if ctx, err = hideFolder(ctx, r.root.store); err != nil {
			return ctx, err
		}
	}
	return hideFolder(ctx, store)
}

func hideFolder(ctx context.Context, store Store) (context.Context, error) {
	ws := work.From(ctx)
	local, isLocal := unwrap.As[FolderStore](store)
	if !isLocal || ws == nil || local.Folder() == "" {
		return ctx, nil
	}
	folder, err := filepath.Abs(local.Folder())
	if err != nil {
		return ctx, err
	}
	view, err := ws.With(ctx, work.Settings{Private: []string{folder}})
	if err != nil || view == ws {
		return ctx, err
	}
	return work.With(ctx, view), nil
}

const saveTimeout = 30 * time.Second

type storeKey struct{}

// ContextWithStore has runs under ctx save their session as they begin, before each call that changes things,
// after each step and as they stop. A failed save stops the run.
func ContextWithStore(ctx context.Context, store Store) context.Context {
	return context.WithValue(ctx, storeKey{}, store)
}

// Save stores what changed in the session outside a run, such as an approval.
func Save(ctx context.Context, store Store, session *Session) error {
	unlock, err := store.Lock(ctx, session.ID())
	if err != nil {
		return err
	}
	defer unlock()
	return session.saveTo(ctx, store)
}

// attach locks the session in the context's store. Saving at once shows a stale copy before it does any work.
func (r *run) attach(ctx context.Context) error {
	store, _ := ctx.Value(storeKey{}).(Store)
	if store == nil || r.root != r || r.store != nil {
		return nil
	}
	if err := r.session.bindMode(workspace.From(ctx), false); err != nil {
		return err // before the refused request is stored
	}
	unlock, err := store.Lock(ctx, r.Session)
	if err != nil {
		return fmt.Errorf("lock session %s: %w", r.Session, err)
	}
	r.store, r.unlock = store, unlock
	return r.save(ctx)
}

// save stores the session. Once a save has failed, so does every later one, wherever in the run that error was dropped.
func (r *run) save(ctx context.Context) error {
	if r == nil || r.root.store == nil {
		return nil
	}
	r = r.root
	r.saving.Lock()
	defer r.saving.Unlock()
	if r.saveError == nil && !r.released.Load() { // a tool that was given up on may outlast the run
		// A write that a cancel tore would leave it unknown whether the record was stored.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
		defer cancel()
		r.saveError = r.session.saveTo(ctx, r.store)
	}
	return r.saveError
}

func (s *Session) saveTo(ctx context.Context, store Store) error {
	record, settle, err := s.unsaved()
	if err == nil {
		err = store.Append(ctx, record)
	}
	settle(err == nil)
	if err != nil {
		return fmt.Errorf("save session %s: %w", s.ID(), err)
	}
	return nil
}
