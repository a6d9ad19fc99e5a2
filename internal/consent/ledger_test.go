package consent_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const phone shop.Address = "+966501234567"

var (
	optedOut     = shop.Consent{OptedOut: true}
	declined     = shop.Consent{Declined: []shop.Channel{shop.SMS}}
	unsubscribed = shop.Consent{Unsubscribed: []shop.Channel{shop.SMS}}
)

func minute(n int) time.Time { return testrig.Start.Add(time.Duration(n) * time.Minute) }

func grant(channel shop.Channel, at time.Time) consent.Record {
	return consent.Record{Address: string(phone), Channel: channel, Status: consent.Granted, At: at}
}

func revoke(at time.Time) consent.Record {
	return consent.Record{Address: string(phone), Channel: shop.SMS, Status: consent.Revoked, At: at}
}

func refusal(status consent.Status, at time.Time) consent.Record {
	return consent.Record{Address: string(phone), Channel: shop.SMS, Status: status, At: at}
}

func granted(channels ...shop.Channel) shop.Consent { return shop.Consent{Granted: channels} }

type rig struct {
	*testrig.Rig
	ledger *consent.Ledger
}

func newRig(tb testing.TB) *rig { return newRigOn(tb, pgtest.Pool(tb), seal.NewKey()) }

func newRigOn(t testing.TB, pool *pgxpool.Pool, encodedKeys ...string) *rig {
	t.Helper()
	r := &rig{Rig: testrig.On(t, pool, encodedKeys...)}
	events := inbox.New(inbox.Config{Pool: pool, Sealer: r.Keyring, Now: r.Now})
	r.ledger = consent.New(consent.Config{
		Pool: pool, LongWork: longwork.New(pool), Inbox: events, Hasher: r.Keyring, Sealer: r.Keyring, Now: r.Now,
	})
	return r
}

func (r *rig) add(t *testing.T, store shop.StoreID, records ...consent.Record) {
	t.Helper()
	assert.NoError(t, r.ledger.Add(t.Context(), store, records, "merchant"))
}

func (r *rig) count(t *testing.T, rows string, args ...any) int {
	t.Helper()
	n, err := db.One(t.Context(), r.Pool, pgx.RowTo[int], `SELECT count(*) FROM `+rows, args...)
	assert.NoError(t, err)
	return n
}

// want checks what is in force, and that the gate sees a stop for an opt-out or a barred channel only.
func (r *rig) want(t *testing.T, store shop.StoreID, address shop.Address, want shop.Consent) {
	t.Helper()
	id := address.Identifier(r.Keyring, store)
	assert.NoError(t, db.Snapshot(t.Context(), r.Pool, func(tx pgx.Tx) error {
		consents, err := r.ledger.InForce(t.Context(), tx, store, []shop.Identifier{id})
		if diff := cmp.Diff(want, consents[id], cmpopts.IgnoreFields(want, "GrantedSince")); diff != "" {
			t.Errorf("in force (-want +got):\n%s", diff)
		}
		return err
	}))
	if stopped := r.count(t, `stops($1, ARRAY[$2])`, store, id) > 0; stopped != want.OptedOut {
		t.Errorf("stopped is %t, want %t", stopped, want.OptedOut)
	}
	for _, channel := range shop.Channels() {
		if barred := r.count(t, `stops($1, ARRAY[$2])`, store, id.On(channel)) > 0; barred != want.Bars(channel) {
			t.Errorf("%s is barred: %t, want %t", channel, barred, want.Bars(channel))
		}
	}
}

func TestPrecedence(t *testing.T) {
	r := newRig(t)
	var undated time.Time
	sms, whatsApp := shop.SMS, shop.WhatsApp
	no, left := refusal(consent.Declined, undated), refusal(consent.Unsubscribed, undated)
	for name, test := range map[string]struct {
		records []consent.Record // added at minutes 0, 1, 2…
		want    shop.Consent
	}{
		"an address is not consent":         {nil, shop.Consent{}},
		"a grant covers its channel":        {[]consent.Record{grant(sms, undated), grant(sms, minute(1))}, granted(sms)},
		"grants add up":                     {[]consent.Record{grant(sms, undated), grant(whatsApp, undated)}, granted(sms, whatsApp)},
		"a revocation covers every channel": {[]consent.Record{grant(whatsApp, minute(0)), revoke(undated)}, optedOut},
		"an undated grant loses":            {[]consent.Record{revoke(minute(-60)), grant(sms, undated)}, optedOut},
		"an earlier grant loses":            {[]consent.Record{revoke(undated), grant(sms, minute(-1))}, optedOut},
		"a simultaneous grant loses":        {[]consent.Record{revoke(undated), grant(sms, minute(0))}, optedOut},
		"a later grant wins for its channel only": {
			[]consent.Record{grant(sms, minute(0)), revoke(undated), grant(whatsApp, minute(2))}, granted(whatsApp),
		},
		"a later grant wins although it came first": {[]consent.Record{grant(sms, minute(0)), revoke(minute(-1))}, granted(sms)},
		"a repeated undated revocation counts anew": {[]consent.Record{revoke(undated), grant(sms, minute(1)), revoke(undated)}, optedOut},
		"a repeated dated revocation does not": {
			[]consent.Record{revoke(minute(0)), grant(sms, minute(1)), revoke(minute(0))}, granted(sms),
		},
		"a grant dated ahead loses to what follows": {[]consent.Record{grant(sms, minute(4)), revoke(undated)}, optedOut},
		"a fast clock does not reorder its records": {[]consent.Record{revoke(minute(4)), grant(sms, minute(3))}, optedOut},

		"a no beats an earlier grant":          {[]consent.Record{grant(sms, undated), no}, declined},
		"a no yields to an undated grant":      {[]consent.Record{no, grant(sms, undated)}, granted(sms)},
		"a no stands against an older grant":   {[]consent.Record{no, grant(sms, minute(-1))}, declined},
		"a no yields to a repeated grant":      {[]consent.Record{grant(sms, undated), no, grant(sms, undated)}, granted(sms)},
		"a repeated no counts anew":            {[]consent.Record{no, grant(sms, undated), no}, declined},
		"unsubscribed beats an undated grant":  {[]consent.Record{left, grant(sms, undated)}, unsubscribed},
		"unsubscribed yields to a dated grant": {[]consent.Record{left, grant(sms, minute(1))}, granted(sms)},
		"a no leaves the other channel alone": {
			[]consent.Record{grant(whatsApp, undated), no, grant(whatsApp, minute(2))},
			shop.Consent{Granted: []shop.Channel{whatsApp}, Declined: declined.Declined},
		},
		"unsubscribed leaves the other channel alone": {
			[]consent.Record{grant(whatsApp, undated), left, grant(whatsApp, minute(2))},
			shop.Consent{Granted: []shop.Channel{whatsApp}, Unsubscribed: unsubscribed.Unsubscribed},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for i, record := range test.records {
				r.SetTime(minute(i))
				r.add(t, shop.StoreID(name), record)
			}
			r.want(t, shop.StoreID(name), phone, test.want)
		})
	}
}

func TestBounceIsNoOptOutAndYieldsToALaterGrant(t *testing.T) {
	r := newRig(t)
	const email = "sara@example.com"
	bounced := shop.Consent{Bounced: true, Granted: []shop.Channel{shop.Email}}
	for i, step := range []struct {
		status consent.Status
		at     time.Time
		want   shop.Consent
	}{
		{consent.Granted, minute(0), granted(shop.Email)},
		{consent.Bounced, time.Time{}, bounced},
		{consent.Granted, time.Time{}, bounced},
		{consent.Granted, minute(3), granted(shop.Email)},
		{consent.Bounced, time.Time{}, bounced},
		{consent.Revoked, time.Time{}, shop.Consent{Bounced: true, OptedOut: true}},
	} {
		r.SetTime(minute(i))
		r.add(t, "a", consent.Record{Address: email, Channel: shop.Email, Status: step.status, At: step.at})
		r.want(t, "a", email, step.want)
	}
}

func TestAddInRollsBackWithItsTransaction(t *testing.T) {
	r := newRig(t)
	tx, err := r.Pool.Begin(t.Context())
	assert.NoError(t, err)
	assert.NoError(t, r.ledger.AddIn(t.Context(), tx, "a", []consent.Record{revoke(testrig.Start)}, "shopper"))
	assert.NoError(t, tx.Rollback(t.Context()))
	if stored := r.count(t, "consents") + r.count(t, "inbox_queue"); stored != 0 {
		t.Errorf("%d rows were stored", stored)
	}
}

func TestSpellingsOfAnAddressAreOneRecordAndOneEvent(t *testing.T) {
	r := newRig(t)
	var records []consent.Record
	for _, spelling := range []string{"050 123 4567", "00966501234567", "٠٥٠١٢٣٤٥٦٧"} {
		records = append(records, consent.Record{Address: spelling, Channel: shop.SMS, Status: consent.Revoked})
	}
	r.add(t, "a", append(records, consent.Record{Address: " Sara@Example.COM", Channel: shop.Email, Status: consent.Granted})...)
	r.want(t, "a", phone, optedOut)
	r.want(t, "a", "sara@example.com", granted(shop.Email))
	if rows, events := r.count(t, "consents"), r.count(t, "inbox_queue"); rows != 2 || events != 2 {
		t.Errorf("%d rows and %d events, want 2 of each", rows, events)
	}
}

func TestOneBadRecordRefusesAll(t *testing.T) {
	r := newRig(t)
	good := grant(shop.SMS, testrig.Start)
	good.Source, good.Evidence = strings.Repeat("ع", consent.MaxSourceRunes), strings.Repeat("ع", consent.MaxEvidenceRunes)
	refused := func(field string, records ...consent.Record) {
		t.Helper()
		err := r.ledger.Add(t.Context(), "a", records, "merchant")
		if problems, _ := errors.AsType[shop.FieldErrors](err); len(problems) != 1 || problems[0].Field != field {
			t.Errorf("got %v, want a refusal of %s", err, field)
		}
	}
	for _, test := range []struct {
		field string
		spoil func(*consent.Record)
	}{
		{"address", func(r *consent.Record) { r.Channel = shop.Email }},
		{"address", func(r *consent.Record) { r.Address = "0112345678" }},
		{"channel", func(r *consent.Record) { r.Channel = "fax" }},
		{"status", func(r *consent.Record) { r.Status = "" }},
		{"status", func(r *consent.Record) { r.Status = consent.Bounced }},
		{"purpose", func(r *consent.Record) { r.Purpose = "billing" }},
		{"source", func(r *consent.Record) { r.Source += "." }},
		{"source", func(r *consent.Record) { r.Source = "\x00" }},
		{"source", func(r *consent.Record) { r.Source = "\xff" }},
		{"evidence", func(r *consent.Record) { r.Evidence += "." }},
		{"at", func(r *consent.Record) { r.At = minute(6) }},
	} {
		bad := good
		test.spoil(&bad)
		refused("records[1]."+test.field, good, bad)
	}
	refused("records", slices.Repeat([]consent.Record{good}, consent.MaxRecords+1)...)
	if stored := r.count(t, "consents") + r.count(t, "inbox_queue"); stored != 0 {
		t.Errorf("%d rows were stored", stored)
	}
	r.add(t, "a", slices.Repeat([]consent.Record{good}, consent.MaxRecords)...)
}

func TestNoAddressOrEvidenceIsStoredInClear(t *testing.T) {
	r := newRig(t)
	record := grant(shop.SMS, testrig.Start)
	record.Source, record.Evidence = "checkout", "Sara ticked the box"
	r.add(t, "a", record)
	for text, want := range map[string]int{"501234567": 0, record.Evidence: 0, record.Source: 0, consent.Marketing: 1} {
		got := r.count(t, `(SELECT c::text FROM consents c UNION ALL SELECT e::text FROM inbox_events e) t (stored)
			WHERE strpos(stored, $1) > 0 OR strpos(stored, encode(convert_to($1, 'UTF8'), 'hex')) > 0`, text)
		if got != want {
			t.Errorf("%d rows show %q, want %d", got, text, want)
		}
	}
}

func TestStoresKeepSeparateLedgers(t *testing.T) {
	r := newRig(t)
	r.add(t, "a", grant(shop.SMS, minute(-1)))
	r.add(t, "b", revoke(testrig.Start))
	r.want(t, "a", phone, granted(shop.SMS))
	r.want(t, "b", phone, optedOut)
	r.want(t, "c", phone, shop.Consent{})
}

func TestOptOutSurvivesKeyRotation(t *testing.T) {
	pool, oldKey := pgtest.Pool(t), seal.NewKey()
	newRigOn(t, pool, oldKey).add(t, "a", revoke(testrig.Start))
	newRigOn(t, pool, seal.NewKey(), oldKey).want(t, "a", phone, optedOut)
}
