package preview

import (
	"testing"

	"github.com/awda/awda/providers/unifonic"
)

func TestSenderNameThatSaudiNetworksRefuseIsWarnedOf(t *testing.T) {
	for name, want := range map[string]int{
		"DarAlwrd-AD": 0, "Rose-AD": 0, "Rose": 1, "-AD": 1, "Rose-ad": 1, "DarAlward-AD": 1, "TheRoseHouse": 2, "+966551234567": 1,
	} {
		sender, err := unifonic.New(unifonic.Config{AppSID: "sid", SenderID: name, Origin: "http://127.0.0.1"})
		if err != nil {
			t.Fatal(err)
		}
		if got := senderWarnings(sender); len(got) != want {
			t.Errorf("%s: got %q, want %d warnings", name, got, want)
		}
	}
}
