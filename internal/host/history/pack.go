package history

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/textfile"
)

// This file hands new objects to a session, and takes them back from one.

// maxPack is the most bytes of new objects that one transaction hands over.
const maxPack = 48 << 20

// pack returns the objects that tips need and that the old commits lack, or nil if they are too large.
func (s *State) pack(ctx context.Context, tips, old, secrets []string, edits []edit) (*host.Pack, error) {
	sealed, others, err := s.sealFiles(ctx, revisions(tips, old), secrets, edits)
	if err != nil {
		return nil, err
	}
	command := host.Git{Args: []string{"pack-objects", "--quiet", "--stdout"}, Input: []byte(others), Limit: maxPack}
	if len(sealed) == 0 {
		command.Args = append(command.Args, "--revs", s.onUnfetched())
		command.Input = []byte(revisions(tips, old))
		if !s.isPartial() { // a thin pack is made by reading the files' older versions
			command.Args = append(command.Args, "--thin")
		}
	}
	output, err := git.Run(ctx, s.repository.Top, command)
	if output.Cut || err != nil {
		return nil, err
	}
	return &host.Pack{Repo: s.Repo, Data: output.Data, Sealed: sealed}, nil
}

// sealFiles returns the files in some revisions that hold a secret, and a list of the other objects.
// The edits give their names.
func (s *State) sealFiles(ctx context.Context, revisions string, secrets []string, edits []edit) (sealed []host.SealedFile, others string, err error) {
	if len(secrets) == 0 {
		return nil, "", nil
	}
	listing, err := git.Text(ctx, s.repository.Top, revisions, "rev-list", "--objects", "--no-object-names", s.onUnfetched(), "--stdin")
	if err != nil {
		return nil, "", err
	}
	hashes := strings.Fields(listing)
	names := map[string]string{}
	for _, e := range edits {
		names[e.after.hash] = e.name
	}
	contents, err := s.load(ctx, hashes)
	if err != nil {
		return nil, "", err
	}
	finder := mask.NewFinder(secrets)
	var rest strings.Builder
	for _, hash := range hashes {
		if found := finder.In(contents[hash]); len(found) > 0 {
			sealed = append(sealed, host.SealedFile{Path: host.Path(names[hash]), Sealed: mask.Seal(contents[hash], found)})
		} else {
			rest.WriteString(hash + "\n")
		}
	}
	return sealed, rest.String(), nil
}

// unpack adds a pack's objects to the repository. One that builds on objects which are not here is left out, and so is
// a file whose secret is not known here. That matters only if a change needs it.
func (s *State) unpack(ctx context.Context, pack host.Pack, secrets []string) {
	top := s.repository.Top
	for _, file := range pack.Sealed {
		present := func() []byte {
			if !filepath.IsLocal(string(file.Path)) {
				return nil
			}
			return textfile.ReadStart(filepath.Join(top, string(file.Path)), host.MaxLoaded)
		}
		if content, err := file.Open(secrets, present); err == nil {
			_, _ = git.Run(ctx, top, host.Git{Args: []string{"hash-object", "-w", "--no-filters", "--stdin"}, Input: content})
		}
	}
	_, _ = git.Run(ctx, top, host.Git{Args: []string{"unpack-objects", "-q"}, Input: pack.Data})
}
