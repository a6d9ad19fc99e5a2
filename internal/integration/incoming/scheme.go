package incoming

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/awda/awda/shop"
)

// none, as an override, takes a preset's header or path away.
const none = "-"

const maxToleranceSeconds = 24 * 60 * 60

// Encoding is how bytes are written as text.
type Encoding string

// The encodings.
const (
	Hex    Encoding = "hex"
	Base64 Encoding = "base64"
	Plain  Encoding = "text"
)

// Scheme is how a sender signs its requests and lays out their bodies. Among
// overrides, an empty field keeps the preset's value.
type Scheme struct {
	Signed string `json:"signed,omitempty" doc:"What the HMAC-SHA256 is taken of: {body}, with any of {timestamp}, {id} and other text."`

	Encoding       Encoding `json:"encoding,omitempty" doc:"Of the signature: hex or base64."`
	SecretEncoding Encoding `json:"secret_encoding,omitempty" doc:"text, or base64 if the key is what the secret decodes to after whsec_."`

	ToleranceSeconds int `json:"tolerance_seconds,omitempty" doc:"How far a request's timestamp may be from now."`

	SignatureHeader string `json:"signature_header,omitempty"`
	TimestampHeader string `json:"timestamp_header,omitempty" doc:"Without one, the timestamp is the t= part of the signature's header."`
	DeliveryHeader  string `json:"delivery_header,omitempty" doc:"Must equal what is at delivery_path."`
	IDHeader        string `json:"id_header,omitempty" doc:"The id of a lone event, and the {id} that is signed."`
	TypeHeader      string `json:"type_header,omitempty" doc:"The name of a lone event whose body has none."`

	DeliveryPath Path `json:"delivery_path,omitempty" doc:"In the body."`
	BatchPath    Path `json:"batch_path,omitempty" doc:"Of the body's list of events. A body without one is a lone event."`
	IDPath       Path `json:"id_path,omitempty" doc:"In an event."`
	TypePath     Path `json:"type_path,omitempty" doc:"In an event."`
	TimePath     Path `json:"time_path,omitempty" doc:"In an event."`
}

// over returns the base scheme with each field that s sets overridden.
func (s Scheme) over(base Scheme) Scheme {
	return Scheme{
		Signed: cmp.Or(s.Signed, base.Signed), Encoding: cmp.Or(s.Encoding, base.Encoding),
		SecretEncoding: cmp.Or(s.SecretEncoding, base.SecretEncoding), ToleranceSeconds: cmp.Or(s.ToleranceSeconds, base.ToleranceSeconds),
		SignatureHeader: cmp.Or(s.SignatureHeader, base.SignatureHeader),
		TimestampHeader: override(s.TimestampHeader, base.TimestampHeader), DeliveryHeader: override(s.DeliveryHeader, base.DeliveryHeader),
		IDHeader: override(s.IDHeader, base.IDHeader), TypeHeader: override(s.TypeHeader, base.TypeHeader),
		DeliveryPath: override(s.DeliveryPath, base.DeliveryPath), BatchPath: override(s.BatchPath, base.BatchPath),
		IDPath: override(s.IDPath, base.IDPath), TypePath: override(s.TypePath, base.TypePath), TimePath: override(s.TimePath, base.TimePath),
	}
}

func override[T ~string](value, base T) T {
	if value == none {
		return ""
	}
	return cmp.Or(value, base)
}

var (
	headerPattern = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9_-]{0,99})?$`)
	signedPattern = regexp.MustCompile(`^(\{(timestamp|id|body)\}|[^{}\x00]){1,100}$`)
)

// check validates the scheme in force. A preset is always valid, so each problem is given as that of an override.
func (s Scheme) check(p *shop.FieldErrors) {
	require := func(ok bool, field string, problem *shop.Problem) { p.Require(ok, "overrides."+field, problem) }
	require(signedPattern.MatchString(s.Signed) && strings.Count(s.Signed, "{body}") == 1,
		"signed", errSignedText)
	require(s.IDHeader != "" || !strings.Contains(s.Signed, "{id}"), "id_header", shop.ErrRequired)
	require(s.Encoding == Hex || s.Encoding == Base64, "encoding", errSignatureEncoding)
	require(s.SecretEncoding == Plain || s.SecretEncoding == Base64, "secret_encoding", errSecretEncoding)
	require(s.ToleranceSeconds > 0 && s.ToleranceSeconds <= maxToleranceSeconds, "tolerance_seconds", shop.ErrOutOfRange(1, 86400))
	for _, header := range [][2]string{
		{"signature_header", s.SignatureHeader},
		{"timestamp_header", s.TimestampHeader},
		{"delivery_header", s.DeliveryHeader},
		{"id_header", s.IDHeader},
		{"type_header", s.TypeHeader},
	} {
		require(headerPattern.MatchString(header[1]), header[0], errNotAHeaderName)
	}
	checkPaths(p, "overrides.", []namedPath{
		{"delivery_path", s.DeliveryPath},
		{"batch_path", s.BatchPath},
		{"id_path", s.IDPath},
		{"type_path", s.TypePath},
		{"time_path", s.TimePath},
	})
	require(s.IDHeader != "" || s.IDPath != "", "id_path", shop.ErrRequired)
	require(s.TypeHeader != "" || s.TypePath != "", "type_path", shop.ErrRequired)
}
