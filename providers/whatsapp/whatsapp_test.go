package whatsapp_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/providertest"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/whatsapp"
	"github.com/awda/awda/shop"
)

var message = providers.Message{
	Reference: "900000000000000001", To: "+966550000001", Language: shop.English,
	Template: providers.Template{Name: "cart_reminder", Parameters: []string{" Noura\n\tAl      Saud "}, ButtonToken: "Cart1"},
}

var provider = providertest.Provider{
	Open:   (*fakeproviders.Providers).OpenWhatsApp,
	Secret: "access_token",
	Can:    providertest.Abilities{Listen: true, PerSecond: 80},
	New: func(site providertest.Site) (providers.Sender, error) {
		return whatsapp.New(providertest.With(site, whatsapp.Config{Origin: site.URL()}))
	},
}

var config = whatsapp.Config{
	PhoneNumberID: "2", BusinessAccountID: "1", AccessToken: "token", AppSecret: "Jefe", VerifyToken: "hello", EnglishCode: "en_US",
}

func TestContract(t *testing.T) { providertest.Run(t, provider) }

// account is what these tests use of the sender.
type account interface {
	providers.Sender
	providers.Listener
	providers.Handshaker
	providers.Checker
	providers.DailyLimiter
	providers.TemplateSubmitter
	providers.MediaFetcher
}

func senderAt(t *testing.T, origin string) account {
	t.Helper()
	cfg := config
	cfg.Origin = origin
	sender, err := whatsapp.New(cfg)
	assert.NoError(t, err)
	return sender.(account)
}

func TestRequest(t *testing.T) {
	const want = `{"messaging_product":"whatsapp","recipient_type":"individual","to":"+966550000001","type":"template",` +
		`"biz_opaque_callback_data":"900000000000000001","template":{"name":"cart_reminder","language":{"code":"en_US"},"components":[` +
		`{"type":"body","parameters":[{"type":"text","text":"Noura Al Saud"}]},` +
		`{"type":"button","sub_type":"url","index":"0","parameters":[{"type":"text","text":"Cart1"}]}]}}`
	got := senderAt(t, providertest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		providertest.Same(t, "request", []string{r.RequestURI, r.Header.Get("Idempotency-Key"), string(body)},
			[]string{"/v26.0/2/messages", "", want})
		fmt.Fprint(w, `{"messages":[{"id":"wamid.1","message_status":"held_for_quality_assessment"}]}`)
	})).Send(t.Context(), message)
	providertest.Same(t, "result", got, providers.Result{Outcome: providers.Accepted, ProviderID: "wamid.1"})
}

func TestCodes(t *testing.T) {
	r := providertest.NewRig(t, provider)
	for want, codes := range map[providers.Result][]int{
		{Outcome: providers.Retry, RateLimited: true}:                           {130429, 4, 80007},
		{Outcome: providers.Retry, RateLimited: true, RetryAfter: time.Hour}:    {131048},
		{Outcome: providers.Retry, Isolated: true, RetryAfter: 6 * time.Second}: {131056},
		{Outcome: providers.Rejected, Isolated: true}:                           {131049},

		{Outcome: providers.BadConfig, Isolated: true}:  {132000, 132005, 132007, 132008, 132012, 132001, 132015, 132016, 132018},
		{Outcome: providers.BadConfig, Malformed: true}: {100, 131008, 131009, 135000},

		{Outcome: providers.Rejected}:      {199, 300, 999999},
		{Outcome: providers.OptedOut}:      {131050},
		{Outcome: providers.Unreachable}:   {131026, 130472, 131021, 130497, 130403},
		{Outcome: providers.BadCredential}: {0, 190, 10, 200, 250, 299, 131005, 3, 368, 131031, 131042, 33, 133010, 131045},
		{Outcome: providers.BadConfig}:     {131030, 131037, 131063, 131064},
		{Outcome: providers.Unknown}:       {1, 131000, 131016, 131057, 2, 133004},
	} {
		for _, code := range codes {
			want.Code = fmt.Sprint("whatsapp ", code)
			body := fmt.Sprintf(`{"error":{"code":%d,"message":"966550000001"}}`, code)
			providertest.Same(t, "a reply", senderAt(t, providertest.Answering(t, http.StatusBadRequest, body)).Send(t.Context(), message), want)
			if code == 0 { // the stand-in takes it for no code
				continue
			}

			kind, later := providers.Receipt, want
			later.ProviderID = "wamid.1"
			switch want.Outcome {
			case providers.Retry:
				later.Outcome = providers.Rejected
			case providers.Unknown:
				kind = providers.Hint
			}
			got := r.Notice(r.Account.FailedWith(fakeproviders.Attempt{ID: "wamid.1", To: message.To}, code))
			providertest.Same(t, "a callback", got, providers.Notice{Kind: kind, At: got.At, Result: later, Address: message.To})
		}
	}
}

func TestRepliesWithoutACodeProveNothing(t *testing.T) {
	for status, body := range map[int]string{
		200: `{"messages":[]}`, 400: `{"error":{}}`, 401: `<html>`, 429: ``, 500: `{"error":{"code":"190"}}`,
	} {
		providertest.Same(t, body, senderAt(t, providertest.Answering(t, status, body)).Send(t.Context(), message).Outcome, providers.Unknown)
	}
}

func TestUnlistedCodeNeedsAStatusThatRefuses(t *testing.T) {
	for _, status := range []int{200, 408, 409, 500} {
		got := senderAt(t, providertest.Answering(t, status, `{"error":{"code":999999}}`)).Send(t.Context(), message)
		providertest.Same(t, fmt.Sprint(status), got.Outcome, providers.Unknown)
	}
}

func TestDailyLimit(t *testing.T) {
	for tier, want := range map[string]int{
		"TIER_250": 250, "TIER_2K": 2000, "TIER_100K": 100_000, "TIER_UNLIMITED": 0, "TIER_NEW": -1, "": -1,
	} {
		body := fmt.Sprintf(`{"whatsapp_business_manager_messaging_limit":%q}`, tier)
		got, err := senderAt(t, providertest.Answering(t, http.StatusOK, body)).DailyLimit(t.Context())
		if err != nil {
			got = -1
		}
		providertest.Same(t, tier, got, want)
	}
}

func TestCheckRefusesANumberOfAnotherBusiness(t *testing.T) {
	got := senderAt(t, providertest.Answering(t, http.StatusOK, `{"id":"2","data":[{"id":"7"}],"success":true}`)).Check(t.Context())
	providertest.Same(t, "check", got, providers.Result{Outcome: providers.BadConfig, Code: "whatsapp wrong_business_account"})
}

func TestOnlyATemplatesFaultPausesTheChannel(t *testing.T) {
	const name = "cart_reminder"
	r := providertest.NewRig(t, provider)
	r.Account.PutTemplate(fakeproviders.Template{Name: "paused", Language: "en", Body: "Hello", Status: "PAUSED"})
	for want, templates := range map[providers.Outcome][]providers.Template{
		providers.Rejected:  {{}, {Name: name, Parameters: []string{" \n"}}, {Name: name, Parameters: []string{strings.Repeat("ع", 1025)}}},
		providers.BadConfig: {{Name: "absent"}, {Name: "paused"}, {Name: name, ButtonToken: "a"}, {Name: name, Parameters: []string{"a"}}},
	} {
		for _, template := range templates {
			m := message
			m.Template = template
			r.Send(m, want)
		}
	}
	r.WantAttempts(4, 0)
}

func TestTemplatesAreListedPageByPage(t *testing.T) {
	r := providertest.NewRig(t, provider)
	r.Account.PutTemplate(fakeproviders.Template{Name: "other", Language: "fr", Body: "Salut"})
	r.Account.PutTemplate(fakeproviders.Template{
		Name: "other", Language: "ar", Body: "a {{1}} {{2}} {{1}} b", ButtonURL: "https://shop.example", Status: "PAUSED",
	})
	got, err := r.Sender.(providers.TemplateLister).Templates(t.Context())
	assert.NoError(t, err)
	arabic := providers.StoredTemplate{
		Name: "cart_reminder", Language: shop.Arabic, Status: "approved", Approved: true, Category: "marketing",
		Parameters: 1, LinkButton: "https://awda.example/c/",
	}
	english := arabic
	english.Language = shop.English
	providertest.Same(t, "templates", got, []providers.StoredTemplate{
		arabic, english, {Name: "other", Language: shop.Arabic, Status: "paused", Category: "marketing", Parameters: 2},
	})
}

func TestTemplatesThatCannotBeFilled(t *testing.T) {
	for components, want := range map[string]string{
		`{"type":"HEADER","format":"TEXT","text":"Hi"},{"type":"FOOTER"},{"type":"BUTTONS","buttons":[{"type":"QUICK_REPLY"}]}`: "",

		`{"type":"BUTTONS","buttons":[{"type":"QUICK_REPLY"},
			{"type":"URL","url":"https://a.example/{{1}}"}]}`: "a parameter in a button other than the first",

		`{"type":"BODY","text":"Hi {{name}}!"}`:                "named parameters",
		`{"type":"HEADER","format":"VIDEO"}`:                   "a header of the format video",
		`{"type":"HEADER","format":"TEXT","text":"Hi {{1}}!"}`: "a parameter in its header",
		`{"type":"BUTTONS","buttons":[{"type":"COPY_CODE"}]}`:  "a button of the type copy_code",
		`{"type":"CAROUSEL"}`:                                  "a component of the type carousel",
	} {
		body := `{"data":[{"language":"en_US","components":[` + components + `]}]}`
		got, err := senderAt(t, providertest.Answering(t, http.StatusOK, body)).Templates(t.Context())
		assert.NoError(t, err)
		if len(got) != 1 || got[0].Obstacle != want {
			t.Errorf("%s: got %+v, want %q", components, got, want)
		}
	}
}

func TestTemplatesThatCannotBeListed(t *testing.T) {
	for body, want := range map[string]string{
		`{"error":{"code":190}}`:            "list templates: whatsapp 190",
		`{"data":[],"paging":{"next":"a"}}`: "list templates: more than 120 pages",
	} {
		_, err := senderAt(t, providertest.Answering(t, http.StatusOK, body)).Templates(t.Context())
		providertest.Same(t, body, fmt.Sprint(err), want)
	}
	cfg := config
	cfg.BusinessAccountID, cfg.Origin = "", providertest.Answering(t, http.StatusOK, `{"data":[]}`)
	sender, err := whatsapp.New(cfg)
	assert.NoError(t, err)
	if _, err := sender.(account).Templates(t.Context()); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("without a business account: got %v", err)
	}
}

func TestSettings(t *testing.T) {
	providertest.Refuses(t, whatsapp.New, config, map[string][]string{
		"phone_number_id":     {`""`, `"+966550000001"`, `"2/../3"`},
		"business_account_id": {`"1?a"`},
		"access_token":        {`""`, `"a\r\nX-Added: 1"`},
		"app_secret":          {`""`},
		"verify_token":        {`" "`},
		"english_code":        {`"ar"`, `"en-US"`},
	})
}
