package policy

import (
	"time"

	"github.com/awda/awda/shop"
)

// Default returns the policy that a new store starts with. Its values also
// stand in for the fields that a document omits, except the limits that follow the steps.
func Default() Document {
	const minute, hour = Duration(time.Minute), Duration(time.Hour)
	return Document{
		Settle:       15 * minute,
		MinCartAge:   30 * minute,
		MaxCartAge:   usualMaxCartAge,
		RecentOrder:  24 * hour,
		MinCartValue: map[string]string{},
		Consent:      Explicit,
		MinGap:       usualMinGap,
		FrequencyCap: FrequencyLimit{Messages: usualMessages, Per: 168 * hour},
		SequenceCap:  SequenceLimit{Sequences: 3, Per: 720 * hour},
		QuietHours: []QuietWindow{
			// Some SMS providers stop advertising at 20:00. The other channels keep to the Saudi regulator's 22:00.
			{From: 20 * 60, To: 9 * 60, Channels: []shop.Channel{shop.SMS}},
			{From: 20 * 60, To: 12 * 60, Channels: []shop.Channel{shop.SMS}, During: Ramadan},
			{From: 22 * 60, To: 9 * 60, Channels: []shop.Channel{shop.WhatsApp, shop.Email}},
			{From: 22 * 60, To: 12 * 60, Channels: []shop.Channel{shop.WhatsApp, shop.Email}, During: Ramadan},
		},
		Exclude: Exclusions{
			Selection: Selection{Products: []shop.ProductID{}, Categories: []shop.CategoryID{}, Groups: []shop.GroupID{}},
			Customers: []shop.CustomerID{}, EmailDomains: []string{}, Crawlers: true,
		},
		Flood:        FloodLimit{Carts: 350, Within: 10 * minute, TimesUsual: 10},
		CouponPeriod: 720 * hour,
		Steps: []Step{
			{After: 1 * hour, Messages: firstReminder()},
			{After: 24 * hour, Messages: secondReminder()},
			{After: 72 * hour, Messages: lastReminder()},
		},
		UnpaidSteps: []Step{}, // Salla may send a reminder of its own
	}
}

// The Arabic avoids imperatives and vowel marks on pronouns, which would give
// the shopper a gender. The English keeps to the SMS alphabet. An Arabic SMS has 134
// characters in two segments, and its links take most of them, so it has no greeting.

func firstReminder() []Message {
	return []Message{
		{Channel: shop.WhatsApp, Picture: true, Text: Localized{
			Arabic:  "مرحبًا {{customer_name}}، سلتك في {{store_name}} بانتظارك.\nيمكنك العودة إليها وإتمام طلبك من الزر أدناه.",
			English: "Hi {{customer_name}}, your cart at {{store_name}} is waiting.\nYou can pick up where you left off with the button below.",
		}},
		defaultSMS(Localized{
			Arabic:  "سلتك في {{store_name}} بانتظارك:",
			English: "Hi {{customer_name}}, your cart at {{store_name}} is waiting:",
		}),
		defaultEmail(Localized{
			Arabic:  "سلتك في {{store_name}} بانتظارك",
			English: "Your cart at {{store_name}} is waiting",
		}, Localized{
			Arabic:  "اختياراتك على بُعد خطوات بسيطة.",
			English: "What you picked is only a few steps away.",
		}, Localized{
			Arabic:  "سعدنا بزيارتك، ويبدو أن طلبك من {{store_name}} لم يكتمل بعد. يمكنك العودة إلى سلتك وإتمامه من هنا:",
			English: "Thank you for visiting {{store_name}}. It looks as if your order isn't finished yet. You can pick up where you left off:",
		}),
	}
}

func secondReminder() []Message {
	return []Message{
		{Channel: shop.WhatsApp, Picture: true, Text: Localized{
			Arabic:  "حياك الله {{customer_name}}، هل ما زالت اختياراتك من {{store_name}} في بالك؟ خطوات بسيطة ويكتمل طلبك.",
			English: "Hi {{customer_name}}, still thinking about what you picked at {{store_name}}? It only takes a few steps to finish your order.",
		}},
		defaultSMS(Localized{
			Arabic:  "خطوة ويكتمل طلبك من {{store_name}}:",
			English: "Hi {{customer_name}}, still deciding? Your cart at {{store_name}} is here:",
		}),
		defaultEmail(Localized{
			Arabic:  "خطوات بسيطة ويكتمل طلبك من {{store_name}}",
			English: "Still thinking about your cart at {{store_name}}?",
		}, Localized{
			Arabic:  "نظرة أخرى على اختياراتك؟",
			English: "Take another look at what you picked.",
		}, Localized{
			Arabic:  "هل ما زالت اختياراتك من {{store_name}} في بالك؟ يسعدنا أن نجهّز طلبك، وإتمامه لا يحتاج إلا خطوات بسيطة:",
			English: "Still thinking about what you picked at {{store_name}}? We'd love to get your order ready, and it only takes a few steps:",
		}),
	}
}

func lastReminder() []Message {
	return []Message{
		{Channel: shop.WhatsApp, Picture: true, Text: Localized{
			Arabic:  "أهلًا {{customer_name}}، هذا آخر تذكير بسلتك في {{store_name}}. تسعدنا عودتك في الوقت الذي يناسبك.",
			English: "Hi {{customer_name}}, this is our last reminder of your cart at {{store_name}}. You're always welcome back.",
		}},
		defaultSMS(Localized{
			Arabic:  "تذكير أخير بسلتك في {{store_name}}:",
			English: "Hi {{customer_name}}, one last reminder of your cart at {{store_name}}:",
		}),
		defaultEmail(Localized{
			Arabic:  "تذكير أخير بسلتك في {{store_name}}",
			English: "One last reminder of your cart at {{store_name}}",
		}, Localized{
			Arabic:  "تسعدنا عودتك في أي وقت.",
			English: "Come back whenever it suits you.",
		}, Localized{
			Arabic:  "لا نريد أن نثقل عليك، فهذا آخر تذكير بسلتك في {{store_name}}. تسعدنا عودتك في الوقت الذي يناسبك، وهذا رابط السلة:",
			English: "We don't want to crowd your inbox, so this is our last note about your cart at {{store_name}}. You're always welcome back:",
		}),
	}
}

func defaultSMS(lead Localized) Message {
	return Message{Channel: shop.SMS, Text: Localized{
		Arabic:  lead.Arabic + "\n{{cart_link}}\nللإيقاف: {{unsubscribe_link}}",
		English: lead.English + "\n{{cart_link}}\nOpt out: {{unsubscribe_link}}",
	}}
}

// defaultEmail does not offer to "stop these messages", since spam filters score that phrase.
func defaultEmail(subject, preheader, lead Localized) Message {
	return Message{Channel: shop.Email, Subject: subject, Preheader: preheader, Text: Localized{
		Arabic: "مرحبًا {{customer_name}}،\n\n" + lead.Arabic + "\n{{cart_link}}\n\n" +
			"مع أطيب التحيات،\nفريق {{store_name}}\n\nلإيقاف هذه الرسائل:\n{{unsubscribe_link}}",
		English: "Hi {{customer_name}},\n\n" + lead.English + "\n{{cart_link}}\n\n" +
			"Warm regards,\nThe team at {{store_name}}\n\nTo opt out of cart reminders:\n{{unsubscribe_link}}",
	}}
}
