// Package web lists the services that the JSON API (package api) and the pages (package console) offer.
// Both call the same services under the same rules, and both read through package view.
package web

import (
	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/channel/wasignup"
	"github.com/awda/awda/internal/channel/watemplate"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/consent/optin"
	"github.com/awda/awda/internal/integration/incoming"
	"github.com/awda/awda/internal/integration/outgoing"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/linkhost"
	"github.com/awda/awda/internal/merchant/mailer"
	"github.com/awda/awda/internal/merchant/season"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/internal/message/preview"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/report/weekly"
	"github.com/awda/awda/internal/retention"
	"github.com/awda/awda/internal/web/view"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/reconcile"
	"github.com/awda/awda/workflow"
)

// Services is what a handler may call, grouped by what it acts on.
type Services struct {
	View    view.Reader
	Access  *access.Service
	Stores  *tenant.Stores
	Seasons season.Service
	Mailer  mailer.Service
	Reports *report.Reports
	Weekly  weekly.Emails

	Conversations conversation.Service

	Recovery Recovery
	Consent  Consent
	Channels Channels
	Webhooks Webhooks
}

// Recovery acts on carts, and on the events and sweeps that bring news of them.
type Recovery struct {
	Engine     *workflow.Engine
	Inbox      *inbox.Inbox
	Reconciler *reconcile.Reconciler
}

// Consent acts on what shoppers have agreed to, and on the data kept about them.
type Consent struct {
	Ledger    *consent.Ledger
	OptIns    *optin.Service
	Retention retention.Service
}

// Channels sets up and tries the ways of reaching shoppers.
type Channels struct {
	Providers []providers.Description // those that a merchant may connect, in the order in which they are offered
	Previews  preview.Service
	Templates watemplate.Service
	Signups   wasignup.Signups
	LinkHosts linkhost.Hosts
}

// Webhooks connects a store to the merchant's other systems.
type Webhooks struct {
	Outgoing *outgoing.Service
	Incoming incoming.Sources
}
