package shop

import "time"

// Store is a merchant's store and its switches.
type Store struct {
	ID             StoreID
	Profile               // empty until it is read
	Colour         string // of its emails, such as "#0f766e"; empty for Awda's own
	Attested       bool   // the merchant has recorded how checkout collects consent
	Mode           Mode
	Paused         bool
	Hold           Hold // empty for none
	RolloutPercent int
	Zone           *time.Location
	Language       Language
	Connection     Connection
	InstalledAt    time.Time // the first time
	StartedAt      time.Time // when it first went live; until then, when it was installed
	UninstalledAt  time.Time // when Awda last learned of an uninstall; zero if never
	RestoredAt     time.Time // when sending was resumed after the latest restore from backup; zero if never
	Accounts       map[Channel]Account

	StorefrontConsent bool     // its pages ask shoppers for consent
	LinkURL           string   // its own origin for links; empty for the installation's
	Templates         []string // the names of the WhatsApp templates that Awda submitted for it and Meta approved
}

// Mode says whether a store's reminders really go out.
type Mode string

// The modes.
const (
	Shadow Mode = "shadow"
	Live   Mode = "live"
)

// Hold is why a store may not send although its merchant has not paused it.
type Hold string

// HostHold is the pause of the whole installation.
const HostHold Hold = "host"

// PlanHold lasts while a store's trial or subscription has lapsed.
const PlanHold Hold = "plan"

// User is one of a store's staff, as its platform knows them.
type User struct{ ID, Name string }

// Connection says whether Awda can read a store.
type Connection string

// The states of a connection.
const (
	Connected    Connection = "ok"
	Reauthorize  Connection = "reauthorize"
	Disconnected Connection = "uninstalled"
)

// AccountID names one set of a provider's credentials. Changed credentials get
// a new id, so that a message can always be traced to the account that sent it.
type AccountID int64

// Account is the provider account that a channel sends with.
type Account struct {
	ID          AccountID
	Paused      bool // it may send only probes
	Guarded     bool // the guard has paused its channel, so it may send nothing
	DailyLimit  int  // how many people its provider lets it reach in any 24 hours; zero for no limit
	LimitUnread bool // it is new, and its provider has yet to be asked for that limit
}

// Halted reports whether the channel's reminders must wait, for either kind of pause.
func (a Account) Halted() bool { return a.Paused || a.Guarded }

// AccountFault is why an account is paused.
type AccountFault struct {
	Cause string // the provider's code
	Late  bool   // the provider accepted the message, and failed it afterwards
}

// Profile is what a store says about itself.
type Profile struct {
	Name     string
	URL      string
	LogoURL  string
	Currency string
	Email    Address // set only in a profile fresh from the platform, and empty within a Store
}

// Sealer encrypts what is stored, so that it opens for one store only.
type Sealer interface {
	Seal(store StoreID, plain []byte) []byte
	Open(store StoreID, sealed []byte) ([]byte, error)
}
