package console

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/web/view"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

func TestLocalesHaveTheSameMessages(t *testing.T) {
	arabic, english := locales()[shop.Arabic].messages, locales()[shop.English].messages
	if diff := cmp.Diff(slices.Sorted(maps.Keys(english)), slices.Sorted(maps.Keys(arabic))); diff != "" {
		t.Fatalf("the keys differ (-English +Arabic):\n%s", diff)
	}
	for key, en := range english {
		ar := arabic[key]
		forms := []string{en.Other, ar.Other}
		if en.One != "" || ar.One != "" || strings.Contains(en.Other, "{{.Count}}") {
			forms = append(forms, en.One, ar.Zero, ar.One, ar.Two, ar.Few, ar.Many)
		}
		if slices.Contains(forms, "") {
			t.Errorf("%s lacks a form", key)
		}
		if !strings.HasPrefix(key, "problem.") && !slices.Equal(variablesIn(en.Other), variablesIn(ar.Other)) {
			t.Errorf("%s has %v in English and %v in Arabic", key, variablesIn(en.Other), variablesIn(ar.Other))
		}
	}
}

func TestArabicCountsInSixForms(t *testing.T) {
	var got []string
	for _, n := range []int{0, 1, 2, 3, 11, 1000} {
		got = append(got, strings.NewReplacer("\u2068", "", "\u2069", "").Replace(locales()[shop.Arabic].translate("fleet.alerts", "Count", n)))
	}
	if diff := cmp.Diff([]string{"لا تنبيهات", "تنبيه واحد", "تنبيهان", "3 تنبيهات", "11 تنبيهًا", "1,000 تنبيه"}, got); diff != "" {
		t.Error(diff)
	}
}

// found returns the first group of every match in some files, of which there must be one.
func found(t *testing.T, glob, pattern string) (values []string) {
	t.Helper()
	paths, _ := filepath.Glob(glob)
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(source, -1) {
			values = append(values, string(match[1]))
		}
	}
	if len(values) == 0 {
		t.Errorf("nothing in %s matches %s", glob, pattern)
	}
	return values
}

func wantKeys(t *testing.T, values []string, formats ...string) {
	t.Helper()
	for _, value := range values {
		for _, format := range formats {
			if key := strings.Replace(format, "*", value, 1); !locales()[shop.English].has(key) {
				t.Errorf("there is no message %s", key)
			}
		}
	}
}

// The constants are read from the source, so that a new one cannot be forgotten.
func TestEveryStateAndReasonHasASentence(t *testing.T) {
	constants := func(folder, name string) []string {
		return found(t, "../../../"+folder+"/*.go", `[ .]`+name+` = "(\w+)"`)
	}
	wantKeys(t, constants("workflow", "State"), "state.*", "meaning.*")
	// These reasons belong to a step or a journey, and never to a cart or a message.
	ofSteps := []string{
		"settle", "min_cart_age", "template", "condition_not_met", "condition_unknown", "alternative", "already_sent", "policy_changed",
		"before_restore",
	}
	wantKeys(t, sliceutil.Without(slices.Concat(constants("policy", "Reason"), constants("workflow", "Reason")), ofSteps), "because.*")
	// These are never the reason of a cart's state.
	ofMessages := []string{
		"conversation", "quiet_hours", "shopper_quiet_hours", "min_gap", "frequency_cap", "sequence_cap", "daily_cap", "overtaken",
	}
	wantKeys(t, sliceutil.Without(constants("policy", "Reason"), slices.Concat(ofSteps, ofMessages)), "reason.*")
	wantKeys(t, sliceutil.Strings(shop.WaitCauses()), "wait.*", "waiting.*")
	for outcome := providers.Retry; outcome.String() != providers.Unknown.String(); outcome++ {
		wantKeys(t, []string{outcome.String()}, "outcome.*")
	}
	wantKeys(t, constants("policy", "NoCoupon"), "no_coupon.*")
	wantKeys(t, constants("providers", "Cause"), "cause.*")
	wantKeys(t, constants("outbox", "Status"), "status.*")
	wantKeys(t, constants("workflow", "Action"), "action.*", "effect.*", "decided.*", "trigger.*")
	wantKeys(t, constants("workflow", "Mismatch"), "trigger.*")
	wantKeys(t, constants("reconcile", "Repair"), "repair.*")
	wantKeys(t, constants("internal/base/alert", "Kind"), "alert.*", "remedy.*")
	wantKeys(t, constants("internal/merchant/access", "InvitationState")[1:], "closed_invitation.*")
	wantKeys(t, sliceutil.Strings(access.Roles()), "role_meaning.*")
	namedByTerms := []string{"channel", "setup_step", "programme"}
	wantKeys(t, sliceutil.Without(constants("internal/merchant/access", "SubjectKind"), namedByTerms), "audit_subject.*")
	wantKeys(t, constants("policy", "Programme"), "programme.*", "programme_about.*")
	wantKeys(t, constants("internal/merchant/season", "State"), "season_state.*", "done.season_*")
	wantKeys(t, constants("shop", "Refusal"), "refusal.*")
	wantKeys(t, constants("shop", "Hold"), "hold.*")
	wantKeys(t, constants("internal/consent/importfile", "Cause"), "skip.*")
	for _, operation := range access.Operations() {
		if operation.Audited() {
			wantKeys(t, []string{string(operation)}, "operation.*")
		}
	}
}

func TestEveryKeyInUseExists(t *testing.T) {
	wantKeys(t, found(t, "templates/*.html", `[{( ]t "([\w.]+)"`), "*")
	wantKeys(t, found(t, "*.go", `\.t\("([\w.]+\w)"[,)]`), "*")
	wantKeys(t, found(t, "*.go", `v\.show\("(\w+)"`), "*.title")
	wantKeys(t, found(t, "*.go", `v\.done\(.*, "(\w+)"\)`), "done.*")
	wantKeys(t, found(t, "menu.go", `Name: "(\w+)"`), "menu.*")
}

func TestEveryFailureHasASentence(t *testing.T) {
	neverShown := []shop.Code{view.Cancelled, "key_in_use"}
	wantKeys(t, sliceutil.Strings(sliceutil.Without(view.Codes(), neverShown)), "error.*")
}

// The test binary links the whole application, so every problem and sentence that Awda can write is declared here.
func TestEveryProblemAndSentenceHasATranslationThatFitsItsArguments(t *testing.T) {
	byPrefix := map[string]map[shop.Code][]string{"problem.": shop.DeclaredProblems(), "sentence.": shop.DeclaredSentences()}
	for prefix, declared := range byPrefix {
		for language, locale := range locales() {
			for code := range declared {
				if !locale.has(prefix + string(code)) {
					t.Errorf("%s%s is missing in %s", prefix, code, language)
				}
			}
			for key, message := range locale.messages {
				if code, ok := strings.CutPrefix(key, prefix); ok {
					wantArguments(t, key, message.Other, declared, shop.Code(code))
				}
			}
		}
	}
}

func wantArguments(t *testing.T, key, text string, declared map[shop.Code][]string, code shop.Code) {
	t.Helper()
	args, ok := declared[code]
	if !ok {
		t.Errorf("no package declares %s", key)
	}
	for _, variable := range variablesIn(text) {
		if !slices.Contains(args, strings.ToLower(strings.Trim(variable, "{.}"))) {
			t.Errorf("%s uses %s, but its arguments are %q", key, variable, args)
		}
	}
}

func TestExplanationsAreTranslatedAndQuotationsAreNot(t *testing.T) {
	riyadh, now := time.FixedZone("", 3*60*60), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	one := func(code shop.Code, args map[string]string) shop.Explanation {
		return shop.Explanation{English: "As recorded.", Sentences: []shop.Sentence{{Code: code, Args: args}}}
	}
	for want, explanation := range map[string]shop.Explanation{
		"«Recorded without sentences.»": {English: "Recorded without sentences."},
		"«As recorded.»":                one("of_a_later_version", nil),
		"خطأ غير متوقع، وهذا نصه التقني: «disk full»": shop.Explain(errors.New("disk full")),
		"لم يرسل المصدر 7 أي حدث منذ ساعتين.":         one("source_quiet", map[string]string{"id": "7", "count": "2"}),
		"التذكير 1 (العربية): مرفوض.": one("template_refused",
			map[string]string{"step": "1", "language": "ar", "template_status": "rejected"}),
		"تجاوز الحساب أحد حدود المزوّد (x 1)، وتنتظر رسائله حتى 2 مارس، 01:30.": one("over_limit",
			map[string]string{"code": "x 1", "time": "2026-03-01T22:30:00Z"}),
	} {
		got := Translator{}.Explain(shop.Store{ID: "a", Language: shop.Arabic, Zone: riyadh}, now, explanation)
		if got = strings.NewReplacer("\u2068", "", "\u2069", "").Replace(got); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func variablesIn(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\{\{\.\w+\}\}`).FindAllString(text, -1))))
}
