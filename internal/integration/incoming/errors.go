package incoming

import (
	"errors"
	"fmt"

	"github.com/awda/awda/shop"
)

var (
	errTooManySources    = shop.NewProblem1[int]("too_many_sources", "would be more than the $max sources that a store may have")
	errSourcePreset      = shop.NewProblem("source_preset", "must be taketheme, x-ds, notpanel or standard")
	errSourceSecret      = shop.NewProblem("source_secret", "must be whsec_ and then base64")
	errSignedText        = shop.NewProblem("signed_text", "must hold {body} once, and no placeholder but {timestamp} and {id}")
	errSignatureEncoding = shop.NewProblem("signature_encoding", "must be hex or base64")
	errSecretEncoding    = shop.NewProblem("secret_encoding", "must be text or base64")
	errNotAHeaderName    = shop.NewProblem("not_a_header_name", "must be a header's name")
	errNotAPath          = shop.NewProblem("not_a_path", "must be a path such as data.customer.phone")
	errTooManyRules      = shop.NewProblem1[int]("too_many_rules", "must have at most $max rules")
	errRuleEvent         = shop.NewProblem("rule_event", "must be an event's name")
	errRuleRepeated      = shop.NewProblem("rule_repeated", "has a rule already")
	errRuleAction        = shop.NewProblem("rule_action", "must be order, cancellation, refund, grant or opt_out")
	errRuleChannels      = shop.NewProblem("rule_channels", "must list sms, whatsapp or email for a grant, and for nothing else")
)

var errRuleFindsNobody = map[Action]*shop.Problem{
	Order:  shop.NewProblem("rule_without_buyer", "is required, unless the rule has email or cart"),
	OptOut: shop.NewProblem("rule_without_address", "is required, unless the rule has email"),
	Grant:  shop.NewProblem("rule_without_channel_address", "is required for the channels that the rule grants"),
}

// ErrMappingChanged refuses a mapping that was written over one which is no longer the source's.
var ErrMappingChanged = errors.New("someone has changed the mapping since that revision")

// ErrEventErased reports an event that is still listed, although an erasure has cleared its body.
var ErrEventErased = fmt.Errorf("the event's body is no longer kept: %w", shop.ErrNotFound)
