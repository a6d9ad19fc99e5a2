package consent_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

func TestOnlyAChangeOfAttestationIsRecordedAndAnnounced(t *testing.T) {
	r := newRig(t)
	for i, step := range []struct {
		statement string // "" withdraws
		changes   int
	}{{"", 0}, {"A box at checkout", 1}, {"A box at checkout", 1}, {"مربع عند الدفع", 2}, {"", 3}, {"", 3}, {"A box at checkout", 4}} {
		attested := 0
		if step.statement == "" {
			assert.NoError(t, r.ledger.WithdrawAttestation(t.Context(), "a", "merchant"))
		} else {
			_, err := r.ledger.Attest(t.Context(), "a", step.statement, "merchant")
			assert.NoError(t, err)
			attested = 1
		}
		current, err := r.ledger.Attestation(t.Context(), "a")
		if current.Statement != step.statement || errors.Is(err, shop.ErrNotFound) != (attested == 0) {
			t.Errorf("step %d: got %+v, %v", i, current, err)
		}
		r.wantCounts(t, map[string]int{
			"attestations": step.changes, "inbox_events WHERE kind = 'store.changed'": step.changes,
			"attested('a') WHERE attested": attested, "attested('b') WHERE attested": 0,
			"attestations WHERE position('checkout'::bytea IN sealed_statement) > 0": 0,
		})
	}
}

func TestStatementMustSaySomething(t *testing.T) {
	r := newRig(t)
	for _, statement := range []string{" \n", "\x00", strings.Repeat("ع", consent.MaxStatementRunes+1)} {
		_, err := r.ledger.Attest(t.Context(), "a", statement, "merchant")
		if _, refused := errors.AsType[shop.FieldErrors](err); !refused {
			t.Errorf("%.20q gave %v", statement, err)
		}
	}
	r.wantCounts(t, map[string]int{"attestations": 0})
}
