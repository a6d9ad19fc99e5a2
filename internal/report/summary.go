package report

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
)

// Summary is a store's funnel, revenue, lift and harm over some days.
type Summary struct {
	Period
	Kept bool `json:"kept,omitempty" doc:"It is a month's totals as they were kept before its carts went, at the prices of that time."`

	Funnel      Funnel        `json:"funnel"`
	NotReminded []ReasonTally `json:"not_reminded" nullable:"false" doc:"The funnel's carts that got no message, commonest reason first."`
	Days        []DayFigures  `json:"days" nullable:"false"`
	ByStep      []Performance `json:"by_step" nullable:"false"`
	ByChannel   []Performance `json:"by_channel" nullable:"false"`
	ByVersion   []Performance `json:"by_version" nullable:"false"`
	Revenue     Revenue       `json:"revenue"`
	Lift        Lift          `json:"lift"`
	Harm        Harm          `json:"harm"`
}

// Funnel follows the carts that were first heard of in the period. Each figure counts carts.
type Funnel struct {
	Abandoned     int     `json:"abandoned"`
	Value         Amounts `json:"value" nullable:"false" doc:"Of the abandoned carts that were read."`
	Sent          int     `json:"sent"`
	Delivered     int     `json:"delivered" doc:"Only some providers report delivery."`
	Clicked       int     `json:"clicked"`
	Bought        int     `json:"bought" doc:"Within the window after a reminder, whether or not because of it."`
	BoughtUnaided int     `json:"bought_unaided"`
}

// DayFigures is one day in the store's time zone.
type DayFigures struct {
	Day        string `json:"day" format:"date"`
	Abandoned  int    `json:"abandoned" doc:"Carts."`
	Sent       int    `json:"sent" doc:"Messages."`
	Attributed int    `json:"attributed" doc:"Orders."`
}

// Performance is the period's messages of one step, channel or version, and the
// period's orders that are credited to such messages.
type Performance struct {
	Step      int          `json:"step,omitempty"`
	Channel   shop.Channel `json:"channel,omitempty"`
	Version   int          `json:"policy_version,omitempty"`
	Sent      int          `json:"sent"`
	Delivered int          `json:"delivered"`
	Clicked   int          `json:"clicked"`
	Failed    int          `json:"failed"`
	Orders    Tally        `json:"orders" doc:"Without those that are unpaid, cancelled or refunded."`
	Cost      Cost         `json:"cost"`
}

// Summary returns a store's summary. It refuses a bad query with shop.FieldErrors.
func (r *Reports) Summary(ctx context.Context, store shop.Store, query Query) (summary Summary, err error) {
	period, err := r.Period(store, query)
	if err != nil {
		return Summary{}, err
	}
	err = r.read(ctx, store, func(v *storeView) (err error) {
		if v.hasRowsOf(period) {
			summary, err = v.summary(period)
		} else {
			summary, err = v.keptSummary(period)
		}
		return err
	})
	return summary, err
}

func (v *storeView) summary(p Period) (Summary, error) {
	s := summaryBuilder{Summary: Summary{Period: p}, days: map[string]*DayFigures{}, rows: map[messageOrigin]*Performance{}}
	err := s.read(v)
	return s.Summary, err
}

// summaryBuilder adds up a summary. It reads each table once.
type summaryBuilder struct {
	Summary
	zone     *time.Location
	carts    map[shop.CartID]*abandonedCart
	people   *cohort
	days     map[string]*DayFigures
	rows     map[messageOrigin]*Performance // each keyed by one field
	readAges []float64
}

func (s *summaryBuilder) read(v *storeView) (err error) {
	s.zone = v.store.Zone
	if s.carts, err = v.abandonedCarts(s.Period); err != nil {
		return err
	}
	if s.people, err = v.cohort(s.start, s.end, anyVersion, s.window()); err != nil {
		return err
	}
	if err := v.reminders(s.start, s.horizon(), s.addReminder); err != nil {
		return err
	}
	if err := v.purchases(s.start, s.horizon(), s.window(), s.addPurchase); err != nil {
		return err
	}
	reads := s.countCarts()
	s.arrange()
	s.Lift = s.people.lift(v, s.Period)
	s.Harm, err = v.harm(s.Period, s.readAges, ratio(reads, s.Funnel.Bought))
	return err
}

func (s *summaryBuilder) day(t time.Time) *DayFigures {
	return getOrAdd(s.days, t.In(s.zone).Format(time.DateOnly))
}

func (s *summaryBuilder) rowsOf(from messageOrigin) [3]*Performance {
	return [...]*Performance{
		getOrAdd(s.rows, messageOrigin{step: from.step}),
		getOrAdd(s.rows, messageOrigin{channel: from.channel}),
		getOrAdd(s.rows, messageOrigin{version: from.version}),
	}
}

func (s *summaryBuilder) addReminder(m reminder) error {
	s.people.addReminder(m)
	delivered, clicked := m.status == outbox.Delivered, m.sent() && m.clicked
	if c := s.carts[m.cart]; c != nil {
		c.sent, c.delivered, c.clicked = c.sent || m.sent(), c.delivered || delivered, c.clicked || clicked
		if m.status == outbox.Withheld {
			c.withheld = m.reason
		}
	}
	if !s.contains(m.at) || m.status == outbox.Withheld {
		return nil
	}
	s.day(m.at).Sent += oneIf(m.sent())
	if !m.readAt.IsZero() {
		s.readAges = append(s.readAges, m.at.Sub(m.readAt).Seconds())
	}
	if m.billed() {
		s.Revenue.MessageCosts.add(m.cost)
	}
	for _, row := range s.rowsOf(m.messageOrigin) {
		row.Sent += oneIf(m.sent())
		row.Delivered += oneIf(delivered)
		row.Clicked += oneIf(clicked)
		row.Failed += oneIf(m.status == outbox.Failed)
		if m.billed() {
			row.Cost.add(m.cost)
		}
	}
	return nil
}

func (s *summaryBuilder) addPurchase(p purchase) {
	s.people.addPurchase(p)
	if c := s.carts[p.cart]; c != nil && p.standing.Earns() {
		c.recovered, c.boughtUnaided = c.recovered || p.attributed(), c.boughtUnaided || !p.attributed()
	}
	if !s.contains(p.order.PlacedAt) {
		return
	}
	s.Revenue.add(p)
	if p.attributed() && p.standing.Earns() {
		s.day(p.order.PlacedAt).Attributed++
		for _, row := range s.rowsOf(p.credit) {
			row.Orders.add(p.total)
		}
	}
}

// countCarts fills the funnel, and returns how often its carts were read.
func (s *summaryBuilder) countCarts() (reads int) {
	f, reasons := &s.Funnel, byReason{}
	for _, c := range s.carts {
		f.Abandoned++
		f.Value.add(c.value)
		f.Sent += oneIf(c.sent)
		f.Delivered += oneIf(c.delivered)
		f.Clicked += oneIf(c.clicked)
		f.Bought += oneIf(c.recovered)
		f.BoughtUnaided += oneIf(c.boughtUnaided && !c.recovered)
		s.day(c.heardAt).Abandoned++
		if reads += c.reads; !c.sent {
			getOrAdd(reasons, c.whyNotReminded()).add(c.value)
		}
	}
	s.NotReminded = reasons.sorted()
	return reads
}

func (s *summaryBuilder) arrange() {
	s.Revenue.Net = s.Revenue.Attributed.Net.less(s.Revenue.MessageCosts.Total)
	s.Days = sliceutil.Map(s.dates(), func(date string) DayFigures {
		figures := *getOrAdd(s.days, date)
		figures.Day = date
		return figures
	})
	s.ByStep, s.ByChannel, s.ByVersion = []Performance{}, []Performance{}, []Performance{}
	for _, key := range slices.SortedFunc(maps.Keys(s.rows), messageOrigin.compare) {
		row := *s.rows[key]
		switch row.Step, row.Channel, row.Version = key.step, key.channel, key.version; {
		case key.step > 0:
			s.ByStep = append(s.ByStep, row)
		case key.version > 0:
			s.ByVersion = append(s.ByVersion, row)
		default:
			s.ByChannel = append(s.ByChannel, row)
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
