package ledger

import (
	"bytes"
	"errors"
	"slices"

	"github.com/architect-sdk/architect/internal/gitdb"
	"github.com/architect-sdk/architect/internal/journal"
	"github.com/architect-sdk/architect/internal/state"
)

// maxKept is how many bytes of content one call may add to a session. The rest is read from the journal.
const maxKept = 48 << 20

// ErrNoContent means that the session does not hold a version's content.
var ErrNoContent = errors.New("the session does not hold it")

// content is a version: the text of another with its middle replaced, or with no From all new.
type content struct {
	From string `json:"from,omitempty"`
	Head int    `json:"head,omitempty"` // bytes kept from the start of From
	Tail int    `json:"tail,omitempty"` // and from its end
	journal.Sealed
}

func contentKey(id string) state.Name { return key("journal.content:" + id) }

func (l Ledger) holds(id string) bool {
	_, found, err := state.Get[content](l.bag, contentKey(id))
	return found && err == nil
}

// Keep stores the content of changes, without recording them.
func (l Ledger) Keep(changes []Change) error {
	room := maxKept
	put := func(version journal.Version, c content, data []byte) error {
		if !version.IsFile() || len(data) > room || l.holds(version.ID) {
			return nil
		}
		room -= len(data)
		c.Sealed = journal.Seal(bytes.Clone(data), l.secrets)
		return state.Set(l.bag, contentKey(version.ID), c)
	}
	for _, c := range changes {
		if !c.Read {
			continue
		}
		if err := put(c.File.Before, content{}, c.Before); err != nil {
			return err
		}
		var edit content
		if l.holds(c.File.Before.ID) {
			edit = content{From: c.File.Before.ID}
			edit.Head, edit.Tail = sharedLines(c.Before, c.After)
		}
		if err := put(c.File.After, edit, c.After[edit.Head:len(c.After)-edit.Tail]); err != nil {
			return err
		}
	}
	return nil
}

// sharedLines returns how many bytes of whole lines two texts share at each end. Whole lines never split a key.
func sharedLines(a, b []byte) (head, tail int) {
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	head = bytes.LastIndexByte(a[:head], '\n') + 1
	for tail < min(len(a), len(b))-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	_, lines, _ := bytes.Cut(a[len(a)-tail:], []byte{'\n'})
	return head, len(lines)
}

// Content returns the content of a version. Present is the file as it is now, where a key that was cut out may be found.
func (l Ledger) Content(version journal.Version, present []byte) ([]byte, error) {
	var chain []content
	for id := version.ID; id != ""; id = chain[len(chain)-1].From {
		c, found, err := state.Get[content](l.bag, contentKey(id))
		if err != nil || !found || len(chain) > 1<<20 {
			return nil, errors.Join(ErrNoContent, err)
		}
		chain = append(chain, c)
	}
	var data []byte
	for _, c := range slices.Backward(chain) {
		middle, err := c.Open(l.secrets, func() []byte { return present })
		if err != nil {
			return nil, err
		}
		if c.Head < 0 || c.Tail < 0 || c.Head+c.Tail > len(data) {
			return nil, ErrNoContent
		}
		data = slices.Concat(data[:c.Head], middle, data[len(data)-c.Tail:])
	}
	if gitdb.BlobID(data) != version.ID {
		return nil, ErrNoContent
	}
	return data, nil
}
