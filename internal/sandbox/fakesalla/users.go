package fakesalla

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

const (
	// AppID is Awda's id in the stand-in's portal.
	AppID = "6789012345"
	// Installer is the user who installs Awda in every shop.
	Installer = "8000000001"

	dashboardTokenLifetime = 5 * time.Minute
)

type visitor struct {
	merchant, user string
	until          time.Time
}

// DashboardToken returns the token that the dashboard gives Awda's frame for one of the staff.
func (s *Shop) DashboardToken(user string) string {
	token := "embedded-" + rand.Text()
	v := visitor{merchant: s.merchant, user: user, until: s.salla.now().Add(dashboardTokenLifetime)}
	if s.quirks().TokenNamesAccount {
		v.merchant = "9" + s.merchant
	}
	s.salla.visitors.Store(token, v)
	return token
}

func (s *Salla) introspect(w http.ResponseWriter, r *http.Request) {
	var body struct{ Token string }
	err := json.NewDecoder(r.Body).Decode(&body)
	found, _ := s.visitors.Load(body.Token)
	v, _ := found.(visitor)
	if err != nil || r.Header.Get("S-Source") != AppID || !s.now().Before(v.until) {
		answerWith(w, http.StatusUnauthorized, `{"status": 401, "success": false, "error": {"code": 0, "message": "Decryption failed"}}`)
		return
	}
	answerWith(w, http.StatusOK, `{"status": 200, "success": true, "data": {"merchant_id": %s, "user_id": %s, "exp": %q}}`,
		v.merchant, v.user, v.until.Format(time.RFC3339))
}

func (s *Salla) userInfo(w http.ResponseWriter, r *http.Request) {
	owner := s.owner(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if owner == nil {
		s.send(w, response{status: http.StatusUnauthorized, body: encode(unauthorized(invalidToken))})
		return
	}
	answerWith(w, http.StatusOK, `{"status": 200, "success": true, "data": {"id": %s, "name": "مالك المتجر", "merchant": {"id": %s}}}`,
		Installer, owner.merchant)
}

func answerWith(w http.ResponseWriter, status int, format string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, format, args...)
}
