package journal

import (
	"fmt"
	"maps"
	"slices"

	"github.com/architect-sdk/architect/internal/host"
)

// dropIgnored is the revert to [host.SinceFork] in a workspace that is no fork. It makes the ignored files that a
// session's commands have changed what they were at first. What builds and installs write stays. It makes no record,
// as the transaction around it does.
func (j *Journal) dropIgnored(p *planner, revert host.Revert) (host.Outcome, error) {
	first, err := j.firstOfIgnored(revert.Session)
	if err != nil {
		return host.Outcome{}, err
	}
	for _, name := range revert.Spare {
		delete(first, host.Path(name))
	}
	p.force = true
	for _, name := range slices.Sorted(maps.Keys(first)) {
		state, err := p.state(name, host.Unlisted)
		if err != nil {
			return host.Outcome{}, err
		}
		switch was := first[name]; {
		case state.Before.Same(was), isSecret(string(name)):
		case was.Kind == host.Unread: // it was too large to store, and no check may pass on what it has become
			state.After = host.Version{}
		default:
			state.After, state.InPlace = was, false
		}
		if err := p.available(*state); err != nil && state.After != state.Before {
			return host.Outcome{}, fmt.Errorf("%s cannot be brought back: %w", name, err)
		}
	}
	if err := p.check(); err != nil {
		return host.Outcome{}, err
	}
	changes := p.writes()
	_, err = p.carryOut(changes, nil)
	return host.Outcome{Records: []host.Record{{Changes: changes}}}, err
}

// firstOfIgnored returns how a session found each ignored file that it has changed.
func (j *Journal) firstOfIgnored(session string) (map[host.Path]host.Version, error) {
	records, err := j.records(host.RecordQuery{Session: session})
	first := map[host.Path]host.Version{}
	for _, r := range records { // the oldest comes last
		for _, change := range r.Changes {
			if change.Class == host.Unlisted && !change.Built && change.OfFile() {
				first[change.Path] = change.Before
			}
		}
	}
	return first, err
}
