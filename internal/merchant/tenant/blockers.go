package tenant

// BlockersSQL is part of a WITH clause. It tells a queue.Backlog which stores cannot be called, and which accounts may send.
const BlockersSQL = `
	disconnected_stores AS (SELECT id, 'infinity'::timestamptz AS until FROM stores WHERE connection <> 'ok'),
	open_accounts AS (
		SELECT a.store_id, a.channel, a.id, a.daily_limit,
			CASE WHEN a.paused_by IS NOT NULL THEN coalesce(a.probe_at, 'infinity') END AS blocked_until
		FROM accounts a JOIN stores s ON s.id = a.store_id WHERE a.replaced_at IS NULL AND NOT s.paused AND hold(s) = ''
			AND NOT ` + guardedSQL + `)`
