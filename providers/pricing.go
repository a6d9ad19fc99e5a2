package providers

// Pricing is how a service classed a message for its bill, in the service's own words. It has no amount. Only some of a
// message's receipts carry it, and it is zero in the others. The inbox keeps it as JSON.
type Pricing struct {
	Type     string `json:"type,omitempty"`     // "regular", or why it is free, such as "free_customer_service"
	Category string `json:"category,omitempty"` // such as "marketing" or "service"
}
