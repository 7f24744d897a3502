package addon

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/schema"
)

const rangeTemplate = `pools:{{ range $i, $cidr := .Cluster.spec.clusterNetwork.pods.cidrBlocks }}
- cidr: {{ $cidr }}
  encapsulation: VXLAN{{ end }}`

func TestValuesAreReadWithoutRunningTheTemplate(t *testing.T) {
	for _, c := range []struct {
		template, want string
		complete       bool
	}{
		{"a: 1", `{"a":1}`, true},
		{"name: x-{{ .Cluster.metadata.name | quote }}\nb: ${VAR}", `{"b":null,"name":null}`, true},
		{rangeTemplate, `{"pools":[{"cidr":null,"encapsulation":"VXLAN"}]}`, true},
		{"a: {{ if .X }}1{{ else }}2{{ end }}", `{"a":null}`, true},
		{"a: 1\n{{- if .X }}\nmode: IPIP\n{{- end }}", `{"a":1}`, false},
		{"a: 1\n{{ toYaml .X }}\n", `{"a":1}`, false},
		{"a: {{ oops", `null`, false},
		{"a: [", `null`, false},
	} {
		v := readValues(c.template)
		if got, _ := json.Marshal(v.values); string(got) != c.want || v.complete != c.complete {
			t.Errorf("%q: %s, complete %v", c.template, got, v.complete)
		}
	}
	if reads := readValues(rangeTemplate).reads; len(reads) != 1 || reads[0] != ".Cluster.spec.clusterNetwork.pods.cidrBlocks" {
		t.Errorf("reads %v", reads)
	}
}

const windowsDaemon = `kind: DaemonSet
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, containers: [{image: proxy, env: [{name: A, value: b}]}]}}}`

func TestManifests(t *testing.T) {
	for manifest, want := range map[string]string{
		windowsDaemon + "\n---\n# nothing\n":            `"os": "windows", "source"`,
		`{"kind": "List", "items": [{"kind": "Job"}]}`:  `"kinds": ["Job"]`,
		"kind: Pod\nspec: {containers: [{image: cni}]}": `"images": ["cni"]`,
		"${CNI_RESOURCES}":                              `"unknown": true`,
		"kind: [":                                       `"unknown": true`,
	} {
		a := Read(schema.ConfigMap, types.NamespacedName{Name: "c"}, map[string]any{"data": map[string]any{"a": manifest}}, func(fieldpath.Path) bool { return false })
		if got := a.Installs[0].String(); !strings.Contains(got, want) {
			t.Errorf("%q: %s, want %s", manifest, got, want)
		}
	}
}

func TestTextThatAliasesBlowUpIsUnknown(t *testing.T) {
	for aliases, read := range map[int]bool{2: true, 500: false} {
		text := "kind: Pod\ntext: &a " + strings.Repeat("x", 100_000) + "\nlist: [" + strings.Repeat("*a, ", aliases) + "]"
		if v := readValues(text); v.complete != read {
			t.Errorf("values with %d aliases: complete is %v", aliases, v.complete)
		}
		if c := readManifests(map[string]any{"data": map[string]any{"a": text}}); c["unknown"] == read {
			t.Errorf("a manifest with %d aliases: unknown is %v", aliases, c["unknown"])
		}
	}
}
