package httpapi

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
)

const maxReplyBytes = 1 << 20

// Reply is what an API answered.
type Reply struct {
	Status     int
	Body       gjson.Result // empty unless it came whole, within the limit, and is JSON
	RetryAfter time.Duration
}

// OK reports whether the status is one of success.
func (r *Reply) OK() bool { return r.Status == http.StatusOK || r.Status == http.StatusCreated }

// Refused reports whether the status says that the request was not carried out. After a timeout (408) or a conflict
// (409) it may have been. A proxy can give these statuses too, so a caller must also find the service's own error body.
func (r *Reply) Refused() bool {
	return r.Status/100 == 4 && r.Status != http.StatusRequestTimeout && r.Status != http.StatusConflict
}

// Cause describes a reply by its status alone, for use in a result's code.
func (r *Reply) Cause() string {
	if r.OK() {
		return "unreadable reply"
	}
	return strconv.Itoa(r.Status)
}

func read(response *http.Response) *Reply {
	reply := &Reply{Status: response.StatusCode, RetryAfter: retryAfter(response.Header.Get("Retry-After"))}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReplyBytes))
	if err == nil && json.Valid(body) {
		reply.Body = gjson.ParseBytes(body)
	}
	return reply
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}
