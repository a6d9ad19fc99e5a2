package view

import "testing"

func TestABodyShowsNoSecretAndAViewerNoShopper(t *testing.T) {
	for _, c := range []struct{ body, forOperator, forViewer string }{
		{
			`{"event":"order.created","data":{"id":7,"total":{"amount":9.5},"customer":{"first_name":"Sara","mobile":551234567}}}`, "",
			`{"event":"order.created","data":{"id":7,"total":{"amount":9.5},"customer":{"first_name":•••,"mobile":•••}}}`,
		},
		{
			`{"access_token": "abc.def", "refresh_token":"gh`, `{"access_token": "•••", "refresh_token":"•••`,
			`{"access_token": •••, "refresh_token":•••`,
		},
		{`{"data":"{\"access_token\":\"abc\"}"}`, `{"data":"{\"access_token\":\"•••\"}"}`, `{"data":•••}`},
		{`From=%2B966551234567&Token=abc&Body=Hi`, `From=%2B966551234567&Token=•••&Body=Hi`, `•••`},
		{`{"status":"sara@example.com","sara@example.com":1,"id":["a","Sara"]}`, "", `{"status":•••,••••••,"id":["a",•••]}`},
		{"Sara \xff", "Sara \uFFFD", "••• •••"},
	} {
		if c.forOperator == "" {
			c.forOperator = c.body
		}
		if got := maskBody(c.body, true); got != c.forOperator {
			t.Errorf("an operator sees %s, want %s", got, c.forOperator)
		}
		if got := maskBody(c.body, false); got != c.forViewer {
			t.Errorf("a viewer sees %s, want %s", got, c.forViewer)
		}
	}
}
