package demo

import (
	"context"
	"crypto/rand"
	"regexp"
	"strings"
	"testing"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/browsertest"
)

// transcript keeps what the demo prints, and passes it all on once the last line has come.
type transcript struct {
	strings.Builder
	whole chan string
}

func (t *transcript) Write(line []byte) (int, error) {
	if t.Builder.Write(line); strings.Contains(string(line), "Press Ctrl-C") {
		t.whole <- t.String()
	}
	return len(line), nil
}

// The story and the month take long, so one run of them serves every check.
func TestDemoTellsItsStoryAndAVisitorPlays(t *testing.T) {
	b := browsertest.Open(t) // first, or its files would count as the demo's litter
	config, _ := testConfig(t)
	printed, ended := &transcript{whole: make(chan string, 1)}, make(chan error, 1)
	config.Out, config.Exit = printed, false
	ctx, stop := context.WithCancel(t.Context())
	mail, token := hostsMailServer(t), rand.Text()
	go func() {
		ended <- run(ctx, config, func(settings *app.Config) {
			config.tune(settings)
			settings.MailSettings, settings.AdminToken = world.MailSettings(mail), token
		})
	}()
	var out string
	select {
	case out = <-printed.whole:
	case err := <-ended:
		stop()
		t.Fatal(err)
	}
	defer func() {
		if stop(); <-ended != nil {
			t.Error("the demo did not end well")
		}
	}()

	checkStory(t, out)
	checkSuggestions(t, out, token)
	linkTo := func(what string) string { return regexp.MustCompile(what + `: +(\S+)`).FindStringSubmatch(out)[1] }
	link := linkTo("The playground")

	b.Resize(1280)
	b.Go(link)
	play := func(moves ...string) {
		for _, move := range moves {
			b.Click(`[value=` + move + `]`)
			b.Await(`!document.querySelector(":is(.htmx-request, .htmx-settling):not(#messages)")`)
		}
	}
	messages := func() int { return browsertest.Eval[int](b, `document.querySelectorAll(".phone .bubble").length`) }

	play("drop", "abandon")
	b.Sees(".stage", "Awda has not heard of it")
	play("sweep", "hour")
	b.Sees(".timeline", "أُرسل")
	b.Screenshot("playground")
	b.Audit("the playground")
	play("drop", "buy", "day")
	b.Sees("#why", "فتوقفت تذكيراتها")
	if messages() != 1 {
		t.Errorf("the phone has %d messages, want the one from before the purchase", messages())
	}

	play("abandon", "hang", "hour", "day")
	b.Sees("#why", "لا يكرر عودة رسالة بالظن")
	if messages() != 1 {
		t.Errorf("the phone has %d messages, want the one whose answer was lost", messages())
	}

	for _, abandon := range []string{"abandon", "whatsapp"} {
		play(abandon, "hour")
		b.Fill("text", "المقاس 54 متوفر؟")
		play("reply")
		b.Sees(".timeline", "المقاس 54 متوفر؟")
		browsertest.Eval[bool](b, `fetch(document.querySelector(".phone a").pathname).then((list) => list.text())
			.then((list) => fetch(/[^"]*\/conversations\/\d+/.exec(list)[0] + "/messages?text=Yes", {method: "POST"})).then(({ok}) => ok)`)
		b.Sees(".phone .bubble", "Yes")
	}
	b.Screenshot("playground-reply")

	play("order", "hour")
	b.Sees(".phone .bubble", "بانتظار الدفع")
	play("buy")
	b.Sees("#why", "فتوقفت تذكيراته")

	play("stock", "abandon", "day")
	b.Sees("#why", "لا شيء في السلة يمكن شراؤه")
	play("stock")

	b.Click(`[href=shop]`)
	b.Click("#add")
	const yes = `document.querySelector("awda-consent").shadowRoot.querySelector("button")`
	b.Await(yes)
	b.Screenshot("playground-shop")
	browsertest.Eval[bool](b, yes+`.click()`)
	b.Await(`Object.values(localStorage).join().includes("repeated")`)
	b.Click("#leave")
	play("day")
	b.Sees(".phone .bubble", playgroundStore)

	b.Go(linkTo("signed in"))
	b.Sees("header", historyStore)
	b.Sees("#tabs", "التذكيرات")
	b.Go(linkTo("as its host"))
	b.Sees(".top", historyStore)
	b.Screenshot("demo-home")
	days := browsertest.Eval[int](b, `[...document.querySelectorAll(".bars .reminders")].filter((bar) => bar.offsetHeight).length`)
	if days < 25 {
		t.Errorf("reminders went out on %d days of the month", days)
	}
	b.Click("[name=lang]")
	checkFiguresAgree(t, b, token, mail)
	b.Click(`.menu [href$="/reports"]`)
	b.Click(`[href$="/reports/shadow"]`)
	b.Sees("main", "Step 1")
	b.Click(`.menu [href$="/carts"]`)
	b.Set("state", "delivered")
	b.Click(".filters form:last-child button")
	b.Click("tbody a")
	b.Sees("#why", "It reached the shopper")
	b.Screenshot("demo-cart")
	b.Click(`.menu [href$="/conversations"]`)
	b.Click(`.tabs [href$="/closed"]`) // the playground's days have passed for this store too
	b.Sees(".chat", deliveryAnswer)
	b.Sees(".chat", sizeQuestion)
}
