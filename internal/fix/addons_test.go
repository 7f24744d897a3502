package fix

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/source"
)

const exampleLabels = "  labels:\n    cni: calico\n    cloud-provider: azure\n"

// example returns the example cluster without its add-ons and their labels, and those add-ons.
func example() (bare, addons string) {
	for document := range strings.SplitSeq(string(must(os.ReadFile("../../examples/clusters/correct.yaml"))), "---\n") {
		if strings.Contains(document, "kind: HelmChartProxy") {
			addons += "---\n" + document
		} else {
			bare += "---\n" + strings.Replace(document, exampleLabels, "", 1)
		}
	}
	return bare, addons
}

// chartValues renders the proxies' values for the first Cluster, as the add-on provider does.
func chartValues(t *testing.T, data []byte) map[string]any {
	t.Helper()
	documents, _ := manifest.Parse("", source.NewFile("", data).Text, manifest.Options{})
	cluster := documents[slices.IndexFunc(documents, func(d *manifest.Document) bool { return d.Object["kind"] == "Cluster" })]
	values := map[string]any{}
	for _, d := range documents {
		if text, isProxy := (fieldpath.Path{"spec", "valuesTemplate"}).Get(d.Object); isProxy {
			var rendered bytes.Buffer
			parsed := must(template.New("").Funcs(sprig.TxtFuncMap()).Option("missingkey=error").Parse(text.(string)))
			must(0, parsed.Execute(&rendered, map[string]any{"Cluster": cluster.Object}))
			must(0, yaml.Unmarshal(rendered.Bytes(), &values))
		}
	}
	return values
}

func TestAddonsFitTheCluster(t *testing.T) {
	bare, _ := example()
	const v4, v6 = "192.168.0.0/16", "2001:db8::/56"
	const pools, lists = "/installation/calicoNetwork/ipPools/", "/ipam/operator/clusterPool"
	e := newEngine()
	for i, c := range []struct {
		cni, cidrs string
		want       map[string]any
	}{
		{"calico", v4, map[string]any{pools + "0/cidr": v4, pools + "0/encapsulation": "VXLAN", "/infra/clusterName": "shop"}},
		{"calico", v4 + ", " + v6, map[string]any{pools + "1/cidr": v6, pools + "0/encapsulation": "None", "/cloudControllerManager/clusterCIDR": v4 + "," + v6}},
		{"calico", v6, map[string]any{pools + "0/cidr": v6, "/installation/cni/ipam/type": "HostLocal"}},
		{"cilium", v4, map[string]any{lists + "IPv4PodCIDRList": []any{v4}, "/ipv6": nil, "/tunnelProtocol": "vxlan"}},
		{"cilium", v6 + ", " + v4, map[string]any{lists + "IPv4PodCIDRList": []any{v4}, lists + "IPv6PodCIDRList": []any{v6}}},
		{"cilium", v6, map[string]any{lists + "IPv4PodCIDRList": nil, lists + "IPv6MaskSize": 72.0, "/ipv4/enabled": false, "/ipv6/enabled": true}},
	} {
		network := c.cidrs
		if c.cidrs == v6 {
			network += "]\n    services:\n      cidrBlocks: [fd00::/108"
		}
		for style, before := range styles([]byte(strings.Replace(bare, v4, network, 1))) {
			if i > 0 && style != "as written" {
				continue
			}
			after, outcome := mended(t, e, input(before), Options{CNI: c.cni, Complete: true})
			if r := outcome.Report; len(r.Findings)+len(r.Errors)+len(r.Notes) > 0 {
				t.Fatalf("%s, %s, %s: %+v %v %v", c.cni, c.cidrs, style, r.Findings, r.Errors, r.Notes)
			}
			values := chartValues(t, after)
			for pointer, want := range c.want {
				if got, _ := fieldpath.FromPointer(pointer, values).Get(values); !cmp.Equal(got, want) {
					t.Errorf("%s, %s, %s: %s is %v, want %v", c.cni, c.cidrs, style, pointer, got, want)
				}
			}
		}
	}
}

func TestTheCloudProviderFitsTheControlPlane(t *testing.T) {
	bare, _ := example()
	const image = "      image: {marketplace: {publisher: MicrosoftCBLMariner, offer: azure-linux-3, sku: azure-linux-3, version: latest}}\n"
	rke2 := strings.NewReplacer("KubeadmControlPlane", "RKE2ControlPlane",
		"  kubeadmConfigSpec:\n", "  serverConfig: {cloudProviderName: external}\n  unread:\n").Replace(bare)
	e := newEngine()
	for want, text := range map[string]string{
		"caCertDir: /etc/pki/tls/certs":                 strings.ReplaceAll(bare, "      vmSize:", image+"      vmSize:"),
		`node-role.kubernetes.io/control-plane: "true"`: rke2,
	} {
		after, outcome := mended(t, e, input([]byte(text)), Options{CNI: "calico"})
		if !bytes.Contains(after, []byte(want)) {
			t.Errorf("no %s after %v", want, outcome.Mended)
		}
		for _, f := range outcome.Report.Findings {
			if strings.HasPrefix(f.Rule, "ccm-") {
				t.Errorf("with %s: %s", want, f.Message)
			}
		}
	}
}

func TestAddonsAreAddedOnlyWhereNeeded(t *testing.T) {
	bare, addons := example()
	cluster := "kind: Cluster\nmetadata:\n"
	with := func(metadata string) string { return strings.Replace(bare, cluster, cluster+metadata, 1) }
	e := newEngine()
	for name, c := range map[string]struct {
		text, context string
		proxies       int
		has, note     string
	}{
		"add-ons in view":    {text: bare, context: addons, has: "cni: calico"},
		"labelled already":   {text: with(exampleLabels), proxies: 2},
		"a label of its own": {text: with("  labels: {network: calico-v2}\n"), proxies: 2, has: "      network: calico-v2\n"},
		"two clusters":       {text: bare + strings.ReplaceAll(bare, "shop", "till"), proxies: 2},
		"two namespaces":     {text: bare + strings.ReplaceAll(bare, "\nmetadata:\n", "\nmetadata:\n  namespace: \"7\"\n"), proxies: 4, has: "  name: calico\n  namespace: \"7\"\n"},
		"name taken":         {text: bare, context: strings.ReplaceAll(addons, "{cni: calico}", "{a: b}"), proxies: 1, has: "name: calico-2\n"},
		"Flatcar":            {text: strings.Replace(bare, "  kubeadmConfigSpec:\n", "  kubeadmConfigSpec:\n    format: ignition\n", 1), proxies: 2, has: "caCertDir"},
		"another CNI":        {text: with("  labels: {cni: flannel}\n"), proxies: 1, note: "two CNIs"},
		"declared":           {text: with("  annotations: {capz-guard.dev/cni: manual}\n"), proxies: 1, note: "added no CNI"},
		"no pod CIDRs":       {text: strings.Replace(bare, "  clusterNetwork:\n    pods:\n      cidrBlocks: [192.168.0.0/16]\n", "", 1), note: "pod CIDRs"},
	} {
		in := input([]byte(c.text))
		in.With = []source.File{source.NewFile("addons.yaml", []byte(c.context))}
		after, outcome := mended(t, e, in, Options{CNI: "calico"})
		if bytes.Count(after, []byte("kind: HelmChartProxy")) != c.proxies || !bytes.Contains(after, []byte(c.has)) || c.note != "" && !noted(outcome, c.note) {
			t.Errorf("%s: mended %v, notes %v", name, outcome.Mended, outcome.Report.Notes)
		}
	}

	windows := input([]byte(strings.Replace(bare, "osType: Linux", "osType: Windows", 1)))
	if after, outcome := mended(t, e, windows, Options{CNI: "cilium"}); bytes.Contains(after, []byte("cilium")) || !noted(outcome, "Windows") {
		t.Errorf("Cilium for Windows nodes: %v", outcome.Mended)
	}

	in := input([]byte(strings.ReplaceAll(bare, "\nmetadata:\n", "\nmetadata:\n  namespace: ${NS:=team}\n")))
	in.Variables.Lookup = func(string) (string, bool) { return "", false }
	if after, _ := mended(t, e, in, Options{CNI: "cilium"}); !bytes.Contains(after, []byte("name: cilium\n  namespace: ${NS:=team}\n")) {
		t.Errorf("the variable in the namespace was not kept:\n%s", after)
	}
}
