package salla

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// maxCanonicalDepth bounds the work on a deeply nested body, since each level is scanned once more. Salla sends nothing
// this deep, and anything deeper is hashed as it is written.
const maxCanonicalDepth = 16

// key identifies an event. Salla gives events no id and dates them to the
// second, so only the data tells a repeat from a second real event.
//
// Keys are stored: a change in how they are made forgets every event seen so far.
func (e envelope) key() [sha256.Size]byte {
	stamp := e.stamp.Raw
	if !e.at.IsZero() {
		stamp = e.at.Format(time.RFC3339Nano)
	}
	buf := appendCanonical(make([]byte, 0, len(e.data.Raw)), e.data, 0)
	digest := sha256.Sum256(buf)

	buf = buf[:0]
	for _, part := range []string{string(e.store), e.name, scalar(e.resource.Get("id")), stamp} {
		buf = appendPart(buf, 's', part)
	}
	return sha256.Sum256(append(buf, digest[:]...))
}

// rawKey identifies a body that is not an event.
func rawKey(body []byte) [sha256.Size]byte {
	return sha256.Sum256(append([]byte("raw:"), body...))
}

// appendCanonical appends an unambiguous form of v that does not depend on key
// order, spacing or escapes. Numbers keep their digits.
func appendCanonical(buf []byte, v gjson.Result, depth int) []byte {
	switch {
	case v.Type == gjson.String:
		return appendPart(buf, 's', v.Str)
	case v.Type != gjson.JSON, depth == maxCanonicalDepth:
		return appendPart(buf, 'r', v.Raw)
	case v.IsArray():
		buf = append(buf, '[')
		for element := range v.Values() {
			buf = appendCanonical(buf, element, depth+1)
		}
		return append(buf, ']')
	default:
		return appendObject(buf, v, depth)
	}
}

func appendObject(buf []byte, object gjson.Result, depth int) []byte {
	type member struct {
		name  string
		value gjson.Result
	}
	members := make([]member, 0, 16)
	for name, value := range object.ForEach {
		members = append(members, member{name.Str, value})
	}
	slices.SortStableFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })

	buf = append(buf, '{')
	for _, m := range members {
		buf = appendCanonical(appendPart(buf, 's', m.name), m.value, depth+1)
	}
	return append(buf, '}')
}

func appendPart(buf []byte, tag byte, text string) []byte {
	return append(binary.AppendUvarint(append(buf, tag), uint64(len(text))), text...)
}
