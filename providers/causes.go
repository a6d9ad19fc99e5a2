package providers

import "strings"

// Cause names a fault for which a service has only a sentence and no code. The sentence may hold an address, so it is
// never kept. A result's code ends with the Cause in its place.
type Cause string

// The causes.
const (
	NoBalance          Cause = "no_balance"
	QuotaExceeded      Cause = "quota_exceeded"
	AccountStopped     Cause = "account_stopped"
	APIDisabled        Cause = "api_disabled"
	HostNotListed      Cause = "host_not_listed"
	SenderNotAllowed   Cause = "sender_not_allowed"
	SignInRequired     Cause = "sign_in_required"
	RelayDenied        Cause = "relay_denied"
	CertificateExpired Cause = "certificate_expired"
	CertificateInvalid Cause = "certificate_invalid"
	WrongTLSMode       Cause = "wrong_tls_mode"
	NoGreeting         Cause = "no_greeting"
	NotSubscribed      Cause = "not_subscribed"
	NoBusinessAccount  Cause = "no_business_account"
	Disconnected       Cause = "disconnected"
	WrongBusiness      Cause = "wrong_business_account"

	// After these two the message's step is tried again on the same channel: without its picture, or as its plain template.
	BadPicture Cause = "bad_picture"
	BadShape   Cause = "bad_shape"

	// WindowClosed refuses an answer, because its recipient last wrote too long ago. Neither the account nor the address
	// is at fault.
	WindowClosed Cause = "window_closed"

	// SenderUntried is not a fault. It says that a check passed, but could not test the sender's name or address.
	SenderUntried Cause = "sender_untried"
)

// CauseIn returns the last word of a result's code, which is its Cause if it has one.
func CauseIn(code string) Cause { return Cause(code[strings.LastIndex(code, " ")+1:]) }
