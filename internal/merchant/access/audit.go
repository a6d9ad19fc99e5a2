package access

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Request is an operation that someone asks for.
type Request struct {
	Caller
	Operation Operation
	Store     shop.StoreID // empty for the whole installation
	Subject   string       // the id or channel in its path, if any
}

// Result is what came of a request.
type Result int

// The results.
const (
	Unchanged Result = iota // it was refused, or only previewed
	Done
	Failed // by a fault of the server, so its change may or may not have been made
)

// ResultOf returns the result of a request from its HTTP status.
func ResultOf(status int, preview bool) Result {
	switch {
	case preview || status/100 == 4:
		return Unchanged
	case status/100 == 5:
		return Failed
	default:
		return Done
	}
}

// Perform calls run if the caller's role allows the operation. A change is entered in the audit log before it is made,
// so that no crash can hide it. The entry is deleted again if run changed nothing, and gains the facts that run noted if
// it succeeded. If Perform returns an error, run was not called.
func (s *Service) Perform(ctx context.Context, r Request, run func(context.Context) Result) error {
	if !r.May(r.Operation) {
		return ErrForbidden
	}
	if !r.Operation.Audited() {
		run(ctx)
		return nil
	}
	id, err := s.enter(ctx, s.Pool, r.Store, r.Actor(), r.Operation, r.Subject)
	if err != nil {
		return err
	}
	var result Result
	notes := audit.Gather(ctx, func(ctx context.Context) { result = run(ctx) })
	switch ctx := context.WithoutCancel(ctx); {
	case result == Unchanged:
		_, err = s.Pool.Exec(ctx, `DELETE FROM audit_log WHERE store_id = $1 AND id = $2`, r.Store, id)
	case result == Done && len(notes.Facts) > 0:
		err = s.saveNotes(ctx, r.Store, id, notes)
	}
	if err != nil {
		s.Logger.Warn("an entry of the audit log stays as it was begun", "store", r.Store, "entry", id, "error", err)
	}
	return nil
}

// Record enters a change that no request with a role asked for, in the transaction that makes it.
func (s *Service) Record(ctx context.Context, tx pgx.Tx, store shop.StoreID, actor string, what Operation, facts audit.Facts) error {
	id, err := s.enter(ctx, tx, store, actor, what, "")
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, addFactsSQL, store, id, facts)
	return err
}

const addFactsSQL = `INSERT INTO audit_facts (store_id, entry_id, facts) VALUES ($1, $2, $3)`

func (s *Service) enter(
	ctx context.Context, q db.Querier, store shop.StoreID, actor string, what Operation, subject string,
) (int64, error) {
	id, err := db.One(ctx, q, pgx.RowTo[int64],
		`INSERT INTO audit_log (store_id, at, actor, operation, subject) VALUES ($1, $2, $3, $4, left($5, 100)) RETURNING id`,
		store, s.Now(), actor, what, subject)
	if err != nil {
		return 0, fmt.Errorf("write the audit log: %w", err)
	}
	return id, nil
}

// AuditEntry is a line of the audit log.
type AuditEntry struct {
	ID        int64
	At        time.Time
	Actor     string
	Operation Operation
	Subject   string
	Facts     audit.Facts

	// The first few that it was about, without any that have since been erased or pruned. The addresses are masked.
	Carts     []shop.CartID
	Addresses []string

	By     *Member // nil for the host
	Member *Member // whom it was about, as they are now; nil unless the operation is about the team
}

// AuditLog returns up to limit of a store's entries, newest first. Before is the last
// id of the page before, or zero.
func (s *Service) AuditLog(ctx context.Context, store shop.StoreID, before int64, limit int) ([]AuditEntry, error) {
	entries, err := db.Collect(ctx, s.Pool, pgx.RowToStructByNameLax[AuditEntry], `
		SELECT id, at, actor, operation, subject, (SELECT facts FROM audit_facts WHERE store_id = $1 AND entry_id = id) AS facts
		FROM audit_log WHERE store_id = $1 AND id < coalesce($2, 9223372036854775807) ORDER BY id DESC LIMIT $3`, store, db.Int(before), limit)
	if err != nil {
		return nil, err
	}
	if err := s.addMentions(ctx, store, entries); err != nil {
		return nil, err
	}
	var ids []int64
	for _, e := range entries {
		ids = append(ids, int64(MemberOf(e.Actor)), int64(e.memberID()))
	}
	members, err := db.Collect(ctx, s.Pool, s.scanMember(store),
		`SELECT `+memberColumns+` FROM members WHERE store_id = $1 AND id = ANY($2)`, store, ids)
	byID := map[MemberID]*Member{}
	for _, m := range members {
		byID[m.ID] = &m
	}
	for i, e := range entries {
		entries[i].By, entries[i].Member = byID[MemberOf(e.Actor)], byID[e.memberID()]
	}
	return entries, err
}

// memberID returns the member whom the entry is about, or zero.
func (e AuditEntry) memberID() MemberID {
	text := e.Facts[audit.Member]
	if e.Operation.About() == AboutMember {
		text = e.Subject
	}
	id, _ := strconv.ParseInt(text, 10, 64)
	return MemberID(id)
}

// SubjectKind says what an entry's subject is the id of.
type SubjectKind string

// The kinds of subject.
const (
	AboutMember     SubjectKind = "member"
	AboutCart       SubjectKind = "cart"
	AboutOrder      SubjectKind = "order"
	AboutChannel    SubjectKind = "channel"
	AboutVersion    SubjectKind = "version"
	AboutSeason     SubjectKind = "season"
	AboutProgramme  SubjectKind = "programme"
	AboutStep       SubjectKind = "setup_step"
	AboutImport     SubjectKind = "import"
	AboutDeadLetter SubjectKind = "dead_letter"
	AboutEndpoint   SubjectKind = "endpoint"
	AboutDelivery   SubjectKind = "delivery"
	AboutSource     SubjectKind = "source"
)

var subjects = map[SubjectKind][]Operation{
	AboutMember:     {"invite-again", "change-role", "revoke-member"},
	AboutCart:       {"decide-cart", "reread-cart"},
	AboutOrder:      {"decide-unpaid-order", "reread-unpaid-order"},
	AboutChannel:    {"connect-channel", "disconnect-channel", "test-channel", "resume-channel"},
	AboutVersion:    {"restore-policy", "adopt-variant"},
	AboutSeason:     {"change-season", "answer-season", "end-season", "cancel-season"},
	AboutProgramme:  {"use-programme"},
	AboutStep:       {"tick-step"},
	AboutImport:     {"undo-import"},
	AboutDeadLetter: {"replay-store-dead-letter", "discard-store-dead-letter", "replay-dead-letter", "discard-dead-letter"},
	AboutEndpoint:   {"update-endpoint", "delete-endpoint", "rotate-endpoint-secret", "ping-endpoint", "replay-deliveries"},
	AboutDelivery:   {"resend-delivery"},
	AboutSource:     {"update-source", "delete-source"},
}

// About returns the kind of the operation's subject, or "" if it has none.
func (o Operation) About() SubjectKind {
	for kind, operations := range subjects {
		if slices.Contains(operations, o) {
			return kind
		}
	}
	return ""
}
