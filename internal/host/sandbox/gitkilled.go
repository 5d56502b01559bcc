package sandbox

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/files"
)

// An unsettled is what another process needs to clean a command's new checkouts, if this one is killed first.
type unsettled struct {
	Workspace, Git, Top, Aside           host.Path
	Writable, Readable, GitConfigs, Open []host.Path
	Known                                []storedPlace
	KnownStamps                          []controlStamps
	SessionBegan, Began                  time.Time
}

// A storedPlace is a [gitPlace] in a form that survives JSON.
type storedPlace struct {
	Path host.Path
	Kind placeKind
	Text host.Text
}

// leaveNote gives the command's [unsettled] to [Command.LeaveNote].
func (w *gitWork) leaveNote(command Command) (withdraw func(), err error) {
	if command.ReadOnly {
		return func() {}, nil
	}
	asPath := func(name string) host.Path { return host.Path(name) }
	u := unsettled{
		Workspace: asPath(w.policy.workspace), Git: asPath(w.access.Git), Top: asPath(w.access.Top), Aside: asPath(w.aside),
		Writable: mapped(w.policy.writable, asPath), Readable: mapped(w.access.Readable, asPath),
		GitConfigs: mapped(w.access.GitConfigs, asPath), Open: mapped(command.open, asPath),
		KnownStamps: w.knownStamps, SessionBegan: command.Session.began, Began: time.Now(),
	}
	for _, place := range w.known {
		u.Known = append(u.Known, storedPlace{asPath(place.path), place.kind, host.Text(place.text)})
	}
	note, err := json.Marshal(u)
	if err != nil {
		return nil, err
	}
	return command.LeaveNote(note)
}

// CleanAfterKill cleans the checkouts that a command made, as its end would have. Note is what it gave to
// [Command.LeaveNote], and ended is the latest time at which it ran. It returns a warning for the user, or "".
func CleanAfterKill(note []byte, ended time.Time, workspace string, checkouts func() []string) (warning string) {
	var u unsettled
	if json.Unmarshal(note, &u) != nil { // a power cut has torn it
		return ""
	}
	present := func(name host.Path) string { // the workspace may have been moved since
		if within(string(name), string(u.Workspace)) {
			return workspace + strings.TrimPrefix(string(name), string(u.Workspace))
		}
		return string(name)
	}
	w := &gitWork{
		privateGit: newPrivateGit(""),
		policy:     &policy{workspace: workspace, writable: mapped(u.Writable, present)},
		access: &host.Access{
			Git: present(u.Git), Top: present(u.Top), Readable: mapped(u.Readable, present), GitConfigs: mapped(u.GitConfigs, present),
		},
		aside: string(u.Aside), checkouts: checkouts, knownStamps: u.KnownStamps,
	}
	for _, place := range u.Known {
		w.known = append(w.known, gitPlace{present(place.Path), place.Kind, string(place.Text)})
	}
	open := mapped(u.Open, present)
	// A checkout that the user has made or brought since has no file from the time of the commands.
	isUsers := func(place gitPlace) bool {
		began := u.SessionBegan // an earlier command may have made it where no cleaning looks
		if withinAny(place.path, open) {
			began = u.Began
		}
		return w.isKnown(place) || !place.changedBetween(began, ended)
	}
	return w.warningOf(w.cleanAllBut(isUsers))
}

// changedBetween reports whether any file that has a say in a place was last changed between two times.
func (p gitPlace) changedBetween(from, to time.Time) bool {
	const clockStep = 2 * time.Second
	stamps := stampControls(p.path)
	if p.kind == pointerPlace {
		stamp, _ := files.StampAt(p.path) // one that has just gone has none
		stamps = controlStamps{"": stamp}
	}
	for _, stamp := range stamps {
		if stamp.Changed >= from.Add(-clockStep).UnixNano() && stamp.Changed <= to.UnixNano() {
			return true
		}
	}
	return false
}

func mapped[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
