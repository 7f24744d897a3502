package engine_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/policy"
)

func houseRule(kinds, body string) policy.Sources {
	return policy.Sources{"house.rego": fmt.Appendf(nil, "# METADATA\n# title: T\n# custom: {kinds: [%s]}\npackage rules.custom.house\n%s\n", kinds, body)}
}

func infraObject(kind, namespace, name, spec string) *graph.Object {
	text := fmt.Sprintf("{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: %s, metadata: {namespace: %s, name: %s}, spec: %s}", kind, namespace, name, spec)
	documents, _ := manifest.Parse("", []byte(text), manifest.Options{})
	return graph.NewObject(documents[0].Object, graph.Options{})
}

func withRange(namespace, name, block string) *graph.Object {
	return infraObject("AzureCluster", namespace, name, `{networkSpec: {vnet: {cidrBlocks: ["`+block+`"]}}}`)
}

const overlapRule = `fleet_keys contains {"cidr": block} if some block in input.object.spec.networkSpec.vnet.cidrBlocks
findings contains {"message": json.marshal(match)} if some match in input.fleet`

// The oracle compares every pair, while the graph changes under the index.
func TestFleetFindsExactlyTheOverlaps(t *testing.T) {
	e, g := engineWith(t, "", houseRule("AzureCluster", overlapRule)), graph.New()
	random, stored := rand.New(rand.NewPCG(1, 2)), map[graph.Key]netip.Prefix{}
	denied := 0
	for range 400 {
		block := netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(random.IntN(256)), byte(random.IntN(256)), 0}), 12+random.IntN(13))
		if random.IntN(10) == 0 {
			block = netip.PrefixFrom(netip.AddrFrom16([16]byte{0xfd, byte(random.IntN(8))}), 14+random.IntN(50))
		}
		o := withRange(fmt.Sprint("team-", random.IntN(3)), fmt.Sprint("c", random.IntN(20)), block.String())
		overlaps := false
		for key, other := range stored {
			overlaps = overlaps || key != o.Key && other.Overlaps(block)
		}
		result := e.Admit(t.Context(), g, engine.Request{Operation: policy.Create, Object: o})
		if result.Denied() != overlaps || len(result.Errors) > 0 {
			t.Fatalf("%s among %v: %+v", block, stored, result)
		}
		for _, f := range result.Findings {
			denied++
			if strings.Contains(f.Message, `"otherNamespace":true`) && f.Message != fmt.Sprintf(`{"key":{"cidr":"%s"},"otherNamespace":true}`, block) {
				t.Fatalf("a rule sees this of another namespace: %s", f.Message)
			}
		}
		if delete(stored, o.Key); random.IntN(4) == 0 {
			g.Delete(o.Key)
		} else {
			stored[o.Key] = block
			g.Put(o)
		}
	}
	if denied < 40 {
		t.Errorf("only %d overlaps were tried", denied)
	}
}

func TestFleetKeysMeetWithinAScopeAndAcrossOwners(t *testing.T) {
	e := engineWith(t, "", houseRule("AzureCluster, ResourceGroup", `spec := input.object.spec
fleet_keys contains {"value": spec.resourceGroup, "scope": spec.subscriptionID, "owner": object.get(spec, ["additionalTags", "shared"], null)}
fleet_keys contains {"value": input.object.metadata.name, "scope": "s"} if input.holder
findings contains {"message": sprintf("%s/%s", [match.kind, match.name])} if some match in input.fleet`))
	aso := infraObject("AzureASOManagedCluster", "a", "aso", "{resources: [{apiVersion: resources.azure.com/v1api20200601, kind: ResourceGroup, metadata: {name: theirs}, spec: {}}]}")
	first := infraObject("AzureCluster", "a", "first", "{resourceGroup: g, subscriptionID: s, additionalTags: {shared: x}}")
	g := graph.New().Overlay(aso, first)
	for spec, want := range map[string]string{
		"{resourceGroup: g, subscriptionID: s}":                              "AzureCluster/first",
		"{resourceGroup: theirs, subscriptionID: s}":                         "ResourceGroup/theirs",
		"{resourceGroup: g, subscriptionID: other}":                          "",
		"{resourceGroup: g, subscriptionID: s, additionalTags: {shared: x}}": "",
	} {
		o, got := infraObject("AzureCluster", "a", "second", spec), ""
		result := e.Admit(t.Context(), g, engine.Request{Operation: policy.Create, Object: o})
		for _, f := range result.Findings {
			got += f.Message
		}
		if got != want || len(result.Errors) > 0 {
			t.Errorf("%s: %q, want %q (%v)", spec, got, want, result.Errors)
		}
	}
	if second := infraObject("AzureCluster", "b", "second", "{resourceGroup: g, subscriptionID: s}"); !slices.Contains(e.FleetPeers(t.Context(), g, second), first) {
		t.Error("the audit would not judge the first one again")
	}
}

func TestEmbeddedResourceIsJudgedAsAnObject(t *testing.T) {
	e := engineWith(t, "exceptions: [{rule: house, kind: StorageAccount, name: logs, reason: r}]", houseRule("ResourceGroup, StorageAccount.storage.azure.com", `
findings contains {"path": ["spec", "location"], "message": input.holder.metadata.name, "fill": [{"path": ["spec", "tags", "a"], "value": "b"}]} if {
	input.object.spec.location == "eastus"
	not input.request.oldObject.spec.location == "westus"
}`))
	holder := func(resources ...string) *graph.Object {
		for i, resource := range resources {
			words := strings.Fields(resource)
			resources[i] = fmt.Sprintf("{apiVersion: %s.azure.com/v1, kind: %s, metadata: {name: %s}, spec: {location: %s}}", words[0], words[1], words[2], words[3])
		}
		return infraObject("AzureASOManagedCluster", "a", "shop", "{resources: ["+strings.Join(resources, ", ")+"]}")
	}
	o := holder("other ResourceGroup namesake eastus", "resources ResourceGroup g eastus", "storage StorageAccount logs eastus")
	result := e.Judge(t.Context(), graph.New().Overlay(o), o, engine.Check)
	expect(t, "in files", result, "deny house AzureASOManagedCluster")
	if f := result.Findings[0]; f.Path.String() != "spec.resources[1].spec.location" || f.Message != "ResourceGroup/g: shop" ||
		f.Fill[0].Path.String() != "spec.resources[1].spec.tags.a" || len(result.Excepted) != 1 {
		t.Errorf("%+v", result)
	}
	for old, want := range map[string]string{"eastus": "", "westus": "", "northeurope": "deny house AzureASOManagedCluster"} {
		q := engine.Request{Operation: policy.Update, Object: o, Old: holder("resources ResourceGroup g " + old)}
		expect(t, "moved in its list, from "+old, e.Admit(t.Context(), graph.New(), q), want)
	}
}

func TestExceptionSelectsByClusterOrLabel(t *testing.T) {
	g, byKind := correctCluster(t)
	for _, c := range []struct{ exception, kind, want string }{
		{"cluster: 'sh*'", "AzureMachineTemplate", "excepted"},
		{"cluster: blog", "AzureMachineTemplate", "ask"},
		{"cluster: '*'", "AzureClusterIdentity", "ask"},
		{"selector: {matchLabels: {cni: calico}}", "AzureCluster", "excepted"},
		{"selector: {matchExpressions: [{key: cni, operator: DoesNotExist}]}", "AzureCluster", "ask"},
		{"selector: {matchLabels: {clusterctl.cluster.x-k8s.io/move-hierarchy: 'true'}}", "AzureClusterIdentity", "excepted"},
		{"cluster: shop, expires: 2001-02-03", "Cluster", "Its exception ran out on 2001-02-03. ask"},
	} {
		e := engineWith(t, "exceptionHelp: ask\nexceptions: [{rule: house, reason: r, "+c.exception+"}]", houseRule(`"*"`, `findings contains {"message": "m"}`))
		got := "excepted"
		if result := e.Judge(t.Context(), g, byKind[c.kind], engine.Check); len(result.Excepted) == 0 {
			got = result.Findings[0].Help
		}
		if got != c.want {
			t.Errorf("%s on a %s: %q, want %q", c.exception, c.kind, got, c.want)
		}
	}
}

// BenchmarkFleet shows that a request costs the same among any number of clusters.
func BenchmarkFleet(b *testing.B) {
	for _, size := range []int{100, 10000} {
		e, g := engineWith(b, "", houseRule("AzureCluster", overlapRule)), graph.New()
		for i := range size {
			g.Put(withRange(fmt.Sprint("team-", i%100), fmt.Sprint("c", i), fmt.Sprintf("10.%d.%d.0/24", i/256, i%256)))
		}
		for name, block := range map[string]string{"free": "172.16.0.0/16", "crowded": "10.0.0.0/8"} {
			q := engine.Request{Operation: policy.Create, Object: withRange("new", "shop", block)}
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				e.Admit(b.Context(), g, q) // which builds the index
				for b.Loop() {
					e.Admit(b.Context(), g, q)
				}
			})
		}
	}
}
