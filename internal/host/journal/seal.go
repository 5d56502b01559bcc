package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/mask"
)

// This file keeps secrets out of the store.

// sealedForName is an item that lists the fingerprints of the secrets that the store is known not to hold.
const sealedForName = "sealed-for"

// A sealed is the stored form of an item that holds secrets.
type sealed struct {
	mask.Sealed
	// Encrypted holds those of them that are the workspace's. The controller's keys are not stored in any form.
	Encrypted []byte `json:"encrypted,omitempty"`
}

// secrets are what must be cut out of the store.
type secrets struct {
	vault vault
	// keys are the controller's. own gives the workspace's, which may take a look through it.
	keys []string
	own  func() *ownSecrets
}

type ownSecrets struct {
	masker *mask.Masker
	texts  []string
	finder *mask.Finder // of the texts and of keys
	keys   []string
}

func (j *Journal) secrets(rules host.Rules) secrets {
	return secrets{vault: j.vault, keys: rules.Keys, own: sync.OnceValue(func() *ownSecrets {
		masker := j.findSecrets(rules, nil)
		texts := slices.DeleteFunc(masker.Texts(), func(text string) bool { return slices.Contains(rules.Keys, text) })
		if last := j.lastSecrets.Load(); last != nil && slices.Equal(last.texts, texts) && slices.Equal(last.keys, rules.Keys) {
			return last
		}
		own := &ownSecrets{masker, texts, mask.NewFinder(slices.Concat(texts, rules.Keys)), rules.Keys}
		j.lastSecrets.Store(own)
		return own
	})}
}

// seal returns the stored form of content that holds a secret, or nil for any other. Former are the secrets that an
// earlier form had encrypted.
func (s secrets) seal(content []byte, former ...string) []byte {
	found := append(s.own().finder.In(content), former...)
	if len(found) == 0 {
		return nil
	}
	slices.Sort(found)
	found = slices.Compact(found)
	item := sealed{Sealed: mask.Seal(content, found)}
	item.Encrypted = s.vault.encrypt(slices.DeleteFunc(found, func(value string) bool { return slices.Contains(s.keys, value) }))
	data, _ := json.Marshal(item) // bytes and numbers always encode
	return data
}

// open is the reverse of seal. Hint is text that may hold a secret which is no longer known.
func (s secrets) open(data []byte, hint func() []byte) (content []byte, encrypted []string, err error) {
	var item sealed
	if err := json.Unmarshal(data, &item); err != nil {
		return nil, nil, err
	}
	encrypted = s.vault.decrypt(item.Encrypted)
	content, err = item.Open(slices.Concat(s.keys, encrypted), noHint)
	if errors.Is(err, mask.ErrSecretUnknown) {
		content, err = item.Open(slices.Concat(s.keys, encrypted, s.own().texts), hint)
	}
	return content, encrypted, err
}

// forSession returns those to cut out of what a session stores. It has no vault, so it keeps values that could be
// ordinary words: without them, its work could not be made again where the secret files are missing.
func (s secrets) forSession() []string { return slices.Concat(s.keys, s.own().masker.AllValues()) }

func noHint() []byte { return nil }

// sealedMark starts a record or an open transaction that is stored sealed. Those hold text too, such as the patch of a
// rebase under way.
const sealedMark = "sealed\n"

// putText stores a record or an open transaction.
func (j *Journal) putText(name string, text []byte, durable bool) error {
	if data := j.secrets(j.rules).seal(text); data != nil {
		text = append([]byte(sealedMark), data...)
	}
	return storageError(j.store.put(name, text, durable))
}

// readText is the reverse of putText.
func (j *Journal) readText(name string) ([]byte, error) {
	text, err := read(j.store, name)
	if data, isSealed := bytes.CutPrefix(text, []byte(sealedMark)); isSealed {
		text, _, err = j.secrets(j.rules).open(data, noHint)
	}
	return text, err
}

// sealOlder cuts new secrets out of what was stored before they were known, as when a password has moved from the code
// to .env. It reads the whole store, once for each secret. What it cannot do now, it tries again the next time.
func (j *Journal) sealOlder(s secrets) {
	own := s.own()
	if own == j.sealedFor {
		return
	}
	list, _ := read(j.store, sealedForName) // a new store has none
	done := strings.Fields(string(list))
	var known, fresh []string
	for _, text := range own.texts {
		fingerprint := s.vault.fingerprint(text)
		known = append(known, fingerprint)
		if !slices.Contains(done, fingerprint) {
			fresh = append(fresh, text)
		}
	}
	slices.Sort(known)
	if len(fresh) > 0 {
		finder := mask.NewFinder(fresh)
		if j.sealBlobs(s, finder) != nil || j.sealRecords(finder) != nil {
			return
		}
	}
	// A secret that is no longer known leaves the list, as it may be stored from now on.
	if !slices.Equal(known, done) {
		_ = j.store.put(sealedForName, []byte(strings.Join(known, "\n")), false) // without it, the work is done again
	}
	j.sealedFor = own
}

func (j *Journal) sealBlobs(s secrets, fresh *mask.Finder) error {
	names, err := j.store.list(blobsDir)
	if err != nil {
		return err
	}
	for _, name := range names {
		hash, wasSealed := strings.CutSuffix(name, sealedSuffix)
		if !isHash(hash) {
			continue
		}
		content, err := read(j.store, blobName(name))
		var former []string
		if err == nil && wasSealed {
			content, former, err = s.open(content, noHint)
		}
		if err != nil || len(fresh.In(content)) == 0 {
			continue
		}
		if err := j.store.put(blobName(hash)+sealedSuffix, s.seal(content, former...), true); err != nil {
			return err
		}
		j.store.remove(blobName(hash))
	}
	return nil
}

func (j *Journal) sealRecords(fresh *mask.Finder) error {
	for _, s := range []stack{transactions, reverts} {
		entries, err := j.entries(s)
		if err != nil {
			return err
		}
		for _, e := range entries {
			text, err := j.readText(e.name())
			if err != nil || len(fresh.In(text)) == 0 {
				continue
			}
			if err := j.putText(e.name(), text, true); err != nil {
				return err
			}
		}
	}
	return nil
}
