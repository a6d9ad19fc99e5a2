package importfile

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hablullah/go-hijri"
	"github.com/xuri/excelize/v2"

	"github.com/awda/awda/internal/consent/words"
	"github.com/awda/awda/shop"
)

// DateOrder says how to read a date such as 01/02/26.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
	YearFirst  DateOrder = "ymd"
)

const (
	maxDateBytes = 100
	firstYear    = 1990 // anything earlier is a placeholder or a slip

	firstHijriYear, lastHijriYear = 1410, 1499
)

var (
	clock = regexp.MustCompile(`(?:^|[\st,،])(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*` +
		`(?:([ap])\.?m\.?|(ص|م)(?:باحا|ساء)?ً?)?\s*(z|utc|gmt)?\s*(?:([-+]\d{1,2}):?(\d\d)?)?(?:\s|$)`)
	ordinal = regexp.MustCompile(`(\d)(?:st|nd|rd|th|ه|م)(?: |$)`)
	serial  = regexp.MustCompile(`^\d{5}(?:[.,]\d+)?$`)
	unix    = regexp.MustCompile(`^(\d{10})(?:\d{3}|\.\d+)?$`)
	compact = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)$`)

	months = vocabulary(map[int]string{
		1: "jan january يناير", 2: "feb february فبراير", 3: "mar march مارس", 4: "apr april أبريل",
		5: "may مايو", 6: "jun june يونيو يونيه", 7: "jul july يوليو يوليه", 8: "aug august أغسطس",
		9: "sep sept september سبتمبر", 10: "oct october أكتوبر", 11: "nov november نوفمبر", 12: "dec december ديسمبر",
	})
	ignoredDateWords = vocabulary(map[bool]string{true: `at of ah هـ م mon monday tue tuesday wed wednesday
		thu thursday fri friday sat saturday
		sun sunday الاثنين الثلاثاء الأربعاء الخميس الجمعة السبت الأحد`})
)

// dateParts is a date that has been split into its numbers and its time of day.
type dateParts struct {
	numbers [3]int
	order   DateOrder // "" if the spelling does not say
	clock   []string  // the groups of the clock pattern, if it has a time
}

func splitDate(text string) (s dateParts, ok bool) {
	if len(text) > maxDateBytes {
		return s, false
	}
	text = strings.Join(strings.Fields(strings.ToLower(text)), " ")
	if s.clock = clock.FindStringSubmatch(text); s.clock != nil {
		text = strings.Replace(text, s.clock[0], " ", 1)
	}
	text = ordinal.ReplaceAllString(compact.ReplaceAllString(words.Fold(text), "$1 $2 $3"), "$1 ")
	count, named := 0, absent
	for word := range strings.FieldsSeq(text) {
		if ignoredDateWords[word] {
			continue
		}
		number, err := strconv.Atoi(word)
		if err != nil && named == absent && months[word] != 0 {
			number, named, err = months[word], count, nil
		}
		if err != nil || count == len(s.numbers) {
			return s, false
		}
		s.numbers[count] = number
		count++
	}
	switch {
	case s.numbers[0] > 999:
		s.order = YearFirst
	case named == 0:
		s.order = MonthFirst
	case named == 1:
		s.order = DayFirst
	}
	return s, count == len(s.numbers) && named < 2
}

// detectDateOrder finds whether day or month comes first, from the dates that can be
// read in one way only.
func detectDateOrder(all rawEntries, given DateOrder) (DateOrder, error) {
	if given != "" {
		return given, nil
	}
	var dayFirst, monthFirst, either rawEntry
	for _, c := range all.each() {
		if c.date == "" {
			continue
		}
		s, ok := splitDate(unwrap(c.date))
		switch first, second := s.numbers[0], s.numbers[1]; {
		case !ok || s.order != "" || first == second || min(first, second) < 1 || min(first, second) > 12 || max(first, second) > 31:
		case first > 12:
			dayFirst = cmp.Or(dayFirst, c)
		case second > 12:
			monthFirst = cmp.Or(monthFirst, c)
		case c.ownDate:
			either = cmp.Or(either, c)
		}
	}
	switch {
	case dayFirst.row != 0 && monthFirst.row != 0:
		return "", shop.Refuse("date_order", errMixedDateOrder(dayFirst.row, dayFirst.date, monthFirst.row, monthFirst.date))
	case monthFirst.row != 0:
		return MonthFirst, nil
	case dayFirst.row == 0 && either.row != 0:
		return "", shop.Refuse("date_order", errAmbiguousDateOrder(either.row, either.date))
	}
	return DayFirst, nil
}

// dateParser reads one file's dates.
type dateParser struct {
	order    DateOrder
	zone     *time.Location
	date1904 bool
}

func (c dateParser) read(cell string) (at time.Time, ok bool) {
	text := unwrap(cell)
	if serial.MatchString(text) {
		days, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64) // the pattern admits only numbers
		wall, err := excelize.ExcelDateToTime(days, c.date1904)
		wall = wall.Round(time.Second)
		at, ok = time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), 0, c.zone), err == nil
	} else if match := unix.FindStringSubmatch(text); match != nil {
		at, ok = time.Unix(int64(number(match[1])), 0), true
	} else if s, spelled := splitDate(text); spelled {
		at, ok = c.instant(s)
	}
	return at, ok && at.Year() >= firstYear
}

func (c dateParser) instant(s dateParts) (time.Time, bool) {
	day, month, year := s.numbers[0], s.numbers[1], s.numbers[2]
	switch cmp.Or(s.order, c.order) {
	case MonthFirst:
		day, month = month, day
	case YearFirst:
		day, year = year, day
	}
	if month < 1 || month > 12 || day < 1 {
		return time.Time{}, false
	}
	if year < 100 {
		year += 2000
	}
	if firstHijriYear <= year && year <= lastHijriYear && day <= 30 {
		date := hijri.UmmAlQuraDate{Year: int64(year), Month: int64(month), Day: int64(day)}.ToGregorian()
		year, month, day = date.Year(), int(date.Month()), date.Day()
	}
	hour, minute, second, zone := c.timeOfDay(s.clock)
	at := time.Date(year, time.Month(month), day, hour, minute, second, 0, zone)
	return at, at.Day() == day && at.Month() == time.Month(month) && minute < 60 && second < 60 // time.Date carries over
}

func (c dateParser) timeOfDay(clock []string) (hour, minute, second int, zone *time.Location) {
	if clock == nil {
		return 0, 0, 0, c.zone
	}
	hour, minute, second, zone = number(clock[1]), number(clock[2]), number(clock[3]), c.zone
	switch half := clock[4] + clock[5]; {
	case (half == "p" || half == "م") && hour < 12:
		hour += 12
	case (half == "a" || half == "ص") && hour == 12:
		hour = 0
	}
	if named, hours, minutes := clock[6], clock[7], number(clock[8]); named != "" || hours != "" {
		if strings.HasPrefix(hours, "-") {
			minutes = -minutes
		}
		zone = time.FixedZone("", (number(hours)*60+minutes)*60)
	}
	return hour, minute, second, zone
}

// number reads digits that a pattern has matched, and "" as zero.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
