package smtp

import (
	"context"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

func messageTo(to shop.Address) providers.Message {
	return providers.Message{Reference: "900000000000000001", To: to, Subject: "Your cart", Text: "It waits."}
}

var message = messageTo("noura@example.com")

func expect(t *testing.T, got providers.Result, want providers.Outcome) {
	t.Helper()
	if got.Outcome != want || strings.Contains(got.Code, "@") {
		t.Errorf("got %v (%s), want %v", got.Outcome, got.Code, want)
	}
}

func TestEachStage(t *testing.T) {
	for want, scripts := range map[providers.Outcome][]script{
		providers.Accepted: {{"QUIT": drop}, {"QUIT": hang}, {"QUIT": "554 no"}, {"RCPT": "251 will forward"}},
		providers.Retry: {
			{"": drop},
			{"": "421 busy"},
			{"": "554 no service"},
			{"": "nonsense"},
			{"EHLO": drop},
			{"EHLO": endless},
			{"AUTH": drop},
			{"AUTH": "454 4.7.0 later"},
			{"MAIL": drop},
			{"MAIL": "451 later"},
			{"RCPT": drop},
			{"RCPT": "450 4.2.0 greylisted"},
			{"DATA": drop},
			{"DATA": "451 later"},
			{".": "452 4.3.1 disk full"},
		},
		providers.Unknown:       {{".": drop}, {".": "nonsense"}, {".": "252 perhaps"}, {".": endless}},
		providers.BadCredential: {{"AUTH": "535 5.7.8 no"}, {"MAIL": "530 5.7.0 sign in"}, {"RCPT": "530 5.7.0 sign in"}},
		providers.BadConfig: {
			{"MAIL": "553 5.7.1 not your address"},
			{"RCPT": "554 5.7.1 <noura@example.com>: Relay access denied"},
			{"RCPT": "550 relay not permitted"},
			{"RCPT": "553 5.7.1 Sender address rejected: not owned by user"},
			{"RCPT": "550 5.1.8 unknown domain"},
			{"RCPT": "550 5.1.1 <carts@shop.example>: Sender address rejected: User unknown"},
			{"RCPT": "550-No such user here\r\n550 Sender verify failed"},
			{"MAIL": "530 5.7.0 Must issue a STARTTLS command first"},
		},
		providers.Unreachable: {
			{"RCPT": "550 5.1.1 <noura@example.com>: User unknown in relay recipient table"},
			{"RCPT": "556 5.1.10 null MX"},
			{"RCPT": "550 no such user"},
			{"RCPT": "550 User <noura@example.com> does not exist"},
			{".": "550 5.1.1 no such user"},
		},
		providers.Rejected: {
			{"RCPT": "554 5.7.1 Recipient address rejected: Access denied"},
			{"RCPT": "552 5.2.2 mailbox full"},
			{"RCPT": "501 bad syntax"},
			{"RCPT": "550 Administrative prohibition"},
			{"RCPT": "550 Requested action not taken: mailbox unavailable"},
			{"RCPT": "550 Your network is on a block list"},
			{"DATA": "554 no"},
			{".": "554 5.7.1 spam from this sender"},
		},
	} {
		for _, replies := range scripts {
			t.Run(fmt.Sprint(replies), func(t *testing.T) {
				_, sender := serve(t, noTLS, replies)
				expect(t, sender.Send(t.Context(), message), want)
			})
		}
	}
}

func TestQuotaAtAnyStageIsRetriedAndBlamesNoRecipient(t *testing.T) {
	for _, verb := range []string{"", "AUTH", "MAIL", "RCPT", "DATA", "."} {
		for _, answer := range []string{
			"550 Hourly limit exceeded", "451 4.7.1 Daily quota used up", "550 5.4.5 Daily user sending limit exceeded",
		} {
			_, sender := serve(t, noTLS, script{verb: answer})
			got := sender.Send(t.Context(), message)
			if got.Outcome != providers.Retry || got.Isolated || got.RateLimited || providers.CauseIn(got.Code) != providers.QuotaExceeded {
				t.Errorf("%q to %q: got %+v", answer, verb, got)
			}
		}
	}
}

func TestOneMailboxesTroubleIsIsolated(t *testing.T) {
	for _, answer := range []string{
		"552 5.2.2 Over quota", "550 Mailbox quota exceeded", "450 Greylisted", "552 Message size limit exceeded",
	} {
		if _, sender := serve(t, noTLS, script{"RCPT": answer}); !sender.Send(t.Context(), message).Isolated {
			t.Errorf("%q would count toward a pause", answer)
		}
	}
}

func TestFaultsOfTLSAreNamed(t *testing.T) {
	for want, spoil := range map[providers.Cause]func(*sender){
		providers.CertificateExpired: func(s *sender) { s.tls.Time = func() time.Time { return time.Now().AddDate(200, 0, 0) } },
		providers.CertificateInvalid: func(s *sender) { s.tls.RootCAs = x509.NewCertPool() },
		providers.WrongTLSMode:       func(s *sender) { s.security = implicitTLS },
	} {
		_, sender := serve(t, startTLS, nil)
		spoil(sender)
		if got := sender.Send(t.Context(), message); got.Outcome != providers.BadConfig || providers.CauseIn(got.Code) != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestCheckGoesAsFarAsTheRecipient(t *testing.T) {
	for want, scripts := range map[providers.Outcome][]script{
		providers.Accepted:      {nil, {"RCPT": "556 5.1.10 null MX"}, {"RCPT": "450 greylisted"}},
		providers.BadCredential: {{"MAIL": "530 5.7.0 Authentication required"}},
		providers.BadConfig:     {{"MAIL": "553 5.7.1 not your address"}, {"RCPT": "554 5.7.1 Relay access denied"}},
		providers.Rejected:      {{"RCPT": "554 5.7.1 Recipient address rejected: Access denied"}},
	} {
		for _, replies := range scripts {
			server, sender := serve(t, noTLS, replies)
			expect(t, sender.Check(t.Context()), want)
			if slices.Contains(server.heard(), "DATA") {
				t.Errorf("%v: the check offered mail", replies)
			}
		}
	}
}

func TestNoAddressPausesTheChannel(t *testing.T) {
	const international = "250-hello\r\n250 SMTPUTF8"
	for _, c := range []struct {
		to      shop.Address
		replies script
		want    providers.Outcome
	}{
		{"relay@example.com", script{"RCPT": "550 5.7.1 <Relay@example.com> is blocked"}, providers.Rejected},
		{"a@sender.example", script{"RCPT": "550 5.7.1 sender.example is blocked"}, providers.Rejected},
		{"a%b@example.com", script{"RCPT": "554 5.7.1 Relay access denied"}, providers.Rejected},
		{"نورة@example.com", nil, providers.Rejected},
		{"نورة@example.com", script{"EHLO": international, "MAIL": "555 5.5.4 no"}, providers.Rejected},
		{"نورة@example.com", script{"EHLO": international}, providers.Accepted},
		{"a@example.com>\r\nRCPT TO:<b@example.com", nil, providers.Unreachable},
	} {
		t.Run(string(c.to), func(t *testing.T) {
			_, sender := serve(t, noTLS, c.replies)
			expect(t, sender.Send(t.Context(), messageTo(c.to)), c.want)
		})
	}
}

func TestSilenceBeforeTheDotIsRetry(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for real timeouts")
	}
	for _, verb := range []string{"", "STARTTLS", "AUTH", "RCPT", "DATA"} {
		t.Run(verb, func(t *testing.T) {
			server, sender := serve(t, startTLS, script{verb: hang})
			ctx, cancel := context.WithTimeout(t.Context(), 400*time.Millisecond)
			defer cancel()
			expect(t, sender.Send(ctx, message), providers.Retry)
			if slices.Contains(server.heard(), "tls .") {
				t.Error("the final dot was sent")
			}
		})
	}
}

func TestTLS(t *testing.T) {
	secured := []string{
		"tls EHLO shop.example", "tls AUTH PLAIN AHVzZXIAcGFzcw==", "tls MAIL FROM:<carts@shop.example>",
		"tls RCPT TO:<noura@example.com>", "tls DATA", "tls .", "tls QUIT",
	}
	upgrade := []string{"EHLO shop.example", "STARTTLS"}
	for name, c := range map[string]struct {
		mode     security
		replies  script
		stranger bool // the certificate's issuer is not trusted
		want     providers.Outcome
		heard    []string
	}{
		"implicit":                  {mode: implicitTLS, want: providers.Accepted, heard: secured},
		"starttls":                  {mode: startTLS, want: providers.Accepted, heard: slices.Concat(upgrade, secured)},
		"implicit, bad certificate": {mode: implicitTLS, stranger: true, want: providers.BadConfig},
		"starttls, bad certificate": {mode: startTLS, stranger: true, want: providers.BadConfig, heard: upgrade},
		"starttls not offered": {
			mode: startTLS, replies: script{"EHLO": "250 hello", "STARTTLS": "502 no"}, want: providers.BadConfig, heard: upgrade,
		},
		"starttls out of order": {mode: startTLS, replies: script{"STARTTLS": "454 later"}, want: providers.Retry, heard: upgrade},
	} {
		t.Run(name, func(t *testing.T) {
			server, sender := serve(t, c.mode, c.replies)
			if c.stranger {
				sender.tls.RootCAs = x509.NewCertPool()
			}
			expect(t, sender.Send(t.Context(), message), c.want)
			if diff := cmp.Diff(c.heard, server.heard()); diff != "" {
				t.Errorf("dialogue (-want +got):\n%s", diff)
			}
		})
	}
}

func TestLoginWherePlainIsNotOffered(t *testing.T) {
	const user, pass = "dXNlcg==", "cGFzcw=="
	server, sender := serve(t, startTLS, script{
		"EHLO": "250-hello\r\n250 AUTH LOGIN XOAUTH2", "AUTH": "334 VXNlcm5hbWU6", user: "334 UGFzc3dvcmQ6", pass: "235 welcome",
	})
	expect(t, sender.Send(t.Context(), message), providers.Accepted)
	if !slices.Contains(server.heard(), "tls "+pass) {
		t.Errorf("heard %q", server.heard())
	}
}

func TestOnlyTheAccountsRefusalsSlowItDown(t *testing.T) {
	for want, scripts := range map[bool][]script{
		true:  {{"": "421 too many connections"}, {"AUTH": "454 later"}, {"MAIL": "451 4.7.1 slow down"}, {".": "421 4.7.0 later"}},
		false: {{"": drop}, {"MAIL": "553 no"}, {"RCPT": "450 4.2.0 greylisted"}, {".": "452 4.2.2 mailbox full"}},
	} {
		for _, replies := range scripts {
			if _, sender := serve(t, noTLS, replies); sender.Send(t.Context(), message).RateLimited != want {
				t.Errorf("%v: crowded is not %v", replies, want)
			}
		}
	}
}
