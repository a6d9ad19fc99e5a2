package console_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/storage"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestMerchantGoesLiveInsideTheDashboard(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.OpenStore("دار الورد")
	s.Install()
	early, late := s.NewShopper("سارة"), s.NewShopper("نورة")

	b := openDashboard(t, s, "ar", "dark")
	assert.Equal(t, "the frame's address and direction",
		browsertest.Eval[string](b.Browser, `location.pathname + location.search + " " + document.dir`),
		s.Page("")+" rtl")
	b.Click(`.banner a`)
	b.Audit("the checklist")

	var account struct {
		AppSID   string `json:"app_sid"`
		SenderID string `json:"sender_id"`
	}
	if err := json.Unmarshal(s.SMS.Settings(), &account); err != nil {
		t.Fatal(err)
	}
	b.Click(`#step-channel a`)
	b.Click(`[href$="/channels/sms"]`)
	b.Fill("settings.app_sid", account.AppSID)
	b.Act("اربط القناة")
	b.Sees(".field:has([name='settings.sender_id']) .problem", "هذا الحقل مطلوب")
	assert.Equal(t, "what was typed", b.Value("settings.app_sid"), account.AppSID)
	b.Fill("settings.sender_id", account.SenderID)
	b.Act("اربط القناة")
	b.Fill("to", "٠٥٥١٢٣٤٥٦٧")
	b.Press("\r")
	b.Sees("#report", "نجح الاختبار")
	b.Screenshot("job-channel")
	assert.Equal(t, "test messages", len(s.SMS.Received("+966551234567")), 1)

	list := filepath.Join(t.TempDir(), "المشتركون.csv")
	rows := "رقم الجوال;الحالة\n" + early.Phone + ";مشترك\n" + late.Phone + ";مشترك\n9.66501E+11;مشترك\n"
	if err := os.WriteFile(list, []byte(rows), 0o600); err != nil {
		t.Fatal(err)
	}
	b.Open("home", "/setup")
	b.Click(`#step-consent [href$=import]`)
	b.Upload("file", list)
	b.Click("#check")
	b.Sees("#outcome", "الصف: 4")
	b.Audit("the import's preview")
	b.Screenshot("job-import")
	assert.Equal(t, "consent after a preview", get[struct{ Checklist []struct{ Done bool } }](s, "/overview").Checklist[2].Done, false)
	b.Click("#confirm")
	b.Sees("#outcome", "تم الاستيراد")

	s.Abandon(fakesalla.Cart{Shopper: early})
	w.Pass(2 * time.Hour)
	b.Open("home", "/setup")
	b.Click(`#step-reminders a`)
	b.Sees(".bubble", "سلتك في دار الورد بانتظارك")
	browsertest.Eval[bool](b.Browser, `history.back()`)
	b.Click(`#step-reminders button`)
	b.Sees("#step-shadow li:has([href$=shadow])", "1")
	b.Click(`#step-shadow button`)
	b.Click(`#step-own_reminders summary`)
	b.Click(`#step-own_reminders button`)
	b.Fill("rollout_percent", "١٥٠")
	b.Click(`#step-live button`)
	b.Sees("#step-live .problem", "من 0 إلى 100")
	b.Screenshot("job-setup")
	b.Fill("rollout_percent", "١٠٠")
	b.Click(`#step-live button`)
	b.Toasted("بدأ الإرسال الفعلي")

	s.Abandon(fakesalla.Cart{Shopper: late})
	b.Click("#pause")
	b.Sees("#sending-state", "الإرسال متوقف")
	w.Pass(2 * time.Hour)
	assert.Equal(t, "messages in shadow mode and while paused", len(s.Received(early))+len(s.Received(late)), 0)
	b.Click("#pause")
	w.Settle()
	assert.Equal(t, "the first real reminders", len(s.Received(late)), 1)
	b.load(s.Dashboard(w.URL(), fakesalla.Installer, "en", "dark"))
	b.Sees("#totals", "Reminders sent\n1")
	b.Await(`document.dir === "ltr"`)

	b.Open("settings", "/consent")
	browsertest.Eval[bool](b.Browser, `HTMLAnchorElement.prototype.click = async function () {
		if (this.download) window.saved = this.download; else this.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true}))
	}; true`)
	b.Act("Export")
	b.Await(`window.saved?.endsWith("-consents.csv")`)
	assert.Equal(t, "cookies", len(browsertest.Call(b.Browser, storage.GetCookies, storage.GetCookiesParams{}).Cookies), 0)

	if _, err := w.Pool.Exec(t.Context(), `UPDATE sessions SET expires_at = now()`); err != nil {
		t.Fatal(err)
	}
	ended := browsertest.Eval[string](b.Browser, `document.body.dataset.session`)
	b.outside(func(b *browsertest.Browser) { b.Click(`#tabs [value=carts]`) })
	b.Await(`app.dataset.page === "home" && document.body.dataset.session !== "` + ended + `"`) // the dashboard gave a new token
}
