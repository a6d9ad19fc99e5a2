package providertest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Answering returns the origin of a server that has one answer to everything.
func Answering(t *testing.T, status int, body string) string {
	return Serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

// Same requires equal values. It leaves out the ids of notices, which are digests.
func Same[T any](t *testing.T, situation string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(providers.Notice{}, "ID"), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", situation, diff)
	}
}

// Refuses puts each bad JSON value into a good config, and requires that it is refused under its field's
// name. It also requires that a merchant's settings cannot change the fields that only the host may set.
func Refuses[Config, Sender any](t *testing.T, build func(Config) (Sender, error), good Config, bad map[string][]string) {
	t.Helper()
	_, err := build(good)
	assert.NoError(t, err)
	with := func(settings string) Config {
		cfg := good
		assert.NoError(t, json.Unmarshal([]byte(settings), &cfg))
		return cfg
	}
	for field, values := range bad {
		for _, value := range values {
			_, err := build(with(fmt.Sprintf("{%q:%s}", field, value)))
			if problems, _ := errors.AsType[shop.FieldErrors](err); len(problems) != 1 || problems[0].Field != field {
				t.Errorf("%s %s: got %v", field, value, err)
			}
		}
	}
	const hostOnly = `{"origin":"http://127.0.0.1","callbackURL":"http://127.0.0.1","client":{},"trusted":["10.0.0.0/8"]}`
	if cfg := with(hostOnly); !reflect.DeepEqual(cfg, good) {
		t.Errorf("a merchant's settings gave %+v", cfg)
	}
}
