package mask

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// Sealed is content with its secrets cut out. It can be made whole only by someone who has those secrets.
type Sealed struct {
	Data  []byte `json:"data,omitempty"`
	Holes []Hole `json:"holes,omitempty"`
}

// A Hole is where a secret stood.
type Hole struct {
	At   int    `json:"at"` // in Data
	Size int    `json:"size"`
	Sum  string `json:"sum"`
}

// ErrSecretUnknown means that sealed content cannot be made whole.
var ErrSecretUnknown = errors.New("it held a key or password, which was not stored and is not known now: set that key again")

var errDamaged = errors.New("the stored copy is damaged")

// spellings returns the bytes that stand for the secrets in UTF-8, in either kind of UTF-16, and in a string of JSON.
func spellings(secrets []string) (all [][]byte) {
	for _, secret := range secrets {
		all = append(all, []byte(secret), []byte(strings.Join(strings.Split(secret, ""), "\x00")))
		quoted, _ := json.Marshal(secret) // a string always encodes
		if escaped := quoted[1 : len(quoted)-1]; string(escaped) != secret {
			all = append(all, escaped)
		}
	}
	return all
}

func checksum(secret []byte) string {
	sum := sha256.Sum256(secret)
	return hex.EncodeToString(sum[:16])
}

// Seal cuts the secrets out of content.
func Seal(content []byte, secrets []string) Sealed {
	var spans [][2]int
	for _, secret := range spellings(secrets) {
		for from := 0; len(secret) > 0; {
			i := bytes.Index(content[from:], secret)
			if i < 0 {
				break
			}
			spans, from = append(spans, [2]int{from + i, from + i + len(secret)}), from+i+len(secret)
		}
	}
	if len(spans) == 0 {
		return Sealed{Data: content}
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return slices.Compare([]int{a[0], b[1]}, []int{b[0], a[1]}) }) // the longest first
	var sealed Sealed
	done := 0
	for _, span := range spans {
		if span[0] >= done {
			sealed.Data = append(sealed.Data, content[done:span[0]]...)
			sealed.Holes = append(sealed.Holes, Hole{len(sealed.Data), span[1] - span[0], checksum(content[span[0]:span[1]])})
			done = span[1]
		}
	}
	sealed.Data = append(sealed.Data, content[done:]...)
	return sealed
}

// Open fills the holes from the secrets, or else from hint, which is usually the file as it is now.
func (s Sealed) Open(secrets []string, hint func() []byte) ([]byte, error) {
	if len(s.Holes) == 0 {
		return s.Data, nil
	}
	known := map[string][]byte{}
	for _, secret := range spellings(secrets) {
		known[checksum(secret)] = secret
	}
	var whole []byte
	done := 0
	for _, hole := range s.Holes {
		if hole.At < done || hole.At > len(s.Data) || hole.Size <= 0 {
			return nil, errDamaged
		}
		if known[hole.Sum] == nil {
			known[hole.Sum] = hole.findIn(hint())
		}
		if known[hole.Sum] == nil {
			return nil, ErrSecretUnknown
		}
		whole = append(whole, s.Data[done:hole.At]...)
		whole = append(whole, known[hole.Sum]...)
		done = hole.At
	}
	return append(whole, s.Data[done:]...), nil
}

// findIn tries each place where a word starts.
func (h Hole) findIn(text []byte) []byte {
	for i := 0; i+h.Size <= len(text); i++ {
		if inWord := i > 0 && text[i-1]|0x20 >= 'a' && text[i-1]|0x20 <= 'z'; !inWord && checksum(text[i:i+h.Size]) == h.Sum {
			return text[i : i+h.Size]
		}
	}
	return nil
}
