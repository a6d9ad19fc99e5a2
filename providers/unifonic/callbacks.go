package unifonic

import (
	"cmp"
	"regexp"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/notice"
)

var messageIDPattern = regexp.MustCompile(`^[0-9]{1,20}$`)

// Verify passes every callback, because Unifonic signs none.
func (*sender) Verify(providers.Callback) bool { return true }

// Notices takes from a callback only which message to look up. Callbacks are not signed, so their statuses cannot be
// trusted.
func (*sender) Notices(callback providers.Callback) ([]providers.Notice, error) {
	field := notice.Fields(callback.Body)
	reference := cmp.Or(notice.ReferenceIn(callback.URL), notice.Reference(field("CorrelationID")))
	id := messageIDPattern.FindString(field("MessageID"))
	if reference == "" && id == "" {
		return nil, nil
	}
	return []providers.Notice{{
		Kind:      providers.Hint,
		ID:        notice.ID(reference, string(callback.Body)),
		Reference: reference,
		Result:    providers.Result{ProviderID: id},
	}}, nil
}
