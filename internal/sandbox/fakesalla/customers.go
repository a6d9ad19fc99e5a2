package fakesalla

import (
	"net/http"
	"slices"

	"github.com/awda/awda/shop"
)

// Customer is a shopper with their preferences.
type Customer struct {
	Shopper          Shopper
	Language         shop.Language
	NotificationsOff bool
	Groups           []shop.GroupID
}

// PutCustomer adds or replaces a customer. The shoppers of carts and orders are
// customers without it, with no language and with notifications on.
func (s *Shop) PutCustomer(customer Customer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.customers[customer.Shopper.ID] = customer
}

// addCustomer makes a shopper a customer, and keeps their preferences. The caller holds s.mu.
func (s *Shop) addCustomer(shopper Shopper) {
	if shopper.ID != "" {
		customer := s.customers[shopper.ID]
		customer.Shopper = shopper
		s.customers[shopper.ID] = customer
	}
}

func (s *Shop) customerDetails(r *http.Request) (Call, replyJSON) {
	call := Call{Kind: CustomerDetails, Customer: shop.CustomerID(r.PathValue("id"))}
	customer, ok := lookUp(s, s.customers, call.Customer)
	if !ok {
		return call, notFound()
	}
	details := customer.Shopper.full()
	details.Language, details.Groups = string(customer.Language), []numeral{}
	for _, group := range customer.Groups {
		details.Groups = append(details.Groups, numeral(group))
	}
	if slices.Contains(r.URL.Query()["fields[]"], "is_notifications_enabled") {
		details.Notifications = new(!customer.NotificationsOff)
	}
	return call, success(details)
}

// AddGroup makes a group of customers.
func (s *Shop) AddGroup(name string) shop.GroupID {
	group := shop.Named{ID: s.salla.newID(productIDs), Name: name}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.groups = append(s.groups, group)
	return shop.GroupID(group.ID)
}

func (s *Shop) groupList(r *http.Request) (Call, replyJSON) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Call{Kind: GroupList}, paged(s.groups, r.URL.Query(), func(group shop.Named) namedJSON {
		return namedJSON{numeral(group.ID), group.Name}
	})
}

type namedJSON struct {
	ID   numeral `json:"id"`
	Name string  `json:"name"`
}
