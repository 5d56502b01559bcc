package journal

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/gitdb"
)

// The folders of a shelf. Records lie at its top, as ID.json.
const (
	blobsDir     = "content" // files under their ids
	gitDir       = "git"     // git's own files, laid out as in its objects folder
	packsDir     = gitDir + "/pack"
	manifestsDir = "manifests"
	pendingDir   = "pending"
	redoDir      = "redo"

	sealedSuffix = ".sealed"
)

var (
	errMissing = errors.New("the stored copy is missing")
	errCorrupt = errors.New("the stored copy is damaged")
)

// A store keeps content on a shelf, by id.
type store struct {
	shelf

	packsMu sync.Mutex
	packs   map[string]*gitdb.Pack // nil until they are needed
	opened  []io.Closer
}

func blobName(id string) string  { return blobsDir + "/" + id }
func looseName(id string) string { return gitDir + "/" + id[:2] + "/" + id[2:] }

func (s *store) openPacks() map[string]*gitdb.Pack {
	s.packsMu.Lock()
	defer s.packsMu.Unlock()
	if s.packs != nil {
		return s.packs
	}
	s.packs = map[string]*gitdb.Pack{}
	for _, name := range s.list(packsDir) {
		stem, ok := strings.CutSuffix(packsDir+"/"+name, ".idx")
		if !ok {
			continue
		}
		index, err := s.open(stem + ".idx")
		if err != nil {
			continue
		}
		s.opened = append(s.opened, index)
		data, err := s.open(stem + ".pack")
		if err != nil {
			continue
		}
		s.opened = append(s.opened, data)
		if pack, err := gitdb.OpenPack(index, data); err == nil {
			s.packs[stem] = pack
		}
	}
	return s.packs
}

func (s *store) closePacks() {
	s.packsMu.Lock()
	defer s.packsMu.Unlock()
	for _, file := range s.opened {
		file.Close()
	}
	s.packs, s.opened = nil, nil
}

func (s *store) holds(id string) bool {
	for _, pack := range s.openPacks() {
		if pack.Has(id) {
			return true
		}
	}
	return s.has(looseName(id)) || s.has(blobName(id)) || s.has(blobName(id)+sealedSuffix)
}

// keep stores content under its id, with the secrets cut out.
func (s *store) keep(id string, content []byte, secrets []string, durable bool) error {
	sealed := Seal(content, secrets)
	if len(sealed.Holes) == 0 {
		return storageError(s.put(blobName(id), content, durable))
	}
	data, err := json.Marshal(sealed)
	if err == nil {
		err = s.put(blobName(id)+sealedSuffix, data, durable)
	}
	return storageError(err)
}

// content returns what has the id, from the first copy that matches it. Hint is text that may hold a secret which was cut out.
func (s *store) content(id string, secrets []string, hint func() []byte) ([]byte, error) {
	if len(id) != 40 {
		return nil, errMissing
	}
	sources := []func() ([]byte, error){
		func() ([]byte, error) { return read(s, blobName(id)) },
		func() ([]byte, error) {
			loose, err := s.open(looseName(id))
			if err != nil {
				return nil, err
			}
			defer loose.Close()
			return gitdb.ReadLoose(loose)
		},
	}
	for _, pack := range s.openPacks() {
		if pack.Has(id) {
			sources = append(sources, func() ([]byte, error) { return pack.Read(id) })
		}
	}
	fault := errMissing
	for _, source := range sources {
		data, err := source()
		if err == nil && gitdb.BlobID(data) == id {
			return data, nil
		} else if !disk.IsMissing(err) {
			fault = errCorrupt
		}
	}
	data, err := read(s, blobName(id)+sealedSuffix)
	if err != nil {
		return nil, fault
	}
	var sealed Sealed
	if json.Unmarshal(data, &sealed) != nil {
		return nil, errCorrupt
	}
	if data, err = sealed.Open(secrets, hint); err == nil && gitdb.BlobID(data) != id {
		err = errCorrupt
	}
	return data, err
}
