package console

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"strings"

	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/policy"
)

// The form carries the draft that it began from, its base. The store keeps only its newest draft, and telling a
// colleague's changes from one's own needs the one that both began from.

// begin puts a document in the form, in place of the one there, as an edit of a draft.
func (f policyForm) begin(base tenant.Draft, document policy.Document) {
	maps.DeleteFunc(f.Values, func(name string, _ []string) bool { return isPolicyField(name) })
	f.fill(document)
	f.markFollowing(base.Document, document)
	text, _ := json.Marshal(base.Document) // every field of a document can be written
	f.Set("base", string(text))
	f.Set("revision", strconv.FormatInt(base.Revision, 10))
	f.Set("based_on", strconv.Itoa(base.BasedOn))
}

// isPolicyField tells the fields that hold the policy from those that hold the state of the page.
func isPolicyField(name string) bool {
	key := name[:strings.IndexAny(name+".", ".[:")]
	for field := range reflect.TypeFor[policy.Document]().Fields() {
		if own, _ := jsonField("", field); own == key {
			return true
		}
	}
	return key == weekField
}

func (f policyForm) base() policy.Document {
	base, _ := tryDecode[policy.Document](json.RawMessage(f.Get("base"))) // without one, everything counts as changed
	return base
}

func (f policyForm) basedOn() int { return int(int32(parseID(f.Get("based_on")))) }

// overtaken reports whether a draft has been saved, published or discarded since the form began.
func (e editor) overtaken() bool {
	return parseID(e.Get("revision")) != e.saved.Revision || e.basedOn() != e.saved.BasedOn
}

// conflict is a colleague's change, beside the visitor's own.
type conflict struct {
	tenant.Draft        // without a revision, it is the version in force
	Seen         string // identifies that draft or version

	Theirs, Mine []difference // Mine is unknown while the form has mistakes
	Clashes      []difference // what both changed: Before is the visitor's value, and After the colleague's
}

func (e editor) findConflict() *conflict {
	base, mine, theirs := e.base(), &e.document, &e.saved.Document
	if !e.overtaken() || sameDocuments(&base, theirs) || sameDocuments(mine, theirs) {
		return nil
	}
	v := e.visit
	c := &conflict{Draft: e.saved, Seen: fmt.Sprint(e.saved.BasedOn, "-", e.saved.Revision), Theirs: v.differences(&base, theirs)}
	if e.Mistakes == nil {
		c.Mine = v.differences(&base, mine)
		c.Clashes = v.differences(new(base.Merge(&e.typed, theirs)), new(base.Merge(theirs, &e.typed)))
	}
	return c
}

// mergeEdits adds a colleague's changes to the form, and saves nothing. The button says whose count where they clash,
// and names the colleague's work that was on the page.
func mergeEdits(v *visit) error {
	e, err := v.readEditor()
	if err != nil {
		return err
	}
	if e.Mistakes != nil {
		return e.Mistakes
	}
	whose, seen, _ := strings.Cut(v.text("prefer"), " ")
	if e.Conflict != nil && seen != e.Conflict.Seen {
		return tenant.ErrOvertaken
	}
	base, preferred, other := e.base(), &e.typed, &e.saved.Document
	if whose == "theirs" {
		preferred, other = other, preferred
	}
	e.begin(e.saved, base.Merge(preferred, other))
	e.Del(removedField) // the places that it names may have moved
	v.notice = notice{Text: v.t("conflict.merged"), Tone: good}
	return v.showEditor(func(*editor) {})
}
