package report

import "github.com/awda/awda/shop"

// Figures is all that is counted of one period. Every page and email that shows one of them takes it from here.
type Figures struct {
	Period
	Totals      Totals           `json:"totals"`
	Funnel      Funnel           `json:"funnel"`
	NotReminded []ReasonTally    `json:"not_reminded" nullable:"false" doc:"The funnel's carts that got no message, commonest reason first."`
	Days        []DayFigures     `json:"days" nullable:"false"`
	ByStep      []Performance    `json:"by_step" nullable:"false"`
	ByChannel   []Performance    `json:"by_channel" nullable:"false"`
	ByVersion   []Performance    `json:"by_version" nullable:"false"`
	ByProduct   []ProductFigures `json:"by_product" nullable:"false" doc:"Up to 50: those bought most after a reminder, then those left most."`
	ByCoupon    []CouponFigures  `json:"by_coupon" nullable:"false" doc:"The orders of totals.recovered, each in one row."`
	Revenue     Revenue          `json:"revenue"`
	Harm        Harm             `json:"harm" doc:"Of both kinds of reminder."`

	Unpaid UnpaidFigures `json:"unpaid_orders,omitzero" doc:"Reminders to pay, which no other figure but harm includes. Left out if none."`

	Conversations Conversations `json:"conversations"`
}

// Totals are a period's main figures. They follow from its others.
type Totals struct {
	Abandoned int   `json:"abandoned" doc:"Carts."`
	Sent      int   `json:"sent" doc:"Messages."`
	Withheld  int   `json:"withheld" doc:"Messages that passed every check, and were kept back for shadow mode or the holdout."`
	Recovered Tally `json:"recovered" doc:"The attributed orders that are revenue. Some would have come anyway: see lift."`
}

func (f *Figures) addUp() {
	attributed := f.Revenue.Attributed
	f.Totals = Totals{
		Abandoned: f.Funnel.Abandoned,
		Recovered: Tally{Count: attributed.Paid.Count + attributed.PaymentNotShown.Count, Value: attributed.Net},
	}
	for _, day := range f.Days {
		f.Totals.Sent += day.Sent
		f.Totals.Withheld += day.Withheld
	}
}

// Funnel follows the carts that were first heard of in the period. Each figure counts carts.
type Funnel struct {
	Abandoned     int     `json:"abandoned"`
	Value         Amounts `json:"value" nullable:"false" doc:"Of the abandoned carts that were read."`
	Sent          int     `json:"sent"`
	Delivered     int     `json:"delivered" doc:"Only some providers report delivery."`
	Read          int     `json:"read" doc:"Only WhatsApp reports reading, and only if the shopper lets it."`
	Clicked       int     `json:"clicked"`
	Bought        int     `json:"bought" doc:"Within the window after a reminder, whether or not because of it."`
	BoughtUnaided int     `json:"bought_unaided"`
	InShadow      int     `json:"in_shadow" doc:"That would have been reminded but for shadow mode: the shadow report's carts."`
}

// DayFigures is one day in the store's time zone.
type DayFigures struct {
	Day        string `json:"day" format:"date"`
	Abandoned  int    `json:"abandoned" doc:"Carts."`
	Sent       int    `json:"sent" doc:"Messages."`
	Withheld   int    `json:"withheld" doc:"Messages."`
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
	Read      int          `json:"read" doc:"On WhatsApp."`
	Clicked   int          `json:"clicked"`
	Failed    int          `json:"failed"`
	Orders    Tally        `json:"orders" doc:"Without those that are unpaid, cancelled or refunded."`
	Cost      Cost         `json:"cost"`
}
