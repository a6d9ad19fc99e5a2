package policy

import (
	"time"

	"github.com/awda/awda/shop"
)

// ReadyUnpaidSteps returns the two reminders to pay that a marketer can start from. They sell nothing, since Meta
// charges a message that does as marketing.
func ReadyUnpaidSteps() []Step {
	return []Step{
		{After: Duration(30 * time.Minute), Messages: firstReminderToPay()},
		{After: Duration(20 * time.Hour), Messages: lastReminderToPay()},
	}
}

func firstReminderToPay() []Message {
	return []Message{
		{Channel: shop.WhatsApp, Text: Localized{
			Arabic: "مرحبًا {{customer_name}}، طلبك رقم {{order_number}} من {{store_name}} بقيمة {{order_total}} بانتظار الدفع.\n" +
				"يمكنك إتمام الدفع من الزر أدناه.",
			English: "Hi {{customer_name}}, your order {{order_number}} at {{store_name}} for {{order_total}} is awaiting payment.\n" +
				"You can pay for it with the button below.",
		}},
		paymentSMS(Localized{
			Arabic:  "طلبك {{order_number}} من {{store_name}} بانتظار الدفع:",
			English: "Your order {{order_number}} at {{store_name}} is awaiting payment:",
		}),
		paymentEmail(Localized{
			Arabic:  "طلبك رقم {{order_number}} من {{store_name}} بانتظار الدفع",
			English: "Your order {{order_number}} at {{store_name}} is awaiting payment",
		}, Localized{
			Arabic:  "وصلنا طلبك رقم {{order_number}} بقيمة {{order_total}}، ولم يكتمل دفعه بعد. يمكنك إتمام الدفع من هنا:",
			English: "We have your order {{order_number}} for {{order_total}}, but its payment is not complete yet. You can finish it here:",
		}),
	}
}

func lastReminderToPay() []Message {
	return []Message{
		{Channel: shop.WhatsApp, Text: Localized{
			Arabic: "أهلًا {{customer_name}}، تنتهي مهلة دفع طلبك رقم {{order_number}} من {{store_name}} في {{payment_deadline}}.\n" +
				"يمكنك إتمام الدفع من الزر أدناه.",
			English: "Hi {{customer_name}}, your order {{order_number}} at {{store_name}} can be paid until {{payment_deadline}}.\n" +
				"You can pay for it with the button below.",
		}},
		paymentSMS(Localized{
			Arabic:  "مهلة دفع طلبك {{order_number}} من {{store_name}} حتى {{payment_deadline}}:",
			English: "Your order {{order_number}} at {{store_name}} can be paid until {{payment_deadline}}:",
		}),
		paymentEmail(Localized{
			Arabic:  "تذكير أخير بدفع طلبك رقم {{order_number}} من {{store_name}}",
			English: "A last reminder to pay for your order {{order_number}} at {{store_name}}",
		}, Localized{
			Arabic:  "ما زال طلبك رقم {{order_number}} بقيمة {{order_total}} بانتظار الدفع، ومهلته حتى {{payment_deadline}}. وهذا رابط الدفع:",
			English: "Your order {{order_number}} for {{order_total}} is still awaiting payment. You can pay for it until {{payment_deadline}}:",
		}),
	}
}

func paymentSMS(lead Localized) Message {
	return Message{Channel: shop.SMS, Text: Localized{
		Arabic:  lead.Arabic + "\n{{payment_link}}\nللإيقاف: {{unsubscribe_link}}",
		English: lead.English + "\n{{payment_link}}\nOpt out: {{unsubscribe_link}}",
	}}
}

// paymentEmail allows for a transfer that is on its way, which no store can know of.
func paymentEmail(subject, lead Localized) Message {
	return Message{Channel: shop.Email, Subject: subject, Text: Localized{
		Arabic: "مرحبًا {{customer_name}}،\n\n" + lead.Arabic + "\n{{payment_link}}\n\n" +
			"وإن سبق الدفع فلا حاجة إلى دفعه مرة أخرى.\n\nمع أطيب التحيات،\nفريق {{store_name}}\n\nلإيقاف هذه الرسائل:\n{{unsubscribe_link}}",
		English: "Hi {{customer_name}},\n\n" + lead.English + "\n{{payment_link}}\n\n" +
			"If you have just paid, there is no need to pay again.\n\nWarm regards,\nThe team at {{store_name}}\n\n" +
			"To opt out of reminders:\n{{unsubscribe_link}}",
	}}
}
