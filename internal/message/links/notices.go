package links

// Like the default reminders, the Arabic gives the shopper no gender.
var (
	confirmStop = notice{
		icon: "bell",
		arabic: wording{
			Title:  "إيقاف رسائل التذكير؟",
			Text:   "بعد التأكيد لن تصلك من هذا المتجر رسائل تذكير بسلة أو طلب.",
			Button: "إيقاف الرسائل",
		},
		english: wording{
			Title:  "Stop reminders?",
			Text:   "Once you confirm, this store will no longer remind you about a cart or an order.",
			Button: "Stop reminders",
		},
	}
	stopped = notice{
		icon: "done",
		arabic: wording{
			Title: "تم إيقاف رسائل التذكير",
			Text:  "لن تصلك من هذا المتجر رسائل تذكير بسلة أو طلب بعد الآن. يمكنك إغلاق هذه الصفحة.",
		},
		english: wording{
			Title: "Reminders stopped",
			Text:  "This store will no longer remind you about a cart or an order. You can close this page.",
		},
	}
	notStopped = notice{
		icon: "alert",
		arabic: wording{
			Title:  "لم تتوقف الرسائل بعد",
			Text:   "تعذّر تسجيل طلبك بسبب خلل لدينا. يُرجى المحاولة مرة أخرى بعد قليل.",
			Button: "إعادة المحاولة",
		},
		english: wording{
			Title:  "Reminders are still on",
			Text:   "A fault on our side kept us from saving your request. Please try again in a moment.",
			Button: "Try again",
		},
	}
	unavailable = notice{
		icon: "alert",
		arabic: wording{
			Title: "الصفحة غير متاحة الآن",
			Text:  "حدث خلل لدينا. يُرجى فتح الرابط مرة أخرى بعد قليل.",
		},
		english: wording{
			Title: "This page is unavailable",
			Text:  "Something went wrong on our side. Please open the link again in a moment.",
		},
	}
	unknownLink = notice{
		icon: "link",
		arabic: wording{
			Title: "هذا الرابط لا يعمل",
			Text:  "ربما لم يُنسخ كاملًا. يُرجى فتحه من الرسالة نفسها.",
		},
		english: wording{
			Title: "This link doesn’t work",
			Text:  "Part of it may be missing. Please open it from the message itself.",
		},
	}
	sampleLink = notice{
		icon: "done",
		arabic: wording{
			Title: "الرابط يعمل",
			Text:  "هذه رسالة تجريبية. في التذكير الحقيقي يفتح الرابط سلة المتسوق أو صفحة إيقاف الرسائل.",
		},
		english: wording{
			Title: "The link works",
			Text:  "This was a test message. In a real reminder, the link opens the shopper’s cart or the page that stops reminders.",
		},
	}
	cartGone = notice{
		icon: "link",
		arabic: wording{
			Title: "تعذّر فتح السلة",
			Text:  "لم يعد لهذه السلة رابط. يمكنك متابعة التسوق من موقع المتجر.",
		},
		english: wording{
			Title: "We can’t open this cart",
			Text:  "It no longer has a link. You can carry on shopping on the store’s website.",
		},
	}
)
