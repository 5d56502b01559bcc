package ledger

import (
	"bytes"
	"errors"
	"slices"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/state"
)

// These are how many bytes of content one call may add to a session. The rest is read from the journal, so a session
// whose journal is fleeting takes more.
const (
	maxKept         = 48 << 20
	maxKeptFleeting = 512 << 20
)

// ErrNoContent means that the session does not hold a version's content.
var ErrNoContent = errors.New("the session does not hold it")

// content is a version: the text of another with its middle replaced, or with no From all new.
type content struct {
	From string `json:"from,omitempty"`
	Head int    `json:"head,omitempty"` // bytes kept from the start of From
	Tail int    `json:"tail,omitempty"` // and from its end
	mask.Sealed
}

func contentKey(hash string) state.Name { return key("journal.content:" + hash) }

func (l Ledger) holds(hash string) bool {
	_, found, err := state.Get[content](l.bag, contentKey(hash))
	return found && err == nil
}

// Keep stores the content of changes, without recording them.
func (l Ledger) Keep(changes []host.Change) error {
	room := maxKept
	if l.Home().Fleeting() {
		room = maxKeptFleeting
	}
	put := func(version host.Version, c content, data []byte) error {
		if version.Kind != host.Blob || len(data) > room || l.holds(version.Hash) {
			return nil
		}
		room -= len(data)
		c.Sealed = mask.Seal(bytes.Clone(data), l.keys)
		return state.Set(l.bag, contentKey(version.Hash), c)
	}
	for _, c := range changes {
		if c.Content == nil {
			continue
		}
		before, after := c.Content.Before, c.Content.After
		if err := put(c.Before, content{}, before); err != nil {
			return err
		}
		var edit content
		if l.holds(c.Before.Hash) {
			edit = content{From: c.Before.Hash}
			edit.Head, edit.Tail = sharedLines(before, after)
		}
		if err := put(c.After, edit, after[edit.Head:len(after)-edit.Tail]); err != nil {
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

// Content returns the content of a version. Present gives the file as it is now, where a key that was cut out may be found.
func (l Ledger) Content(version host.Version, present func() []byte) ([]byte, error) {
	return l.contentAfter(known{}, version, present)
}

// known is a version whose content is at hand. A later version is then built from it, and not from the file's first.
type known struct {
	hash string
	data []byte
}

func (l Ledger) contentAfter(earlier known, version host.Version, present func() []byte) ([]byte, error) {
	var chain []content
	var data []byte
	for id := version.Hash; id != ""; id = chain[len(chain)-1].From {
		if id == earlier.hash {
			data = earlier.data
			break
		}
		c, found, err := state.Get[content](l.bag, contentKey(id))
		if err != nil || !found || len(chain) > 1<<20 {
			return nil, errors.Join(ErrNoContent, err)
		}
		chain = append(chain, c)
	}
	for _, c := range slices.Backward(chain) {
		middle, err := c.Open(l.keys, present)
		if err != nil {
			return nil, err
		}
		if c.Head < 0 || c.Tail < 0 || c.Head+c.Tail > len(data) {
			return nil, ErrNoContent
		}
		data = slices.Concat(data[:c.Head], middle, data[len(data)-c.Tail:])
	}
	if host.BlobHash(data) != version.Hash {
		return nil, ErrNoContent
	}
	return data, nil
}
