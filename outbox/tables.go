package outbox

import "github.com/awda/awda/internal/base/queue"

// table is where one kind of message is queued. Reminders and chat messages are sent in the same way, but are kept apart,
// so that no report, cap or guard can count one as the other.
type table struct {
	name         string
	update       string // begins a statement that changes it
	lane         string // the columns of a sendLane that it has
	spare        string // SQL for whether a message is spare
	queuePrefix  string
	sendsPerLane int
	sendsBacklog queue.Backlog
}

var (
	reminderTable = table{
		name: "outbox", update: "UPDATE outbox", lane: "store_id, channel, spare", spare: "spare",
		sendsPerLane: 200, sendsBacklog: remindersBacklog,
	}
	chatTable = table{
		name: "chat_outbox", update: "UPDATE chat_outbox", lane: "store_id, channel", spare: "false",
		queuePrefix: "chat ", sendsPerLane: 8, sendsBacklog: chatsBacklog,
	}
)

// A claimed message is in flight. Any other waits for its store, its account, and the account's limits.
const remindersBacklog = `
	SELECT $1, NULL::timestamptz FROM outbox WHERE status = 'pending' AND claim IS NOT NULL
	UNION ALL
	SELECT due_at, greatest(` + queue.WhileStoreBlocked + `, coalesce((
		SELECT greatest('-infinity', a.blocked_until, p.blocked_until,
			CASE WHEN p.allowance = 0 AND p.counted_for = a.daily_limit THEN p.recount_at END)
		FROM ` + queue.OpenAccounts + ` a LEFT JOIN paces p ON p.store_id = a.store_id AND p.account_id = a.id
		WHERE a.store_id = o.store_id AND a.channel = o.channel), 'infinity'))
	FROM outbox o WHERE status = 'pending'`

// A chat message never waits for a pause: its gate cancels it.
const chatsBacklog = `
	SELECT due_at, (
		SELECT least(max(blocked_until), m.deadline) FROM paces JOIN accounts a USING (store_id)
		WHERE store_id = m.store_id AND account_id = a.id AND a.channel = m.channel AND a.replaced_at IS NULL
		HAVING max(blocked_until) IS NOT NULL)
	FROM chat_outbox m WHERE status = 'pending'`

func (t table) lookupsBacklog() queue.Backlog {
	return queue.Backlog(`
		SELECT $1, NULL FROM ` + t.name + ` WHERE status <> 'pending' AND claim IS NOT NULL
		UNION ALL
		SELECT due_at, NULL FROM ` + t.name + ` WHERE status IN ('unknown', 'sent')`)
}
