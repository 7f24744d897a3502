package cli

import (
	"maps"
	"strings"
	"testing"
)

func TestBaseFollowsWhatDeploysACluster(t *testing.T) {
	shop := example(t, "../../examples/clusters/correct.yaml")
	const flux = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  path: ./shop
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substitute: {NAME: shop}}
`
	layouts := map[string]map[string]string{
		"plain files": {"shop/a.yaml": shop},
		"variables":   {"shop/a.yaml": replaced(shop, ": shop\n", ": ${NAME}\n")},
		"an overlay":  {"shop/a.yaml": shop, "shop/kustomization.yaml": "resources: [a.yaml]"},
	}
	for name, c := range map[string]struct{ flux, want string }{
		"removed": {"", "0, delete 2 Cluster/shop"},
		"renamed": {replaced(flux, "name: apps", "name: clusters"), "0, delete 2 Cluster/shop"},
		"broken":  {replaced(flux, "  prune", "\tprune"), "2, uncompared shop"},
	} {
		for layout, files := range layouts {
			t.Run(name+"/"+layout, func(t *testing.T) {
				files["flux.yaml"] = flux
				newRepository(t, files).write(map[string]string{"flux.yaml": c.flux})
				if got := outline(t, ". --base HEAD"); got != c.want {
					t.Errorf("got %s, want %s", got, c.want)
				}
			})
		}
	}
}

func TestBaseJudgesANewOverlayInsideADeployedFolder(t *testing.T) {
	shop := example(t, "../../examples/clusters/correct.yaml")
	r := newRepository(t, map[string]string{"shop/a.yaml": shop, "shop/kustomization.yaml": "resources: [a.yaml]", "flux.yaml": `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {path: ./shop, sourceRef: {kind: GitRepository, name: flux-system}}
`})
	r.write(map[string]string{
		"shop/lab/a.yaml":             replaced(shop, "shop", "lab", "Standard_D4s_v5", "big"),
		"shop/lab/kustomization.yaml": "{namespace: lab, resources: [a.yaml]}",
	})
	if got, want := outline(t, ". --base HEAD"), "1, deny vm-size-invalid, create 2 Cluster/lab"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

const fluxTop = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: top, namespace: flux-system}
spec: {path: ./flux, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
`

func TestBaseDeletesWhatIsPrunedAndNothingElse(t *testing.T) {
	shop := example(t, "../../examples/clusters/correct.yaml")
	shared, own, _ := strings.Cut(shop, "apiVersion: cluster.x-k8s.io/v1beta2")
	own = "apiVersion: cluster.x-k8s.io/v1beta2" + own
	flux := func(name, spec string) string {
		return replaced(fluxTop, "name: top", "name: "+name, "./flux", "./fleet", "prune: true", spec)
	}
	argo := func(name, path, metadata string) string {
		return "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + name + metadata + "}, spec: {source: {repoURL: a, path: " + path + "}}}"
	}
	marked := func(annotation string) string {
		return "resources: [shop, shared]\ncommonAnnotations: {" + annotation + "}"
	}
	const (
		deleted, cascading = "0, delete 2 Cluster/shop", ", finalizers: [resources-finalizer.argocd.argoproj.io]"
		list, apps         = "fleet/kustomization.yaml", "flux/apps.yaml"
	)
	type files = map[string]string
	unlisted, pruning := files{list: "resources: [shared]"}, flux("apps", "prune: true")
	set := func(name, spec string) string {
		return "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: " + name + "}, spec: {" + spec +
			" generators: [{list: {elements: [{}]}}], template: {metadata: {name: apps}, spec: {source: {repoURL: a, path: fleet}}}}}"
	}
	release := func(name, spec string) string {
		return "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: " + name + ", namespace: default}, spec: {" + spec +
			" releaseName: shop, chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}}}"
	}
	released := func(name, spec string) files {
		return files{
			apps: release(name, spec), "chart/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}", "chart/templates/a.yaml": own,
			list: "resources: [shared]", "fleet/shop/a.yaml": "# none",
		}
	}
	withArgo := func(metadata, kustomization string) files {
		return files{"top.yaml": argo("top", "flux", ""), apps: argo("apps", "fleet", metadata), list: kustomization}
	}
	for name, c := range map[string]struct {
		before, change files
		want           string
	}{
		"left off the list":     {nil, unlisted, deleted},
		"its add-ons are":       {nil, files{list: "resources: [shop]"}, "1, warn credential-in-use, deny ccm-missing, deny cni-label-unmatched, deny identity-ref-unresolved"},
		"archived":              {nil, files{list: "resources: [shared]", "fleet/shop/a.yaml": "", "fleet/shop/kustomization.yaml": "", "old/a.yaml": own}, deleted},
		"its deployer is":       {files{"fleet/shop/kustomization.yaml": "resources: [a.yaml]"}, files{apps: "", "old/apps.yaml": pruning}, deleted},
		"a copy stays":          {files{"examples/a.yaml": own}, unlisted, deleted},
		"pruning is off":        {files{apps: flux("apps", "prune: false")}, unlisted, "0"},
		"turned off with it":    {nil, files{list: "resources: [shared]", apps: flux("apps", "prune: false")}, deleted},
		"off for the objects":   {files{list: marked("kustomize.toolkit.fluxcd.io/prune: disabled")}, files{list: "resources: []"}, "0"},
		"an orphaning one":      {files{apps: flux("apps", "prune: true, deletionPolicy: Orphan")}, files{apps: ""}, "0"},
		"a deleting one":        {files{apps: flux("apps", "prune: false, deletionPolicy: Delete")}, files{apps: ""}, deleted},
		"off above":             {files{"top.yaml": replaced(fluxTop, "prune: true", "prune: false")}, files{apps: ""}, "0"},
		"renamed with care":     {files{apps: flux("apps", "prune: false")}, files{apps: flux("other", "prune: true")}, "0"},
		"the path forgotten":    {files{apps: replaced(pruning, "./fleet", "./fleet/shop"), list: "resources: [shared]"}, files{"fleet/shop/a.yaml": "", "fleet/shop/kustomization.yaml": "", "new/a.yaml": own}, "2, uncompared shop"},
		"its parent is renamed": {nil, files{"top.yaml": replaced(fluxTop, "name: top", "name: other")}, deleted},
		"Flux's own goes":       {files{"top.yaml": replaced(fluxTop, "name: top", "name: flux-system")}, files{"top.yaml": ""}, "0"},
		"its Namespace's is renamed": {
			files{"flux/ns.yaml": replaced(flux("ns", "prune: true"), "./fleet", "./ns"), "ns/a.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: default}}"},
			files{"flux/ns.yaml": replaced(flux("other", "prune: true"), "./fleet", "./ns")}, deleted,
		},
		"a set is renamed":       {files{apps: set("a", "")}, files{apps: set("b", "")}, deleted},
		"one that preserves":     {files{apps: set("a", "syncPolicy: {preserveResourcesOnDeletion: true},")}, files{apps: set("b", "")}, "0"},
		"a release is renamed":   {released("a", ""), files{apps: release("b", "")}, deleted},
		"a suspended one":        {released("a", "suspend: true,"), files{apps: release("b", "")}, "0"},
		"it is stored elsewhere": {released("a", ""), files{apps: release("a", "storageNamespace: other,")}, deleted},
		"it says where":          {released("a", ""), files{apps: release("a", "storageNamespace: default,")}, "0"},
		"an Application goes":    {withArgo(cascading, "resources: [shop, shared]"), files{apps: ""}, deleted},
		"with no finalizer":      {withArgo("", "resources: [shop, shared]"), files{apps: ""}, "0"},
		"with Delete=false":      {withArgo(cascading, marked("argocd.argoproj.io/sync-options: Delete=false")), files{apps: ""}, "0"},
		"which does not prune":   {withArgo(cascading, marked("argocd.argoproj.io/sync-options: Delete=false")), files{list: "resources: []"}, deleted},
		"with Prune=false":       {withArgo(cascading, marked("argocd.argoproj.io/sync-options: Prune=false")), files{list: "resources: []"}, "0"},
	} {
		t.Run(name, func(t *testing.T) {
			before := files{
				"top.yaml": fluxTop, apps: pruning, "flux/keep.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: other}}", list: "resources: [shop, shared]",
				"fleet/shop/a.yaml": own, "fleet/shop/kustomization.yaml": "resources: [a.yaml]",
				"fleet/shared/a.yaml": shared, "fleet/shared/kustomization.yaml": "resources: [a.yaml]",
			}
			maps.Copy(before, c.before)
			newRepository(t, before).write(c.change)
			if got := outline(t, ". --base HEAD"); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestBaseKeepsTheDefaultsThatAClusterWasGiven(t *testing.T) {
	shared, _, _ := strings.Cut(example(t, "../../examples/clusters/correct.yaml"), "apiVersion: cluster.x-k8s.io/v1beta2")
	const subscription = "9e1f47c3-08ad-4b65-a2d9-5c7e30b8f146"
	other := replaced(example(t, "../../test/e2e/testdata/class.yaml"), "- {name: subscriptionID, value: "+subscription+"}", "- {name: team, value: web}",
		"openAPIV3Schema: {type: string}", "openAPIV3Schema: {type: string, default: "+subscription+"}\n  - {name: team, required: false, schema: {openAPIV3Schema: {type: string}}}")
	for name, c := range map[string]struct{ class, flux, want string }{
		"Flux merges the list":   {other, fluxTop, "0"},
		"kubectl replaces it":    {other, "# none", "1, deny upstream-azure-cluster"},
		"unless none is written": {replaced(other, "    variables:\n    - {name: team, value: web}\n", ""), "# none", "0"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepository(t, map[string]string{"flux/a.yaml": shared + c.class, "top.yaml": c.flux})
			r.write(map[string]string{"flux/a.yaml": shared + replaced(c.class, "default: 9e1f", "default: 0e1f")})
			if got := outline(t, ". --base HEAD"); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestBaseKeepsManagementClustersApart(t *testing.T) {
	shop := replaced(example(t, "../../examples/clusters/correct.yaml"), "westeurope", "${REGION}")
	deploying := func(region, prune string) string {
		return replaced(fluxTop, "./flux", "./shop", "prune: true", "prune: "+prune+", postBuild: {substitute: {REGION: "+region+"}}")
	}
	type files = map[string]string
	for name, c := range map[string]struct {
		change files
		want   string
	}{
		"one's folder is renamed": {files{"a/flux.yaml": "", "z/flux.yaml": deploying("eastus", "false")}, "0"},
		"one drops the cluster":   {files{"b/flux.yaml": ""}, "0, delete 2 Cluster/shop"},
		"one that does not prune": {files{"a/flux.yaml": ""}, "0"},
	} {
		t.Run(name, func(t *testing.T) {
			newRepository(t, files{"shop/a.yaml": shop, "a/flux.yaml": deploying("eastus", "false"), "b/flux.yaml": deploying("westeurope", "true")}).write(c.change)
			if got := outline(t, ". --base HEAD"); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
