package console

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/web/view"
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
	wantKeys(t, slices.Concat(constants("policy", "Reason"), constants("workflow", "Reason")), "because.*")
	// These reasons only delay a message, and are never the reason of a cart's state.
	holding := []string{"quiet_hours", "min_gap", "frequency_cap", "sequence_cap", "daily_cap"}
	wantKeys(t, sliceutil.Without(constants("policy", "Reason"), holding), "reason.*")
	wantKeys(t, constants("providers", "Cause"), "cause.*")
	wantKeys(t, constants("outbox", "Status"), "status.*")
	wantKeys(t, constants("workflow", "Action"), "action.*", "effect.*", "done.*", "trigger.*")
	wantKeys(t, constants("workflow", "Mismatch"), "trigger.*")
	wantKeys(t, constants("reconcile", "Repair"), "repair.*")
	wantKeys(t, constants("internal/base/alert", "Kind"), "alert.*", "remedy.*")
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

// The test binary links the whole application, so every problem that Awda can raise is declared here.
func TestEveryProblemHasASentenceThatFitsItsArguments(t *testing.T) {
	declared := shop.DeclaredProblems()
	for language, locale := range locales() {
		for code := range declared {
			if !locale.has("problem." + string(code)) {
				t.Errorf("%s has no sentence in %s", code, language)
			}
		}
		for key, message := range locale.messages {
			code, isProblem := strings.CutPrefix(key, "problem.")
			if !isProblem {
				continue
			}
			args, ok := declared[shop.Code(code)]
			if !ok {
				t.Errorf("no package declares %s", code)
			}
			for _, variable := range variablesIn(message.Other) {
				if !slices.Contains(args, strings.Trim(variable, "{.}")) {
					t.Errorf("%s uses %s in %s, but its arguments are %q", code, variable, language, args)
				}
			}
		}
	}
}

func variablesIn(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\{\{\.\w+\}\}`).FindAllString(text, -1))))
}
