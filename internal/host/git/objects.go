package git

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"sort"
)

const (
	idSize = sha1.Size
	// These stop a damaged pack from taking all memory or time.
	maxObject = 1 << 30
	maxDeltas = 10_000
)

var errDamaged = errors.New("git's copy of it is damaged")

// ReadLoose returns the content of an object that is stored in a file of its own.
func ReadLoose(file io.Reader) ([]byte, error) {
	data, err := inflate(file)
	if _, content, ok := bytes.Cut(data, []byte{0}); ok && err == nil {
		return content, nil
	}
	return nil, errDamaged
}

func inflate(r io.Reader) ([]byte, error) {
	unpacked, err := zlib.NewReader(r)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(unpacked, maxObject))
}

// A Pack is a pack file and its index. It reads them as it needs, so a large one costs no memory.
type Pack struct {
	index, data io.ReaderAt
	fanout      [256]uint32
}

const fanoutEnd = 8 + 256*4

// OpenPack reads the start of a version 2 pack index.
func OpenPack(index, data io.ReaderAt) (*Pack, error) {
	var head [fanoutEnd]byte
	if _, err := index.ReadAt(head[:], 0); err != nil || string(head[:8]) != "\xfftOc\x00\x00\x00\x02" {
		return nil, errDamaged
	}
	p := &Pack{index: index, data: data}
	for i := range p.fanout {
		p.fanout[i] = binary.BigEndian.Uint32(head[8+4*i:])
	}
	return p, nil
}

// Has reports whether the pack holds an object.
func (p *Pack) Has(id string) bool {
	raw, _ := hex.DecodeString(id) // what is not an id is not found
	_, found := p.find(raw)
	return found
}

// find returns an object's place in the index.
func (p *Pack) find(id []byte) (position int64, found bool) {
	if len(id) != idSize {
		return 0, false
	}
	from, to := int64(0), int64(p.fanout[id[0]])
	if id[0] > 0 {
		from = int64(p.fanout[id[0]-1])
	}
	const window = 256 // ids that are read at once
	var ids [window * idSize]byte
	for to-from > window {
		middle := (from + to) / 2
		if _, err := p.index.ReadAt(ids[:idSize], fanoutEnd+middle*idSize); err != nil {
			return 0, false
		}
		if bytes.Compare(id, ids[:idSize]) < 0 {
			to = middle
		} else {
			from = middle
		}
	}
	count := int(max(0, to-from))
	if _, err := p.index.ReadAt(ids[:count*idSize], fanoutEnd+from*idSize); err != nil {
		return 0, false
	}
	i, found := sort.Find(count, func(i int) int { return bytes.Compare(id, ids[i*idSize:(i+1)*idSize]) })
	return from + int64(i), found
}

func (p *Pack) offset(id []byte) (int64, error) {
	position, found := p.find(id)
	count := int64(p.fanout[255])
	offsets := fanoutEnd + count*(idSize+4)
	var number [8]byte
	if _, err := p.index.ReadAt(number[:4], offsets+position*4); err != nil || !found {
		return 0, errDamaged
	}
	const large = 1 << 31
	offset := int64(binary.BigEndian.Uint32(number[:]))
	if offset < large {
		return offset, nil
	}
	_, err := p.index.ReadAt(number[:], offsets+count*4+(offset-large)*8)
	return int64(binary.BigEndian.Uint64(number[:])), err
}

// Read returns the content of an object. The caller checks it against the id.
func (p *Pack) Read(id string) ([]byte, error) {
	const offsetDelta, idDelta = 6, 7
	raw, _ := hex.DecodeString(id) // as in Has
	at, err := p.offset(raw)
	var deltas [][]byte
	for err == nil && at >= 0 && len(deltas) < maxDeltas {
		r := bufio.NewReader(io.NewSectionReader(p.data, at, 1<<62))
		head, _ := r.Peek(64)
		_, n := binary.Uvarint(head) // the size, whose first byte also holds the kind
		if n <= 0 {
			break
		}
		kind := head[0] >> 4 & 7
		switch kind {
		case offsetDelta:
			distance, length := offsetNumber(head[n:])
			at, n = at-distance, n+length
		case idDelta:
			at, err = p.offset(head[n:min(len(head), n+idSize)])
			n += idSize
		}
		_, _ = r.Discard(n) // a short file fails below
		content, fault := inflate(r)
		if fault != nil {
			break
		}
		if kind != offsetDelta && kind != idDelta {
			for i := len(deltas) - 1; i >= 0 && err == nil; i-- {
				content, err = applyDelta(content, deltas[i])
			}
			return content, err
		}
		deltas = append(deltas, content)
	}
	return nil, errDamaged
}

func applyDelta(base, delta []byte) ([]byte, error) {
	for range 2 { // the sizes of the base and the result
		_, n := binary.Uvarint(delta)
		if n <= 0 {
			return nil, errDamaged
		}
		delta = delta[n:]
	}
	var result []byte
	for len(delta) > 0 && len(result) <= maxObject {
		op := int(delta[0])
		if delta = delta[1:]; op&0x80 == 0 { // that many new bytes follow
			if op > len(delta) {
				return nil, errDamaged
			}
			result, delta = append(result, delta[:op]...), delta[op:]
			continue
		}
		var fields [8]byte // a copy from the base: four bytes of offset and three of size, each present if its bit is set
		for bit := range 7 {
			if op&(1<<bit) != 0 && len(delta) > 0 {
				fields[bit], delta = delta[0], delta[1:]
			}
		}
		from, size := int64(binary.LittleEndian.Uint32(fields[:])), int64(binary.LittleEndian.Uint32(fields[4:]))
		if size == 0 {
			size = 1 << 16
		}
		if from+size > int64(len(base)) {
			return nil, errDamaged
		}
		result = append(result, base[from:from+size]...)
	}
	return result, nil
}

// offsetNumber reads git's variable-length number for distances. It returns a length of 0 if there is none.
func offsetNumber[Bytes string | []byte](data Bytes) (value int64, length int) {
	for i := range min(len(data), 8) {
		value |= int64(data[i] & 0x7F)
		if data[i]&0x80 == 0 {
			return value, i + 1
		}
		value = (value + 1) << 7
	}
	return 0, 0
}
