package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// figuresBuilder is the counter that adds up one period's figures.
type figuresBuilder struct {
	Figures
	zone     *time.Location
	carts    map[shop.CartID]*abandonedCart
	asked    map[shop.CartID]time.Time // when a conversation about each cart was first opened
	days     map[string]*DayFigures
	rows     map[messageOrigin]*Performance // each keyed by one field
	coupons  byCoupon
	readAges []float64
}

func (v *storeView) startFigures(p Period) (*figuresBuilder, error) {
	carts, err := v.abandonedCarts(p)
	if err != nil {
		return nil, err
	}
	conversations, asked, err := v.conversations(p)
	return &figuresBuilder{
		Figures: Figures{Period: p, Conversations: conversations}, zone: v.store.Zone, carts: carts, asked: asked,
		days: map[string]*DayFigures{}, rows: map[messageOrigin]*Performance{}, coupons: byCoupon{},
	}, err
}

// finish completes the figures once every message and purchase has been added.
func (b *figuresBuilder) finish(v *storeView) (err error) {
	if err := v.explainTooOld(b.carts); err != nil {
		return err
	}
	reads := b.countCarts()
	b.arrange()
	b.addUp()
	if b.ByProduct, err = v.products(b.carts); err != nil {
		return err
	}
	if err := v.countIssued(b.coupons, b.Period); err != nil {
		return err
	}
	b.ByCoupon = b.coupons.sorted()
	if b.Unpaid, err = v.unpaidFigures(b.Period); err != nil {
		return err
	}
	b.Harm, err = v.harm(b.Period, b.readAges, ratio(reads, b.Funnel.Bought))
	return err
}

func (b *figuresBuilder) day(t time.Time) *DayFigures {
	return getOrAdd(b.days, t.In(b.zone).Format(time.DateOnly))
}

func (b *figuresBuilder) rowsOf(from messageOrigin) [3]*Performance {
	return [...]*Performance{
		getOrAdd(b.rows, messageOrigin{step: from.step}),
		getOrAdd(b.rows, messageOrigin{channel: from.channel}),
		getOrAdd(b.rows, messageOrigin{version: from.version}),
	}
}

func (b *figuresBuilder) addReminder(m reminder) {
	delivered := m.status == outbox.Delivered
	if c := b.carts[m.cart]; c != nil && b.follows(m.at) {
		c.sent, c.delivered, c.opened, c.clicked = c.sent || m.sent(), c.delivered || delivered, c.opened || m.opened, c.clicked || m.clicked
		c.doubtful = c.doubtful || m.status == outbox.Unknown
		if m.status == outbox.Withheld {
			c.withheld, c.inShadow = m.reason, c.inShadow || m.reason == policy.InShadow
		}
	}
	if !b.contains(m.at) {
		return
	}
	if m.status == outbox.Withheld {
		b.day(m.at).Withheld++
		return
	}
	b.day(m.at).Sent += oneIf(m.sent())
	if !m.readAt.IsZero() {
		b.readAges = append(b.readAges, m.at.Sub(m.readAt).Seconds())
	}
	if m.billed() {
		b.Revenue.MessageCosts.add(m.cost)
	}
	for _, row := range b.rowsOf(m.messageOrigin) {
		row.Sent += oneIf(m.sent())
		row.Delivered += oneIf(delivered)
		row.Read += oneIf(m.opened)
		row.Clicked += oneIf(m.clicked)
		row.Failed += oneIf(m.status == outbox.Failed)
		if m.billed() {
			row.Cost.add(m.cost)
		}
	}
}

func (b *figuresBuilder) addPurchase(p purchase) {
	if c := b.carts[p.cart]; c != nil && b.follows(p.order.PlacedAt) {
		c.addPurchase(p)
	}
	if p.standing.Earns() && b.followsQuestion(p) {
		b.Conversations.Orders.add(p.total)
	}
	if !b.contains(p.order.PlacedAt) {
		return
	}
	b.Revenue.add(p)
	if p.attributed() && p.standing.Earns() {
		b.day(p.order.PlacedAt).Attributed++
		b.coupons.add(p)
		for _, row := range b.rowsOf(p.credit) {
			row.Orders.add(p.total)
		}
	}
}

// countCarts fills the funnel, and returns how often its carts were read.
func (b *figuresBuilder) countCarts() (reads int) {
	f, reasons, heldBy := &b.Funnel, byReason{}, map[shop.WaitCause]int{}
	for _, c := range b.carts {
		f.Abandoned++
		f.Value.add(c.value)
		f.Sent += oneIf(c.sent)
		f.Delivered += oneIf(c.delivered)
		f.Read += oneIf(c.opened)
		f.Clicked += oneIf(c.clicked)
		f.Bought += oneIf(c.recovered)
		f.BoughtUnaided += oneIf(c.boughtUnaided && !c.recovered)
		f.InShadow += oneIf(c.inShadow)
		b.day(c.heardAt).Abandoned++
		if reads += c.reads; !c.sent {
			getOrAdd(reasons, c.whyNotReminded()).add(c.value)
		}
		if c.lostTo != "" {
			heldBy[c.lostTo]++
		}
	}
	b.NotReminded = reasons.sorted()
	if len(heldBy) > 0 {
		b.NotReminded[slices.IndexFunc(b.NotReminded, func(r ReasonTally) bool { return r.Reason == policy.TooOld })].HeldBy = heldBy
	}
	return reads
}

func (b *figuresBuilder) arrange() {
	b.Revenue.Net = b.Revenue.Attributed.Net.less(b.Revenue.MessageCosts.Total)
	b.Days = sliceutil.Map(b.dates(), func(date string) DayFigures {
		figures := *getOrAdd(b.days, date)
		figures.Day = date
		return figures
	})
	b.ByStep, b.ByChannel, b.ByVersion = []Performance{}, []Performance{}, []Performance{}
	for _, key := range slices.SortedFunc(maps.Keys(b.rows), messageOrigin.compare) {
		row := *b.rows[key]
		switch row.Step, row.Channel, row.Version = key.step, key.channel, key.version; {
		case key.step > 0:
			b.ByStep = append(b.ByStep, row)
		case key.version > 0:
			b.ByVersion = append(b.ByVersion, row)
		default:
			b.ByChannel = append(b.ByChannel, row)
		}
	}
}

func (s messageOrigin) compare(other messageOrigin) int {
	return cmp.Or(s.version-other.version, s.step-other.step, cmp.Compare(s.channel, other.channel))
}

func oneIf(counts bool) int {
	if counts {
		return 1
	}
	return 0
}
