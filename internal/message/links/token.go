package links

import (
	"crypto/rand"
	"fmt"
	"regexp"

	"github.com/awda/awda/internal/consent/words"
	"github.com/awda/awda/shop"
)

// The paths of the two links, up to their tokens.
const (
	CartRoute        = "/c/"
	UnsubscribeRoute = "/u/"
)

const (
	// Twelve characters hold 71 random bits. None is punctuation, which a phone
	// might leave out of the link.
	tokenLength   = 12
	tokenAlphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

// Token is the secret part of a link.
type Token string

// SampleToken takes the place of a real token in previews and test messages.
const SampleToken Token = "TestMessage0"

// NewToken returns a random token.
func NewToken() Token {
	text := make([]byte, 0, tokenLength)
	for len(text) < tokenLength {
		var random [tokenLength]byte
		_, _ = rand.Read(random[:]) // documented never to fail
		for _, b := range random {
			// Six bits at a time, skipping those past the alphabet, so that no letter is likelier.
			if i := int(b & 63); i < len(tokenAlphabet) && len(text) < tokenLength {
				text = append(text, tokenAlphabet[i])
			}
		}
	}
	return Token(text)
}

var tokenSpelling = regexp.MustCompile(fmt.Sprintf("[%s]{%d}", tokenAlphabet, tokenLength))

// tokenIn finds the token in a link's decoded path, or returns "". Phones and sentences add
// punctuation, direction marks and the next words to a link, so it takes the first
// characters that could be a token and ignores the rest.
func tokenIn(path string) Token { return Token(tokenSpelling.FindString(words.Plain(path))) }

// stored returns the hash under which the token is stored, so that a copy of the database gives nobody a working link.
func (t Token) stored(hasher shop.Hasher) string { return string(hasher.Hash("", "link:"+string(t))) }
