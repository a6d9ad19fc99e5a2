package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

// pick searches a picker for a word, and picks what has an id.
func pick[ID ~string](b *browsertest.Browser, list, word string, id ID) {
	picker := fmt.Sprintf(`.pick[data-list=%q] `, list)
	b.Click(picker + "[type=search]")
	b.Press(word)
	b.Click(picker + fmt.Sprintf(`.matches [value=%q]`, id))
}

func TestAFashionStoresProgrammeIsBuiltAndRuns(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Dar Alward", "")
	s.ConnectWhatsApp()
	vip, nightwear := s.AddGroup("VIP"), s.AddCategory("Nightwear <b>", s.AddCategory("Women", ""))
	abaya := s.PutProduct(fakesalla.Product{Name: "Abaya", ImageURL: w.Salla.PictureURL(fakesalla.Dallah)})
	gown := s.PutProduct(fakesalla.Product{Name: "Gown", Categories: []shop.CategoryID{nightwear}})
	invited := w.Must(http.MethodPost, s.Path("/invitations"), `{"name": "Marketing", "role": "marketer"}`)
	b := browsertest.Open(t)
	b.Resize(desktop)
	b.Go(world.Decode[struct{ URL string }](w, invited).URL + "?lang=en")
	b.Click("button.primary")
	b.Click(menu("/policy"))
	b.Click("#edit")
	delay := func(step, number, unit string) {
		b.Fill(step+".after", number)
		b.Set(step+".after:unit", unit)
	}

	b.Click(`[value="branch steps[0]"]`)
	delay("steps[0]", "45", "minutes") // the other branch follows
	pick(b, "steps[0].when.groups", "vi", vip)
	b.Fill("steps[0].messages[0].text.en", "Dear {{customer_name}}, we have put your {{product_name}} aside for you.")
	b.Sees(".branches", "Customers in VIP")

	b.Click("#open-2")
	delay("steps[2]", "4", "hours")
	b.Click(`[value="remove steps[2].messages[0]"]`)
	b.Click(`[value="remove steps[2].messages[0]"]`)

	b.Click("#open-3")
	delay("steps[3]", "24", "hours")
	b.Click(`[id="conditions-steps[3]"] summary`)
	b.Set("steps[3].when.customers", "first_time")
	b.Fill("steps[3].when.min_value.SAR", "300")
	b.Set("steps[3].coupon.kind", "fixed")
	b.Fill("steps[3].coupon.amount", "30")
	b.Fill("steps[3].messages[0].with_coupon.text.en", "A welcome gift: {{coupon_code}} takes 30 riyals off your cart.")
	b.Click(`[value="branch steps[3]"]`)
	pick(b, "exclude.categories", "night", nightwear)
	b.Click(fmt.Sprintf(`[name="journey.groups"][value=%q]`, vip))
	b.Fill("journey.total", "450")
	b.Sees(".journey", "Step 1 · WhatsApp")
	b.Sees(".journey .offer", "30")
	b.Click("#open-0")
	b.Audit("the editor with branches")
	b.Screenshot("job-editor-branches")
	b.Resize(phone)
	b.Fits("the editor with branches")
	b.Screenshot("job-editor-branches-phone")
	b.Resize(desktop)

	b.Click("#save")
	b.Sees(".differences", "Nightwear <b>")
	b.Click("#publish")
	b.Sees("main", "Instead of step 4, for everyone else")
	b.Screenshot("job-policy-branches")
	w.Settle()
	s.CallBack(shop.WhatsApp, s.WhatsApp.ApproveAll())
	w.Skip(time.Minute)

	leave := func(total string, product fakesalla.Product, groups ...shop.GroupID) fakesalla.Shopper {
		shopper := s.Consenting("Sara")
		s.GrantWhatsApp(shopper)
		s.PutCustomer(fakesalla.Customer{Shopper: shopper, Language: shop.English, Groups: groups})
		s.Abandon(fakesalla.Cart{Shopper: shopper, Total: total, Products: []shop.ProductID{product.ID}})
		return shopper
	}
	large, small, returning := leave("450", abaya), leave("90", abaya), leave("450", abaya)
	favoured, private := leave("90", abaya, vip), leave("450", gown)
	s.PutOrder(fakesalla.Order{Shopper: returning, PlacedAt: w.Clock.Now().AddDate(0, -2, 0)})

	// got describes all that a shopper has received: WhatsApp first, and then how many emails and SMS.
	got := func(shopper fakesalla.Shopper) string {
		var messages []string
		phone, email := shop.Address(shopper.Phone), shop.Address(shopper.Email)
		for _, m := range s.WhatsApp.Received(phone) {
			messages = append(messages, describeWhatsApp(m))
		}
		return fmt.Sprint(messages, len(s.Email.Received(email)), len(s.SMS.Received(phone)))
	}
	w.Pass(50 * time.Minute)
	assert.Equal(t, "after 50 minutes", got(large), "[Hi Sara, your+picture] 0 0")
	w.Pass(4 * time.Hour)
	assert.Equal(t, "after 5 hours", got(large), "[Hi Sara, your+picture] 1 0")
	w.Pass(48 * time.Hour)
	assert.Equal(t, "a large first order", got(large), "[Hi Sara, your+picture A welcome gift:+picture+code] 1 0")
	assert.Equal(t, "a small one", got(small), "[Hi Sara, your+picture Hi Sara, this+picture] 1 0")
	assert.Equal(t, "a returning customer", got(returning), "[Hi Sara, your+picture Hi Sara, this+picture] 1 0")
	assert.Equal(t, "a VIP", got(favoured), "[Dear Sara, we+picture Hi Sara, this+picture] 1 0")
	assert.Equal(t, "the excluded category", got(private), "[] 0 0")
	assert.Equal(t, "coupons", len(s.Coupons()), 1)
}

// describeWhatsApp gives a message's first three words, and what came with them.
func describeWhatsApp(m fakeproviders.Attempt) string {
	words := strings.Join(strings.Fields(m.Text)[:3], " ")
	if m.Picture != nil {
		words += "+picture"
	}
	if m.Template.CopyCode != "" {
		words += "+code"
	}
	return words
}
