package shop

import "time"

// Cutoffs say how old each kind of a store's data must be before it is pruned. A zero time keeps all of its kind.
type Cutoffs struct {
	Events    time.Time // applied events, rendered messages and the records of sweeps
	Carts     time.Time // closed carts, orders, and all else that reports count
	Backtests time.Time // what only a backtest needs
}
