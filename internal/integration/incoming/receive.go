package incoming

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/tidwall/gjson"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/bodylimit"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

const (
	route     = "/webhooks/sources/"
	maxMiB    = 1
	maxEvents = 1000
)

var tokenPattern = regexp.MustCompile(`^[A-Z2-7]{26,64}$`)

// Mount adds the sources' URLs to a router.
func (s Sources) Mount(router chi.Router) { router.Post(route+"{token}", s.receive) }

func (s Sources) receive(w http.ResponseWriter, r *http.Request) {
	from, err := Source{}, shop.ErrNotFound
	if token := chi.URLParam(r, "token"); tokenPattern.MatchString(token) {
		from, err = db.One(r.Context(), s.Pool, s.scan, selectSources+`token = $1`, token)
	}
	switch {
	case errors.Is(err, shop.ErrNotFound):
		http.Error(w, "no source has this URL", http.StatusNotFound)
	case err != nil:
		s.Logger.Error("cannot find a source", "error", err)
		http.Error(w, "the event was not stored; send it again", http.StatusServiceUnavailable)
	default:
		req := &request{from: from, scheme: from.Scheme(), hasher: s.Hasher, now: s.Now()}
		endpoint := inbox.Route{Decoder: DecoderName, Parser: req, MaxMiB: maxMiB, MaxEvents: maxEvents, Limits: bodylimit.Events()}
		s.Inbox.Handler(endpoint).ServeHTTP(w, r)
		s.noteRefusal(r.Context(), req)
	}
}

// noteRefusal records why a request was refused, which helps the merchant to find the right overrides. Anyone can cause
// a refusal, so it writes at most once a second.
func (s Sources) noteRefusal(ctx context.Context, req *request) {
	if req.refusal == "" || req.now.Sub(req.from.RefusedAt) < time.Second {
		return
	}
	_, err := s.Pool.Exec(ctx, `UPDATE sources SET refusal = $3, refused_at = $4 WHERE ctid = (
		SELECT ctid FROM sources WHERE store_id = $1 AND id = $2 FOR UPDATE SKIP LOCKED)`, req.from.store, req.from.ID, req.refusal, req.now)
	if err != nil {
		s.Logger.Warn("cannot note a source's refusal", "store", req.from.store, "source", req.from.ID, "error", err)
	}
}

// request is one request to a source's URL.
type request struct {
	from    Source
	scheme  Scheme
	hasher  shop.Hasher
	now     time.Time
	header  http.Header
	refusal Refusal
}

// Verify implements [inbox.Parser]. The sender's clock is the real one, not business time.
func (req *request) Verify(header http.Header, body []byte) bool {
	req.header, req.refusal = header, req.scheme.refusal(req.from.secret, header, body, time.Now())
	return req.refusal == ""
}

// Split implements [inbox.Parser].
func (req *request) Split(body []byte) (envelopes []inbox.Envelope) {
	if !json.Valid(body) {
		return []inbox.Envelope{req.envelope(event{Problem: sayNotJSON, Raw: body})}
	}
	whole := gjson.ParseBytes(body)
	batch := req.scheme.BatchPath.in(whole)
	if !req.isBatch(whole, batch) {
		return []inbox.Envelope{req.envelope(req.read(whole, req.header))}
	}
	batch.ForEach(func(_, one gjson.Result) bool {
		envelopes = append(envelopes, req.envelope(req.read(one, nil)))
		return len(envelopes) <= maxEvents // one more is enough for the inbox to refuse
	})
	return envelopes
}

// isBatch reports whether the list at the batch path is a list of events. A single event may have a list of its own
// data at the same path.
func (req *request) isBatch(whole, list gjson.Result) bool {
	named := func(e gjson.Result) bool { return req.scheme.TypePath.text(e) != "" }
	if !list.IsArray() || !named(whole) {
		return list.IsArray()
	}
	found := false
	list.ForEach(func(_, one gjson.Result) bool { found = named(one); return !found })
	return found
}

// read maps an event as it arrives, since what it stops must be known before it is acknowledged.
func (req *request) read(raw gjson.Result, header http.Header) event {
	e := event{
		ID:   cmp.Or(header.Get(req.scheme.IDHeader), req.scheme.IDPath.text(raw)),
		Type: cmp.Or(req.scheme.TypePath.text(raw), header.Get(req.scheme.TypeHeader)),
		At:   parsePastTime(req.scheme.TimePath.text(raw), req.now), Raw: []byte(raw.Raw),
	}
	e.Finding = req.from.Mapping.read(e.Type, raw, req.now)
	switch {
	case !raw.IsObject():
		e.Problem = sayNotAnObject
	case e.ID == "":
		e.Problem = sayNoID
	case !isName(e.Type):
		e.Problem = sayNoName
	}
	return e
}

func (req *request) envelope(e event) inbox.Envelope {
	e.Source, e.ReceivedAt = req.from.ID, req.now
	kind, identity := e.Type, "id:"+e.ID
	if !e.Problem.IsZero() {
		kind, identity = "unreadable", "raw:"+string(e.Raw)
	}
	body, _ := json.Marshal(e) // only a time in the far future could fail, and the event has none
	return inbox.Envelope{
		Store: req.from.store, Kind: kind, Body: body, Stops: e.Finding.stops(req.hasher, req.from.store),
		Key: sha256.Sum256(fmt.Appendf(nil, "%s\x00%d\x00%s", DecoderName, e.Source, identity)),
	}
}

// event is an envelope's body.
type event struct {
	shop.Extension `json:"-"`

	Source     ID        `json:"source"`
	ID         string    `json:"id"`
	Type       string    `json:"type"`
	At         time.Time `json:"at,omitzero"` // zero if the sender gave none that can be trusted
	ReceivedAt time.Time `json:"received_at"`
	Finding    Finding   `json:"finding"`
	Raw        []byte    `json:"raw"`

	Problem shop.Explanation `json:"problem,omitzero"`
}

// Decoder reads the sources' events that the inbox has stored.
type Decoder struct{}

// Decode implements [inbox.Decoder].
func (Decoder) Decode(body []byte) (shop.Event, error) {
	var e event
	if err := json.Unmarshal(body, &e); err != nil {
		return nil, err
	}
	if !e.Problem.IsZero() {
		return nil, sayUnreadableEvent(e.Source, e.Problem).AsError()
	}
	return e, nil
}

// Original implements [inbox.Decoder].
func (Decoder) Original(body []byte) []byte {
	var e event
	if json.Unmarshal(body, &e) != nil {
		return body
	}
	return e.Raw
}
