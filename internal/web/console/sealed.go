package console

import (
	"encoding/base64"
	"encoding/json"

	"github.com/awda/awda/shop"
)

// seal makes a value fit for an address, where nobody can read or change it. Addresses end up in logs and in the browser's
// history.
func seal[T any](sealer shop.Sealer, store shop.StoreID, value T) (string, error) {
	plain, err := json.Marshal(value)
	return base64.RawURLEncoding.EncodeToString(sealer.Seal(store, plain)), err
}

// unseal reports false for a text that seal did not make for this store.
func unseal[T any](sealer shop.Sealer, store shop.StoreID, text string) (value T, ok bool) {
	sealed, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(sealed) == 0 {
		return value, false
	}
	plain, err := sealer.Open(store, sealed)
	if err == nil {
		err = json.Unmarshal(plain, &value)
	}
	return value, err == nil
}
