package policy

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/awda/awda/internal/base/bodylimit"
)

// maxDocumentBytes bounds a document both as it is given and as it is stored.
const maxDocumentBytes = 512 << 10

// Parse reads a document strictly. A field that is omitted or null takes its
// value from Default, or from the steps if it is a limit that follows them. The
// error is a shop.FieldErrors, which names each bad field by its path, and the whole as "document".
func Parse(data []byte) (Document, error) {
	p := problems{stated: map[path]bool{}}
	d := p.parse(data)
	if len(p.found) > 0 {
		return Document{}, p.found
	}
	return d, nil
}

func (p *problems) parse(data []byte) Document {
	if len(data) > maxDocumentBytes {
		p.add(root, errDocumentTooLarge(maxDocumentBytes))
		return Document{}
	}
	if !utf8.Valid(data) {
		p.add(root, errNotUTF8)
		return Document{}
	}
	if exceeded, ok := errors.AsType[*bodylimit.Error](bodylimit.Input().Check(data)); ok {
		p.add(path(exceeded.Path), exceeded.Problem)
		return Document{}
	}
	var raw json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil {
		p.add(root, errNotJSON(err.Error()))
		return Document{}
	}

	d := Default()
	p.decode(root, raw, reflect.ValueOf(&d).Elem())
	for i, domain := range d.Exclude.EmailDomains {
		d.Exclude.EmailDomains[i] = strings.ToLower(domain)
	}
	d.fillLimits(p.stated)
	p.checkDocument(&d)
	d.dropTermsOfOwnCodes()
	if stored, _ := json.Marshal(d); len(stored) > maxDocumentBytes {
		p.add(root, errExpandedTooLarge(maxDocumentBytes))
	}
	return d
}
