package message

import (
	"cmp"
	"strconv"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/workflow/shop"
)

// links are the ways back from one message.
type links struct{ cartURL, cartToken, unsubscribeURL string }

// render fills a policy's message in for a cart. The Reference is the caller's to set.
func render(m policy.Message, store shop.Store, cart shop.Cart, links links) providers.Message {
	language := languageOf(m, store.Language)
	neutral := neutralValues(language)
	storeName := label(store.Name)
	values := policy.Values{
		CustomerName:    cmp.Or(firstName(cart.Person.Name), neutral.CustomerName),
		StoreName:       cmp.Or(storeName, neutral.StoreName),
		CartTotal:       cmp.Or(formatMoney(cart.Total, language), neutral.CartTotal),
		ItemCount:       strconv.Itoa(itemCount(cart.Items)),
		ProductName:     cmp.Or(productName(cart.Items), neutral.ProductName),
		CartLink:        links.cartURL,
		UnsubscribeLink: links.unsubscribeURL,
	}

	template := providers.Template{Name: m.Template.In(language)}
	for _, parameter := range m.Parameters {
		template.Parameters = append(template.Parameters, singleSpaced(values.Fill(parameter)))
	}
	if m.LinkButton {
		template.ButtonToken = links.cartToken
	}
	return providers.Message{
		To:             cart.Person.Address(m.Channel),
		Language:       language,
		StoreName:      storeName,
		Subject:        values.Fill(m.Subject.In(language)),
		Text:           values.Fill(m.Text.In(language)),
		Template:       template,
		UnsubscribeURL: links.unsubscribeURL,
	}
}

// languageOf returns the preferred language if the message has it, else the one it has.
func languageOf(m policy.Message, preferred shop.Language) shop.Language {
	switch wording := cmp.Or(m.Text, m.Template); {
	case wording.In(preferred) != "":
		return preferred
	case wording.Arabic != "":
		return shop.Arabic
	default:
		return shop.English
	}
}

// neutralValues stand in for what a store did not say. None is empty, since
// WhatsApp refuses an empty parameter, and the words are nouns, which fit
// wherever a name would.
func neutralValues(language shop.Language) policy.Values {
	if language == shop.Arabic {
		return policy.Values{CustomerName: "عميلنا العزيز", StoreName: "متجرنا", ProductName: "أحد المنتجات", CartTotal: "-"}
	}
	return policy.Values{CustomerName: "friend", StoreName: "our store", ProductName: "an item", CartTotal: "-"}
}

func itemCount(items []shop.Item) int {
	count := 0
	for _, item := range items {
		count += item.Quantity
	}
	return count
}

// productName returns the name of the first item that has one.
func productName(items []shop.Item) string {
	for _, item := range items {
		if name := label(item.Name); name != "" {
			return name
		}
	}
	return ""
}
