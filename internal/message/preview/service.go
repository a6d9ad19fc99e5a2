// Package preview lets a merchant see a policy's messages and try a channel before
// any shopper does.
package preview

import (
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/workflow"
)

// Service renders previews and sends test messages.
type Service struct {
	Pool     *pgxpool.Pool
	Stores   *tenant.Stores
	Consents *consent.Ledger
	Engine   *workflow.Engine
	Reader   workflow.Reader
	Catalog  workflow.Catalog
	Composer message.Composer
	Now      func() time.Time
}
