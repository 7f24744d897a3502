package render

import (
	"maps"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/capz-guard/capz-guard/internal/source"
)

func TestKustomizeRunsAgainOnlyWhereItWouldReadSomethingElse(t *testing.T) {
	text := func(s string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(s)} }
	flux := func(more string) *fstest.MapFile {
		return text(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: shop},
  spec: {path: ./shop, sourceRef: {kind: GitRepository, name: flux-system}` + more + `}}`)
	}
	const cluster = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: shop, labels: {tier: "
	first := fstest.MapFS{
		"flux.yaml":               flux(", postBuild: {substitute: {TIER: a}}"),
		"base/kustomization.yaml": text("resources: [cluster.yaml]"),
		"base/cluster.yaml":       text(cluster + "'${TIER}'}}}"),
		"shop/kustomization.yaml": text("{resources: [../base], transformers: [patcher.yaml]}"),
		"shop/patcher.yaml":       text("{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: patch.yaml, target: {kind: Cluster}}"),
		"shop/patch.yaml":         text("- {op: add, path: /spec, value: {paused: true}}"),
	}
	render := func(files fstest.MapFS, other []*Root) (roots []*Root, deployed *Root) {
		roots = Render(Input{Files: source.NewTree(files).Read([]string{"."}, nil), Other: other})
		deployed = roots[len(roots)-1]
		if deployed.parent == nil || len(deployed.Objects) == 0 || len(deployed.runs) != 1 {
			t.Fatalf("the last root is %+v", deployed)
		}
		return roots, deployed
	}
	earlier, before := render(first, nil)
	for name, c := range map[string]struct {
		change fstest.MapFS
		again  bool
	}{
		"another file":          {fstest.MapFS{"about.yaml": text("a: b")}, false},
		"a variable":            {fstest.MapFS{"flux.yaml": flux(", postBuild: {substitute: {TIER: b}}")}, false},
		"Flux's namespace":      {fstest.MapFS{"flux.yaml": flux(", targetNamespace: team")}, true},
		"a resource":            {fstest.MapFS{"base/cluster.yaml": text(cluster + "c}}}")}, true},
		"the base":              {fstest.MapFS{"base/kustomization.yaml": text("{resources: [cluster.yaml], namePrefix: a-}")}, true},
		"a transformer's patch": {fstest.MapFS{"shop/patch.yaml": text("- {op: add, path: /spec, value: {paused: false}}")}, true},
	} {
		files := maps.Clone(first)
		maps.Copy(files, c.change)
		_, want := render(files, nil)
		_, got := render(files, earlier)
		if diff := cmp.Diff(contents(want.Objects), contents(got.Objects)); diff != "" {
			t.Errorf("%s (-alone +after the other state):\n%s", name, diff)
		}
		if again := got.runs[0] != before.runs[0]; again != c.again {
			t.Errorf("%s: whether kustomize ran again is %v", name, again)
		}
	}
}
