package policy_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/bundle"
	"golang.org/x/text/encoding/unicode"

	"github.com/capz-guard/capz-guard/internal/policy"
)

// folder has a rule whose message is the expression, and some more files.
func folder(message string, files ...string) (policy.Sources, error) {
	tree := fstest.MapFS{"r/rule.rego": {Data: customRule("kinds: [Cluster]", `findings contains {"message": `+message+`}`)["r.rego"]}}
	for i := 0; i < len(files); i += 2 {
		tree[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	return policy.ReadSources(tree, "house")
}

func findings(t *testing.T, sources policy.Sources, err error) (string, error) {
	t.Helper()
	if err != nil {
		return "", err
	}
	set, err := policy.Compile(sources)
	if err != nil {
		return "", err
	}
	value, err := set.Rules[0].Findings(t.Context(), policy.Query{Input: ast.MustParseTerm(`{"object": {"kind": "a"}}`), Unknowns: true})
	if err != nil {
		return "", err
	}
	return value.String(), nil
}

func TestDataLiesWhereOPAPutsIt(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a: found\r\n")
	for _, c := range []struct {
		message string
		files   []string
		want    string
	}{
		{"data.a", []string{"data.yaml", utf16}, `"found"`},
		{"data.r.a[0]", []string{"r/data.json", "\ufeff{\t\"a\": [9007199254740993]}"}, "9007199254740993"},
		{"data.teams[input.object.kind].b", []string{"teams/a/data.yaml", "b: found", "data.json", `{"teams": {"c": 1}}`}, `"found"`},
		{"data.facts.regions != {}", nil, "true"},

		{"data.a", []string{"r/data.json", `{"a": 1}`}, "house/r/rule.rego:5: data.a does not exist: did you mean data.r.a?"},
		{"data.allowed.regons", []string{"data.yaml", "allowed: {regions: []}"}, `rule.rego:5: data.allowed.regons does not exist: did you mean "regions"?`},
		{"data.lib.vmm.value", nil, `rule.rego:5: data.lib.vmm does not exist: did you mean "vm"?`},
		{"[x | some x in data.lib.cidrs.blocks]", nil, `data.lib.cidrs does not exist`},
		{"data.teams[input.object.kind]", nil, "data.teams does not exist"},
		{"data.words.txt", []string{"words.rego", "package words\ntext := 1"}, `did you mean "text"?`},
		{"1", []string{"h.rego", "package h\nimport data.lib\n\nsize := lib.vmm"}, "house/h.rego:4: data.lib.vmm does not exist"},
		{"1", []string{"data.yaml", "a: 1\n b: 2"}, "house/data.yaml: yaml: line 2"},
		{"1", []string{"data.yaml", "a: 1\na: 2"}, "line 2"},
		{"1", []string{"data.yaml", "a: 1\n---\nb: 2"}, "line 2: the data must be one YAML document"},
		{"1", []string{"data.yaml", "# a: 1"}, "it holds no data"},
		{"1", []string{"data.yaml", "[a]"}, "must be keys and values"},
		{"1", []string{"data.yaml", "a: {b: 1}", "a/data.json", `{"b": 2}`}, "data.a.b is in another data file too"},
		{"1", []string{"facts/data.yaml", "a: 1"}, "house/facts/data.yaml: data.facts belongs to capz-guard"},
		{"1", []string{"data.yaml", "rules: {custom: {r: {findings: []}}}"}, "rule.rego:5: conflicting rule"},
	} {
		sources, err := folder(c.message, c.files...)
		got, err := findings(t, sources, err)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s with %q: got %s, want %s", c.message, c.files, got, c.want)
		}
	}
}

func TestBundleIsOPAsAndDamageIsNoticed(t *testing.T) {
	sources, _ := folder("data.r.a", "r/data.yaml", "a: found", "r/rule_test.rego", "package t")
	built, err := sources.Bundle("./house/")
	if again, _ := sources.Bundle("house"); err != nil || !bytes.Equal(built, again) {
		t.Fatalf("two builds differ (%v)", err)
	}
	if read, err := bundle.NewReader(bytes.NewReader(built)).Read(); err != nil || len(read.Modules) != 1 || read.Modules[0].Path != "/r/rule.rego" || read.Data["r"] == nil {
		t.Errorf("OPA reads %+v (%v)", read, err)
	}
	files, _ := policy.Unpack("b", built)
	unpacked, err := policy.Collect("b", files)
	if got, err := findings(t, unpacked, err); !strings.Contains(got, "found") {
		t.Errorf("the bundle's rule finds %s (%v)", got, err)
	}

	random := rand.New(rand.NewPCG(1, 2))
	for i := range built {
		flipped := bytes.Clone(built)
		flipped[i] ^= 1 << random.IntN(8)
		for _, damaged := range [][]byte{flipped, built[:i]} {
			got, err := policy.Unpack("b.tar.gz", damaged)
			if err == nil && !reflect.DeepEqual(got, files) || err != nil && !strings.HasPrefix(err.Error(), "b.tar.gz cannot be read as a bundle") {
				t.Fatalf("damage at byte %d: %v", i, err)
			}
		}
	}

	var bomb bytes.Buffer
	compressed := gzip.NewWriter(&bomb)
	archive := tar.NewWriter(compressed)
	_ = archive.WriteHeader(&tar.Header{Name: "data.json", Size: 17 << 20})
	_, _ = archive.Write(make([]byte, 17<<20))
	_ = compressed.Close()
	if _, err := policy.Unpack("b", bomb.Bytes()); err == nil || !strings.Contains(err.Error(), "over 16 MiB") {
		t.Errorf("a bundle that unpacks to too much: %v", err)
	}
}
