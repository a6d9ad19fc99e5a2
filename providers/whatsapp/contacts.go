package whatsapp

import (
	"cmp"
	"regexp"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers/internal/notice"
	"github.com/awda/awda/shop"
)

var numberPattern = regexp.MustCompile(`^\+?([0-9]{1,32})$`)

// person holds the ids by which Meta identifies someone. The number may differ from the one that was dialled, and
// someone who uses a username may have none.
type person struct{ number, user, parentUser string }

// personIn reads the members numberKey, prefix+"user_id" and prefix+"parent_user_id".
func personIn(object gjson.Result, numberKey, prefix string) person {
	return person{
		number:     object.Get(numberKey).String(),
		user:       notice.MessageID(object.Get(prefix + "user_id").String()),
		parentUser: notice.MessageID(object.Get(prefix + "parent_user_id").String()),
	}
}

func contactIn(contact gjson.Result) person { return personIn(contact, "wa_id", "") }

// completedBy adds what the callback's list of contacts says of the same person.
func (p person) completedBy(contacts []gjson.Result) person {
	for _, contact := range contacts {
		if c := contactIn(contact); p.number != "" && p.number == c.number || p.user != "" && p.user == c.user {
			return person{cmp.Or(p.number, c.number), cmp.Or(p.user, c.user), cmp.Or(p.parentUser, c.parentUser)}
		}
	}
	return p
}

// address is empty unless the person's number can be dialled.
func (p person) address() shop.Address { return notice.Phone(p.number) }

// idsBeside returns the person's ids, leaving out a number that is the address itself.
func (p person) idsBeside(address shop.Address) shop.RecipientIDs {
	ids := shop.RecipientIDs{User: p.user, ParentUser: p.parentUser}
	if digits := numberPattern.FindStringSubmatch(p.number); digits != nil {
		if number := cmp.Or(p.address(), shop.Address("+"+digits[1])); number != address {
			ids.Number = number
		}
	}
	return ids
}
