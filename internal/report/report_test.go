package report

import (
	"encoding/json"
	"encoding/xml"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
)

func sample() *Report {
	shop := Object{"infrastructure.cluster.x-k8s.io/v1beta1", "AzureCluster", "default", "shop"}
	return &Report{
		Objects: 8,
		Findings: []Finding{
			{Rule: "later", Action: Warn, Basis: "likely", Object: shop, File: "shop.yaml", Line: 100, Column: 1, Message: "Unusual."},
			{
				Rule: "subscription-id-missing", Action: Deny, Basis: "certain", Object: shop,
				Path: "spec.subscriptionID", PathSegments: []any{"spec", "subscriptionID"},
				File: "shop.yaml", Line: 24, Column: 3, Message: "It is empty.", Fix: "set it", Source: `  subscriptionID: ""`,
			},
		},
		Errors: []Message{{"broken.yaml", 3, "invalid YAML"}},
		Notes:  []Message{{Message: "skipped"}},
		Judged: []Judged{{"shop.yaml", shop}, {"shop.yaml", Object{Kind: "Cluster", Name: "shop"}}},
	}
}

const markup = "::error::a\n::warning x=1::b\r\x1b[31m<b>&]]>\"%0A,##[error][l](u){0}\u202e"

func markedUp() *Report {
	return &Report{
		Findings: []Finding{{
			Rule: "r", Action: Deny, Object: Object{Kind: "Cluster", Name: markup}, File: markup, Line: 1, Column: 1,
			Message: markup, Fix: markup, Source: markup,
		}},
		Errors: []Message{{markup, 1, markup}},
		Notes:  []Message{{Message: markup}},
	}
}

func written(t *testing.T, r *Report, o Options) string {
	t.Helper()
	var b strings.Builder
	if err := r.Write(&b, o); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestLineFormats(t *testing.T) {
	for format, want := range map[string]string{
		"text": `shop.yaml:24:3  deny  AzureCluster/shop  [subscription-id-missing]
  It is empty.
  fix: set it
    24 |   subscriptionID: ""

shop.yaml:100:1  warn  AzureCluster/shop  [later]
  Unusual.

error: broken.yaml:3: invalid YAML
note: skipped
8 objects: 1 denial, 1 warning, 1 error
`,
		"github": `::error file=shop.yaml,line=24,col=3,title=[subscription-id-missing] AzureCluster/shop::shop.yaml:24:3: [subscription-id-missing] AzureCluster/shop: It is empty.%0Afix: set it
::warning file=shop.yaml,line=100,col=1,title=[later] AzureCluster/shop::shop.yaml:100:1: [later] AzureCluster/shop: Unusual.
::error file=broken.yaml,line=3,col=1,title=capz-guard::broken.yaml:3: invalid YAML
::notice title=capz-guard::skipped
8 objects: 1 denial, 1 warning, 1 error
`,
	} {
		if diff := cmp.Diff(want, written(t, sample(), Options{Format: format})); diff != "" {
			t.Errorf("%s:\n%s", format, diff)
		}
	}
	if got := written(t, sample(), Options{Format: "text", Color: true}); !strings.Contains(got, "\x1b[1;31mdeny\x1b[0m") {
		t.Errorf("no colour in %q", got)
	}
}

func TestJSON(t *testing.T) {
	compact := func(r *Report) string {
		return strings.Join(strings.Fields(written(t, r, Options{Format: "json"})), "")
	}
	if got, want := compact(&Report{}), `{"findings":[],"errors":[],"summary":{"clusters":0,"unjudged":0,"objects":0,"deny":0,"warn":0}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, want := range []string{
		`{"findings":[{"rule":"subscription-id-missing","action":"deny","basis":"certain","object":{"apiVersion":"infrastructure.cluster.x-k8s.io/v1beta1",` +
			`"kind":"AzureCluster","namespace":"default","name":"shop"},"path":"spec.subscriptionID","pathSegments":["spec","subscriptionID"],` +
			`"file":"shop.yaml","line":24,"column":3,"message":"Itisempty.","fix":"setit"}`,
		`"pathSegments":[],`,
		`"errors":[{"file":"broken.yaml","line":3,"message":"invalidYAML"}]`,
		`"summary":{"clusters":0,"unjudged":0,"objects":8,"deny":1,"warn":1}`,
	} {
		if got := compact(sample()); !strings.Contains(got, want) {
			t.Errorf("%s\nlacks %s", got, want)
		}
	}
}

func TestSARIFFitsItsSchema(t *testing.T) {
	fromCluster := &Report{Findings: []Finding{{Rule: "r", Action: Warn, Message: "m"}}}
	for _, r := range []*Report{{}, sample(), markedUp(), fromCluster} {
		text := written(t, r, Options{Format: "sarif", Version: "v1", Rules: map[string]Rule{"later": {"T", "D", "https://example.com/d"}}})
		log, err := sarif.FromString(text)
		if err != nil {
			t.Fatal(err)
		}
		if err := log.Validate(); err != nil {
			t.Errorf("%v in\n%s", err, text)
		}
		run := log.Runs[0]
		if len(run.Results) != len(r.Findings) {
			t.Fatalf("wrong results in\n%s", text)
		}
		for i, result := range run.Results {
			if id := *run.Tool.Driver.Rules[result.RuleIndex].ID; id != r.Findings[i].Rule {
				t.Errorf("result %d points at rule %s", i, id)
			}
		}
	}
}

func TestJUnit(t *testing.T) {
	for failOnWarn, failures := range map[bool]int{false: 1, true: 2} {
		var got junitSuite
		if err := xml.Unmarshal([]byte(written(t, sample(), Options{Format: "junit", FailOnWarn: failOnWarn})), &got); err != nil {
			t.Fatal(err)
		}
		if got.Tests != 5 || got.Failures != failures || got.Errors != 1 || got.Skipped != 1 || len(got.Suites) != 3 {
			t.Errorf("fail on warn %t: %+v", failOnWarn, got)
		}
	}
}

func TestOrderIsStable(t *testing.T) {
	for _, format := range Formats() {
		reversed := sample()
		slices.Reverse(reversed.Findings)
		if written(t, sample(), Options{Format: format}) != written(t, reversed, Options{Format: format}) {
			t.Errorf("%s depends on the order of the findings", format)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	for format, wantCommands := range map[string]int{"text": 0, "github": 3} {
		text := written(t, markedUp(), Options{Format: format})
		commands := 0
		for line := range strings.Lines(text) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") {
				commands++
			}
		}
		if commands != wantCommands || strings.ContainsAny(text, "\x1b\r\u202e") || strings.Contains(text, "##[") {
			t.Errorf("%s: %q", format, text)
		}
	}

	var decoded struct{ Findings []Finding }
	if err := json.Unmarshal([]byte(written(t, markedUp(), Options{Format: "json"})), &decoded); err != nil || decoded.Findings[0].Message != markup {
		t.Errorf("JSON: %v, %+v", err, decoded)
	}
	var suites junitSuite
	if err := xml.Unmarshal([]byte(written(t, markedUp(), Options{Format: "junit"})), &suites); err != nil {
		t.Fatal(err)
	}
	if got, want := suites.Suites[0].Cases[0].Failure.Message, strings.ReplaceAll(markup, "\x1b", "\ufffd"); got != want {
		t.Errorf("JUnit: got %q, want %q", got, want)
	}
	if got := *sarifMessage(markup).Text; !strings.Contains(got, `\[l\](u){{0}}`) {
		t.Errorf("SARIF: %q", got)
	}
}
