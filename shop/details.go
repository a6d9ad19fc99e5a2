package shop

// Customer is what a store knows of a customer beyond what a cart shows.
type Customer struct {
	Language      Language // empty if unstated, or not one of Awda's
	Notifications Preference
	Groups        []GroupID // nil if the store did not say
}

// KnownCustomer is what Awda has learnt of a customer.
type KnownCustomer struct {
	Language Language
	Groups   []GroupID // nil unless a read has given them
	Asked    bool      // the store has been asked, with or without success
}

// Subjects are the products and customers whose details are wanted.
type Subjects struct {
	Products  []ProductID
	Customers []CustomerID
	Ancestors bool // a product's categories are to include all those above them
}

// Details is what Awda has learnt of some subjects. It lacks those that it has never wanted.
type Details struct {
	Products  map[ProductID]KnownProduct
	Customers map[CustomerID]KnownCustomer
}
