package outbox

import (
	"time"

	"github.com/awda/awda/shop"
)

// The details of the outbox's alerts.
var (
	sayDailyLimit = shop.NewSentence1[int]("daily_limit",
		"The provider lets the account reach $count people in 24 hours. Further messages wait.")
	sayOverLimit = shop.NewSentence2[string, time.Time]("over_limit",
		"The account is over a limit of its provider's ($code). Its messages wait until $time.")
)
