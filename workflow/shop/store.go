package shop

import "time"

// Store is a merchant's store and its switches.
type Store struct {
	ID             StoreID
	Name           string // empty until the store's profile is read
	Mode           Mode
	Paused         bool
	RolloutPercent int
	Zone           *time.Location
	Language       Language
	Connection     Connection
	StartedAt      time.Time // when it first went live; until then, when it was installed
	UninstalledAt  time.Time // when Awda last learned of an uninstall; zero if never
	Accounts       map[Channel]Account
}

// Mode says whether a store's reminders really go out.
type Mode string

// The modes.
const (
	Shadow Mode = "shadow"
	Live   Mode = "live"
)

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
	ID     AccountID
	Paused bool
}

// Profile is what a store says about itself.
type Profile struct {
	Name     string
	URL      string
	Currency string
}

// Sealer encrypts what is stored, so that it opens for one store only.
type Sealer interface {
	Seal(store StoreID, plain []byte) []byte
	Open(store StoreID, sealed []byte) ([]byte, error)
}
