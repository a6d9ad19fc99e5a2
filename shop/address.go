package shop

import (
	"log/slog"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"github.com/nyaruka/phonenumbers"
)

// Address is a normalised phone number (E.164) or email address (lower case).
type Address string

const (
	maxPhoneBytes = 100
	maxEmailBytes = 254
	homeRegion    = "SA"

	// A number without a + is tried as a foreign one only if it has this many digits. A shorter one is more likely a
	// mistyped Saudi number.
	minBareForeignDigits = 11
)

// ParseAddress normalises an address of the kind that the channel uses.
func ParseAddress(channel Channel, text string) (Address, error) {
	if channel == Email {
		return ParseEmail(text)
	}
	return ParsePhone(text)
}

// ParseAnyAddress normalises a phone number or an email address, whichever the text is.
func ParseAnyAddress(text string) (Address, error) {
	if strings.Contains(text, "@") {
		return ParseEmail(text)
	}
	return ParsePhone(text)
}

// ParsePhone normalises a number however it was typed. A number without a
// country code is Saudi.
func ParsePhone(text string) (Address, error) {
	text = strings.Map(dropInvisible, text)
	// Letters and stars are refused here, because the library would turn letters into keypad digits and skip the stars of
	// a masked number.
	if len(text) > maxPhoneBytes || strings.ContainsFunc(text, invalidInPhone) {
		return "", ErrNotAPhone
	}
	text = strings.Join(strings.Fields(text), "")
	spellings := []string{text}
	if len(phonenumbers.NormalizeDigitsOnly(text)) >= minBareForeignDigits {
		spellings = append(spellings, "+"+text)
	}
	for _, spelling := range spellings {
		number, err := phonenumbers.Parse(spelling, homeRegion)
		if err == nil && phonenumbers.IsValidNumber(number) {
			return Address(phonenumbers.Format(number, phonenumbers.E164)), nil
		}
	}
	return "", ErrNotAPhone
}

// ParseEmail normalises a bare address such as "Sara@Example.com".
func ParseEmail(text string) (Address, error) {
	text = strings.ToLower(strings.TrimSpace(strings.Map(dropInvisible, text)))
	if len(text) > maxEmailBytes || strings.ContainsFunc(text, invalidInEmail) {
		return "", ErrNotAnEmail
	}
	parsed, err := mail.ParseAddress(text)
	if err != nil || parsed.Address != text || !strings.Contains(Address(text).Domain(), ".") {
		return "", ErrNotAnEmail
	}
	return Address(text), nil
}

// Domain returns what follows the @ of an email address, and "" for a phone.
func (a Address) Domain() string {
	_, domain, _ := strings.Cut(string(a), "@")
	return domain
}

// Landline reports whether the address is a phone number that cannot receive an SMS or a WhatsApp message: a fixed line
// or a service number. It reports false in countries whose fixed and mobile numbers look alike.
func (a Address) Landline() bool {
	number, isPhone := a.phoneNumber()
	return isPhone && isLandline(number)
}

func (a Address) phoneNumber() (number *phonenumbers.PhoneNumber, isPhone bool) {
	if !strings.HasPrefix(string(a), "+") || a.Domain() != "" {
		return nil, false
	}
	number, err := phonenumbers.Parse(string(a), homeRegion)
	return number, err == nil
}

func isLandline(number *phonenumbers.PhoneNumber) bool {
	return slices.Contains([]phonenumbers.PhoneNumberType{
		phonenumbers.FIXED_LINE, phonenumbers.TOLL_FREE, phonenumbers.PREMIUM_RATE, phonenumbers.SHARED_COST, phonenumbers.UAN,
	}, phonenumbers.GetNumberType(number))
}

// Masked shows enough of the address to tell it from others, and too little to use it.
func (a Address) Masked() string {
	const dots, phoneStart, phoneEnd = "•••", 4, 2
	if local, domain, isEmail := strings.Cut(string(a), "@"); isEmail {
		return string([]rune(local)[:min(1, len(local))]) + dots + "@" + domain
	}
	if len(a) <= phoneStart+phoneEnd {
		return ""
	}
	return string(a[:phoneStart] + dots + a[len(a)-phoneEnd:])
}

// LogValue keeps addresses out of logs.
func (Address) LogValue() slog.Value { return slog.StringValue("[address]") }

// dropInvisible removes the direction marks that copying from Arabic text leaves.
func dropInvisible(r rune) rune {
	if unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}

func invalidInPhone(r rune) bool {
	return !unicode.IsDigit(r) && !unicode.IsSpace(r) && !unicode.Is(unicode.Pd, r) && !strings.ContainsRune("+().", r)
}

// invalidInEmail finds what the mail package allows and no shopper's address
// holds: masking stars and bullets, an IP address in brackets, broken UTF-8.
func invalidInEmail(r rune) bool {
	return r == '*' || r == '[' || r > unicode.MaxASCII && !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit)
}
