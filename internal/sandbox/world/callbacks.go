package world

import (
	"net/http"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/shop"
)

// CallbackURL returns where a channel's provider calls back.
func (s *Store) CallbackURL(channel shop.Channel) string {
	s.World.Host.Helper()
	type connected struct {
		Channel     shop.Channel
		CallbackURL string `json:"callback_url"`
	}
	for _, c := range Decode[struct{ Channels []connected }](s.World, s.World.Must(http.MethodGet, s.Path("/channels"), "")).Channels {
		if c.Channel == channel && c.CallbackURL != "" {
			return c.CallbackURL
		}
	}
	s.World.Host.Fatalf("%s has no callback URL", channel)
	return ""
}

// PostCallback posts a provider's callback, and returns the status of the answer.
func (w *World) PostCallback(url string, callback fakeproviders.Callback) int {
	w.Host.Helper()
	status, err := callback.Post(w.Host.Context(), w.Client, url)
	w.must(err)
	return status
}

// CallBack posts callbacks, which have to be acknowledged, to a channel's URL.
func (s *Store) CallBack(channel shop.Channel, callbacks ...fakeproviders.Callback) {
	s.World.Host.Helper()
	url := s.CallbackURL(channel)
	for _, callback := range callbacks {
		if status := s.World.PostCallback(url, callback); status != http.StatusOK {
			s.World.Host.Fatalf("a %s callback got %d", channel, status)
		}
	}
}

// DeadLetters returns the kinds of the store's dead letters, oldest first.
func (s *Store) DeadLetters() (kinds []string) {
	s.World.Host.Helper()
	type page struct {
		Letters []struct{ Kind string } `json:"dead_letters"`
	}
	for _, letter := range Decode[page](s.World, s.World.Must(http.MethodGet, s.Path("/dead-letters"), "")).Letters {
		kinds = append(kinds, letter.Kind)
	}
	return kinds
}
