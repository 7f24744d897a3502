package redact_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/redact"
)

func decode(t *testing.T, text string) (document any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	return document
}

// Each document has "visible" before "hunter2", so that a line which is cut keeps it.
func TestFieldDecidesForValuesAndLinesAlike(t *testing.T) {
	for _, text := range []string{
		"clientSecret: {name: visible, value: hunter2}",
		"a: visible\nclientSecert: hunter2",
		"files:\n- path: visible\n  contnet: |\n    x\n    hunter2\n- path: b",
		"users: [{name: visible}, 'root:hunter2']",
		"a: visible\npreKubeadmCommands:\n# - az login -p hunter2\n- az login -p hunter2: x",
		"variables: [{name: region, value: visible}, {name: ADMIN_PASSWORD_B64, value: hunter2}]",
		"variables: [{name: visible-token, schema: {openAPIV3Schema: {default: hunter2}}}]",
		"jsonPatches: [{op: add, path: /spec/location, value: visible}, {op: add, path: /spec/bootCommands/-, value: hunter2}]",
		"matchExpressions: [{key: a, values: [visible]}]\nhelm: {values: {a: {name: hunter2}}}",
		"labels: {has-secret: visible}\nannotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}",
		"dataSecretName: visible\nextraEnvs: [{name: A, value: hunter2}]",
		`{"a": "visible", "stringData": {"k": "hunter2"}}`,
		"a: ssh://git@visible/a\nrepoURL: https://deploy:hunter2@example.com/a",
		"a: https://visible/@a\nurl: https://hunter2@example.com",
	} {
		document, source := decode(t, text), manifest.NewSource("", []byte(text), manifest.Options{})
		var lines, asked string
		for i := range strings.Count(text, "\n") + 1 {
			line, _ := source.Shown(i + 1)
			lines += line + "\n"
		}
		fieldpath.Walk(document, func(path fieldpath.Path, value any) {
			if !redact.Hidden(document, path) {
				asked += fmt.Sprint(value)
			}
		})
		for _, got := range []string{lines, asked, fmt.Sprint(redact.Document(document))} {
			if strings.Contains(got, "hunter2") || !strings.Contains(got, "visible") {
				t.Errorf("%s\ngave\n%s", text, got)
			}
		}
	}
}

func TestLinesAroundAHiddenFieldStayWhole(t *testing.T) {
	source := manifest.NewSource("", []byte("files:\r\n- content: |\r\n    x\r\n\r\n- path: b\r\n  content: ${B}\r\n---\r\nc: d\r\n"), manifest.Options{})
	for i, want := range []string{"files:", "- content: (hidden)", "(hidden)", "", "- path: b", "  content: ${B}", "---", "c: d"} {
		if got, whole := source.Shown(i + 1); got != want || whole == strings.Contains(want, redact.Mark) {
			t.Errorf("line %d is %q (whole: %t), want %q", i+1, got, whole, want)
		}
	}
}

func TestFilterLeavesAMessageItsOwnWords(t *testing.T) {
	filter := redact.NewFilter(decode(t, `{token: is, location: westeurope, content: "set -e\nlogin \"a<b\" now\n", passwd: 12345678, data: {a: "${NAME}"}}`))
	for text, want := range map[string]string{
		`westeurope is "is", with set -e and ${NAME}`: `westeurope is (hidden), with set -e and ${NAME}`,
		`it runs login "a<b" now.`:                    `it runs (hidden).`,
		`{"a":"set -e\nlogin \"a\u003cb\" now\n"}`:    `{"a":(hidden)}`,
		`Invalid value: 12345678`:                     `Invalid value: (hidden)`,
	} {
		if got := filter.Text(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
