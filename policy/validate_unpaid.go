package policy

import (
	"strings"

	"github.com/awda/awda/shop"
)

var (
	errNotForOrders     = shop.NewProblem("not_for_orders", "does not apply to a reminder to pay")
	errCartPlaceholder  = shop.NewProblem1[string]("cart_placeholder", "has $placeholder, which a reminder to pay cannot fill")
	errOrderPlaceholder = shop.NewProblem1[string]("order_placeholder", "has $placeholder, which only a reminder to pay can fill")
	errNoOrderNumber    = shop.NewProblem1[string]("no_order_number", "must have $placeholder, since a utility template has to name its order")
)

func (p *problems) checkUnpaidSteps(at path, steps []Step) {
	if len(steps) == 0 || !p.checkCount(at, len(steps), 0, MaxSteps) {
		return
	}
	// These come first, since a field keeps its first problem, and the general checks would ask for the missing half of a coupon.
	for i, step := range steps {
		p.checkUnpaidStep(at.index(i), step)
	}
	p.checkSteps(at, steps, shop.UnpaidOrder)
}

// checkUnpaidStep refuses an offer, and whatever needs an order's products or the shopper's earlier orders. Awda reads neither.
func (p *problems) checkUnpaidStep(at path, step Step) {
	refuse := func(at path, stated bool) {
		if stated {
			p.addUnreadable(at, errNotForOrders)
		}
	}
	when, condition := step.When, at.field("when")
	refuse(at.field("coupon"), !step.Coupon.IsZero())
	refuse(condition.field("products"), len(when.Products) > 0)
	refuse(condition.field("categories"), len(when.Categories) > 0)
	refuse(condition.field("customers"), when.Customers != "")
	refuse(condition.field("min_orders"), when.MinOrders != 0)
	refuse(condition.field("max_orders"), when.MaxOrders != 0)
	refuse(condition.field("back_in_stock"), when.BackInStock)
	refuse(condition.field("price_dropped"), when.PriceDropped)
	for i, m := range step.Messages {
		at := at.field("messages").index(i)
		_, couponed := m.Couponed()
		refuse(at.field("with_coupon"), couponed)
		refuse(at.field("picture"), m.Picture)
		refuse(at.field("picture_template"), m.PictureTemplate != Localized{})
		if m.Channel == shop.WhatsApp && m.Text != (Localized{}) {
			for _, lacking := range m.fieldsWithout(at, orderNumber) {
				p.add(lacking, errNoOrderNumber(orderNumber))
			}
		}
	}
}

// checkKind refuses the placeholders of one kind of reminder in a step of the other.
func (p *problems) checkKind(at path, step Step, kind shop.Kind) {
	foreign, problem := orderPlaceholders, errOrderPlaceholder
	if kind == shop.UnpaidOrder {
		foreign, problem = cartPlaceholders, errCartPlaceholder
	}
	for _, field := range step.textFields(at) {
		for _, placeholder := range foreign {
			if strings.Contains(field.text, placeholder) {
				p.add(field.at, problem(placeholder))
			}
		}
	}
}
