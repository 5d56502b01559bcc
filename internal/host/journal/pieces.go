package journal

import (
	"strings"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/mask"
)

// A large file is stored in pieces, so that a log or a database that changes in every call costs only what changed.
const (
	smallestInPieces = 1 << 20
	shortestPiece    = 64 << 10
	longestPiece     = 1 << 20
)

// nextPiece returns the length of the first piece. A piece ends where its last bytes have a certain hash, and not at
// a fixed size, so an insertion changes only the piece that it falls in.
func nextPiece(content []byte) int {
	const (
		spread  = 0x9E3779B97F4A7C15 // any odd number with well mixed bits
		endBits = 17                 // so a piece ends about 128 kB past the shortest
	)
	content = content[:min(len(content), longestPiece)]
	var rolling uint64
	for i := shortestPiece; i < len(content); i++ {
		rolling = rolling<<1 + (uint64(content[i])+1)*spread // each byte has left the sum after 64 more
		if rolling>>(64-endBits) == 0 {
			return i + 1
		}
	}
	return len(content)
}

// pastSecrets moves the end of a piece on for as long as it would cut a secret in two.
func pastSecrets(content []byte, end int, finder *mask.Finder) int {
	const longestSecret = 16 << 10
	from := max(0, end-longestSecret)
	for place := range finder.Places(content[from:min(len(content), end+2*longestSecret)]) {
		if from+place.From < end {
			end = max(end, from+place.To)
		}
	}
	return end
}

func (s *store) keepPieces(hash string, content []byte, hidden secrets, durable bool) error {
	var list strings.Builder
	for len(content) > 0 {
		piece := content[:pastSecrets(content, nextPiece(content), hidden.own().finder)]
		content = content[len(piece):]
		pieceHash := host.BlobHash(piece)
		list.WriteString(pieceHash + "\n")
		if s.has(blobName(pieceHash)) || s.has(blobName(pieceHash)+sealedSuffix) {
			continue
		}
		if err := s.keepWhole(pieceHash, piece, hidden, durable); err != nil {
			return err
		}
	}
	return s.put(blobName(hash)+piecesSuffix, []byte(list.String()), durable)
}

func (s *store) piecesOf(hash string) ([]string, error) {
	list, err := read(s, blobName(hash)+piecesSuffix)
	return strings.Fields(string(list)), err
}

func (s *store) readPieces(hash string, hidden secrets, hint func() []byte) (content []byte, err error) {
	pieces, err := s.piecesOf(hash)
	if err != nil {
		return nil, err
	}
	for _, pieceHash := range pieces {
		piece, err := read(s, blobName(pieceHash))
		if disk.IsMissing(err) {
			piece, err = s.readSealed(pieceHash, hidden, hint)
		}
		if err != nil {
			return nil, err
		}
		content = append(content, piece...)
	}
	return content, nil
}
