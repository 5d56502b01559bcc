package gateway

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/architect-sdk/architect/agent/internal/jsonlist"
	"github.com/architect-sdk/architect/agent/internal/serving"
)

const (
	keyPrefix   = "arch-"
	longestName = 64
)

// Keys is a file of bearer keys. It holds only their hashes, only its owner can read it,
// and several processes may use it at once.
type Keys struct{ file jsonlist.List[storedKey] }

// A Key describes a key, and does not give it away.
type Key struct {
	Name string `json:"name"`
	// Start is the key's first few characters, to recognise it by.
	Start   string    `json:"start"`
	Created time.Time `json:"created"`
}

type storedKey struct {
	Key
	Hash string `json:"sha256"`
}

// NewKeys returns the keys in the file at path, which is made with the first of them.
func NewKeys(path string) *Keys { return &Keys{jsonlist.List[storedKey]{Path: path, Version: 1}} }

// Create makes a key and returns it. It cannot be had again. Letter case does not tell two names apart.
func (k *Keys) Create(name string) (secret string, err error) {
	if strings.TrimSpace(name) == "" || len(name) > longestName || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return "", fmt.Errorf("a key's name must be 1 to %d printable characters", longestName)
	}
	secret = keyPrefix + strings.ToLower(rand.Text()+rand.Text())
	err = k.file.Update(func(keys []storedKey) ([]storedKey, error) {
		if slices.ContainsFunc(keys, named(name)) {
			return nil, fmt.Errorf("there is a key named %q already: revoke it, or choose another name", name)
		}
		return append(keys, storedKey{Key{name, secret[:len(keyPrefix)+4], time.Now().UTC().Truncate(time.Second)}, hash(secret)}), nil
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// List describes the keys, oldest first.
func (k *Keys) List() ([]Key, error) {
	stored, err := k.file.Read()
	keys := make([]Key, len(stored))
	for i := range stored {
		keys[i] = stored[i].Key
	}
	return keys, err
}

// Revoke deletes the named key. Every request from then on is refused, in any process.
func (k *Keys) Revoke(name string) error {
	return k.file.Update(func(keys []storedKey) ([]storedKey, error) {
		if !slices.ContainsFunc(keys, named(name)) {
			return nil, errors.New("no key has that name") // not quoted, as it may be a key given by mistake
		}
		return slices.DeleteFunc(keys, named(name)), nil
	})
}

// Check is an [Auth] that admits a request whose bearer token is one of the keys. It reads the file each time.
func (k *Keys) Check(r *http.Request) error {
	secret := serving.Bearer(r)
	if !strings.HasPrefix(secret, keyPrefix) {
		return errNoKey
	}
	keys, err := k.file.Read()
	if err != nil {
		return uncheckable{err}
	}
	given := []byte(hash(secret))
	if !slices.ContainsFunc(keys, func(key storedKey) bool { return subtle.ConstantTimeCompare([]byte(key.Hash), given) == 1 }) {
		return errNoKey
	}
	return nil
}

func named(name string) func(storedKey) bool {
	return func(key storedKey) bool { return strings.EqualFold(key.Name, name) }
}

// hash needs no salt or stretching: a key is 256 random bits, not a password.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
