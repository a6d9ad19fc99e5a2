package public_test

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestPagesFollowTheSettings(t *testing.T) {
	const private = "ops@example.com"
	w := worldtest.New(t, func(c *app.Config) { c.HostEmails = []string{private} })
	says := func(path string, texts ...string) string {
		t.Helper()
		reply := w.Fetch(http.MethodGet, w.URL()+path, "", "")
		assert.Equal(t, "the status of "+path, reply.Status, http.StatusOK)
		assert.Equal(t, "the cookies of "+path, reply.Header.Get("Set-Cookie"), "")
		for _, text := range texts {
			if !strings.Contains(reply.Body, text) {
				t.Errorf("%s lacks %q", path, text)
			}
		}
		return reply.Body
	}

	unnamed := says("/privacy?lang=en", "the operator of", "has been published here", "30 days. One that", "397 days after the cart",
		"these: Meta (WhatsApp), Unifonic, Taqnyat, Twilio, Resend, a mail server of the store’s choice.")
	assert.Equal(t, "showing the address for alerts", strings.Contains(unnamed, private), false)
	says("/privacy?lang=fr", `lang="ar" dir="rtl"`, "لمدة 397 يومًا من إغلاق", "ميتا (واتساب)، يونيفونك، تقنيات، تويليو، ريسند، خادم بريد")

	w.Config.KeepEvents, w.Config.KeepCarts = 5*24*time.Hour, 100*24*time.Hour
	w.Config.HostSettings = app.HostSettings{HostName: "<i>Nakhla</i> & Co.", HostNameArabic: "شركة نخلة", SupportEmail: "help@example.com"}
	w.Restart()
	named := says("/privacy?lang=en", "5 days. One that", "5 days. A reminder", "100 days after the cart", "deleted after 30 days")
	assert.Equal(t, "showing the old period", strings.Contains(named, "397"), false)
	says("/privacy", "لمدة 5 أيام. وما", "لمدة 100 يوم من إغلاق")

	b := browsertest.Open(t)
	b.Resize(375)
	b.Go(w.URL() + "/privacy")
	for _, step := range []struct{ name, title, host, scheme, next string }{
		{"privacy.ar", "إشعار الخصوصية", "شركة نخلة", "light", "nav a[lang=en]"},
		{"privacy.en", "Privacy notice", "<i>Nakhla</i> & Co.", "dark", "nav a"},
		{"faq.en", "Questions and answers", "<i>Nakhla</i> & Co.", "light", "nav a[lang=ar]"},
		{"faq.ar", "أسئلة وأجوبة", "شركة نخلة", "dark", "nav a"},
	} {
		browsertest.Call(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: step.scheme}},
		})
		b.Sees("h1", step.title)
		b.Sees("header", step.host)
		b.Sees(`#contact [href="mailto:help@example.com"]`, "help@example.com")
		b.Audit(step.name)
		b.Screenshot(step.name)
		b.Click(step.next)
	}
}
