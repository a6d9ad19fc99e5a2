package api

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/awda/awda/internal/base/idempotency"
	"github.com/awda/awda/internal/consent/importfile"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/web/view"
	"github.com/awda/awda/shop"
)

const (
	idempotencyHeader = "Idempotency-Key"
	maxKeyRunes       = 255
)

// acceptIdempotencyKey lets a POST take an Idempotency-Key if it is audited, which means that it changes something.
// Exports are left out: they are audited but change nothing, and their replies hold personal data that must not be
// stored.
func (s *server) acceptIdempotencyKey(op *huma.Operation) {
	if op.Method != http.MethodPost || !access.Operation(op.OperationID).Audited() || strings.HasPrefix(op.OperationID, "export-") {
		return
	}
	op.Middlewares = append(slices.Clip(op.Middlewares), s.idempotent)
	op.Parameters = append(op.Parameters, &huma.Param{
		Name: idempotencyHeader, In: "header", Schema: &huma.Schema{Type: huma.TypeString, MaxLength: new(maxKeyRunes)},
		Description: "For 24 hours, the same request under this key gets the first one's reply and does nothing.",
	})
}

// idempotent runs a request only if its key is new. A repeat gets the stored reply.
func (s *server) idempotent(ctx huma.Context, next func(huma.Context)) {
	key := idempotency.Key{Store: storeOf(ctx.Context()).ID, Actor: actorOf(ctx.Context()), Text: ctx.Header(idempotencyHeader)}
	if key.Text == "" {
		next(ctx)
		return
	}
	// The request runs to its end even if the client disconnects, because that client is likely to repeat it and needs the
	// reply.
	lasting := context.WithoutCancel(ctx.Context())
	r, w := humachi.Unwrap(ctx)
	r = r.WithContext(lasting)
	request := hashRequest(r)
	if !shop.IsText(key.Text, maxKeyRunes) {
		s.refuseKey(ctx, shop.ErrNotShortText(maxKeyRunes))
		return
	}
	switch free, first, err := s.Idempotency.Claim(lasting, key); {
	case err != nil:
		skipAudit(lasting)
		s.refuse(ctx, err)
	case free:
		var body bytes.Buffer
		recorder := middleware.NewWrapResponseWriter(w, r.ProtoMajor)
		recorder.Tee(&body)
		next(humachi.NewContext(ctx.Operation(), r, recorder))
		reply := idempotency.Reply{Status: recorder.Status(), ContentType: w.Header().Get("Content-Type"), Body: body.Bytes()}
		s.finishKey(lasting, key, request, reply)
	case first == nil:
		ctx.SetHeader("Retry-After", "1")
		s.refuse(ctx, view.ErrKeyInUse)
	case !bytes.Equal(first.Request, request.sum()):
		s.refuseKey(ctx, errIdempotencyKeyReused)
	default:
		skipAudit(lasting)
		ctx.SetHeader("Idempotent-Replayed", "true")
		if first.ContentType != "" {
			ctx.SetHeader("Content-Type", first.ContentType)
		}
		ctx.SetStatus(first.Status)
		_, _ = w.Write(first.Body) // a failure means that the client has gone
	}
}

func (s *server) refuseKey(ctx huma.Context, problem *shop.Problem) {
	s.refuse(ctx, shop.Refuse("header."+idempotencyHeader, problem))
}

// finishKey stores the reply of a success, and frees the key of a request that certainly did nothing. After an internal
// error the key stays claimed, because the error may have come after the commit.
func (s *server) finishKey(ctx context.Context, key idempotency.Key, request *requestHash, reply idempotency.Reply) {
	var err error
	switch {
	case reply.Status < http.StatusMultipleChoices:
		reply.Request = request.sum()
		err = s.Idempotency.Remember(ctx, key, reply)
	case reply.Status < http.StatusInternalServerError, reply.Status == http.StatusBadGateway, request.broken:
		skipAudit(ctx)
		err = s.Idempotency.Release(ctx, key)
	}
	if err != nil {
		s.Logger.Warn("an Idempotency-Key stays claimed without a reply", "store", key.Store, "error", err)
	}
}

// requestHash hashes a request while its body is read, since an import is too large to hold.
type requestHash struct {
	io.ReadCloser
	hash   hash.Hash
	ended  bool
	broken bool // the body did not arrive whole
}

func hashRequest(r *http.Request) *requestHash {
	d := &requestHash{ReadCloser: r.Body, hash: sha256.New()}
	fmt.Fprintln(d.hash, r.URL.RequestURI())
	r.Body = d
	return d
}

func (d *requestHash) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	d.hash.Write(p[:n])
	d.ended, d.broken = err != nil, d.broken || err != nil && !errors.Is(err, io.EOF)
	return n, err
}

func (d *requestHash) sum() []byte {
	if !d.ended {
		_, _ = io.CopyN(io.Discard, d, importfile.MaxBytes) // a body that is cut short hashes differently anyway
	}
	return d.hash.Sum(nil)
}
