package report_test

import (
	"encoding/csv"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
)

// exported returns a table's rows, each by its headings.
func exported(t *testing.T, s *world.Store, table, format string) (rows []map[string]string) {
	t.Helper()
	s.World.Settle()
	body := s.World.Must(http.MethodGet, s.Path("/exports/"+table+"?format="+format), "").Body
	lines, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(body, "\ufeff"))).ReadAll()
	if format == "xlsx" {
		var book *excelize.File
		if book, err = excelize.OpenReader(strings.NewReader(body)); err == nil {
			defer book.Close()
			lines, err = book.GetRows("Sheet1")
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, cell := range line {
			row[lines[0][i]] = cell
		}
		rows = append(rows, row)
	}
	return rows
}

func TestExportsKeepArabicPhonesAndLongIDsAndNoWorkingLink(t *testing.T) {
	const id = "9007199254740993123"
	w, s := liveStore(t, "", "1h")
	cart := s.Abandon(fakesalla.Cart{ID: id, Shopper: s.Consenting("نورة")})
	w.Pass(2 * time.Hour)
	buy(s, cart, "300.5")
	link := w.CartLink(s.Received(cart.Shopper)[0])
	for format, mark := range map[string]string{"xlsx": "", "csv": "'"} {
		c, m, o := exported(t, s, "carts", format)[0], exported(t, s, "messages", format)[0], exported(t, s, "orders", format)[0]
		got := []string{
			c["cart_id"], c["state"], c["heard_at"][:16], m["to"], m["status"], o["cart_id"], o["total"], o["attribution"], o["matched_by"],
		}
		assert.Equal(t, format, got,
			[]string{mark + id, "converted", "2027-01-04 10:00", mark + cart.Shopper.Phone, "sent", mark + id, "300.5", "attributed", "cart_id"})
		if !strings.Contains(m["text"], "نورة") || strings.Contains(m["text"], link) {
			t.Errorf("%s: the text is %q", format, m["text"])
		}
	}
}

func TestLongExportsHaveEachRowOnceAndAgreeWithTheSummary(t *testing.T) {
	s := seeded(t, 1100)
	whole := summary(s)
	for table, rows := range map[string]int{
		"carts": whole.Funnel.Abandoned, "messages": whole.Harm.Messages, "orders": whole.Revenue.Attributed.Placed.Count,
	} {
		lines, keys := exported(t, s, table, "csv"), map[string]bool{}
		for _, line := range lines {
			keys[line["cart_id"]+" "+line["attempt"]] = true
		}
		assert.Equal(t, table, []int{len(lines), len(keys)}, []int{rows, rows})
	}
	assert.Equal(t, "carts", whole.Funnel.Abandoned, 1100)
}
