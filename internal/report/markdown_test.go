package report

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestMarkdownKeepsTextAsTextAndFitsAComment(t *testing.T) {
	const hostile = "a|b <img src=x> [x](https://example.com) @team #1 `code` **bold**\n# heading"
	r := &Report{Change: &Change{}}
	for i := range 3000 {
		object := Object{Kind: "Cluster", Namespace: "default", Name: fmt.Sprint("c", i)}
		r.Findings = append(r.Findings, Finding{Rule: "r", Action: Warn, Object: object, File: "a.yaml", Message: hostile})
		r.Change.Effects = append(r.Change.Effects, Effect{Effect: Scale, Cluster: object.Name, Object: object, Reason: hostile})
		r.Errors, r.Notes = append(r.Errors, Message{Message: hostile}), append(r.Notes, Message{Message: strings.Repeat("<", 9000)})
	}
	r.Findings = append(r.Findings, Finding{Rule: "last", Action: Deny, File: "z.yaml"})
	r.Change.Effects = append(r.Change.Effects, Effect{Effect: Delete, Cluster: "zz", Machines: 2, Whole: true})
	var out strings.Builder
	if err := r.Write(&out, Options{Format: "markdown"}); err != nil {
		t.Fatal(err)
	}
	text := out.String()
	if n := utf8.RuneCountInString(text); n > 65536 {
		t.Errorf("it has %d characters", n)
	}
	for _, live := range []string{"a|b", "<img", "[x]", "https://", "@team", " #1", "`code", "**", "\n# heading"} {
		if strings.Contains(text, live) {
			t.Errorf("%q is left as markup", live)
		}
	}
	for _, kept := range []string{"| deny | last |", "delete the cluster, with 2 machines", "more: `-o json`"} {
		if !strings.Contains(text, kept) {
			t.Errorf("%q is missing", kept)
		}
	}
}
