package api

import (
	"context"
	"io"
	"mime"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5/middleware"
)

// download streams a file, or a problem if none of it could be written.
func (s *server) download(ctx context.Context, name, mediaType string, write func(io.Writer) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(call huma.Context) {
		r, plain := humachi.Unwrap(call)
		w := middleware.NewWrapResponseWriter(plain, r.ProtoMajor)
		w.Header().Set("Content-Type", mediaType)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		err := write(w)
		if err == nil {
			return
		}
		problem := s.problem(ctx, call.Operation().OperationID, err)
		if w.Status() != 0 {
			panic(http.ErrAbortHandler) // a part of the file must not pass for the whole
		}
		w.Header().Del("Content-Disposition")
		sendProblem(w, problem)
	}}
}
