package policy_test

import (
	"errors"
	"testing"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func TestThePlainTemplateKeepsTheNameUnderWhichStoresHaveItApproved(t *testing.T) {
	text := policy.OwnTemplate{Language: shop.English, Text: "abc"}
	if got, want := text.NameIn(policy.Shape{}), "awda_en_ba7816bf8f01cfea"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheFullestApprovedShapeIsSent(t *testing.T) {
	type shapes = []policy.Shape
	const host, formerHost = "https://go.rose.example", "https://old.rose.example"
	text, full := policy.OwnTemplate{Language: shop.English, Text: "abc"}, policy.Shape{Picture: true, LinkURL: host, CopyCode: true}
	for name, test := range map[string]struct {
		wanted   policy.Shape
		approved shapes
		want     policy.Shape
	}{
		"all":                     {full, full.Fallbacks(), full},
		"none":                    {full, nil, policy.Shape{}},
		"the picture comes first": {full, shapes{{LinkURL: host, CopyCode: true}, {Picture: true}}, policy.Shape{Picture: true}},
		"never a former host":     {full, shapes{{Picture: true, LinkURL: formerHost}}, policy.Shape{}},
		"never more than wanted":  {policy.Shape{LinkURL: host}, shapes{full, {LinkURL: host, CopyCode: true}}, policy.Shape{}},
	} {
		var approved []string
		for _, shape := range test.approved {
			approved = append(approved, text.NameIn(shape))
		}
		if got := text.BestShape(test.wanted, approved); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestPictureFieldsAreRefusedWhereTheyCannotWork(t *testing.T) {
	for fields, want := range map[string]string{
		`"channel": "sms", "text": {"en": "{{unsubscribe_link}}"}, "picture": true`:         "picture",
		`"channel": "whatsapp", "text": {"en": "Hello"}, "picture_template": {"en": "b"}`:   "picture_template",
		`"channel": "whatsapp", "template": {"en": "a"}, "picture_template": {"en": "B b"}`: "picture_template.en",
		`"channel": "whatsapp", "template": {"en": "a"}, "picture_template": {"en": "a"}`:   "picture_template.en",
		`"channel": "whatsapp", "template": {"en": "a"}, "picture_template": {"ar": "b"}`:   "picture_template.ar",
	} {
		_, err := policy.Parse([]byte(`{"steps": [{"after": "1h", "messages": [{` + fields + `}]}]}`))
		if problems, _ := errors.AsType[shop.FieldErrors](err); len(problems) != 1 || problems[0].Field != "steps[0].messages[0]."+want {
			t.Errorf("%s: got %v, want a problem with %s", fields, err, want)
		}
	}
}
