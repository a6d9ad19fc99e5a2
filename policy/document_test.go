package policy_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// storedWithoutNewerFields is a version as the database holds it from before
// coupons, conditions, narrowed windows and the guards against bots.
const storedWithoutNewerFields = `{"settle":"15m","min_cart_age":"30m","max_cart_age":"168h","backfill":"0s","recent_order":"24h",
	"min_cart_value":{"AED":"99"},"consent":"explicit","min_gap":"16h",
	"frequency_cap":{"messages":3,"per":"168h"},"sequence_cap":{"sequences":3,"per":"720h"},
	"quiet_hours":[{"from":"20:00","to":"09:00"}],"holdout_percent":0,"exclude":{"products":[],"customers":[],"email_domains":[]},
	"steps":[{"after":"11h","messages":[{"channel":"sms","text":{"ar":"{{cart_link}}"}}]}]}`

func TestAStoredDocumentKeepsItsMeaning(t *testing.T) {
	var d policy.Document
	err := db.Tx(t.Context(), pgtest.Pool(t), func(tx pgx.Tx) error {
		if _, err := tx.Exec(t.Context(), `
			INSERT INTO policies (store_id, version, document, author, note, published_at) VALUES ('a', 1, $1, 'merchant', '', $2)`,
			storedWithoutNewerFields, activity); err != nil {
			return err
		}
		current, err := new(policy.Versions).Current(t.Context(), tx, "a")
		if err == nil {
			d = current.Document
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if d.DailyCap != 0 || d.Flood.Carts != 0 || d.UTM != (policy.UTM{}) || !d.Steps[0].Coupon.IsZero() || d.Needs() != (policy.Needs{}) {
		t.Errorf("a newer feature is on: %+v", d)
	}
	f := readyFacts()
	f.EmailDomain = "storebotmail.joonix.net"
	want := policy.Decision{Verdict: policy.Send, ExpiresAt: at(168), Next: policy.Reminder{
		Step: 1, After: hours(11), Final: true, Channel: shop.SMS, At: at(23), DelayedBy: policy.QuietHours,
	}}
	if got := d.Plan(f, activity); !cmp.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}

	// Publishing what is served switches nothing on either, once its SMS has a way to opt out.
	d.Steps[0].Messages[0].Text.Arabic += " " + optOut
	d.Exclude.Categories, d.Exclude.Groups, d.UnpaidSteps = []shop.CategoryID{}, []shop.GroupID{}, []policy.Step{}
	checkRoundTrip(t, d)
}
