package app

import (
	"strings"
	"testing"
)

func TestMailServerURLIsCheckedWithoutShowingItsPassword(t *testing.T) {
	for url, valid := range map[string]bool{
		"smtp://user:secret@mail.example.com?from=awda@example.com": true,
		"smtps://awda%40example.com:secret@mail.example.com":        true,
		"smtp://relay.example.com:25?tls=none&from=a@example.com":   true,
		"smtp://user:secret@mail.example.com":                       false,
		"smtp://user:secret@mail.example.com:x?from=a@example.com":  false,
		"https://user:secret@mail.example.com?from=a@example.com":   false,
	} {
		_, err := MailSettings{SMTPURL: url}.mailSender()
		if (err == nil) != valid || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestHalfAMetaAppIsRefused(t *testing.T) {
	err := Settings{MetaSettings: MetaSettings{MetaAppID: "1"}}.check()
	if err == nil || !strings.Contains(err.Error(), "AWDA_META_APP_SECRET: missing") {
		t.Errorf("got %v", err)
	}
}

func TestMetasPageMayNotShareTheConsolesOrigin(t *testing.T) {
	for page, refused := range map[string]bool{"": true, "https://Awda.example/": true, "https://signup.awda.example": false} {
		err := Settings{PublicURL: "https://awda.example", MetaSettings: MetaSettings{MetaAppID: "1", MetaPageURL: page}}.check()
		if strings.Contains(err.Error(), "AWDA_META_PAGE_URL:") != refused {
			t.Errorf("%q: %v", page, err)
		}
	}
}
