package message

import (
	"context"

	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Prepare does what takes time for a draft, so that Compose need not wait for anything.
func (c Composer) Prepare(context.Context, shop.Store, workflow.Draft) error { return nil }
