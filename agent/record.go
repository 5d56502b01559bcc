package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/agent/internal/format"
	"github.com/architect-sdk/architect/internal/hide"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/provider"
)

const (
	formatVersion = format.Version
	titleLength   = 120 // bytes
)

// A Record is what changed in a session between two saves, so that saving costs the same at any length.
type Record struct {
	Version int       `json:"version"`
	Session string    `json:"session"`
	Seq     int       `json:"seq"` // from 0
	Time    time.Time `json:"time"`
	// Workspace, Labels and Title, the start of the first request, let a store list sessions without reading them whole.
	Labels    Labels `json:"labels,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	Title     string `json:"title,omitempty"`
	// WorkspaceID stays the same when the workspace's folder is renamed.
	WorkspaceID string `json:"workspace_id,omitempty"`
	// Changes is for [Restore]. A store keeps it as it is.
	Changes json.RawMessage `json:"changes"`
	// Critical marks a record that must outlast a power cut and not only a crash: the start of a call that
	// changes things, a pause or an approval. It is not stored.
	Critical bool `json:"-"`
}

type changes struct {
	Header   header             `json:"header"`
	Messages []provider.Message `json:"messages,omitempty"`
	State    state.Encoded      `json:"state,omitempty"`
	// Fresh says that a child is stored anew, and that nothing holds of what its name had before.
	Fresh bool `json:"fresh,omitempty"`
	// OldChild is the sub-agent of OldFlight.
	OldChild *changes `json:"subagent,omitempty"`
	// Children names every child that the session has.
	Children map[string]*changes `json:"children,omitempty"`
}

func (c *changes) critical() bool {
	return slices.ContainsFunc(c.Header.Flights, func(f flight) bool { return f.Started || f.Pause != nil || f.Remembers }) ||
		slices.ContainsFunc(slices.Collect(maps.Values(c.Children)), (*changes).critical)
}

// migrate gives the one call in flight of an older format, and its sub-agent, their present places.
func (c *changes) migrate() {
	old := c.Header.OldFlight
	if old == nil {
		return
	}
	if c.OldChild != nil {
		if c.Children == nil {
			c.Children = map[string]*changes{}
		}
		old.Runs, c.Children[runName(old.Key, 0)] = 1, c.OldChild
	}
	c.Header.Flights, c.Header.OldFlight = []flight{*old}, nil
}

// position is how much of a session its store has.
type position struct {
	Records  int
	Messages int
}

// unsaved returns the next record, and a function to call with whether it was stored.
func (s *Session) unsaved() (*Record, func(stored bool), error) {
	c, settle, err := s.collect()
	if err != nil {
		return nil, settle, err
	}
	data, err := json.Marshal(c)
	s.mu.Lock()
	defer s.mu.Unlock()
	workspaceID := s.head.WorkspaceID
	if workspaceID == "" && s.head.Dir != "" { // it has been moved, and has not run since
		workspaceID = s.account().Home().ID
	}
	return &Record{
		Version: formatVersion, Session: s.head.ID, Seq: s.saved.Records, Time: time.Now().UTC(), WorkspaceID: workspaceID,
		Workspace: s.head.Dir, Labels: s.head.Labels, Title: s.title(), Changes: hide.Session(s.secrets, data), Critical: c.critical(),
	}, settle, err
}

func (s *Session) title() string {
	if i := slices.IndexFunc(s.messages, provider.Message.IsRequest); i >= 0 {
		return strings.Join(strings.Fields(text.Head(s.secrets.Mask(s.messages[i].Text()), titleLength)), " ")
	}
	return ""
}

func (s *Session) collect() (*changes, func(stored bool), error) {
	s.mu.Lock()
	c := &changes{Header: s.head, Messages: slices.Clip(s.messages[s.saved.Messages:])}
	c.Header.Queue = slices.Clone(c.Header.Queue)
	children := s.children
	s.mu.Unlock()

	changed, undo, err := s.state.Changed()
	c.State = changed
	var settleInner []func(bool)
	for name, child := range children {
		if c.Children == nil {
			c.Children = map[string]*changes{}
		}
		theirs, settle, fault := child.collect()
		theirs.Fresh = child.isUnsaved()
		c.Children[name], settleInner, err = theirs, append(settleInner, settle), errors.Join(err, fault)
	}
	return c, func(stored bool) {
		for _, settle := range settleInner {
			settle(stored)
		}
		if !stored {
			undo()
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.saved = position{s.saved.Records + 1, s.saved.Messages + len(c.Messages)}
	}, err
}

func (s *Session) isUnsaved() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.saved.Records == 0
}

// Restore rebuilds a session from all of its records, in order. It is for those who write a store.
func Restore(records iter.Seq2[*Record, error]) (*Session, error) {
	s := &Session{}
	for record, err := range records {
		if err != nil {
			return nil, err
		}
		if err := checkVersion(record.Version); err != nil {
			return nil, err
		}
		if record.Seq != s.saved.Records {
			return nil, fmt.Errorf("session %s is damaged: record %d is missing", record.Session, s.saved.Records)
		}
		var c changes
		if err := json.Unmarshal(record.Changes, &c); err != nil {
			return nil, fmt.Errorf("session %s is damaged: record %d: %w", record.Session, record.Seq, err)
		}
		s.apply(&c, true)
	}
	if s.saved.Records == 0 {
		return nil, errors.New("a session needs at least one record")
	}
	return s, s.finishRestore()
}

func checkVersion(version int) error {
	switch {
	case version > formatVersion:
		return fmt.Errorf("%w (format %d; this one reads up to %d)", ErrVersion, version, formatVersion)
	case version < 1:
		return errors.New("not a stored session: it has no format version")
	}
	return nil
}

// htmlEscapes undoes what encoding/json does to a call's arguments. Some APIs take those as text, so after a resume
// the model would read escapes in the code that it wrote, and the provider's cache would miss.
var htmlEscapes = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

func (s *Session) apply(c *changes, stored bool) {
	c.migrate()
	s.head, s.state.Session = c.Header, c.Header.ID
	for _, message := range c.Messages {
		for _, part := range message.Parts {
			if part.Call != nil {
				part.Call.Args = json.RawMessage(htmlEscapes.Replace(string(part.Call.Args)))
			}
		}
		s.index(message)
	}
	s.state.Apply(c.State, stored)
	if stored {
		s.saved = position{s.saved.Records + 1, len(s.messages)}
	}
	earlier := s.children
	s.children = nil
	for name, theirs := range c.Children {
		if theirs == nil {
			continue
		}
		kept := earlier[name]
		if kept == nil || theirs.Fresh || kept.head.ID != theirs.Header.ID {
			kept = &Session{kept: !strings.HasPrefix(name, callPrefix)}
		}
		kept.apply(theirs, stored)
		if s.children == nil {
			s.children = map[string]*Session{}
		}
		s.children[name] = kept
	}
}

func (s *Session) finishRestore() error {
	if err := s.restoreView(); err != nil {
		return err
	}
	if err := ledger.Migrate(&s.state, s.head.Dir, s.head.isDryRun()); err != nil {
		return fmt.Errorf("session %s is damaged: %w", s.head.ID, err)
	}
	for _, inner := range s.inner() {
		if err := inner.finishRestore(); err != nil {
			return err
		}
	}
	return nil
}

type snapshot struct {
	Version int `json:"version"`
	changes
}

// MarshalJSON encodes the whole session.
func (s *Session) MarshalJSON() ([]byte, error) {
	c, err := s.whole()
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(snapshot{formatVersion, *c})
	s.mu.Lock()
	defer s.mu.Unlock()
	return hide.Session(s.secrets, data), err
}

func (s *Session) whole() (c *changes, err error) {
	s.mu.Lock()
	c = &changes{Header: s.head, Messages: slices.Clip(s.messages)}
	c.Header.Queue = slices.Clone(c.Header.Queue)
	children := s.children
	s.mu.Unlock()
	c.State, err = s.state.All()
	c.Children = make(map[string]*changes, len(children))
	for name, kept := range children {
		if err == nil {
			c.Children[name], err = kept.whole()
		}
	}
	return c, err
}

// UnmarshalJSON decodes a session that [Session.MarshalJSON] encoded. To a store it is a new session.
func (s *Session) UnmarshalJSON(data []byte) error {
	var stored snapshot
	err := json.Unmarshal(data, &stored)
	if err == nil || stored.Version > formatVersion { // a newer format need not fit these fields
		err = checkVersion(stored.Version)
	}
	if err != nil {
		return err
	}
	*s = Session{}
	s.apply(&stored.changes, false)
	return s.finishRestore()
}
