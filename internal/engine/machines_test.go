package engine_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/schema"
)

const (
	images      = "/subscriptions/9e1f47c3-08ad-4b65-a2d9-5c7e30b8f146/resourceGroups/"
	goodImage   = images + "golden/providers/Microsoft.Compute/images/ubuntu"
	badImage    = images + "image-overrides/providers/Microsoft.Compute/images/ubuntu"
	allowGolden = `rules: {image-not-allowed: {params: {allowed: ["*/golden/*"]}}}`
)

// world is an API server's store, behind the engine.
type world struct {
	t      *testing.T
	engine *engine.Engine
	graph  *graph.Graph
}

func newWorld(t *testing.T, e *engine.Engine, stored ...*graph.Object) world {
	return world{t, e, graph.New().Overlay(stored...)}
}

// apply stores each object that is admitted, and returns the first denial.
func (w world) apply(objects ...*graph.Object) (denial string) {
	for _, o := range objects {
		request := create(o)
		if old := w.graph.Get(o.Key); old != nil {
			request = update(old, o)
		}
		result := w.engine.Admit(w.t.Context(), w.graph, request)
		if !result.Denied() {
			w.graph.Put(o)
		} else if denial == "" {
			denial = o.String() + ": " + verdicts(result)
		}
	}
	return denial
}

func (w world) admits(objects ...*graph.Object) {
	w.t.Helper()
	if denial := w.apply(objects...); denial != "" {
		w.t.Errorf("denied: %s", denial)
	}
}

func (w world) denies(rule string, o *graph.Object) {
	w.t.Helper()
	if denial := w.apply(o); !strings.Contains(denial, "deny "+rule) && !strings.Contains(denial, "error "+rule) {
		w.t.Errorf("%s is not denied by %s: %q", o.Key, rule, denial)
	}
}

// read returns the objects of a file, after replacing each old text with its new one.
func read(t *testing.T, file string, oldNew ...string) (objects []*graph.Object) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	documents, errs := manifest.Parse(file, []byte(strings.NewReplacer(oldNew...).Replace(string(data))), manifest.Options{})
	if len(errs) > 0 {
		t.Fatal(errs[0])
	}
	for _, d := range documents {
		objects = append(objects, graph.NewObject(d.Object, graph.Options{}))
	}
	return objects
}

func find(objects []*graph.Object, name string) *graph.Object {
	return objects[slices.IndexFunc(objects, func(o *graph.Object) bool { return o.String() == name })]
}

func without(objects []*graph.Object, names ...string) []*graph.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *graph.Object) bool { return slices.Contains(names, o.String()) })
}

// plainCluster is a correct cluster whose workers boot the image, from a template that is named vm.
func plainCluster(t *testing.T, name, image string) []*graph.Object {
	return read(t, "../../examples/clusters/correct.yaml",
		"kind: AzureMachineTemplate, name: shop-workers", "kind: AzureMachineTemplate, name: vm",
		"kind: AzureMachineTemplate\nmetadata:\n  name: shop-workers", "kind: AzureMachineTemplate\nmetadata:\n  name: vm",
		"shop-workers-azure-json", "vm-azure-json",
		"vmSize: Standard_D2s_v5", "vmSize: Standard_D2s_v5\n      image: {id: "+goodImage+"}",
		"vmSize: Standard_D4s_v5", "vmSize: Standard_D4s_v5\n      image: {id: '"+image+"'}",
		"shop", name)
}

// classCluster is a class, its templates, and a correct Cluster of it whose workers boot the image.
func classCluster(t *testing.T, name, image string, oldNew ...string) []*graph.Object {
	return read(t, "testdata/class.yaml", append(oldNew, "GOOD", goodImage, "IMAGE", image, "shop", name)...)
}

func TestAnImageThatReadsLikeASampleIsJudgedAtOnce(t *testing.T) {
	template := find(plainCluster(t, "shop", badImage), "AzureMachineTemplate/vm")
	newWorld(t, engineWith(t, allowGolden)).denies("image-not-allowed", template)
	custom := customRule("r", "kinds: [AzureMachineTemplate]", `findings contains {"message": "m", "path": ["spec", "template", "spec", "image"]}`)
	newWorld(t, engineWith(t, "", custom)).denies("r", template)
}

func TestASampleWaitsUntilItsTemplateIsUsed(t *testing.T) {
	e := engineWith(t, allowGolden)
	objects := plainCluster(t, "shop", goodImage)
	workers, template := find(objects, "MachineDeployment/shop-workers"), find(objects, "AzureMachineTemplate/vm")
	for _, image := range []any{
		nil, map[string]any{"id": "replace-me"}, map[string]any{"id": "{{ .image }}"},
		map[string]any{"computeGallery": map[string]any{"gallery": "gallery", "name": "name", "version": "0.0.0"}},
	} {
		sample := changed(template, "spec.template.spec.image", image)
		w := newWorld(t, e, without(objects, workers.String(), template.String())...)
		w.admits(sample)
		w.denies("image-not-allowed", workers)
		newWorld(t, e, without(objects, template.String())...).denies("image-not-allowed", sample)
	}
}

func TestARuleForCreationsMeetsASampleThatAnUpdatePutsToUse(t *testing.T) {
	e := engineWith(t, "", customRule("r", "kinds: [AzureMachineTemplate], operations: [CREATE]",
		`findings contains {"message": "m", "path": ["spec", "template", "spec", "image"]} if input.object.spec.template.spec.image.id == "replace-me"`))
	objects := plainCluster(t, "shop", goodImage)
	w := newWorld(t, e, objects...)
	w.admits(changed(find(plainCluster(t, "shop", "replace-me"), "AzureMachineTemplate/vm"), "metadata.name", "next"))
	w.denies("r", changed(find(objects, "MachineDeployment/shop-workers"), "spec.template.spec.infrastructureRef.name", "next"))
}

func TestATemplateOfAClassIsJudgedOnceItIsUsedAsItIs(t *testing.T) {
	objects := plainCluster(t, "shop", badImage)
	workers, class := find(objects, "MachineDeployment/shop-workers"), find(classCluster(t, "other", goodImage), "ClusterClass/standard")
	forged := changed(changed(workers, "kind", "MachineSet"), "metadata.ownerReferences", []any{map[string]any{"kind": "MachineDeployment", "controller": true}})
	for _, user := range []*graph.Object{workers, forged} {
		w := newWorld(t, engineWith(t, allowGolden), without(objects, workers.String(), "AzureMachineTemplate/vm")...)
		for i := range 70 {
			w.graph.Put(changed(class, "metadata.name", fmt.Sprint("class-", i)))
		}
		w.admits(find(objects, "AzureMachineTemplate/vm"))
		w.denies("image-not-allowed", user)
	}
}

func TestTheRequestersClusterIsJudgedWhateverItsName(t *testing.T) {
	e := engineWith(t, "", customRule("r", "kinds: [AzureMachineTemplate]",
		`findings contains {"message": "m"} if { input.object.metadata.name == "vm"; data.lib.location == "eastus" }`))
	for _, name := range []string{"a", "z"} {
		w := newWorld(t, e)
		for i := range 20 {
			w.admits(plainCluster(t, fmt.Sprint("m", i), goodImage)...)
		}
		objects := plainCluster(t, name, goodImage)
		w.admits(objects...)
		faulty := changed(find(objects, "AzureCluster/"+name), "spec.location", "eastus")
		w.denies("r", faulty)

		// The same fault in the others is no excuse, and in this one it is no bar.
		for i := range 20 {
			w.graph.Put(changed(faulty, "metadata.name", fmt.Sprint("m", i)))
		}
		w.denies("r", faulty)
		workers := find(objects, "MachineDeployment/"+name+"-workers")
		w.admits(changed(workers, "metadata.name", "more"))
		w.graph.Put(faulty)
		w.admits(changed(workers, "spec.replicas", int64(9)), changed(workers, "metadata.name", "yet-more"))
	}
}

func TestAPatchCannotHideAnImage(t *testing.T) {
	e := engineWith(t, allowGolden)
	for name, template := range map[string]string{
		"reassignment":   `{{ $id := "a" }}{{ $id = "` + badImage + `" }}{{ $id }}`,
		"a loop":         `{{ range until 1 }}` + badImage + `{{ end }}`,
		"a long loop":    `{{ range until 90000 }}{{ range until 90000 }}{{ end }}{{ end }}` + badImage,
		"a random value": `{{ if randInt 0 1000 }}` + goodImage + `{{ else }}` + badImage + `{{ end }}`,
	} {
		t.Run(name, func(t *testing.T) {
			objects := classCluster(t, "shop", goodImage, "{variable: image}", "{template: '"+template+"'}")
			newWorld(t, e, without(objects, "Cluster/shop")...).denies("image-not-allowed", find(objects, "Cluster/shop"))
			newWorld(t, e, without(objects, "ClusterClass/standard")...).denies("image-not-allowed", find(objects, "ClusterClass/standard"))
		})
	}
}

func TestAStrictRuleDeniesWhatItCannotBeShown(t *testing.T) {
	objects := classCluster(t, "shop", goodImage, "  patches:\n", "  patches:\n  - {name: ext, external: {generatePatchesExtension: x}}\n")
	cluster := find(objects, "Cluster/shop")
	newWorld(t, engineWith(t, ""), without(objects, "Cluster/shop")...).admits(cluster)
	strict := engineWith(t, allowGolden)
	result := strict.Admit(t.Context(), graph.New().Overlay(objects...), create(cluster))
	if !result.Denied() || !strings.Contains(result.Findings[0].Message, "the patch ext is external") {
		t.Errorf("got %+v", result)
	}
	newWorld(t, strict, objects...).admits(changed(cluster, "spec.topology.controlPlane.replicas", int64(5)))

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	objects = classCluster(t, "late", goodImage)
	cluster = find(objects, "Cluster/late")
	result = strict.Admit(ended, graph.New().Overlay(objects...), update(cluster, changed(cluster, "spec.topology.variables.0.value", badImage)))
	if !result.Denied() {
		t.Errorf("a class that was not rendered in time lets an image in: %+v", result)
	}
}

func TestAChangeOfAClassIsJudgedForEachOfItsClusters(t *testing.T) {
	for _, namespace := range []string{"default", "team"} {
		w := newWorld(t, engineWith(t, allowGolden), classCluster(t, "a", goodImage)...)
		cluster := w.graph.Get(graph.Key{Kind: schema.Cluster, Namespace: "default", Name: "a"})
		for _, name := range []string{"b", "c", "d", "z"} {
			w.graph.Put(changed(changed(changed(cluster, "metadata.name", name), "metadata.namespace", namespace), "spec.topology.classRef.namespace", "default"))
		}
		onlyFor := func(name string) *graph.Object {
			template := fmt.Sprintf(`{template: '{{ if eq .builtin.cluster.name "%s" }}%s{{ else }}{{ .image }}{{ end }}'}`, name, badImage)
			return find(classCluster(t, "a", goodImage, "{variable: image}", template), "ClusterClass/standard")
		}
		w.admits(onlyFor("nobody"))
		w.denies("image-not-allowed", onlyFor("z"))
	}
}

func TestAStrictRuleThatFailsOnAStoredValueBlocksNoUpdate(t *testing.T) {
	e := engineWith(t, "", customRule("r", "kinds: [MachineDeployment]", `
findings contains {"message": "budget"} if to_number(input.object.metadata.labels.budget) > 5000
findings contains {"message": "too many"} if input.object.spec.replicas > 10`))
	workers := find(plainCluster(t, "shop", goodImage), "MachineDeployment/shop-workers")
	stored := changed(workers, "metadata.labels.budget", "2k")
	newWorld(t, e).denies("r", stored)
	newWorld(t, e, workers).denies("r", stored)

	scaled := e.Admit(t.Context(), graph.New(), update(stored, changed(stored, "spec.replicas", int64(3))))
	if expect(t, "scaling", scaled, "error r"); scaled.Denied() {
		t.Error("scaling is denied")
	}
	newWorld(t, e, stored).denies("r", changed(stored, "metadata.labels.budget", "9k"))
	expect(t, "a fault behind the failure", e.Admit(t.Context(), graph.New(), update(stored, changed(stored, "spec.replicas", int64(11)))),
		"deny r MachineDeployment, error r")
}

func TestAMissingSiblingDoesNotStopASenderThatGivesUp(t *testing.T) {
	cluster := changed(find(plainCluster(t, "shop", goodImage), "Cluster/shop"), "metadata.labels", map[string]any{"addons": "standard"})
	g := graph.New().Overlay(without(plainCluster(t, "shop", goodImage), "HelmChartProxy/calico")...)
	request := create(cluster)
	if !engineWith(t, "").Admit(t.Context(), g, request).Denied() {
		t.Error("kubectl's Cluster is admitted with no CNI")
	}
	request.StopsAtFirstError = true
	for configured, denied := range map[string]bool{"": false, "rules: {cni-missing: {action: deny}}": true, "rules: {cni-missing: {strict: true}}": true} {
		if result := engineWith(t, configured).Admit(t.Context(), g, request); result.Denied() != denied || !strings.Contains(verdicts(result), "cni-missing") {
			t.Errorf("with %q: %s", configured, verdicts(result))
		}
	}
}

// A cluster's objects arrive in any order, beside others that were stored unjudged and share its templates.
func TestAForbiddenMachineIsDeniedInAnyOrder(t *testing.T) {
	e, random := engineWith(t, allowGolden+"\nexceptions: [{rule: cni-missing, reason: it depends on the order}]"), rand.New(rand.NewPCG(13, 6))
	forms := map[string]func(name, image string) []*graph.Object{
		"plain":            func(name, image string) []*graph.Object { return plainCluster(t, name, image) },
		"class's variable": func(name, image string) []*graph.Object { return classCluster(t, name, image) },
		"class's template": func(name, image string) []*graph.Object {
			return classCluster(t, name, goodImage, "{id: replace-me}", "{id: "+image+"}", "path: /spec/template/spec/image/id", "path: /spec/template/spec/additionalTags/image")
		},
	}
	for round := range 60 {
		form := []string{"plain", "class's variable", "class's template"}[round%3]
		name, others := []string{"a", "m1x", "z"}[random.IntN(3)], random.IntN(21)
		for _, image := range []string{goodImage, []string{badImage, "replace-me"}[random.IntN(2)]} {
			objects, w := forms[form](name, image), newWorld(t, e)
			random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
			for i := range others {
				for _, o := range forms[form](fmt.Sprint("m", i), image) {
					w.graph.Put(o)
				}
			}
			for _, o := range objects { // what it shares may be there already, or be sent anew
				if random.IntN(2) == 0 {
					w.graph.Delete(o.Key)
				}
			}
			if denial := w.apply(objects...); (denial != "") != (image != goodImage) {
				t.Errorf("round %d: %s with the image %s beside %d others, in the order %v: denial %q", round, form, image, others, objects, denial)
			}
		}
	}
}
