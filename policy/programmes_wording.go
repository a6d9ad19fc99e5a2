package policy

import (
	"strings"

	"github.com/bojanz/currency"

	"github.com/awda/awda/shop"
)

// The programmes' texts follow the same rules as the default ones: no gender in Arabic, and two segments for an SMS.

// wording is what one reminder says on every channel. The SMS and the email lead up to the cart's link.
type wording struct{ whatsApp, sms, subject, preheader, email Localized }

func (w wording) messages() []Message {
	return []Message{
		{Channel: shop.WhatsApp, Picture: true, Text: w.whatsApp}, defaultSMS(w.sms), defaultEmail(w.subject, w.preheader, w.email),
	}
}

func offerOfHelp() []Message {
	return wording{
		whatsApp: Localized{
			Arabic:  "أهلًا {{customer_name}}، هل لديك سؤال عن اختياراتك من {{store_name}}؟ تسعدنا مساعدتك، وسلتك بانتظارك.",
			English: "Hi {{customer_name}}, any questions about what you picked at {{store_name}}? We're happy to help, and your cart is waiting.",
		},
		sms: Localized{
			Arabic:  "{{store_name}} في خدمتك، وسلتك هنا:",
			English: "Hi {{customer_name}}, {{store_name}} is happy to help with your order:",
		},
		subject: Localized{
			Arabic:  "هل نساعدك في طلبك من {{store_name}}؟",
			English: "Can we help with your order at {{store_name}}?",
		},
		preheader: Localized{
			Arabic:  "يسعدنا أن نجيب عن أي سؤال.",
			English: "We're happy to answer any question.",
		},
		email: Localized{
			Arabic:  "طلب كهذا يستحق التأني. إن كان لديك سؤال عن المنتجات أو التوصيل أو الدفع ففريقنا في خدمتك، وهذه سلتك:",
			English: "An order like this deserves some thought. If you have a question about it, our team is here to help. Here is your cart:",
		},
	}.messages()
}

// welcomeOffer offers help instead if no coupon is issued.
func welcomeOffer(off shop.Money) []Message {
	symbol, _ := currency.GetSymbol(off.Currency, currency.NewLocale(string(shop.Arabic))) // the code itself if it is unknown
	arabic, english := off.Amount+" "+strings.Trim(symbol, "\u200f"), off.Currency+" "+off.Amount
	offer := wording{
		whatsApp: Localized{
			Arabic: "أهلًا {{customer_name}}، هدية لطلبك الأول من {{store_name}}: خصم " + arabic + " بالكود {{coupon_code}}.\n" +
				"{{coupon_terms}}.\nيسري حتى {{coupon_expiry}}، ولمرة واحدة.",
			English: "Hi {{customer_name}}, here is " + english + " off your first order at {{store_name}} with {{coupon_code}}.\n" +
				"{{coupon_terms}}.\nUse it by {{coupon_expiry}}, one time only.",
		},
		sms: Localized{
			Arabic:  "{{store_name}}: خصم " + arabic + " بالكود {{coupon_code}}. {{coupon_terms}}:",
			English: "{{store_name}}: " + english + " off your first order with {{coupon_code}} until {{coupon_expiry}}. {{coupon_terms}}:",
		},
		subject: Localized{
			Arabic:  "خصم " + arabic + " على طلبك الأول من {{store_name}}",
			English: english + " off your first order at {{store_name}}",
		},
		preheader: Localized{
			Arabic:  "هدية ترحيب تسري حتى {{coupon_expiry}}.",
			English: "A welcome gift, good until {{coupon_expiry}}.",
		},
		email: Localized{
			Arabic:  "ترحيبًا بك، هذا خصم " + arabic + " على طلبك الأول بالكود {{coupon_code}}، ويسري حتى {{coupon_expiry}}:",
			English: "To welcome you, here is " + english + " off your first order with {{coupon_code}}, until {{coupon_expiry}}:",
		},
	}.messages()
	messages := offerOfHelp()
	for i, m := range offer {
		messages[i].WithCoupon = CouponWording{Subject: m.Subject, Preheader: m.Preheader, Text: m.Text}
	}
	return messages
}

func ramadanGreeting() []Message {
	return wording{
		whatsApp: Localized{
			Arabic:  "رمضان كريم {{customer_name}}، سلتك في {{store_name}} بانتظارك.\nيمكنك إتمام طلبك في الوقت الذي يناسبك.",
			English: "Ramadan Kareem, {{customer_name}}. Your cart at {{store_name}} is waiting.\nFinish your order whenever it suits you.",
		},
		sms: Localized{
			Arabic:  "رمضان كريم، سلتك في {{store_name}}:",
			English: "Ramadan Kareem, {{customer_name}}. Your cart at {{store_name}} is waiting:",
		},
		subject: Localized{
			Arabic:  "رمضان كريم من {{store_name}}",
			English: "Ramadan Kareem from {{store_name}}",
		},
		preheader: Localized{
			Arabic:  "سلتك بانتظارك في الوقت الذي يناسبك.",
			English: "Your cart is waiting, whenever it suits you.",
		},
		email: Localized{
			Arabic:  "مبارك عليك الشهر. يبدو أن طلبك من {{store_name}} لم يكتمل بعد، ويمكنك العودة إليه من هنا:",
			English: "We wish you a blessed month. Your order at {{store_name}} isn't finished yet, and you can go back to it here:",
		},
	}.messages()
}

func ramadanReminder() []Message {
	return wording{
		whatsApp: Localized{
			Arabic:  "حياك الله {{customer_name}}، أيام رمضان مزدحمة، واختياراتك من {{store_name}} على بُعد خطوات بسيطة.",
			English: "Hi {{customer_name}}, Ramadan's days are full, and what you picked at {{store_name}} is only a few steps away.",
		},
		sms: Localized{
			Arabic:  "طلبك لرمضان من {{store_name}}:",
			English: "Hi {{customer_name}}, your Ramadan order at {{store_name}} is a few steps away:",
		},
		subject: Localized{
			Arabic:  "اختياراتك لرمضان من {{store_name}}",
			English: "What you picked for Ramadan at {{store_name}}",
		},
		preheader: Localized{
			Arabic:  "دقيقة واحدة بعد الإفطار تكفي.",
			English: "A minute after iftar is all it takes.",
		},
		email: Localized{
			Arabic:  "نعرف أن أيام رمضان مزدحمة. إتمام طلبك لا يحتاج إلا خطوات بسيطة، وهذه سلتك:",
			English: "We know that Ramadan's days are full. It only takes a few steps to finish your order:",
		},
	}.messages()
}

func ramadanFarewell() []Message {
	return wording{
		whatsApp: Localized{
			Arabic:  "أهلًا {{customer_name}}، هذا آخر تذكير بسلتك في {{store_name}}. تقبّل الله منا ومنكم، وكل عام وأنتم بخير.",
			English: "Hi {{customer_name}}, this is our last reminder of your cart at {{store_name}}. We wish you and yours a blessed Ramadan.",
		},
		sms: Localized{
			Arabic:  "آخر تذكير بسلتك في {{store_name}}:",
			English: "A blessed Ramadan, {{customer_name}}. One last reminder of your cart at {{store_name}}:",
		},
		subject: Localized{
			Arabic:  "تذكير أخير بسلتك، وكل عام وأنتم بخير",
			English: "One last reminder, with our best wishes for Ramadan",
		},
		preheader: Localized{
			Arabic:  "تسعدنا عودتك في أي وقت.",
			English: "Come back whenever it suits you.",
		},
		email: Localized{
			Arabic:  "هذا آخر تذكير بسلتك في {{store_name}}. تقبّل الله منا ومنكم، وتسعدنا عودتك في أي وقت:",
			English: "This is our last note about your cart at {{store_name}}. We wish you and yours a blessed Ramadan:",
		},
	}.messages()
}

func whiteFridayOpening() []Message {
	return wording{
		whatsApp: Localized{
			Arabic:  "مرحبًا {{customer_name}}، عروض الجمعة البيضاء قائمة في {{store_name}}، وسلتك بانتظارك.",
			English: "Hi {{customer_name}}, White Friday is on at {{store_name}}, and your cart is waiting.",
		},
		sms: Localized{
			Arabic:  "الجمعة البيضاء في {{store_name}}:",
			English: "Hi {{customer_name}}, White Friday is on at {{store_name}}. Your cart:",
		},
		subject: Localized{
			Arabic:  "الجمعة البيضاء في {{store_name}}، وسلتك بانتظارك",
			English: "White Friday is on at {{store_name}}, and your cart is waiting",
		},
		preheader: Localized{
			Arabic:  "اختياراتك على بُعد خطوات بسيطة.",
			English: "What you picked is only a few steps away.",
		},
		email: Localized{
			Arabic:  "عروض الجمعة البيضاء قائمة، وطلبك من {{store_name}} لم يكتمل بعد. يمكنك إتمامه من هنا:",
			English: "White Friday is on, and your order at {{store_name}} isn't finished yet. You can pick up where you left off:",
		},
	}.messages()
}

func whiteFridayReminder() []Message {
	return wording{
		whatsApp: Localized{
			Arabic:  "حياك الله {{customer_name}}، عروض الجمعة البيضاء في {{store_name}} لفترة محدودة. خطوات بسيطة ويكتمل طلبك.",
			English: "Hi {{customer_name}}, White Friday at {{store_name}} won't last long. It only takes a few steps to finish your order.",
		},
		sms: Localized{
			Arabic:  "عروض {{store_name}} لفترة محدودة:",
			English: "Hi {{customer_name}}, White Friday at {{store_name}} won't last long:",
		},
		subject: Localized{
			Arabic:  "عروض {{store_name}} لفترة محدودة",
			English: "White Friday at {{store_name}} won't last long",
		},
		preheader: Localized{
			Arabic:  "نظرة أخرى على اختياراتك؟",
			English: "Take another look at what you picked.",
		},
		email: Localized{
			Arabic:  "عروض الجمعة البيضاء لفترة محدودة، وإتمام طلبك لا يحتاج إلا خطوات بسيطة:",
			English: "White Friday won't last long, and it only takes a few steps to finish your order:",
		},
	}.messages()
}

func whiteFridayLastCall() []Message {
	return wording{
		whatsApp: Localized{
			Arabic:  "أهلًا {{customer_name}}، هذا آخر تذكير بسلتك في {{store_name}} قبل أن تنتهي عروض الجمعة البيضاء.",
			English: "Hi {{customer_name}}, this is our last reminder of your cart at {{store_name}} before White Friday ends.",
		},
		sms: Localized{
			Arabic:  "آخر تذكير بعروض {{store_name}}:",
			English: "Hi {{customer_name}}, one last White Friday reminder from {{store_name}}:",
		},
		subject: Localized{
			Arabic:  "تذكير أخير قبل أن تنتهي الجمعة البيضاء",
			English: "One last reminder before White Friday ends",
		},
		preheader: Localized{
			Arabic:  "سلتك في {{store_name}} بانتظارك.",
			English: "Your cart at {{store_name}} is waiting.",
		},
		email: Localized{
			Arabic:  "هذا آخر تذكير بسلتك في {{store_name}} قبل أن تنتهي عروض الجمعة البيضاء:",
			English: "This is our last note about your cart at {{store_name}} before White Friday ends:",
		},
	}.messages()
}
