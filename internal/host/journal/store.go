package journal

import (
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/mask"
)

// The folders of a shelf.
const (
	blobsDir     = "content" // files under their hashes
	gitDir       = "git"     // git's own files, laid out as in its objects folder
	packsDir     = gitDir + "/pack"
	manifestsDir = "manifests"
	pendingDir   = "pending"
)

// A blob with a secret in it is stored sealed, and a large one as a list of pieces.
const (
	sealedSuffix = ".sealed"
	piecesSuffix = ".pieces"
)

var (
	errMissing = errors.New("the stored copy is missing")
	errCorrupt = errors.New("the stored copy is damaged")
)

// A store keeps content on a shelf, by its hash.
type store struct {
	shelf

	packsMu sync.Mutex
	packs   map[string]*git.Pack // by their names without an ending; nil until they are needed
	opened  []io.Closer
}

func blobName(hash string) string  { return blobsDir + "/" + hash }
func looseName(hash string) string { return gitDir + "/" + hash[:2] + "/" + hash[2:] }

// wholeItem returns the name on the shelf of a version that is kept as the file itself, or "".
func wholeItem(v host.Version) string {
	switch v.Kind {
	case host.Unread:
		return blobName("unstored-" + v.Hash)
	case host.GitObject:
		return gitDir + "/" + v.Hash
	}
	return ""
}

func (s *store) openPacks() map[string]*git.Pack {
	s.packsMu.Lock()
	defer s.packsMu.Unlock()
	if s.packs != nil {
		return s.packs
	}
	s.packs = map[string]*git.Pack{}
	names, _ := s.list(packsDir) // content that cannot be found in a pack is stored again, or is reported as missing
	for _, name := range names {
		if stem, ok := strings.CutSuffix(packsDir+"/"+name, ".idx"); ok {
			s.openPack(stem)
		}
	}
	return s.packs
}

func (s *store) openPack(stem string) {
	index, err := s.open(stem + ".idx")
	if err != nil {
		return
	}
	s.opened = append(s.opened, index)
	data, err := s.open(stem + ".pack")
	if err != nil {
		return
	}
	s.opened = append(s.opened, data)
	if pack, err := git.OpenPack(index, data); err == nil {
		s.packs[stem] = pack
	}
}

func (s *store) closePacks() {
	s.packsMu.Lock()
	defer s.packsMu.Unlock()
	for _, file := range s.opened {
		file.Close()
	}
	s.packs, s.opened = nil, nil
}

func (s *store) holds(hash string) bool {
	for _, pack := range s.openPacks() {
		if pack.Has(hash) {
			return true
		}
	}
	name := blobName(hash)
	return s.has(looseName(hash)) || s.has(name) || s.has(name+sealedSuffix) || s.has(name+piecesSuffix)
}

// keep stores content under its hash, with the secrets cut out.
func (s *store) keep(hash string, content []byte, hidden secrets, durable bool) error {
	if len(content) > smallestInPieces {
		return storageError(s.keepPieces(hash, content, hidden, durable))
	}
	return storageError(s.keepWhole(hash, content, hidden, durable))
}

func (s *store) keepWhole(hash string, content []byte, hidden secrets, durable bool) error {
	if data := hidden.seal(content); data != nil {
		return s.put(blobName(hash)+sealedSuffix, data, durable)
	}
	return s.put(blobName(hash), content, durable)
}

func isHash(name string) bool {
	return len(name) == len(host.BlobHash(nil)) && !strings.ContainsAny(name, "./\\")
}

// content returns what has the hash, from the first copy that matches it.
// Hint is text that may hold a secret which was cut out.
func (s *store) content(hash string, hidden secrets, hint func() []byte) ([]byte, error) {
	if !isHash(hash) {
		return nil, errMissing
	}
	sources := []func() ([]byte, error){
		func() ([]byte, error) { return read(s, blobName(hash)) },
		func() ([]byte, error) { return s.readLoose(hash) },
		func() ([]byte, error) { return s.readPieces(hash, hidden, hint) },
		func() ([]byte, error) { return s.readSealed(hash, hidden, hint) },
	}
	for _, pack := range s.openPacks() {
		if pack.Has(hash) {
			sources = append(sources, func() ([]byte, error) { return pack.Read(hash) })
		}
	}
	fault := errMissing
	for _, source := range sources {
		data, err := source()
		switch {
		case err == nil && host.BlobHash(data) == hash:
			return data, nil
		case errors.Is(err, mask.ErrSecretUnknown):
			fault = err
		case !disk.IsMissing(err):
			fault = errCorrupt
		}
	}
	return nil, fault
}

func (s *store) readLoose(hash string) ([]byte, error) {
	loose, err := s.open(looseName(hash))
	if err != nil {
		return nil, err
	}
	defer loose.Close()
	return git.ReadLoose(loose)
}

func (s *store) readSealed(hash string, hidden secrets, hint func() []byte) ([]byte, error) {
	data, err := read(s, blobName(hash)+sealedSuffix)
	if err != nil {
		return nil, err
	}
	content, _, err := hidden.open(data, hint)
	return content, err
}
