package topology

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/manifest"
)

// The positions of the test class's objects in a rendering.
const (
	azureCluster = iota
	controlPlane
	controlPlaneVM
	deployment
	bootstrap
	workerVM
)

// load reads files as check --template does, after replacing each old text with its new one.
func load(t testing.TB, files []string, oldNew ...string) Input {
	t.Helper()
	in := Input{Templates: map[Ref]map[string]any{}, Variables: true}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		documents, errs := manifest.Parse(file, []byte(strings.NewReplacer(oldNew...).Replace(string(data))), manifest.Options{Template: true})
		if len(errs) > 0 {
			t.Fatal(errs[0])
		}
		for _, d := range documents {
			switch name, _ := (fieldpath.Path{"metadata", "name"}).Get(d.Object); d.Object["kind"] {
			case "Cluster":
				in.Cluster = d.Object
			case "ClusterClass":
				in.Class = d.Object
			default:
				in.Templates[Ref{d.Object["kind"].(string), name.(string)}] = d.Object
			}
		}
	}
	return in
}

func example(t testing.TB, oldNew ...string) Input {
	t.Helper()
	return load(t, []string{"testdata/class.yaml"}, oldNew...)
}

func mustRender(t *testing.T, in Input) *Rendering {
	t.Helper()
	rendering, err := NewRenderer().Render(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return rendering
}

type expectation struct {
	object     int
	path, want string
}

func expectValues(t *testing.T, r *Rendering, expectations ...expectation) {
	t.Helper()
	if len(r.Objects) == 0 || len(r.Faults) > 0 {
		t.Fatalf("%d objects, faults %+v", len(r.Objects), r.Faults)
	}
	for _, e := range expectations {
		got := []byte("absent")
		if value, exists := parseReference(e.path).Get(r.Objects[e.object].Object); exists {
			got, _ = json.Marshal(value)
		}
		if string(got) != e.want {
			t.Errorf("%s of the %s is %s, want %s", e.path, r.Objects[e.object].Object["kind"], got, e.want)
		}
	}
}

func TestRender(t *testing.T) {
	vm := "shop-big-" + suffix("shop", "big")
	expectValues(t, mustRender(t, example(t)),
		expectation{azureCluster, "spec.location", `"westeurope"`},
		expectation{azureCluster, "spec.networkSpec", `{"vnet":{"name":"WESTEUROPE"}}`},
		expectation{controlPlane, "spec.machineTemplate.infrastructureRef.name", `"shop-` + suffix("shop", "") + `"`},
		expectation{controlPlaneVM, "metadata.name", `"shop-` + suffix("shop", "") + `"`},
		expectation{controlPlaneVM, "spec.template.spec.vmSize", `"Standard_D2s_v3"`},
		expectation{workerVM, "spec.template.spec.vmSize", `"Standard_D8s_v3"`},
		expectation{workerVM, "spec.template.spec.spotVMOptions", "absent"},
		expectation{workerVM, "spec.template.spec.identity", `"None"`},
		expectation{workerVM, "metadata.name", `"` + vm + `"`},
		expectation{deployment, "spec.template.spec.infrastructureRef.name", `"` + vm + `"`},
		expectation{bootstrap, "spec.template.spec.files[1].contentFrom.secret.name", `"` + vm + `-azure-json"`},
		expectation{bootstrap, "spec.template.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs", `{"cloud-provider":"external","v":"2"}`},
	)
}

func TestRenderingIsRepeatable(t *testing.T) {
	for _, name := range []string{"shop", strings.Repeat("long", 15)} {
		in := example(t, "name: shop", "name: "+name)
		first, second := mustRender(t, in), mustRender(t, in)
		for i, o := range first.Objects {
			if diff := cmp.Diff(o.Object, second.Objects[i].Object); diff != "" {
				t.Error(diff)
			}
			if text := fmt.Sprint(o.Object); strings.Contains(text, "capz-guard-") || !strings.Contains(text, RenderedFrom) {
				t.Errorf("wrong marks in %s", text)
			}
		}
	}
}

func TestUnknownInput(t *testing.T) {
	expectValues(t, mustRender(t, example(t,
		"name: shop", "name: ${NAME}", "v1.34.3", "${VERSION}", "replicas: 2", "replicas: ${COUNT}",
		"value: westeurope}", "value: '${LOCATION}'}\n      - {name: spot, value: null}", "5f3c2a9e", "null")),
		expectation{azureCluster, "spec.subscriptionID", "null"},
		expectation{azureCluster, "spec.location", `"${LOCATION}"`},
		expectation{azureCluster, "spec.networkSpec.vnet.name", "absent"},
		expectation{azureCluster, "spec.networkSpec", "null"},
		expectation{controlPlane, "spec.version", `"${VERSION}"`},
		expectation{controlPlane, "spec.replicas", "3"},
		expectation{deployment, "spec.replicas", "null"},
		expectation{workerVM, "metadata.name", `"${NAME}-big-` + suffix("${NAME}", "big") + `"`},
		expectation{workerVM, "spec.template.spec.image", "null"},
		expectation{workerVM, "spec.template.spec.spotVMOptions", "null"},
		expectation{workerVM, "spec.template.spec.vmSize", `"Standard_D8s_v3"`},
		expectation{controlPlaneVM, "spec.template.spec.spotVMOptions", "absent"},
	)
}

func TestExternalPatch(t *testing.T) {
	expectValues(t, mustRender(t, example(t, "  patches:\n", "  patches:\n    - {name: x, external: {generateExtension: x}}\n")),
		expectation{azureCluster, "spec.location", "null"},
		expectation{azureCluster, "spec.resourceGroup", "null"},
		expectation{controlPlane, "spec.version", `"v1.34.3"`},
		expectation{controlPlane, "spec.kubeadmConfigSpec", "null"},
		expectation{workerVM, "spec.template.spec.identity", "null"},
		expectation{deployment, "spec.replicas", "2"},
	)
}

func TestMissingTemplateIsUnknown(t *testing.T) {
	in := example(t)
	delete(in.Templates, Ref{"AzureMachineTemplate", "vm"})
	expectValues(t, mustRender(t, in),
		expectation{azureCluster, "spec.location", `"westeurope"`},
		expectation{workerVM, "spec.template.spec.osDisk", "null"},
	)
}

func TestFaults(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"{name: subscription, value: 5f3c2a9e}", "{name: spot, value: true}", "unset-variable subscription spec.topology.variables cluster"},
		{"{name: location, value: westeurope}", "{name: spot, value: true}", "unset-variable location spec.topology.variables "},
		{"value: westeurope", "value: mars", "invalid-variable location spec.topology.variables[1].value "},
		{"value: Standard_D8s_v3", "value: 8", "invalid-variable size spec.topology.workers.machineDeployments[0].variables.overrides[0].value "},
		{"[{name: size,", "[{name: syze,", "undefined-variable syze spec.topology.workers.machineDeployments[0].variables.overrides[0].name "},
		{"class: worker\n          name", "class: gpu\n          name", "unknown-worker-class gpu spec.topology.workers.machineDeployments[0].class "},
		{"{{ .location }}", "{{ nosuch .location }}", "patch-failed  spec.topology "},
	} {
		var got []string
		for _, f := range mustRender(t, example(t, c.old, c.new)).Faults {
			got = append(got, fmt.Sprint(f.Type, " ", f.Name, " ", f.Path, " ", f.Patch))
		}
		if diff := cmp.Diff([]string{c.want}, got); diff != "" {
			t.Errorf("with %s: %s", c.new, diff)
		}
	}
}

func TestOrigin(t *testing.T) {
	r := mustRender(t, example(t))
	const vm = "spec.template.spec."
	for _, e := range []expectation{
		{azureCluster, "spec.subscriptionID", "variable spec.topology.variables[0].value"},
		{azureCluster, "spec.location", "variable spec.topology.variables[1].value"},
		{azureCluster, "spec.identityRef", "template spec.template.spec.identityRef"},
		{controlPlane, "spec.version", "topology spec.topology.version"},
		{deployment, "spec.replicas", "topology spec.topology.workers.machineDeployments[0].replicas"},
		{controlPlaneVM, vm + "vmSize", "default spec.variables[2].schema.openAPIV3Schema.default"},
		{workerVM, vm + "vmSize", "variable spec.topology.workers.machineDeployments[0].variables.overrides[0].value"},
		{workerVM, vm + "image.computeGallery.version", "topology spec.topology.version"},
		{workerVM, vm + "image.computeGallery.gallery", "patch spec.patches[1].definitions[0].jsonPatches[1]"},
		{workerVM, vm + "spotVMOptions.evictionPolicy", "template spec.template.spec.spotVMOptions.evictionPolicy"},
		{bootstrap, vm + "files[0].path", "template spec.template.spec.files[0].path"},
		{bootstrap, vm + "files[1].path", "patch spec.patches[3].definitions[0].jsonPatches[1]"},
	} {
		origin := r.Objects[e.object].Origin(parseReference(e.path))
		if got := fmt.Sprint(origin.Source, " ", origin.Path); got != e.want {
			t.Errorf("%s comes from %s, want %s", e.path, got, e.want)
		}
	}
}

func TestOriginOfAFieldThatWaitsForAVariable(t *testing.T) {
	r := mustRender(t, example(t,
		"- name: cluster\n", "- name: cluster\n      enabledIf: '{{ if .subscription }}true{{ end }}'\n",
		"{name: subscription, value: 5f3c2a9e}", "{name: spot, value: true}"))
	want := Origin{
		Source: FromUnsetVariable, Path: topologyPath("variables"), Variable: "subscription",
		Patch: "cluster", Operation: parseReference("spec.patches[0].definitions[0].jsonPatches[0]"),
	}
	if diff := cmp.Diff(want, r.Objects[azureCluster].Origin(parseReference("spec.subscriptionID"))); diff != "" {
		t.Error(diff)
	}
}

func TestBlankPatchesAreNoted(t *testing.T) {
	for _, from := range []string{"{variable: size}", `{template: "{{ .size }}"}`} {
		r := mustRender(t, example(t, "{variable: size}", from, "Standard_D8s_v3", `""`))
		for object, want := range map[int]bool{controlPlaneVM: false, workerVM: true} {
			patched := r.Objects[object].Patched
			if size := patched[len(patched)-1]; size.Variable != "size" || size.Blank != want {
				t.Errorf("from %s: got %+v, want blank to be %t", from, size, want)
			}
		}
	}
}

func TestCacheIgnoresWhatControllersWrite(t *testing.T) {
	r := NewRenderer()
	renderWith := func(oldNew ...string) *Rendering {
		rendering, err := r.Render(t.Context(), example(t, oldNew...))
		if err != nil {
			t.Fatal(err)
		}
		return rendering
	}
	first := renderWith()
	if renderWith("name: shop,", "name: shop, finalizers: [a],", "  topology:", "  controlPlaneEndpoint: {host: a}\n  topology:") != first {
		t.Error("a controller's update was rendered again")
	}
	if renderWith("osType: Linux", "osType: Windows") == first {
		t.Error("a changed template was not rendered again")
	}
}

func TestUpstreamClasses(t *testing.T) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api-provider-azure").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		class, cluster string
		objects        int
	}{
		{"cluster-template-aks-aso-clusterclass", "cluster-template-aks-aso-topology", 8},
		{"test/ci/cluster-template-prow-aks-clusterclass", "test/ci/cluster-template-prow-aks-topology", 8},
		{"test/ci/cluster-template-prow-clusterclass-ci-default", "test/ci/cluster-template-prow-topology", 6},
		{"test/ci/cluster-template-prow-clusterclass-ci-rke2", "test/ci/cluster-template-prow-topology-rke2", 6},
	} {
		file := func(name string) string {
			return filepath.Join(strings.TrimSpace(string(dir)), "templates", name+".yaml")
		}
		r := mustRender(t, load(t, []string{file(c.class), file(c.cluster)}))
		if len(r.Objects) != c.objects || len(r.Faults) > 0 {
			t.Errorf("%s: %d objects, want %d; faults %+v", c.class, len(r.Objects), c.objects, r.Faults)
		}
	}
}

func BenchmarkRender(b *testing.B) {
	in := example(b)
	for name, renderer := range map[string]func(*Renderer) *Renderer{
		"cold":   func(*Renderer) *Renderer { return NewRenderer() },
		"cached": func(r *Renderer) *Renderer { return r },
	} {
		b.Run(name, func(b *testing.B) {
			r := NewRenderer()
			for b.Loop() {
				if _, err := renderer(r).Render(b.Context(), in); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestNamesThatChanceKeepsApartDiffer(t *testing.T) {
	names := map[any]bool{}
	for _, cluster := range []string{"shop", "blog"} {
		r := mustRender(t, example(t, "name: shop", "name: "+cluster,
			"      - class: worker\n        template:", "      - class: worker\n        namingStrategy: {template: 'md-{{ .random }}'}\n        template:",
			"          name: big\n", "          name: small\n        - class: worker\n          name: big\n"))
		for _, o := range r.Objects {
			if o.Object["kind"] == "MachineDeployment" {
				names[fieldpath.At(o.Object, "metadata", "name")] = true
			}
		}
	}
	if len(names) != 4 {
		t.Errorf("four groups have the names %v", names)
	}
}

func TestPatchesMeetTheDefaultsOfAStoredTemplate(t *testing.T) {
	const (
		network = "- {op: add, path: /spec/template/spec/subscriptionID, valueFrom: {variable: subscription}}"
		vm      = "- {op: add, path: /spec/template/spec/vmSize, valueFrom: {variable: size}}"
	)
	appending := func(holder string) string {
		return "- {op: add, path: /spec/template/spec/networkSpec/" + holder + "/cidrBlocks/-, value: 'fd00::/64'}\n            "
	}
	expectValues(t, mustRender(t, example(t,
		network, appending("vnet")+appending("subnets/0")+appending("subnets/2")+network,
		"{location: replace_me}", "{location: replace_me, networkSpec: {subnets: [{role: control-plane}, {role: node}, {role: node}]}}",
		vm, "- {op: add, path: /spec/template/spec/acceleratedNetworking, value: true}\n            "+vm,
		"{vmSize: replace_me,", "{vmSize: replace_me, subnetName: a,")),
		expectation{azureCluster, "spec.networkSpec.vnet.cidrBlocks", `["10.0.0.0/8","fd00::/64"]`},
		expectation{azureCluster, "spec.networkSpec.subnets[0].cidrBlocks", `["10.0.0.0/16","fd00::/64"]`},
		expectation{azureCluster, "spec.networkSpec.subnets[2].cidrBlocks", `["10.2.0.0/16","fd00::/64"]`},
		expectation{workerVM, "spec.template.spec.networkInterfaces", `[{"privateIPConfigs":1,"subnetName":"a"}]`},
		expectation{workerVM, "spec.template.spec.subnetName", "absent"},
	)
	pool := &unstructured.Unstructured{Object: map[string]any{"kind": "AzureManagedMachinePoolTemplate", "metadata": map[string]any{"name": "user"}}}
	templateSpec().Set(pool.Object, map[string]any{})
	if addStoredDefaults(pool, nil); fieldpath.Text(pool.Object, "spec", "template", "spec", "name") != "user" {
		t.Errorf("a pool is not named after its template: %v", pool.Object)
	}
}
