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

	"github.com/awda/awda/internal/base/pack"
	"github.com/awda/awda/shop"
)

const (
	keySize         = 32
	fingerprintSize = 4
	identifierSize  = 16
)

// Keyring seals with its newest key and opens with any. A sealed value is the
// key's fingerprint and then AES-256-GCM, bound to one store. Each key has a
// second fingerprint, which says that the value was packed before it was sealed.
type Keyring struct {
	keys    Keys
	hashKey []byte
}

// Keys are the secret keys, newest first.
type Keys []key

type key struct {
	fingerprint, packedFingerprint []byte
	cipher                         cipher.AEAD
}

// content is what a sealed value holds.
type content struct {
	bytes  []byte
	packed bool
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
		keys[i].packedFingerprint = mac(secret, "fingerprint of packed values")[:fingerprintSize]
	}
	return keys, nil
}

// Seal encrypts a value so that it opens for this store only.
func (k *Keyring) Seal(store shop.StoreID, plain []byte) []byte {
	return k.encrypt(store, content{bytes: plain})
}

// Packing returns a sealer that compresses each value first. The length of such a value says something of what it
// holds, so this sealer is only for values that never leave the database.
func (k *Keyring) Packing(dictionary pack.Dictionary) shop.Sealer {
	return packingSealer{k, dictionary}
}

type packingSealer struct {
	*Keyring
	dictionary pack.Dictionary
}

func (s packingSealer) Seal(store shop.StoreID, plain []byte) []byte {
	if packed := s.dictionary.Pack(plain); len(packed) < len(plain) {
		return s.encrypt(store, content{bytes: packed, packed: true})
	}
	return s.Keyring.Seal(store, plain)
}

// Open returns the value that was sealed for the same store, whether or not it was packed.
func (k *Keyring) Open(store shop.StoreID, sealed []byte) ([]byte, error) {
	c, err := k.decrypt(store, sealed)
	if err != nil || !c.packed {
		return c.bytes, err
	}
	return pack.Unpack(c.bytes)
}

func (k *Keyring) encrypt(store shop.StoreID, c content) []byte {
	newest := k.keys[0]
	fingerprint := newest.fingerprint
	if c.packed {
		fingerprint = newest.packedFingerprint
	}
	sealed := make([]byte, 0, fingerprintSize+len(c.bytes)+newest.cipher.Overhead())
	return newest.cipher.Seal(append(sealed, fingerprint...), nil, c.bytes, c.binding(store))
}

func (k *Keyring) decrypt(store shop.StoreID, sealed []byte) (c content, err error) {
	key, ok := k.keys.keyOf(sealed)
	if !ok {
		return c, errors.New("sealed under a key that AWDA_SECRET_KEY does not list")
	}
	c.packed = bytes.HasPrefix(sealed, key.packedFingerprint)
	c.bytes, err = key.cipher.Open(nil, nil, sealed[fingerprintSize:], c.binding(store))
	return c, err
}

// binding is the data that the cipher authenticates with a value. It covers the packing, so that a value cannot be made
// to open as something else by swapping its fingerprint.
func (c content) binding(store shop.StoreID) []byte {
	if c.packed {
		return []byte(store + "\x00packed")
	}
	return []byte(store)
}

// Hash returns a keyed hash of a value, by which it can be looked up within one store. It
// does not change when the secret keys rotate.
func (k *Keyring) Hash(store shop.StoreID, value string) shop.Identifier {
	sum := mac(k.hashKey, string(store)+"\x00"+value)
	return shop.Identifier(base64.RawURLEncoding.EncodeToString(sum[:identifierSize]))
}

func (keys Keys) keyOf(sealed []byte) (key, bool) {
	for _, k := range keys {
		if bytes.HasPrefix(sealed, k.fingerprint) || bytes.HasPrefix(sealed, k.packedFingerprint) {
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
