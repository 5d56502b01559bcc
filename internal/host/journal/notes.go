package journal

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
)

// A note says what is left to do if its process is killed. It lies among the open transactions, and is held as they are.
const noteSuffix = ".note"

// LeaveNote stores a note until it is withdrawn. If this process dies first, the journal's next use gives it to
// [Options.Recover].
func (j *Journal) LeaveNote(ctx context.Context, rules host.Rules, note []byte) (withdraw func(), err error) {
	if j.home == "" { // such a journal ends with its process
		return func() {}, nil
	}
	name := pendingDir + "/" + rand.Text() + noteSuffix
	var unhold func()
	err = j.locked(ctx, rules, func() (err error) {
		if err := j.store.put(name, note, false); err != nil {
			return storageError(err)
		}
		unhold, err = j.store.hold(name)
		if err != nil {
			j.store.remove(name)
		}
		return storageError(err)
	})
	if err != nil {
		return nil, err
	}
	return func() {
		j.store.remove(name) // before it is released, or it would count as abandoned
		unhold()
		j.store.remove(name + heldSuffix)
	}, nil
}

// recoverNotes passes on the notes, among these pending names, whose process is gone.
func (j *Journal) recoverNotes(rules host.Rules, names []string) {
	for _, name := range names {
		if !strings.HasSuffix(name, noteSuffix) {
			continue
		}
		name = pendingDir + "/" + name
		lastAlive, abandoned := j.store.abandoned(name)
		if !abandoned {
			continue
		}
		if note, err := read(j.store, name); err == nil { // it may have just been withdrawn
			j.recoverNote(rules, note, latestEnd(lastAlive))
		}
		j.store.remove(name)
		j.store.remove(name + heldSuffix)
	}
}

// latestEnd returns the time after which a change is the user's, and not the work of a process that died.
func latestEnd(lastAlive time.Time) time.Time { return lastAlive.Add(3 * heartbeat) }
