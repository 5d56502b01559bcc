package ledger

import (
	"github.com/architect-sdk/architect/internal/host"
)

// EachStep calls visit with every change to a file that the wanted transactions made, path by path and oldest first.
// One whose content is not to be had has no Content.
func (l Ledger) EachStep(source Source, wanted func(host.Token) bool, visit func(token host.Token, change host.Change, undone bool)) error {
	for _, name := range l.paths() {
		steps, err := l.steps(name)
		if err != nil {
			return err
		}
		reader := &fileReader{ledger: l, source: source, name: name}
		for _, s := range steps {
			if !wanted(s.Token) || !s.OfFile() {
				continue
			}
			reader.lacking = false
			visit(s.Token, FilesOnly(reader.sum([]step{s})), s.Undone)
		}
	}
	return nil
}
