package main

import (
	"strings"
	"testing"
)

func TestSnippetIsPrintedForThePublicURL(t *testing.T) {
	script := start(t, []string{"AWDA_PUBLIC_URL=https://awda.example/"}, "snippet").wantExit(true)
	if !strings.Contains(script, `"https://awda.example" + "/storefront/"`) || strings.Contains(script, "<script") {
		t.Errorf("it printed:\n%s", script)
	}
	if refusal := start(t, nil, "snippet", "--public-url=awda.example").wantExit(false); !strings.Contains(refusal, "AWDA_PUBLIC_URL") {
		t.Errorf("it said: %s", refusal)
	}
}
