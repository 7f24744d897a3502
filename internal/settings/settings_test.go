package settings

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

const full = `apiVersion: capz-guard.dev/v1
kind: Settings
mode: enforce
rules:
  a: {params: {default: top, since: 2027-01-01, count: 3}}
  quoted: {action: "off"}
  bare: {action: off}
  converted: {action: false}
  b: {strict: true}
namespaces:
- names: ["team-*"]
  rules: {a: {action: warn, params: {default: team}}}
- selector: {matchLabels: {stage: lab}}
  mode: warn
exceptions:
- {rule: b, namespace: lab, name: "gpu-*", reason: driver trial, expires: 2027-03-01}
trustedUsers: ["system:serviceaccount:rke2-*"]
`

func parse(t *testing.T, text string) *Settings {
	t.Helper()
	s, err := Parse("settings.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestNamespacesOverrideFieldByField(t *testing.T) {
	s := parse(t, full)
	want := Rule{Action: Warn, Params: Params{"default": "team", "since": "2027-01-01", "count": int64(3)}}
	if got := s.In("team-a", nil).Rule("a"); !reflect.DeepEqual(got, want) {
		t.Errorf("in team-a: %#v, want %#v", got, want)
	}
	if got := s.In("other", nil).Rule("a"); got.Action != "" || got.Params["default"] != "top" {
		t.Errorf("team-a's settings leaked: %#v", got)
	}
	if s.In("x", map[string]string{"stage": "lab"}).Mode != ModeWarn || s.In("x", nil).Mode != ModeEnforce {
		t.Error("the selector must match by labels, and only by known ones")
	}
}

func TestOffInEverySpelling(t *testing.T) {
	for _, id := range []string{"quoted", "bare", "converted"} {
		if got := parse(t, full).In("", nil).Rule(id).Action; got != Off {
			t.Errorf("%s: action %q", id, got)
		}
	}
}

func TestExceptionLastsThroughItsDay(t *testing.T) {
	s := parse(t, full)
	last := time.Date(2027, 3, 1, 23, 59, 0, 0, time.UTC)
	i := slices.IndexFunc(s.Exceptions, func(e Exception) bool { return e.Names("b", "AzureMachinePool", "lab", "gpu-1") })
	e := s.Exceptions[i]
	if e.Expired(last) || !e.Expired(last.Add(time.Minute)) || e.Expires.LastDay() != "2027-03-01" {
		t.Error("it does not end with its day")
	}
	if e.Names("b", "AzureMachinePool", "lab", "cpu-1") || e.Names("a", "AzureMachinePool", "lab", "gpu-1") {
		t.Error("covers another object or rule")
	}
}

func TestAsPeopleSaveIt(t *testing.T) {
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(full, "\n", "\r\n"), "BOM": "\ufeff" + full, "separators": "---\n" + full + "---\n",
	} {
		if !parse(t, text).Trusts("system:serviceaccount:rke2-system:manager") {
			t.Errorf("%s: read differently", name)
		}
	}
	if s := parse(t, "# nothing yet\n"); s.Mode != "" {
		t.Error("an empty file must give the defaults")
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nmod: warn":                           `settings.yaml:2: unknown key "mod"`,
		"rules:\n  a:\n    acton: warn":         `settings.yaml:3: unknown key "acton"`,
		"rules:\n  a:\n    action: block":       `settings.yaml:3: rules.a.action: must be deny, warn or off, not "block"`,
		"mode: audit":                           `settings.yaml:1: mode: must be enforce or warn`,
		"rules: [a]":                            `settings.yaml:1: expected keys and values`,
		"mode: warn\nmode: enforce":             `settings.yaml:2: mapping key "mode" already defined`,
		"exceptions:\n- rule: a":                `settings.yaml:2: exceptions[0]: needs a reason`,
		"exceptions:\n- {expires: soon}":        `settings.yaml:2: expires must be a date`,
		"namespaces:\n- mode: warn":             `settings.yaml:2: namespaces[0]: needs names or a selector`,
		"namespaces:\n- selector: {stage: lab}": `settings.yaml:2: `,
		"apiVersion: capz-guard.dev/v2":         `must be capz-guard.dev/v1`,
		"mode: warn\n---\nmode: enforce":        `settings.yaml:2: the settings must be one YAML document`,
		"ruleTimeout: soon":                     `is not a duration`,
		"rules:\n\ta: {}":                       `settings.yaml:2: `,
	} {
		if _, err := Parse("settings.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %s", text, err, want)
		}
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, value string
		want           bool
	}{
		{"a", "a", true}, {"a", "ab", false}, {"*", "", true}, {"a*a", "a", false}, {"a*b*c", "a/b/bc", true}, {"a*b*c", "acb", false}, {"?", "a", false},
		{"?*", "a", false}, {"[a]{b}*", "[a]{b}c", true}, {"**", "", true}, {`\*`, `\a`, true},
	} {
		var p Pattern
		if err := yaml.Unmarshal([]byte(strconv.Quote(c.pattern)), &p); err != nil {
			t.Fatal(err)
		}
		if got := p.Match(c.value); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.value, got)
		}
	}
}
