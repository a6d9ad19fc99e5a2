// Package seal encrypts what is stored and hashes what is looked up.
package seal

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/awda/awda/shop"
)

const (
	keySize         = 32
	fingerprintSize = 4
	identifierSize  = 16
)

// Keyring seals with its newest key and opens with any. A sealed value is the
// key's fingerprint and then AES-256-GCM, bound to one store.
type Keyring struct {
	keys    Keys
	hashKey []byte
}

// Keys are the secret keys, newest first.
type Keys []key

type key struct {
	fingerprint []byte
	cipher      cipher.AEAD
}

// NewKey returns a fresh secret key in base64.
func NewKey() string { return base64.StdEncoding.EncodeToString(randomKey()) }

func randomKey() []byte {
	secret := make([]byte, keySize)
	_, _ = rand.Read(secret) // documented never to fail
	return secret
}

// ParseKeys reads secret keys given in base64, newest first.
func ParseKeys(encoded []string) (Keys, error) {
	if len(encoded) == 0 {
		return nil, errors.New("missing; make one with `openssl rand -base64 32`")
	}
	keys := make(Keys, len(encoded))
	for i, text := range encoded {
		secret, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
		if err != nil || len(secret) != keySize {
			return nil, fmt.Errorf("key %d is not the base64 of %d bytes", i+1, keySize)
		}
		block, err := aes.NewCipher(secret)
		if err != nil {
			return nil, err
		}
		if keys[i].cipher, err = cipher.NewGCMWithRandomNonce(block); err != nil {
			return nil, err
		}
		keys[i].fingerprint = mac(secret, "fingerprint")[:fingerprintSize]
	}
	return keys, nil
}

// Seal encrypts a value so that it opens for this store only.
func (k *Keyring) Seal(store shop.StoreID, plain []byte) []byte {
	newest := k.keys[0]
	sealed := make([]byte, 0, fingerprintSize+len(plain)+newest.cipher.Overhead())
	return newest.cipher.Seal(append(sealed, newest.fingerprint...), nil, plain, []byte(store))
}

// Open decrypts what Seal made for the same store.
func (k *Keyring) Open(store shop.StoreID, sealed []byte) ([]byte, error) {
	key, ok := k.keys.keyOf(sealed)
	if !ok {
		return nil, errors.New("sealed under a key that AWDA_SECRET_KEY does not list")
	}
	return key.cipher.Open(nil, nil, sealed[fingerprintSize:], []byte(store))
}

// Hash returns a keyed hash of a value, by which it can be looked up within one store. It
// does not change when the secret keys rotate.
func (k *Keyring) Hash(store shop.StoreID, value string) shop.Identifier {
	sum := mac(k.hashKey, string(store)+"\x00"+value)
	return shop.Identifier(base64.RawURLEncoding.EncodeToString(sum[:identifierSize]))
}

func (keys Keys) keyOf(sealed []byte) (key, bool) {
	for _, k := range keys {
		if bytes.HasPrefix(sealed, k.fingerprint) {
			return k, true
		}
	}
	return key{}, false
}

func mac(secret []byte, text string) []byte {
	h := hmac.New(sha256.New, secret)
	_, _ = h.Write([]byte(text)) // a hash's Write cannot fail
	return h.Sum(nil)
}
