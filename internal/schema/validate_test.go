package schema

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func parse(t testing.TB, text string) map[string]any {
	t.Helper()
	var obj map[string]any
	if err := yaml.Unmarshal([]byte(text), &obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestValidate(t *testing.T) {
	const (
		name      = "metadata: {name: a}\n"
		vm        = "vmSize: x, osDisk: {osType: Linux}"
		md        = "clusterName: a, selector: {}, template: {spec: {clusterName: a, bootstrap: {}, infrastructureRef: {}}}"
		md2       = "clusterName: a, selector: {}, template: {spec: {clusterName: a, bootstrap: {dataSecretName: a}, infrastructureRef: {apiGroup: a, kind: A, name: a}"
		subdomain = `^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	)
	for title, c := range map[string]struct{ kind, version, object, want string }{
		"correct": {"AzureMachine", "v1beta1", name + "spec: {" + vm + "}", ""},
		"as kubectl get prints it": {"AzureMachine", "v1beta1",
			"metadata: {name: a, uid: x, creationTimestamp: null, managedFields: [{a: b}]}\nstatus: {old: 1}\nspec: {" + vm + "}", ""},
		"misspelt": {"AzureCluster", "v1beta1", name + "spec: {location: a, subscriptionId: b}",
			"unknown-field: spec.subscriptionId is not a field of this kind and version: did you mean subscriptionID?"},
		"too high": {"AzureMachine", "v1beta1", name + "spec: {" + vm + ", diskSizeGB: 1}",
			"unknown-field: spec.diskSizeGB is not a field of this kind and version: did you mean spec.dataDisks[0].diskSizeGB?"},
		"too low": {"AzureCluster", "v1beta1", name + "spec: {location: a, networkSpec: {subscriptionID: b}}",
			"unknown-field: spec.networkSpec.subscriptionID is not a field of this kind and version: did you mean spec.subscriptionID?"},
		"like nothing": {"AzureCluster", "v1beta1", name + "spec: {location: a, colour: b}",
			"unknown-field: spec.colour is not a field of this kind and version: remove it"},
		"quoted number": {"MachineDeployment", "v1beta1", name + "spec: {replicas: '3', " + md + "}",
			`type: spec.replicas must be a whole number, and is "3": remove the quotes`},
		"int or string": {"MachineDeployment", "v1beta1", name + "spec: {strategy: {rollingUpdate: {maxSurge: true}}, " + md + "}",
			"type: spec.strategy.rollingUpdate.maxSurge must be a whole number or a string, and is the boolean true: write it as a whole number or a string"},
		"label with dots": {"AzureCluster", "v1beta1", "metadata: {name: a, labels: {a: b, a.io/b: true}}\nspec: {location: a}",
			`type: metadata.labels["a.io/b"] must be a string, and is the boolean true: put the value in quotes`},
		"enum": {"AzureMachine", "v1beta1", name + "spec: {identity: userassigned, " + vm + "}",
			`enum: spec.identity is "userassigned", and must be one of None, SystemAssigned, UserAssigned: did you mean "UserAssigned"?`},
		"limit": {"AzureManagedControlPlane", "v1beta1", name + "spec: {version: v, location: a, identityRef: {}}",
			`invalid: spec.version is "v", and must be at least 2 characters long: write it in full`},
		"empty map": {"MachineDeployment", "v1beta2", name + "spec: {" + md2 + "}, metadata: {}}}",
			"invalid: spec.template.metadata may not be empty: fill it in, or leave the field out if it is optional"},
		"version in a group": {"Cluster", "v1beta2", name + "spec: {infrastructureRef: {apiGroup: a.io/v1beta1, kind: A, name: a}}",
			`invalid: spec.infrastructureRef.apiGroup is "a.io/v1beta1", and must match '` + subdomain + `': write the group alone, with no version`},
		"capitals in a name": {"Cluster", "v1beta2", name + "spec: {infrastructureRef: {apiGroup: a.io, kind: A, name: Shop}}",
			`invalid: spec.infrastructureRef.name is "Shop", and must match '` + subdomain + `': use lower-case letters, digits, '-' and '.', with a letter or digit at each end`},
		"hours for minutes": {"AzureManagedControlPlane", "v1beta1", name + "spec: {version: v1, location: a, identityRef: {}, autoscalerProfile: {scaleDownUnneededTime: 1h}}",
			`invalid: spec.autoscalerProfile.scaleDownUnneededTime is "1h", and must match '^(\d+)m$': write whole minutes, such as 10m`},
		"date": {"MachineDeployment", "v1beta1", name + "spec: {rolloutAfter: tomorrow, " + md + "}",
			`invalid: spec.rolloutAfter is "tomorrow", which is not a valid date-time: write it as "2026-01-31T09:00:00Z"`},
		"required in a list": {"AzureMachine", "v1beta1", name + "spec: {dataDisks: [{diskSizeGB: 4}], " + vm + "}",
			"required: spec.dataDisks[0].nameSuffix is required, and is not set: set it to a string"},
		"supplied by the webhook": {"AzureCluster", "v1beta1",
			name + "spec: {location: a, networkSpec: {vnet: {}, apiServerLB: {type: ''}, subnets: [{role: control-plane}, {role: node, natGateway: {}}]}}", ""},
		"left to a patch": {"AzureClusterTemplate", "v1beta1", name + "spec: {template: {spec: {}}}",
			"blank: spec.template.spec.location is required, and is not set: set it to a string"},
		"duplicate": {"Cluster", "v1beta2", name + "spec: {availabilityGates: [{conditionType: A}, {conditionType: A}]}",
			"invalid: spec.availabilityGates[1] repeats an earlier entry, [conditionType:A]: remove one of the two"},
		"name": {"Cluster", "v1beta1", "metadata: {name: My_Cluster}",
			`invalid: metadata.name has the value "My_Cluster", which Kubernetes does not allow: use at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end`},
		"unserved": {"Cluster", "v1alpha3", name,
			"unserved: apiVersion is cluster.x-k8s.io/v1alpha3, and Cluster is served only as v1beta2 and v1beta1: use cluster.x-k8s.io/v1beta2, and move the fields that differ between the versions"},
		"no schema": {"HelmChartProxy", "v9", "spec: 1", ""},
	} {
		t.Run(title, func(t *testing.T) {
			obj := parse(t, c.object)
			Named(c.kind).Default(c.version, obj)
			var got []string
			for _, e := range Named(c.kind).Validate(c.version, obj) {
				got = append(got, e.Type+": "+e.Message+": "+e.Suggestion)
			}
			if diff := cmp.Diff(c.want, strings.Join(got, "\n")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestUnknownValuesPass(t *testing.T) {
	obj := parse(t, "metadata: {name: null}\nspec: {vmSize: null, identity: null, osDisk: null, dataDisks: [null]}")
	if errs := AzureMachine.Validate("v1beta1", obj); len(errs) > 0 {
		t.Error(errs)
	}
}

func TestDefault(t *testing.T) {
	obj := parse(t, "spec: {identity: null, image: null, osDisk: {}}")
	AzureMachine.Default("v1beta1", obj)
	if diff := cmp.Diff(parse(t, "spec: {identity: None, osDisk: {cachingType: None, osType: Linux}}"), obj); diff != "" {
		t.Error(diff)
	}
	obj = parse(t, "spec: {a: null, b: [{c: null}]}")
	HelmChartProxy.Default("v1alpha1", obj)
	if diff := cmp.Diff(parse(t, "spec: {b: [{}]}"), obj); diff != "" {
		t.Error(diff)
	}
}

func TestEveryAdmittedKindHasASchema(t *testing.T) {
	for _, k := range Kinds() {
		inOtherModule := slices.Contains([]string{"RKE2ControlPlane", "KThreesControlPlane", "K0sControlPlane", "HelmChartProxy"}, k.Name)
		if k.Use == Admitted && !inOtherModule && (!slices.Contains(k.Versions(), "v1beta1") || JSONSchema(k)["properties"] == nil) {
			t.Errorf("%s has no schema", k.Name)
		}
	}
}

func BenchmarkDefaultAndValidate(b *testing.B) {
	obj := parse(b, "metadata: {name: a}\nspec: {vmSize: x, osDisk: {osType: Linux}, dataDisks: [{diskSizeGB: 4, nameSuffix: a}]}")
	for b.Loop() {
		AzureMachine.Default("v1beta1", obj)
		AzureMachine.Validate("v1beta1", obj)
	}
}
