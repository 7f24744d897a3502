package topology

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"
)

// stored is the example as a webhook has it, where nothing is unknown.
func stored(t *testing.T, oldNew ...string) Input {
	t.Helper()
	in := example(t, oldNew...)
	in.Variables = false
	return in
}

func TestOrdinaryTemplatesAreRun(t *testing.T) {
	for template, want := range map[string]string{
		`{{ $r := "a" }}{{ if .location }}{{ $r = "b" }}{{ end }}{{ $r }}`:  "b",
		`{{ range until 3 }}a{{ . }}{{ end }}`:                              "a0a1a2",
		`{{ range $i := 2 }}{{ repeat 2 "ab" }}{{ end }}`:                   "abababab",
		`{{ define "r" }}{{ .location }}{{ end }}{{ template "r" . }}`:      "westeurope",
		`{{ if lt 1 20000000 }}{{ printf "%s}}" .location }}{{ end }}`:      "westeurope}}",
		`{{ if .builtin.cluster.uid }}eastus{{ end }}`:                      "eastus",
		`{{ $_ := set . "location" (print "x" .location) }}{{ .location }}`: "xwesteurope",
		`zqqz`:                   "zqqz",
		`{{ print "zq" "0qz" }}`: "zq0qz",
	} {
		r := mustRender(t, stored(t, `"{{ .location }}"`, strconv.Quote(template)))
		expectValues(t, r, expectation{azureCluster, "spec.location", strconv.Quote(want)})
	}
}

func TestTextThatReadsLikeAStandInStaysText(t *testing.T) {
	expectValues(t, mustRender(t, example(t, "name: shop", "name: ${NAME}", "5f3c2a9e", "zq0qz-zqqz")),
		expectation{azureCluster, "spec.subscriptionID", `"zq0qz-zqqz"`})
}

func TestACostlyTemplateIsStoppedAndCostsOnlyItsField(t *testing.T) {
	for _, template := range []string{
		`{{ repeat 99999 (repeat 99999 .location) }}`,
		`{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}`,
		`{{ $n := 999 }}{{ range (int $n) }}{{ range (int $n) }}{{ range (int $n) }}{{ end }}{{ end }}{{ end }}`,
		`{{ indent 9999999999 .location }}`,
		`{{ $s := "a" }}{{ range 60 }}{{ $s = print $s $s }}{{ end }}`,
		`{{ $l := list }}{{ range 60 }}{{ $l = list $l $l }}{{ end }}`,
		`{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ $d }}`,
		`{{ define "a" }}{{ template "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`,
		`{{ printf (repeat 9999 "%999999[1]d") 1 }}`,
		`{{ $s := repeat 99999 "a" }}{{ replace "a" $s $s }}`,
		`[&a {{ repeat 99999 "a" }}{{ repeat 999 ", *a" }}]`,
		`{{ genPrivateKey "rsa" }}`,
	} {
		r := mustRender(t, stored(t, `"{{ .location }}"`, strconv.Quote(template)))
		expectValues(t, r, expectation{azureCluster, "spec.location", "null"}, expectation{workerVM, "spec.template.spec.vmSize", `"Standard_D8s_v3"`})
		if got := r.Objects[azureCluster].Unforeseen; len(got) == 0 || got[0].Field != "location" || !strings.Contains(got[0].Why, "patch cluster") {
			t.Errorf("%s: unforeseen %v", template, got)
		}
	}
}

func TestACostlyConditionHidesItsPatchAndADisabledPatchCostsNothing(t *testing.T) {
	const costly = `"{{ range until 99999999 }}{{ end }}true"`
	expectValues(t, mustRender(t, stored(t, `"{{ .spot }}"`, costly)), expectation{workerVM, "spec.template.spec.spotVMOptions", "null"})
	expectValues(t, mustRender(t, stored(t, `"{{ .spot }}"`, `"{{ if .spot }}true{{ end }}"`, "value: Delete", "valueFrom: {template: "+costly+"}")),
		expectation{workerVM, "spec.template.spec.spotVMOptions", "absent"})
}

func TestLateRenderingsHoldUpOnlyTheirNamespace(t *testing.T) {
	r := NewRenderer()
	for range maxOverdue {
		r.overdue.Store(&job{}, "default")
	}
	if _, err := r.Render(t.Context(), example(t)); err == nil || !strings.Contains(err.Error(), "still running") {
		t.Errorf("in the same namespace: %v", err)
	}
	if _, err := r.Render(t.Context(), example(t, "namespace: default", "namespace: other")); err != nil {
		t.Errorf("in another namespace: %v", err)
	}
	r.limit = time.Nanosecond
	if _, err := r.Render(t.Context(), example(t, "namespace: default", "namespace: third")); !errors.Is(err, errLate) {
		t.Errorf("past the time limit: %v", err)
	}
}
