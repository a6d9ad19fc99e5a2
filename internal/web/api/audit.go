package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/shop"
)

type auditEntry struct {
	ID        textID           `json:"id"`
	At        time.Time        `json:"at"`
	Actor     string           `json:"actor"`
	Operation access.Operation `json:"operation" doc:"An operation id of this document, or an event such as accept-invitation."`
	Subject   string           `json:"subject,omitempty" doc:"The id or channel that it named."`

	SubjectKind access.SubjectKind `json:"subject_kind,omitempty" doc:"What the subject is, such as member, cart or channel."`
	ActorName   string             `json:"actor_name,omitempty"`
	MemberName  string             `json:"member_name,omitempty" doc:"Of the person or key that it was about."`
	Facts       audit.Facts        `json:"facts,omitempty" doc:"What it changed, such as paused, role or version."`
	Carts       []shop.CartID      `json:"carts,omitempty" doc:"The first 20 of a bulk decision, less any that were erased or pruned."`
	Addresses   []string           `json:"addresses,omitempty" doc:"Likewise for a batch of consents. They are masked."`
}

type auditPage struct {
	Entries    []auditEntry `json:"entries" nullable:"false"`
	NextCursor *string      `json:"next_cursor"`
}

func (s *server) addAudit(fleet, store scope) {
	handle(fleet, huma.Operation{
		Method: http.MethodGet, Path: "/audit", OperationID: "list-audit", Summary: "List the changes to the installation itself, newest first",
	}, s.listAudit)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/audit", OperationID: "list-store-audit", Summary: "List who changed what, newest first",
	}, s.listAudit)
}

func (s *server) listAudit(ctx context.Context, in *Paging) (*reply[auditPage], error) {
	entries, next, err := fetchPage(*in,
		func(before int64, limit int) ([]access.AuditEntry, error) {
			return s.Access.AuditLog(ctx, storeOf(ctx).ID, before, limit)
		},
		func(last access.AuditEntry) int64 { return last.ID })
	return replyWith(auditPage{NextCursor: next, Entries: sliceutil.Map(entries, showAuditEntry)}, err)
}

func showAuditEntry(e access.AuditEntry) auditEntry {
	shown := auditEntry{
		ID: textIDOf(e.ID), At: e.At.UTC(), Actor: e.Actor, Operation: e.Operation,
		Subject: e.Subject, SubjectKind: e.Operation.About(), Facts: e.Facts, Carts: e.Carts, Addresses: e.Addresses,
	}
	if e.By != nil {
		shown.ActorName = e.By.Name
	}
	if e.Member != nil {
		shown.MemberName = e.Member.Name
	}
	return shown
}
