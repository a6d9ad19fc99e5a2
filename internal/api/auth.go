package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
)

// actor is who the records say made a call. The admin token is the only way in.
const actor = "admin"

// RequireToken answers 401 unless the request bears one of the tokens. An empty
// token matches nothing.
func RequireToken(next http.Handler, tokens ...string) http.Handler {
	// Digests are compared, so that the time taken does not tell a token's length.
	var digests [][sha256.Size]byte
	for _, token := range tokens {
		if token != "" {
			digests = append(digests, sha256.Sum256([]byte(token)))
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given, matches := sha256.Sum256([]byte(bearerToken(r))), 0
		for _, digest := range digests {
			matches |= subtle.ConstantTimeCompare(given[:], digest[:])
		}
		if matches == 0 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeProblem(w, http.StatusUnauthorized, "the Authorization header must hold a valid bearer token")
			return
		}
		next.ServeHTTP(w, r)
	})
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
