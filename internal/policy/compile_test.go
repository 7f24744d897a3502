package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/policy"
)

// customRule wraps Rego in a package with the given `custom` metadata.
func customRule(custom, body string) policy.Sources {
	return policy.Sources{"r.rego": fmt.Appendf(nil, "# METADATA\n# title: T\n# custom: {%s}\npackage rules.custom.r\n%s\n", custom, body)}
}

func TestMistakesFailAtLoad(t *testing.T) {
	const kinds = "kinds: [AzureCluster]"
	when := func(condition string) string { return `findings contains {"message": "m"} if ` + condition }
	for _, c := range []struct{ custom, body, want string }{
		{kinds, when(`input.object.spec.subscriptionId == ""`), `r.rego:5: input.object.spec.subscriptionId: there is no field "subscriptionId": did you mean "subscriptionID"?`},
		{kinds, when(`{ spec := input.object.spec; spec.locaton }`), `did you mean "location"?`},
		{kinds, when(`object.get(input.object, ["spec", "subscriptionId"], "") == ""`), `r.rego:5: input.object.spec.subscriptionId`},
		{kinds, when(`input.cluster.MachinePool[_].spec.replica > 1`), `did you mean "replicas"?`},
		{kinds, when(`input.cluster.MachinePools`), `did you mean "MachinePool"?`},
		{kinds, when(`input.object.spec.location == 1`), `r.rego:5: match error`},
		{kinds, when(`input.review`), `there is no field "review"`},
		{kinds + ", params: {max: {type: integer}}", when(`input.params.maks`), `did you mean "max"?`},
		{"kinds: [AzureClustr]", when("true"), `r.rego:3: rule r: unknown kind "AzureClustr": did you mean "AzureCluster"?`},
		{"kinds: [ManagedClustr]", when("true"), `did you mean "ManagedCluster"?`},
		{"kinds: [VirtualNetwork.netwark.azure.com]", when("true"), `did you mean "VirtualNetwork.network.azure.com"?`},
		{kinds, when(`input.holder`), `there is no field "holder"`},
		{kinds, when(`input.cluster.HelmChartProxy`), `there is no field "HelmChartProxy"`},
		{kinds, when(`input.fleet[_]`), "r.rego:4: rule r reads input.fleet, and defines no `fleet_keys"},
		{kinds, when(`input.fleet[_]`) + "\nfleet_keys contains {\"value\": data.lib.cluster.metadata.name}", "r.rego:6: fleet_keys may read only"},
		{kinds + ", params: {max: {required: true, default: 1}}", when("true"), "cannot have a default"},
		{"kinds: [Secret]", when("true"), `unknown kind "Secret"`},
		{kinds + ", basis: sertain", when("true"), `r.rego:3: rule r: unknown basis "sertain": did you mean "certain"?`},
		{kinds, `findings contains {"message": "m", "basis": "maybe"}`, `r.rego:5: unknown basis "maybe"`},
		{kinds + ", operation: [CREATE]", when("true"), `unknown setting "operation" under custom: did you mean "operations"?`},
		{kinds + ", operations: [PATCH]", when("true"), `unknown operation "PATCH"`},
		{"basis: likely", when("true"), `custom.kinds must list`},
		{kinds, `deny contains "m"`, "defines no `findings"},
		{kinds, `findings contains {`, `r.rego:6: `},
		{kinds, when(`{ input.object.spec.location == null; http.send({}) }`), `http.send is not allowed`},
		{kinds, when(`http.send({})`), `r.rego:5: http.send is not allowed`},
		{kinds, when(`net.lookup_ip_addr("a")`), `is not allowed`},
		{kinds, when(`time.now_ns()`), `is not allowed`},
		{kinds, when(`rand.intn("a", 2)`), `is not allowed`},
		{kinds, when(`uuid.rfc4122("a")`), `is not allowed`},
		{kinds, when(`opa.runtime()`), `is not allowed`},
		{kinds, when(`json.match_schema({}, {})`), `is not allowed`},
		{kinds, when(`{ count([]) with count as http.send }`), `r.rego:5: `},
	} {
		if _, err := policy.Compile(customRule(c.custom, c.body)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("{%s} %s: error %v, want %s", c.custom, c.body, err, c.want)
		}
	}
}

func TestRulesAsPeopleWriteThemLoad(t *testing.T) {
	for custom, condition := range map[string]string{
		"kinds: [Cluster]":                                `input.object.metadata.labels["a/b"] == input.object.metadata.annotations.c`,
		"kinds: [Cluster], basis: likely":                 `input.object.spec.topology.class != input.object.spec.topology.classRef.name`,
		"kinds: [AzureMachineTemplate, AzureMachinePool]": `input.object.spec.template.vmSize != input.object.spec.template.spec.vmSize`,
		"kinds: [MachineDeployment]":                      `input.object.spec.replicas > input.request.oldObject.spec.replicas + input.params.step`,
		"kinds: [AzureCluster]":                           `object.get(input.object.spec.additionalTags, "any", null) == null`,
		"kinds: [AzureCluster], strict: false":            `input.object.spec.subscriptionID == null`,
		"kinds: [MachinePool]":                            `object.get(input, ["namespace", "name"], "") == "fleet"`,
		"kinds: [AzureASOManagedControlPlane]":            `input.object.spec.resources[_].spec.anything`,
		`kinds: ["*"]`:                                    `data.lib.cluster.metadata.name == input.namespace.labels.team`,
	} {
		sources := customRule(custom, `findings contains {"message": "m"} if `+condition)
		sources["r.rego"] = []byte("\ufeff" + strings.ReplaceAll(string(sources["r.rego"]), "\n", "\r\n"))
		if _, err := policy.Compile(sources); err != nil {
			t.Errorf("%s: %v", condition, err)
		}
	}
}

func BenchmarkBuiltin(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := policy.Builtin(); err != nil {
			b.Fatal(err)
		}
	}
}
