package shop

// This file declares the problems that several packages raise. Any other is declared in its own package.

// Problems that any field can have.
var (
	ErrRequired     = NewProblem("required", "is required")
	ErrInvalid      = NewProblem1[string]("invalid", "$detail")
	ErrNotAChoice   = NewProblem1[string]("not_a_choice", "must be $choices")
	ErrNotOneOf     = NewProblem1[string]("not_one_of", "must be one of $choices")
	ErrNotAnObject  = NewProblem("not_an_object", "must be an object")
	ErrNotATimeZone = NewProblem("not_a_time_zone", "must be a time zone such as Asia/Riyadh")
	ErrNotAnAmount  = NewProblem("not_an_amount", `must be a decimal amount from zero up, such as "50.00"`)
	ErrNotACurrency = NewProblem("not_a_currency", "is not a currency code such as SAR")
)

// Problems with numbers and dates.
var (
	ErrNotAWholeNumber = NewProblem("not_a_whole_number", "must be a whole number")
	ErrOutOfRange      = NewProblem2[int, int]("out_of_range", "must be from $min to $max")
	ErrNotADate        = NewProblem1[string]("not_a_date", `must be a date such as "$example"`)
)

// Problems with text.
var (
	ErrTooLong      = NewProblem1[int]("too_long", "must be at most $max characters")
	ErrNotShortText = NewProblem1[int]("not_short_text", "must be text of at most $max characters")
	ErrNotShortLine = NewProblem1[int]("not_short_line", "must be one line of at most $max characters")
)

// Problems with addresses and accounts.
var (
	ErrNotAPhone       = NewProblem("not_a_phone", "not a phone number")
	ErrNotAnEmail      = NewProblem("not_an_email", "not an email address")
	ErrLandline        = NewProblem("landline", "is a landline, which takes no SMS or WhatsApp message")
	ErrNotAMetaID      = NewProblem("not_a_meta_id", "must be the id that Meta shows, in digits")
	ErrCustomerOrPhone = NewProblem("customer_or_phone", "give either a customer or a phone")
)
