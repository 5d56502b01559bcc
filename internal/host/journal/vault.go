package journal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/architect-sdk/architect/internal/atomicfile"
)

// A vault encrypts the workspace's secrets that were cut out of stored content. With it, undo can bring a file back
// after the secret file has changed or gone. Its key lies apart from the store, so a copy of the store shows no secret.
type vault struct{ key func() []byte }

const keySize = 32

// newVault returns one whose key is in a file, which is made at first need. With no such file, the key lasts as long as
// the process. Later ones then need the secrets themselves.
func newVault(file string) vault {
	return vault{sync.OnceValue(func() []byte {
		key := make([]byte, keySize)
		rand.Read(key)
		if file == "" {
			return key
		}
		stored, err := os.ReadFile(file)
		if errors.Is(err, os.ErrNotExist) {
			storeKey(file, key)
			stored, _ = os.ReadFile(file) // it may be another process's, or there may still be none
		}
		if len(stored) == keySize {
			return stored
		}
		return key
	})}
}

// storeKey makes the file, whole, unless another process has just done so.
func storeKey(file string, key []byte) {
	draft := filepath.Join(filepath.Dir(file), rand.Text()+".tmp")
	if atomicfile.Write(draft, key) == nil {
		_ = os.Link(draft, file)
		_ = os.Remove(draft)
	}
}

// derive returns a hash that tells nothing of the text to someone who lacks the key.
func (v vault) derive(purpose, text string) []byte {
	hash := hmac.New(sha256.New, v.key())
	hash.Write([]byte(purpose + ":" + text))
	return hash.Sum(nil)
}

// fingerprint names a secret without giving it away.
func (v vault) fingerprint(value string) string {
	return hex.EncodeToString(v.derive("fingerprint", value)[:12])
}

func (v vault) cipher() cipher.AEAD {
	block, _ := aes.NewCipher(v.derive("encryption", "")) // a SHA-256 sum has the size of a key
	aead, _ := cipher.NewGCMWithRandomNonce(block)        // it takes any AES
	return aead
}

func (v vault) encrypt(values []string) []byte {
	if len(values) == 0 {
		return nil
	}
	raw := make([][]byte, len(values)) // as strings, JSON would change those that are not UTF-8
	for i, value := range values {
		raw[i] = []byte(value)
	}
	plain, _ := json.Marshal(raw) // bytes always encode
	return v.cipher().Seal(nil, nil, plain, nil)
}

// decrypt returns nothing if the values were encrypted with another key.
func (v vault) decrypt(encrypted []byte) (values []string) {
	if len(encrypted) == 0 {
		return nil
	}
	var raw [][]byte
	plain, err := v.cipher().Open(nil, nil, encrypted, nil)
	if err != nil || json.Unmarshal(plain, &raw) != nil {
		return nil
	}
	for _, value := range raw {
		values = append(values, string(value))
	}
	return values
}
