package shop

import (
	"regexp"
	"slices"
	"strconv"
)

// maxCandidates bounds the work on a text that is full of numbers.
const maxCandidates = 1000

var (
	jsonEscape = regexp.MustCompile(`\\(u[0-9a-fA-F]{4}|[nrt])`)

	// Phone numbers have two patterns, because a space may lie inside one number or between two numbers.
	addressShapes = []*regexp.Regexp{
		regexp.MustCompile(`[\pL\d._%+-]+@[\pL\d.-]+\pL`),
		regexp.MustCompile(`\+?\p{Nd}{8,17}`),
		regexp.MustCompile(`\+?\p{Nd}(?:[ ().-]{0,2}\p{Nd}){7,16}`),
	}
)

// Mentions returns the identifiers of the addresses in a text. If the text has too many to search, it returns Everyone.
func Mentions(h Hasher, store StoreID, text string) (mentions []Identifier) {
	addresses, complete := AddressesIn(text)
	if !complete {
		return []Identifier{Everyone}
	}
	for _, address := range addresses {
		mentions = append(mentions, address.Identifier(h, store))
	}
	return mentions
}

// AddressesIn finds the phone numbers and email addresses in a text of any form, such
// as JSON. It gives up on one that may hold more than a few hundred.
func AddressesIn(text string) (addresses []Address, complete bool) {
	text = jsonEscape.ReplaceAllStringFunc(text, func(escape string) string {
		character, _, _, _ := strconv.UnquoteChar(escape, 0) // half of a surrogate pair is in no address
		return string(character)
	})
	var candidates []string
	for _, shape := range addressShapes {
		candidates = append(candidates, shape.FindAllString(text, maxCandidates+1)...)
	}
	if len(candidates) > maxCandidates {
		return nil, false
	}
	slices.Sort(candidates)
	for _, candidate := range slices.Compact(candidates) {
		if address, err := ParseAnyAddress(candidate); err == nil {
			addresses = append(addresses, address)
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses), true
}
