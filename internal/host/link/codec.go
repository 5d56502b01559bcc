package link

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"sync"
	"time"
)

// Values are written field by field, in order and without names. JSON would lose the names of files that are not
// UTF-8, and gob lets a few bytes ask for gigabytes of memory.

const (
	maxElements = 4 << 20 // in all the lists of one frame
	maxDepth    = 10_000  // a tree takes three levels for each folder
)

var (
	errorType = reflect.TypeFor[error]()
	timeType  = reflect.TypeFor[time.Time]()
)

// isLocal reports a field that is not sent.
func isLocal(field reflect.StructField) bool {
	return !field.IsExported() || field.Tag.Get("link") == "-"
}

func encode(out []byte, value reflect.Value) []byte {
	switch value.Kind() {
	case reflect.Bool:
		return appendFlag(out, value.Bool())
	case reflect.Int, reflect.Int64:
		return binary.AppendVarint(out, value.Int())
	case reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return binary.AppendUvarint(out, value.Uint())
	case reflect.String:
		return append(binary.AppendUvarint(out, uint64(value.Len())), value.String()...)
	case reflect.Interface:
		err, _ := value.Interface().(error)
		return encode(out, reflect.ValueOf(faultOf(err)))
	case reflect.Pointer:
		if out = appendFlag(out, !value.IsNil()); value.IsNil() {
			return out
		}
		return encode(out, value.Elem())
	case reflect.Slice:
		return encodeSlice(out, value)
	case reflect.Struct:
		return encodeStruct(out, value)
	default:
		panic("link: a " + value.Type().String() + " cannot be sent")
	}
}

func appendFlag(out []byte, flag bool) []byte {
	if flag {
		return append(out, 1)
	}
	return append(out, 0)
}

// encodeSlice writes one more than the length, so that 0 can stand for nil.
func encodeSlice(out []byte, value reflect.Value) []byte {
	if value.IsNil() {
		return append(out, 0)
	}
	out = binary.AppendUvarint(out, uint64(value.Len())+1)
	if value.Type().Elem().Kind() == reflect.Uint8 {
		return append(out, value.Bytes()...)
	}
	for i := range value.Len() {
		out = encode(out, value.Index(i))
	}
	return out
}

func encodeStruct(out []byte, value reflect.Value) []byte {
	if value.Type() == timeType {
		at, _ := value.Interface().(time.Time)
		return binary.AppendVarint(out, at.UnixMicro())
	}
	for _, i := range sentFields(value.Type()) {
		out = encode(out, value.Field(i))
	}
	return out
}

// errNonsense means that the other end does not keep to the protocol.
var errNonsense = errors.New("the other end sent what makes no sense")

// A decoder reads the values of one frame. After a fault it reads only zeros.
type decoder struct {
	rest            []byte
	elements, depth int
	failed          bool
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 || d.failed {
		d.failed = true
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) signed() int64 {
	n := d.number()
	return int64(n>>1) ^ -int64(n&1)
}

func (d *decoder) take(n uint64) (taken []byte) {
	if n > uint64(len(d.rest)) {
		d.failed = true
		return nil
	}
	taken, d.rest = d.rest[:n:n], d.rest[n:]
	return taken
}

func (d *decoder) decode(value reflect.Value) {
	d.depth++
	defer func() { d.depth-- }()
	d.failed = d.failed || d.depth > maxDepth
	switch kind := value.Kind(); {
	case d.failed:
	case kind == reflect.Bool:
		value.SetBool(d.number() != 0)
	case value.CanInt():
		value.SetInt(d.signed())
	case value.CanUint():
		value.SetUint(d.number())
	case kind == reflect.String:
		value.SetString(string(d.take(d.number())))
	case kind == reflect.Interface:
		var f *fault
		d.decode(reflect.ValueOf(&f).Elem())
		if f != nil {
			value.Set(reflect.ValueOf(f.asError()))
		}
	case kind == reflect.Pointer:
		if d.number() != 0 {
			value.Set(reflect.New(value.Type().Elem()))
			d.decode(value.Elem())
		}
	case kind == reflect.Slice:
		d.decodeSlice(value)
	case value.Type() == timeType:
		value.Set(reflect.ValueOf(time.UnixMicro(d.signed()).UTC()))
	default:
		for _, i := range sentFields(value.Type()) {
			d.decode(value.Field(i))
		}
	}
}

func (d *decoder) decodeSlice(value reflect.Value) {
	count := d.number()
	if count == 0 {
		return
	}
	count--
	if value.Type().Elem().Kind() == reflect.Uint8 {
		value.SetBytes(d.take(count))
		return
	}
	if count > uint64(min(len(d.rest), maxElements-d.elements)) { // each takes at least a byte
		d.failed = true
		return
	}
	d.elements += int(count)
	value.Set(reflect.MakeSlice(value.Type(), int(count), int(count)))
	for i := 0; i < int(count) && !d.failed; i++ {
		d.decode(value.Index(i))
	}
}

// fieldsByType holds the result of sentFields.
var fieldsByType sync.Map

// sentFields returns the indexes of a struct's fields that are sent.
func sentFields(t reflect.Type) []int {
	if known, ok := fieldsByType.Load(t); ok {
		return known.([]int) //nolint:forcetypeassert // only this function stores
	}
	var indexes []int
	for i := range t.NumField() {
		if !isLocal(t.Field(i)) {
			indexes = append(indexes, i)
		}
	}
	fieldsByType.Store(t, indexes)
	return indexes
}

// describe writes the form of a type, so that two programs can tell whether they agree on it.
func describe(w io.Writer, t reflect.Type, seen map[reflect.Type]bool) {
	fmt.Fprint(w, t.Kind(), " ")
	switch kind := t.Kind(); {
	case t == errorType:
		describe(w, reflect.TypeFor[fault](), seen)
	case kind == reflect.Pointer, kind == reflect.Slice:
		describe(w, t.Elem(), seen)
	case kind == reflect.Struct && !seen[t]:
		seen[t] = true
		for _, i := range sentFields(t) {
			fmt.Fprint(w, t.Field(i).Name, " ")
			describe(w, t.Field(i).Type, seen)
		}
		fmt.Fprint(w, "end ")
	}
}

// maxFrame is the size in bytes of the largest frame. A session keeps no more of one transaction.
const maxFrame = 600 << 20

func writeFrame(w io.Writer, parts ...[]byte) error {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	if size > maxFrame {
		return fmt.Errorf("%d MB are too much to send to another machine at once", size>>20)
	}
	_, err := w.Write(slices.Concat(append([][]byte{binary.BigEndian.AppendUint32(nil, uint32(size))}, parts...)...))
	return err
}

// readFrame takes memory only as the bytes arrive.
func readFrame(r io.Reader) (*decoder, error) {
	var length [4]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return nil, err
	}
	size := int64(binary.BigEndian.Uint32(length[:]))
	if size > maxFrame {
		return nil, errNonsense
	}
	var frame bytes.Buffer
	frame.Grow(int(min(size, 1<<20)) + bytes.MinRead)
	if _, err := io.CopyN(&frame, r, size); err != nil {
		return nil, err
	}
	return &decoder{rest: frame.Bytes()}, nil
}

func marshal[T any](value T) []byte { return encode(nil, reflect.ValueOf(&value).Elem()) }

// next reads the next value of a frame.
func next[T any](d *decoder) (value T, err error) {
	d.decode(reflect.ValueOf(&value).Elem())
	if d.failed {
		return value, errNonsense
	}
	return value, nil
}
