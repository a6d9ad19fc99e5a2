package unifonic_test

import (
	"testing"

	"github.com/awda/awda/internal/testkit/providertest"
	"github.com/awda/awda/providers"
)

func FuzzCallbacks(f *testing.F) {
	providertest.FuzzCallbacks(f, providertest.Callbacks{
		Listener: func(t *testing.T) providers.Listener { return senderAt(t, "http://127.0.0.1", nil) },
		Bodies:   []string{"MessageID=42&Status=Delivered", `{"MessageID":42,"CorrelationID":"900000000000000002"}`},
	})
}
