package quota

// BlockersSQL is part of a WITH clause. It tells a queue.Backlog until when an outage, or a store's quota, blocks calls.
const BlockersSQL = `
	blocked_platform AS (SELECT blocked_until AS until FROM outage),
	blocked_quotas AS (SELECT store_id AS id, blocked_until AS until FROM quotas)`
