package policy

import "github.com/awda/awda/shop"

// Reading the document.
var (
	errDocumentTooLarge = shop.NewProblem1[int]("document_too_large", "must be at most $max bytes")
	errExpandedTooLarge = shop.NewProblem1[int]("expanded_too_large", "must be at most $max bytes once expanded")
	errNotUTF8          = shop.NewProblem("not_utf8", "must be UTF-8")
	errNotJSON          = shop.NewProblem1[string]("not_json", "must be one JSON object: $cause")
	errUnknownField     = shop.NewProblem("unknown_field", "is not a known field")
	errRepeatedField    = shop.NewProblem("repeated_field", "is given more than once")
	errNotAList         = shop.NewProblem("not_a_list", "must be a list")
	errNotAString       = shop.NewProblem("not_a_string", "must be a string")
	errNotABoolean      = shop.NewProblem("not_a_boolean", "must be true or false")
	errRequiredWith     = shop.NewProblem1[string]("required_with", "is required with $field")
	errNotADuration     = shop.NewProblem("not_a_duration", `must be a duration from "0s" to "2562047h", such as "15m" or "24h"`)
	errNotATimeOfDay    = shop.NewProblem("not_a_time_of_day", `must be a time of day from "00:00" to "23:59"`)
)

// The rules.
var (
	errTooSmall         = shop.NewProblem1[int]("too_small", "must be at least $min")
	errEntryCount       = shop.NewProblem2[int, int]("entry_count", "must have $min to $max entries")
	errAlreadyListed    = shop.NewProblem("already_listed", "is already listed")
	errDailyCapRange    = shop.NewProblem1[int]("daily_cap_range", "must be from 1 to $max messages, or 0 for no cap")
	errFloodCartsRange  = shop.NewProblem1[int]("flood_carts_range", "must be from 2 to $max, or 0 to switch the check off")
	errFloodWindowRange = shop.NewProblem1[Duration]("flood_window_range", "must be more than 0s and at most $max")
	errNotADomain       = shop.NewProblem("not_a_domain", `must be a domain such as "example.com"`)
	errNotAnID          = shop.NewProblem("not_an_id", "must be an id of 1 to 64 ASCII characters, without spaces")
	errRequiredWithTags = shop.NewProblem("required_with_tags", "is required with the other tags")
	errNotATag          = shop.NewProblem1[int]("not_a_tag", "must be at most $max letters, digits, spaces, dots, hyphens and underscores")
	errNoTimeToSend     = shop.NewProblem1[shop.Channel]("no_time_to_send", "must leave some time to send by $channel in an ordinary week")
	errEmptyWindow      = shop.NewProblem("empty_window", "must differ from the window's start; omit both for the whole day")
	errDateRange        = shop.NewProblem("date_range", "must be from the first date up to less than a year after it")
)

// Steps and variants.
var (
	errStepOrder        = shop.NewProblem1[Duration]("step_order", "must not be shorter than the previous step's $previous")
	errMaxBelowMin      = shop.NewProblem("max_below_min", "must not be less than min_value")
	errChannelRepeated  = shop.NewProblem("channel_repeated", "is already used in this step")
	errVariantName      = shop.NewProblem("variant_name", "must be 1 to 40 letters, digits, spaces and hyphens")
	errVariantNameTaken = shop.NewProblem("variant_name_taken", "is the name of another variant")
	errVariantShare     = shop.NewProblem("variant_share", "must leave some people for the policy's own steps")
)

// Coupons.
var (
	errCouponPeriod = shop.NewProblem("coupon_period", `must be more than 0s, such as "720h", when a step has a coupon`)
	errCouponLife   = shop.NewProblem2[Duration, Duration]("coupon_life", "must be from $min to $max")
	errCouponAmount = shop.NewProblem("coupon_amount",
		`must be an amount above zero with up to 9 digits and 3 decimals, such as "25.00"`)
	errRequiredForCoupon  = shop.NewProblem("required_for_coupon", "is required for this kind of coupon")
	errNotForCoupon       = shop.NewProblem1[shop.DiscountKind]("not_for_coupon", "does not apply to a $kind coupon")
	errNeedsCoupon        = shop.NewProblem("needs_coupon", "needs the step to have a coupon")
	errNeedsCouponWording = shop.NewProblem("needs_coupon_wording", "needs a message that has with_coupon")
	errCouponPlaceholder  = shop.NewProblem1[string]("coupon_placeholder", "has $placeholder, which is allowed only in with_coupon")
	errNoCouponCode       = shop.NewProblem1[string]("no_coupon_code", "must show $placeholder")
)

// Wording.
var (
	errNotForChannel      = shop.NewProblem1[shop.Channel]("not_for_channel", "does not apply to $channel")
	errNoLanguage         = shop.NewProblem("no_language", `is required, in "ar" or "en" or both`)
	errRequiredByText     = shop.NewProblem("required_by_text", "is required, because the text has this language")
	errRequiredBySubject  = shop.NewProblem("required_by_subject", "is required, because the subject has this language")
	errBlank              = shop.NewProblem("blank", "must not be blank")
	errNotOneLine         = shop.NewProblem("not_one_line", "must be one line, without tabs")
	errControlCharacter   = shop.NewProblem("control_character", "must not hold control characters")
	errUnknownPlaceholder = shop.NewProblem1[string]("unknown_placeholder", "has the unknown placeholder $placeholder")
	errStrayBrace         = shop.NewProblem("stray_brace", "has a brace outside a placeholder such as {{cart_link}}")
	errNoUnsubscribeLink  = shop.NewProblem1[string]("no_unsubscribe_link",
		"must have $placeholder, since Saudi networks carry no reply to opt out with")
	errTemplateName      = shop.NewProblem("template_name", "must be a template's name: up to 512 lower-case letters, digits and underscores")
	errPlaceholderAtEdge = shop.NewProblem("placeholder_at_edge", "must not begin or end with a placeholder, since WhatsApp refuses that")
	errEndsInPunctuation = shop.NewProblem("ends_in_punctuation",
		"must have words after its last placeholder, since WhatsApp refuses punctuation alone")
	errNoPlainTemplate = shop.NewProblem("no_plain_template", "needs a different template in the same language, for products with no picture")
	errTextAndTemplate = shop.NewProblem("text_and_template", "must be left out when the message has its own text")
)

// Warnings, which do not refuse a document.
var (
	errPromisesStock    = shop.NewProblem("promises_stock", "says that goods or prices are reserved or guaranteed, but a cart holds neither")
	errPromisesDiscount = shop.NewProblem("promises_discount", "speaks of a discount, but is what goes out when no coupon is issued")
	errNoCartLink       = shop.NewProblem1[string]("no_cart_link", "has no $placeholder to lead back to the cart")
	errNoPaymentLink    = shop.NewProblem1[string]("no_payment_link", "has no $placeholder to lead to the payment")
	errOfferInPayment   = shop.NewProblem("offer_in_payment", "speaks of a discount, but a reminder to pay has no coupon")
	errCouponLanguage   = shop.NewProblem1[string]("coupon_language",
		"is not written in $language, so those shoppers get their coupon in the other language")
)

// Warnings of steps and coupons that carts would not get.
var (
	errStepAfterExpiry  = shop.NewProblem("step_after_expiry", "is never sent, because the cart is past max_cart_age by then")
	errStepBelowMinimum = shop.NewProblem("step_below_minimum", "is never sent, because it is only for carts below min_cart_value")
	errStepNotConnected = shop.NewProblem("step_not_connected", "is never sent, because none of its channels is connected")
	errStepWaitsForGap  = shop.NewProblem("step_waits_for_gap", "is closer to the step before than min_gap, so it goes later than written")

	errStepAfterDeadline = shop.NewProblem("step_after_deadline",
		"is not sent for some orders, because their time to pay, usually 48 hours, ends before it can go")

	// errStepHeld is by the rule that holds a step until its cart is too old.
	errStepHeld = map[Reason]struct{ always, sometimes *shop.Problem }{
		MinGap: {
			shop.NewProblem("step_lost_to_gap", "is never sent, because min_gap holds it until the cart is too old"),
			shop.NewProblem("step_at_risk_from_gap", "is not sent for some carts, because min_gap holds it until they are too old"),
		},
		FrequencyCap: {
			shop.NewProblem("step_lost_to_cap", "is never sent, because frequency_cap holds it until the cart is too old"),
			shop.NewProblem("step_at_risk_from_cap", "is not sent for some carts, because frequency_cap holds it until they are too old"),
		},
		QuietHours: {
			shop.NewProblem("step_lost_to_quiet", "is never sent, because quiet hours hold it until the cart is too old"),
			shop.NewProblem("step_at_risk_from_quiet", "is not sent for some carts, because quiet hours hold it until they are too old"),
		},
	}

	errTextRepeated = shop.NewProblem("text_repeated", "has the same text as an earlier step")
	errOtherOffer   = shop.NewProblem("other_offer", "states another discount than the step's coupon gives")

	errCouponNotShown          = shop.NewProblem("coupon_not_shown", "is never offered: no connected channel's message has with_coupon")
	errCouponNotOnFirstChannel = shop.NewProblem("coupon_not_on_first_channel",
		"is not offered by the step's first connected channel, whose message has no with_coupon")
	errCouponAfterAnother = shop.NewProblem("coupon_after_another",
		"is not offered to a shopper who had an earlier step's coupon, because coupon_period allows only one")

	errNightOpen = map[shop.Channel]*shop.Problem{
		shop.WhatsApp: shop.NewProblem("night_open_whatsapp", "let WhatsApp messages go out between midnight and 06:00"),
		shop.SMS:      shop.NewProblem("night_open_sms", "let SMS go out between midnight and 06:00"),
		shop.Email:    shop.NewProblem("night_open_email", "let emails go out between midnight and 06:00"),
	}
)
