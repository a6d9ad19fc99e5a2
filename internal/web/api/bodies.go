package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/awda/awda/internal/base/bodylimit"
	"github.com/awda/awda/internal/web/view"
	"github.com/awda/awda/shop"
)

// limitBody reads a JSON body before huma does, and refuses one that holds too much. huma would decode and validate
// every member of a list before it checked the list's length.
func limitBody(ctx huma.Context, next func(huma.Context)) {
	op := ctx.Operation()
	if op.MaxBodyBytes == 0 { // huma gives a limit to every operation whose body it reads
		next(ctx)
		return
	}
	r, w := humachi.Unwrap(ctx)
	_ = ctx.SetReadDeadline(time.Now().Add(op.BodyReadTimeout)) // a failure leaves the server's own
	arriving := http.MaxBytesReader(w, r.Body, op.MaxBodyBytes)
	body, err := io.ReadAll(bodylimit.Input().Reader(arriving))
	if err != nil {
		_, _ = io.Copy(io.Discard, arriving) // many clients read no answer until they have sent it all
		sendProblem(w, showFailure(bodyFailure(ctx.Context(), err)))
		return
	}
	r.Body = io.NopCloser(&net.Buffers{body}) // unlike a bytes.Reader, this frees the body once huma has copied it
	next(ctx)
}

// bodyFailure says why a body was not read to its end.
func bodyFailure(ctx context.Context, err error) view.Failure {
	if exceeded, ok := errors.AsType[*bodylimit.Error](err); ok {
		return view.Classify(ctx, shop.Refuse(cmp.Or(exceeded.Path, "body"), exceeded.Problem))
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return httpFailure(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over %d bytes", tooLarge.Limit))
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return httpFailure(http.StatusRequestTimeout, "the body did not arrive in time")
	}
	return httpFailure(http.StatusBadRequest, "the body did not arrive whole")
}
