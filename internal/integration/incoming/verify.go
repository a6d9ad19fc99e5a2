package incoming

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Refusal says why a request got 401.
type Refusal string

// The refusals.
const (
	BadSignature  Refusal = "signature"
	BadTimestamp  Refusal = "timestamp"
	OtherDelivery Refusal = "delivery_id"
)

// key returns the HMAC key that a secret stands for, or nil.
func (s Scheme) key(secret string) []byte {
	if s.SecretEncoding == Base64 {
		return Base64.decode(strings.TrimPrefix(secret, "whsec_"))
	}
	return []byte(secret)
}

func (e Encoding) decode(text string) []byte {
	decode := hex.DecodeString
	if e == Base64 {
		decode = base64.StdEncoding.DecodeString
	}
	if decoded, err := decode(text); err == nil {
		return decoded
	}
	return nil
}

// refusal judges a request, and returns "" for a good one. It reads the body as
// JSON only once its bytes are verified.
func (s Scheme) refusal(secret string, header http.Header, body []byte, now time.Time) Refusal {
	timestamp, signatures := s.readSignatures(header)
	before, after, _ := strings.Cut(s.Signed, "{body}")
	fill := strings.NewReplacer("{timestamp}", timestamp, "{id}", header.Get(s.IDHeader))
	mac := hmac.New(sha256.New, s.key(secret))
	for _, part := range [][]byte{[]byte(fill.Replace(before)), body, []byte(fill.Replace(after))} {
		mac.Write(part)
	}
	sum := mac.Sum(nil)
	if !slices.ContainsFunc(signatures, func(signature []byte) bool { return hmac.Equal(signature, sum) }) {
		return BadSignature
	}
	dated := timestamp != "" || s.TimestampHeader != "" || strings.Contains(s.Signed, "{timestamp}")
	if dated && now.Sub(parseTime(timestamp)).Abs() > time.Duration(s.ToleranceSeconds)*time.Second {
		return BadTimestamp
	}
	inHeader, inBody := header.Get(s.DeliveryHeader), s.DeliveryPath.text(gjson.ParseBytes(body))
	if inHeader != "" && inBody != "" && inHeader != inBody {
		return OtherDelivery
	}
	return ""
}

// readSignatures knows a bare signature, "sha256=…", "t=…,v1=…" and "v1,… v1,…".
func (s Scheme) readSignatures(header http.Header) (timestamp string, signatures [][]byte) {
	for part := range strings.FieldsFuncSeq(header.Get(s.SignatureHeader), func(r rune) bool { return r == ',' || r == ' ' }) {
		if at, ok := strings.CutPrefix(part, "t="); ok {
			timestamp = at
		} else {
			signatures = append(signatures, s.Encoding.decode(strings.TrimPrefix(strings.TrimPrefix(part, "v1="), "sha256=")))
		}
	}
	if s.TimestampHeader != "" {
		timestamp = header.Get(s.TimestampHeader)
	}
	return timestamp, signatures
}
