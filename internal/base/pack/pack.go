// Package pack compresses the small texts of which Awda stores several for each cart.
//
// A text of a few hundred bytes hardly repeats itself, but it repeats the other texts of its kind. Each kind therefore
// has a fixed dictionary of its usual words. The format is S2, which takes a microsecond or two for such a text.
package pack

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/s2"
)

// Dictionary is the number of a dictionary. It is stored as the first byte of each value that was packed with it.
type Dictionary byte

// The dictionaries. No number may be one with which a JSON object begins.
const (
	Events    Dictionary = 1
	Messages  Dictionary = 2
	Plans     Dictionary = 3
	Snapshots Dictionary = 4
)

var dictionaries = map[Dictionary]*s2.Dict{
	Events:    s2.MakeDict([]byte(eventWords), nil),
	Messages:  s2.MakeDict([]byte(messageWords), nil),
	Plans:     s2.MakeDict([]byte(planWords), nil),
	Snapshots: s2.MakeDict([]byte(snapshotWords), nil),
}

var errUnknownDictionary = errors.New("packed with an unknown dictionary")

// buffers spare each call the allocation of room for the worst case.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Pack compresses a text.
func (d Dictionary) Pack(text []byte) []byte {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = dictionaries[d].Encode(*buffer, text)
	return append(append(make([]byte, 0, 1+len(*buffer)), byte(d)), *buffer...)
}

// Unpack returns the text that Pack was given.
func Unpack(packed []byte) ([]byte, error) {
	if len(packed) == 0 || dictionaries[Dictionary(packed[0])] == nil {
		return nil, errUnknownDictionary
	}
	text, err := dictionaries[Dictionary(packed[0])].Decode(nil, packed[1:])
	if err != nil {
		return nil, fmt.Errorf("unpack: %w", err)
	}
	return text, nil
}

// JSON is an object that was stored either packed or as it is.
type JSON []byte

// ScanBytes lets pgx read the object from a column of bytes. NULL gives nil.
func (j *JSON) ScanBytes(stored []byte) (err error) {
	if stored == nil || bytes.HasPrefix(stored, []byte("{")) {
		*j = bytes.Clone(stored)
		return nil
	}
	*j, err = Unpack(stored)
	return err
}
