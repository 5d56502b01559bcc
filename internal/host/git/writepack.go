package git

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"maps"
	"slices"
)

// WritePack returns a pack of small files, which are given by their hashes, and its index. Together they must be under 2 GB.
func WritePack(blobs map[string][]byte) (pack, index []byte) {
	const blobKind, more = 3 << 4, 0x80
	number := binary.BigEndian.AppendUint32
	data := bytes.NewBuffer(number([]byte("PACK\x00\x00\x00\x02"), uint32(len(blobs))))
	deflater, _ := zlib.NewWriterLevel(data, zlib.NoCompression) // the level is valid
	var fanout [256]uint32
	var ids, sums, offsets []byte
	for _, hash := range slices.Sorted(maps.Keys(blobs)) {
		start, size := data.Len(), len(blobs[hash])
		head := []byte{blobKind | byte(size&0xf)}
		if size>>4 > 0 {
			head = binary.AppendUvarint([]byte{head[0] | more}, uint64(size>>4))
		}
		data.Write(head)
		deflater.Reset(data)
		_, _ = deflater.Write(blobs[hash]) // a Buffer cannot fail
		_ = deflater.Close()

		id, _ := hex.DecodeString(hash) // it is a hash
		fanout[id[0]]++
		ids = append(ids, id...)
		sums = number(sums, crc32.ChecksumIEEE(data.Bytes()[start:]))
		offsets = number(offsets, uint32(start))
	}
	packSum := sha1.Sum(data.Bytes())

	index = []byte("\xfftOc\x00\x00\x00\x02")
	var upTo uint32
	for _, count := range fanout {
		upTo += count
		index = number(index, upTo)
	}
	index = slices.Concat(index, ids, sums, offsets, packSum[:])
	indexSum := sha1.Sum(index)
	return append(data.Bytes(), packSum[:]...), append(index, indexSum[:]...)
}
