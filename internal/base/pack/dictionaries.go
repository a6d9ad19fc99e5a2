package pack

// Stored values point into these texts by position, so not one byte of them may ever change. For better words, add a
// dictionary under a new number. They hold field names and the words that most stores share, and no store's own values.
// What is most common comes last, where a reference to it is shortest.

// eventWords follows Salla's webhooks about customers, orders and carts.
const eventWords = `{"event":"customer.updated","first_name":"","last_name":"","mobile":5,"mobile_code":"+966","email":"",` +
	`"urls":{"customer":"https:///profile","admin":"https://s.salla.sa/customers/"},"avatar":"https://cdn.salla.sa/","gender":"female",` +
	`"birthday":{"date":"","country_code":"SA","currency":"SAR","location":"","updated_at":{"date":"","groups":[],"source":{"device":"",` +
	`"is_notifications_enabled":true}}{"event":"order.status.updated","customized":null,"note":"","order":{"id":"first_complete_at":` +
	`{"event":"order.created","reference_id":,"urls":{"customer":"https:///order/","admin":"https://s.salla.sa/orders/order/"},` +
	`"date":{"date":"","draft":false,"read":false,"source":"store","source_device":"mobile","source_details":{"type":"direct",` +
	`"value":null,"device":"desktop","user-agent":"Mozilla/5.0 (","ip":""},"status":{"id":,"name":"بإنتظار المراجعة",` +
	`"slug":"under_review","customized":{"id":"name":"تم التنفيذ","slug":"completed"},"payment_method":"mada","currency":"SAR",` +
	`"amounts":{"sub_total":{"amount":,"currency":"SAR"},"shipping_cost":{"amount":0,"currency":"SAR"},"cash_on_delivery":{"amount":0,` +
	`"currency":"SAR"},"tax":{"percent":"15.00","amount":{"amount":,"currency":"SAR"}},"discounts":[{"title":"","type":"normal","code":"",` +
	`"discount":"","discounted_shipping":0}],"total":{"amount":,"currency":"SAR"}},"can_cancel":true,"show_weight":false,` +
	`"can_reorder":true,"is_pending_payment":false,"pending_payment_ends_at":,"total_weight":" كجم","type":"normal",` +
	`"shipment_branch":[],"customer":{"id":,"sku":"","quantity":1,"currency":"SAR","weight":,"amounts":{"price_without_tax":{"amount":` +
	`"notes":"","product":{"id":,"type":"product","status":"sale","is_available":true,"sku":"","price":{"amount":"url":"https://` +
	`"options":[],"images":[]}],"tags":[],"cart_reference_id":` +
	`{"event":"abandoned.cart.status.changed","event":"abandoned.cart.purchased","status":"purchased","currency":"SAR","total":` +
	`"coupon":{"id":,"code":"","status":"active","type":"percentage","amount":,"minimum_amount":0,"expiry_date":" 00:00:00",` +
	`"start_date":null,"created_at":"","free_shipping":false},"items":[{"id":` +
	`"country":"\u0627\u0644\u0633\u0639\u0648\u062f\u064a\u0629","city":"\u0627\u0644"timezone":"Asia\/Riyadh"},"https:\/\/` +
	`@gmail.com","@hotmail.com","@icloud.com","event":"abandoned.cart.updated",` +
	`{"event":"abandoned.cart","merchant":,"created_at":" GMT+0300","data":{"id":,"total":{"amount":,"currency":"SAR"},` +
	`"subtotal":{"amount":,"currency":"SAR"},"total_discount":{"amount":0,"currency":"SAR"},"checkout_url":"https:///checkout/",` +
	`"age_in_minutes":,"created_at":{"date":"20.000000","timezone_type":3,"timezone":"Asia/Riyadh"},"updated_at":{"date":"20` +
	`.000000","timezone_type":3,"timezone":"Asia/Riyadh"},"customer":{"id":,"name":"","mobile":"+9665","email":"","avatar":"https://` +
	`.com","country":"السعودية","city":"ال"},"coupon":null,"items":[{"id":,"product_id":,"quantity":1},{"id":,"quantity":1}]}}`

// messageWords follows providers.Message and the markup of an email, as JSON escapes it.
const messageWords = `","html":"\u003c!DOCTYPE html\u003e\n\u003chtml lang=\"ar\" dir=\"rtl\"\u003e\n\u003chead\u003e\n` +
	`\u003cmeta charset=\"utf-8\"\u003e\n\u003cmeta name=\"viewport\" content=\"width=device-width, initial-scale=1\"\u003e\n` +
	`\u003cmeta name=\"color-scheme\" content=\"light only\"\u003e\n\u003cmeta name=\"format-detection\" ` +
	`content=\"telephone=no, date=no, address=no\"\u003e\n\u003ctitle\u003e\u003c/title\u003e\n\u003c/head\u003e\n` +
	`\u003cbody style=\"margin:0;padding:0;background-color:#f3f4f6\"\u003e\n` +
	`\u003cdiv style=\"display:none;max-height:0;overflow:hidden;mso-hide:all\"\u003e\u003c/div\u003e\n` +
	`\u003ctable role=\"presentation\" width=\"100%\" cellpadding=\"0\" cellspacing=\"0\" style=\"width:100%;max-width:560px;` +
	`table-layout:fixed;font-family:-apple-system,'Segoe UI',Roboto,'Noto Sans','Noto Sans Arabic',Tahoma,Arial,sans-serif;` +
	`font-size:16px;line-height:1.65;color:#1f2937;overflow-wrap:break-word\"\u003e\n  \u003ctr\u003e\u003ctd align=\"center\" ` +
	`bgcolor=\"#ffffff\" style=\"padding:24px 24px 20px;border-bottom:1px solid #e5e7eb\"\u003e\u003cimg src=\"https://\" alt=\"\" ` +
	`style=\"display:block;margin:0 auto 8px;width:auto;height:auto;border:0\"\u003e\u003cdiv dir=\"auto\" style=\"font-weight:700;` +
	`border-radius:8px;text-decoration:none\"\u003e\u003ca href=\"https://\u003c/a\u003e\u003c/p\u003e\u003c/td\u003e\u003c/tr\u003e\n` +
	`\u003c/table\u003e\n\u003c/body\u003e\n\u003c/html\u003e\n","reply_to":"@gmail.com","language":"en","store_name":"","subject":"` +
	`","template":{"name":"awda_","parameters":["","button_token":"","copy_code":"","submitted":true,"utility":true,"plain":"` +
	` your cart is waiting. Complete your order: To unsubscribe: ` +
	`مرحباً أهلاً سلتك بانتظارك في متجر المنتجات أكمل طلبك من هنا خصم كود ر.س لإلغاء الاشتراك لإيقاف الرسائل: ` +
	`{"reference":"","to":"+9665","language":"ar","store_name":"","text":"","unsubscribe_url":"https://`

// planWords follows the planner's decision and facts, as a cart's history keeps them.
const planWords = `{"decision":{"verdict":"stop","reason":"opted_out"superseded"recent_order"{"verdict":"convert","reason":"ordered",` +
	`"order":"{"verdict":"expire","reason":"too_old"{"verdict":"rest","reason":"no_steps_left"{"verdict":"skip","reason":"no_consent",` +
	`"next":{"passed":[{"step":1,"reason":"condition_not_met","held_by":"quiet_hours"},"opted_out":true,"superseded":true,"attested":true,` +
	`"status_changed_at":"20Z","orders":[{"id":"","placed_at":"20Z","names_cart":true}],"payment":{"order":"","progress":"` +
	`"refused":["unapproved":[,"earlier_orders":0,"groups":[],"groups_asked":true,"clicked_at":"20Z","used":{"position":1,"after":"24h",` +
	`"at":"20Z"},"reminded":["],"failures":[{"step":1,"channel":"whatsapp"}],"contacts":[{"cart":"","at":"20Z"}]},"coupon":"percent` +
	`"no_coupon":"{"arm":"shadow","rollout_percent":0,{"arm":"holdout",` +
	`{"decision":{"verdict":"send","next":{"step":1,"after":"1h","final":true,"channel":"whatsapp","at":"20"channel":"email","at":"20` +
	`"channel":"sms","at":"20Z"},"expires_at":"20Z"},"facts":{"started_at":"20Z","heard_at":"20Z","last_activity":"20` +
	`Z","addressed":["whatsapp","sms","email"],"consented":["whatsapp","sms","email"],"connected":["whatsapp","sms","email"],` +
	`"products":[{"id":"","asked":true,"read_at":"20Z","stock":"in_stock","shown":true,"categories":[]}],` +
	`"country":"SA"},"arm":{"arm":"reminded","rollout_percent":100,"holdout_percent":10}}`

// snapshotWords follows workflow.Snapshot.
const snapshotWords = `{"cart":{"id":"order:","status":"purchased","coupon_code":"","name":"","quantity":2,"total":{"amount":"` +
	`Z","bill":{"number":"","method":"","deadline":"20Z","page_url":"https://","unpaid":true}},"landline":true,` +
	`"email_domain":"hotmail.com","email_domain":"icloud.com",` +
	`{"cart":{"id":"","status":"active","person":{"customer":"","country":"السعودية"},"total":{"amount":"","currency":"SAR"},` +
	`"subtotal":{"amount":"","currency":"SAR"},"discount":{"amount":"0","currency":"SAR"},"items":[{"product":"","quantity":1},` +
	`{"product":"","quantity":1}],"checkout_url":"https:///checkout/","created_at":"20Z","updated_at":"20Z"},"phone":"","email":"",` +
	`"email_domain":"gmail.com","zone":"Asia/Riyadh","country":"SA"}`
