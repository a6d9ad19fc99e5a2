package worldtest

import (
	"fmt"
	"strings"
)

// UnpaidSteps returns a field for Policy that has a reminder to pay after each delay. Their texts begin as Policy's do.
func UnpaidSteps(delays ...string) string {
	steps := make([]string, len(delays))
	for i, after := range delays {
		text := fmt.Sprintf(`{"ar": "[step %d] pay {{order_number}} {{order_total}} {{payment_link}} {{unsubscribe_link}}"}`, i+1)
		steps[i] = fmt.Sprintf(`{"after": %q, "messages": [
			{"channel": "sms", "text": %s}, {"channel": "email", "subject": {"ar": "{{order_number}}"}, "text": %[2]s}]}`, after, text)
	}
	return `"unpaid_steps": [` + strings.Join(steps, ",") + `]`
}
