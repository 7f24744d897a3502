package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
)

const inEurope = `findings contains {"message": input.object.spec.location} if not endswith(input.object.spec.location, "europe")`

func create(o *graph.Object) engine.Request {
	return engine.Request{Operation: policy.Create, Object: o}
}

func update(old, o *graph.Object) engine.Request {
	return engine.Request{Operation: policy.Update, Object: o, Old: old}
}

func TestVerdictTable(t *testing.T) {
	g, objects := correctCluster(t)
	bad := changed(objects["AzureCluster"], "spec.location", "eastus")
	for basis, want := range map[string][3]string{
		"certain": {"deny", "deny", "deny"}, "related": {"warn", "deny", "deny"}, "absent": {"warn", "warn", "deny"}, "likely": {"warn", "warn", "warn"},
	} {
		e := engineWith(t, "", customRule("r", "kinds: [AzureCluster], basis: "+basis, inEurope))
		for i, stage := range []engine.Stage{engine.Admission, engine.Check, engine.Complete} {
			expect(t, fmt.Sprint(basis, " at stage ", stage), e.Judge(t.Context(), g.Overlay(bad), bad, stage), want[i]+" r AzureCluster")
		}
	}
}

func TestSettingsChangeTheVerdict(t *testing.T) {
	g, objects := correctCluster(t)
	request := create(changed(objects["AzureCluster"], "spec.location", "eastus"))
	for configured, want := range map[string]string{
		"mode: warn":                 "warn r AzureCluster",
		"rules: {r: {action: warn}}": "warn r AzureCluster",
		"rules: {r: {action: off}}":  "",
		"namespaces: [{names: [def*], rules: {r: {action: off}}}]":    "",
		"namespaces: [{names: [other], rules: {r: {action: off}}}]":   "deny r AzureCluster",
		"exceptions: [{rule: r, reason: trial}]":                      "",
		"exceptions: [{rule: r, reason: trial, expires: 2020-01-01}]": "deny r AzureCluster",
	} {
		expect(t, configured, engineWith(t, configured, customRule("r", "kinds: [AzureCluster]", inEurope)).Admit(t.Context(), g, request), want)
	}
	request.StrictRulesOnly = true
	for strict, want := range map[string]string{"true": "deny", "false": "warn"} {
		e := engineWith(t, "rules: {r: {strict: "+strict+"}}", customRule("r", "kinds: [AzureCluster]", inEurope))
		expect(t, "a moved object, strict "+strict, e.Admit(t.Context(), g, request), want+" r AzureCluster")
	}
}

func TestAnUpdateAnswersOnlyForWhatItAdds(t *testing.T) {
	g, objects := correctCluster(t)
	e := engineWith(t, "", customRule("r", "kinds: [AzureCluster]", inEurope))
	good := objects["AzureCluster"]
	bad := changed(good, "spec.location", "eastus")
	expect(t, "breaking", e.Admit(t.Context(), g.Overlay(bad), update(good, bad)), "deny r AzureCluster")
	expect(t, "labelling", e.Admit(t.Context(), g, update(bad, changed(bad, "metadata.labels.a", "b"))), "")
	expect(t, "one fault for another", e.Admit(t.Context(), g, update(bad, changed(bad, "spec.location", "westus"))), "deny r AzureCluster")
	expect(t, "mending", e.Admit(t.Context(), g, update(bad, good)), "")
}

func TestAFaultShowsWhicheverObjectComesLast(t *testing.T) {
	g, objects := correctCluster(t)
	e := engineWith(t, "")
	objects["AzureCluster"] = changed(objects["AzureCluster"], "spec.location", "swedencentral")
	g.Put(objects["AzureCluster"])
	for _, last := range []string{"AzureCluster", "Cluster", "KubeadmControlPlane", "AzureMachineTemplate"} {
		if got := verdicts(e.Admit(t.Context(), g, create(objects[last]))); !strings.Contains(got, "deny image-unavailable AzureMachineTemplate") {
			t.Errorf("%s last: %q", last, got)
		}
	}
	controlPlane := objects["KubeadmControlPlane"]
	expect(t, "scaling beside the old fault", e.Admit(t.Context(), g, update(controlPlane, changed(controlPlane, "spec.replicas", int64(5)))), "")
}

func TestAReferrerInAnotherNamespaceNeverDenies(t *testing.T) {
	g, objects := correctCluster(t)
	identity := objects["AzureClusterIdentity"]
	e := engineWith(t, "", customRule("r", "kinds: [AzureCluster]", `findings contains {"message": "m"} if input.cluster.AzureClusterIdentity[_].metadata.labels.retired`))
	retire := update(identity, changed(identity, "metadata.labels.retired", "yes"))
	expect(t, "same namespace", e.Admit(t.Context(), g, retire), "deny r AzureCluster")
	g.Delete(objects["AzureCluster"].Key)
	g.Put(changed(changed(objects["AzureCluster"], "metadata.namespace", "other"), "spec.identityRef.namespace", "default"))
	expect(t, "another namespace", e.Admit(t.Context(), g, retire), "warn r AzureCluster")
}

func TestADeletionIsNeverDenied(t *testing.T) {
	g, objects := correctCluster(t)
	e := engineWith(t, "rules: {r: {action: deny}}", customRule("r", "kinds: [AzureCluster], operations: [DELETE]", `findings contains {"message": "m"}`))
	o := objects["AzureCluster"]
	expect(t, "delete", e.Admit(t.Context(), g, engine.Request{Operation: policy.Delete, Old: o}), "warn r AzureCluster")
	expect(t, "check", e.Judge(t.Context(), g, o, engine.Complete), "")
}

func TestFills(t *testing.T) {
	g, objects := correctCluster(t)
	fill := func(id, field, value string) policy.Sources {
		return customRule(id, "kinds: [AzureCluster]", fmt.Sprintf(`findings contains {"message": "m", "fill": [{"path": ["spec", %q], "value": %q}]}`, field, value))
	}
	request := create(changed(objects["AzureCluster"], "spec.resourceGroup", ""))
	fills, errs := engineWith(t, "", fill("a", "resourceGroup", "x"), fill("b", "resourceGroup", "x"), fill("c", "location", "x")).Fill(t.Context(), g, request)
	if len(fills) != 1 || fills[0].Path.String() != "spec.resourceGroup" || len(errs) > 0 {
		t.Errorf("only the empty field is filled, once: %v %v", fills, errs)
	}
	rivals := engineWith(t, "", fill("a", "resourceGroup", "x"), fill("b", "resourceGroup", "y"))
	fills, errs = rivals.Fill(t.Context(), g, request)
	if len(fills) > 0 || len(errs) != 1 || !strings.Contains(errs[0].Error(), "rules a and b fill spec.resourceGroup") {
		t.Errorf("rival fills: %v %v", fills, errs)
	}
	if fills, _ = engineWith(t, "mode: warn", fill("a", "resourceGroup", "x")).Fill(t.Context(), g, request); len(fills) > 0 {
		t.Errorf("warn mode fills %v", fills)
	}
}

func TestAFailingRuleDeniesOnlyIfStrict(t *testing.T) {
	g, objects := correctCluster(t)
	for body, want := range map[string]string{
		`findings contains {"message": "m"} if { some a in numbers.range(1, 9999); some b in numbers.range(1, 9999); a + b < 0 }`: "stopped at its deadline",
		`findings contains {"message": "m"} if to_number(input.object.spec.location)`:                                             "r.rego:5: to_number",
		`findings contains "text"`:                           "must be an object",
		`findings contains {"message": "m", "fixx": "typo"}`: `did you mean "fix"`,
	} {
		for strict, denied := range map[string]bool{"true": true, "false": false} {
			e := engineWith(t, "ruleTimeout: 300ms\nrules: {r: {strict: "+strict+"}}", customRule("r", "kinds: [AzureCluster]", body))
			result := e.Admit(t.Context(), g, create(objects["AzureCluster"]))
			if len(result.Errors) != 1 || !strings.Contains(result.Errors[0].Error(), want) || result.Denied() != denied {
				t.Errorf("%s, strict %s: denied %v, errors %v", body, strict, result.Denied(), result.Errors)
			}
		}
	}
}

func TestAFailureElsewhereIsNoReasonToDeny(t *testing.T) {
	g, objects := correctCluster(t)
	e := engineWith(t, "", customRule("r", "kinds: [Cluster]", `findings contains {"message": "m"} if to_number(input.cluster.AzureCluster[0].kind)`))
	result := e.Admit(t.Context(), g, create(objects["AzureCluster"]))
	if expect(t, "on a neighbour", result, "error r"); result.Denied() {
		t.Error("a rule that fails on a neighbour denies")
	}

	slowWhenOld := `findings contains {"message": "m"}
findings contains {"message": "never"} if {
	not input.object.metadata.labels.new
	some a in numbers.range(1, 9999); some b in numbers.range(1, 9999); a + b < 0
}`
	e = engineWith(t, "ruleTimeout: 300ms", customRule("r", "kinds: [Cluster], strict: false", slowWhenOld))
	cluster := objects["Cluster"]
	expect(t, "on the old state", e.Admit(t.Context(), g, update(cluster, changed(cluster, "metadata.labels.new", "a"))), "error r")
}

func TestParamsStayWithTheirRule(t *testing.T) {
	g, objects := correctCluster(t)
	sources := policy.Sources{"shared.rego": []byte("package shared\nword := input.params.word")}
	for _, id := range []string{"a", "b", "c"} {
		sources[id+".rego"] = customRule(id, "kinds: [AzureCluster]", `findings contains {"message": data.shared.word}`)[id+".rego"]
	}
	result := engineWith(t, "rules: {b: {params: {word: bee}}}", sources).Admit(t.Context(), g, create(objects["AzureCluster"]))
	expect(t, "one rule has the param", result, "deny b AzureCluster")
}

func BenchmarkReview(b *testing.B) {
	g, objects := correctCluster(b)
	e := engineWith(b, "")
	for _, kind := range []string{"Cluster", "AzureCluster", "AzureMachineTemplate", "MachineDeployment"} {
		stored := objects[kind]
		for _, operation := range []policy.Operation{policy.Create, policy.Update} {
			b.Run(kind+"/"+string(operation), func(b *testing.B) {
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					request := engine.Request{Operation: operation, Object: changed(stored, "metadata.labels.n", fmt.Sprint(i))}
					if operation == policy.Update {
						request.Old = stored
					}
					if got := verdicts(e.Admit(b.Context(), g, request)); got != "" {
						b.Fatal(got)
					}
				}
			})
		}
	}
}
