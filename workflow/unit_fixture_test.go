package workflow

import (
	"testing"
	"time"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const smsAccount shop.AccountID = 7

var (
	riyadh = time.FixedZone("Riyadh", 3*60*60)
	noon   = time.Date(2027, time.January, 4, 12, 0, 0, 0, riyadh) // outside Ramadan
)

// plainHasher lets a test name an identifier by its value.
type plainHasher struct{}

func (plainHasher) Hash(_ shop.StoreID, value string) shop.Identifier { return shop.Identifier(value) }

// scene is a unit in memory, for testing its decisions without a database. It has a live store under
// the default policy, and one cart that was left two hours before noon by a shopper who takes SMS.
type scene struct {
	*unit
	c     *cart
	phone shop.Identifier
}

// newScene returns a scene whose cart has just been read as active.
func newScene() *scene {
	person := shop.Person{Phone: "+966501234567"}
	s := &scene{phone: person.Phone.Identifier(plainHasher{}, "store")}
	s.unit = &unit{
		config: &Config{
			Outbox: outbox.New(outbox.Config{RetryBase: time.Minute}), Hasher: plainHasher{},
			ReadFreshFor: time.Hour, UnknownGrace: time.Hour,
		},
		now: noon,
		store: shop.Store{
			ID: "store", Zone: riyadh, Mode: shop.Live, RolloutPercent: 100, Connection: shop.Connected,
			Accounts: map[shop.Channel]shop.Account{shop.SMS: {ID: smsAccount}},
		},
		policy:   &policy.Version{Number: 1, Document: policy.Default()},
		carts:    map[shop.CartID]*cart{},
		byPerson: map[shop.Identifier][]*cart{},
		consents: map[shop.Identifier]shop.Consent{s.phone: {Granted: []shop.Channel{shop.SMS}}},
		orders:   orderTable{known: map[shop.OrderID]knownOrder{}, of: map[shop.Identifier][]shop.OrderID{}},
		mutes:    muteTable{known: map[shop.Identifier]mute{}},
		arms:     armTable{known: map[shop.Identifier]assignment{}},
	}
	s.c = s.addCart("1", person, noon.Add(-2*time.Hour))
	return s
}

func (s *scene) addCart(id shop.CartID, person shop.Person, left time.Time) *cart {
	c := s.observe(id)
	s.setPerson(c, person)
	c.state, c.heardAt, c.lastActivity = VerifiedAbandoned, left, left
	c.snapshot = &Snapshot{Phone: s.phone, Cart: shop.Cart{
		ID: id, Status: shop.CartActive, Person: person, UpdatedAt: left, CheckoutURL: "https://shop.example/cart",
		Total: shop.Money{Amount: "250", Currency: "SAR"}, Items: []shop.Item{{Product: "9", Quantity: 1}},
	}}
	return c
}

// order gives the cart's person an order, placed some time after the cart was left.
func (s *scene) order(after time.Duration) {
	s.addOrder(shop.Order{ID: "5", PlacedAt: s.c.lastActivity.Add(after)}, s.c.snapshot.Cart.Person, s.now)
}

// check fails the test unless the cart, and its first message, are as wanted.
func (s *scene) check(t *testing.T, want outcome) {
	t.Helper()
	got := outcome{state: s.c.state, reason: s.c.reason}
	if m := s.c.message(1); m != nil {
		got.status, got.messageReason = m.Status, policy.Reason(m.Reason)
	}
	if got != want || s.err != nil {
		t.Errorf("got %+v (error: %v), want %+v", got, s.err, want)
	}
}

type outcome struct {
	state         State
	reason        policy.Reason
	status        outbox.Status
	messageReason policy.Reason
}
