package importfile

import (
	"net/mail"
	"regexp"
	"strconv"
	"strings"

	"github.com/awda/awda/internal/consent/words"
	"github.com/awda/awda/shop"
)

const (
	homeDialCode = "966"
	shownDigits  = 6 // of a long number, in a spreadsheet's general format
)

var (
	scientific = regexp.MustCompile(`^\+?(\d)(?:[.,٫](\d+))?[eE](\+?)(\d{1,2})$`)
	// As a spreadsheet shows a number: 966,501,234,567.00
	formatted = regexp.MustCompile(`^(\d{9,}|\d{1,3}(?:[,٬]\d{3}){2,})(?:[.,٫]0{1,2})?$`)
	// This is what 9.66501E+11 becomes once a damaged CSV has been saved as a workbook.
	rounded   = regexp.MustCompile(`^[1-9]\d{5}0{6,}$`)
	ungrouped = strings.NewReplacer(",", "", "٬", "")
	dialCode  = regexp.MustCompile(`^(?:\+|00)?([1-9]\d{0,2})$`)
)

// unwrap removes what exporters add so that a spreadsheet keeps a cell as text.
func unwrap(cell string) string {
	return strings.Trim(strings.TrimPrefix(words.Plain(cell), "="), `'" `)
}

func parseAddress(channel shop.Channel, cell string, workbook bool) (shop.Address, Cause) {
	if channel == shop.Email {
		return parseEmail(unwrap(cell))
	}
	return parsePhone(unwrap(cell), workbook)
}

func parseEmail(text string) (shop.Address, Cause) {
	if strings.HasSuffix(text, ">") {
		if named, err := mail.ParseAddress(text); err == nil {
			text = named.Address
		}
	}
	address, err := shop.ParseEmail(strings.TrimPrefix(text, "mailto:"))
	if err != nil {
		return "", BadEmail
	}
	return address, ""
}

func parsePhone(text string, workbook bool) (shop.Address, Cause) {
	if match := scientific.FindStringSubmatch(text); match != nil {
		digits := match[1] + match[2]
		exponent, _ := strconv.Atoi(match[4]) // two digits at most
		lacking := exponent + 1 - len(digits)
		// Some programs store 966501234500 as 9.665012345E11, which loses
		// nothing. A number that was rounded for display has a plus after the E.
		stored := workbook && match[3] == "" && len(digits) > shownDigits
		if lacking > 0 && !stored {
			return "", Damaged
		}
		text = digits + strings.Repeat("0", max(lacking, 0))
	} else if match := formatted.FindStringSubmatch(text); match != nil {
		text = ungrouped.Replace(match[1])
	}
	if workbook && rounded.MatchString(text) {
		return "", Damaged
	}
	address, err := shop.ParsePhone(text)
	if err != nil {
		return "", BadPhone
	}
	return address, ""
}

// withDialCode keeps a foreign number, whose country is in a column of its own,
// from being taken for a Saudi one.
func withDialCode(phone, code string) string {
	if code == "" {
		return phone
	}
	match, number := dialCode.FindStringSubmatch(unwrap(code)), unwrap(phone)
	if match == nil || match[1] == homeDialCode || strings.HasPrefix(number, "+") || strings.HasPrefix(number, "00") {
		return phone
	}
	if _, err := shop.ParsePhone("+" + number); err == nil && strings.HasPrefix(number, match[1]) || scientific.MatchString(number) {
		return phone
	}
	return "+" + match[1] + number
}
