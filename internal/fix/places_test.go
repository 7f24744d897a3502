package fix

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/internal/source"
)

// In a case's files, blank marks a subscription that stays empty, and each of the others one that fix must fill with its value.
const (
	blank, toDefault, toProd = `""`, "<default>", "<prod>"
	defaultID, prodID        = "5f3c2a9e-7b41-4d6a-9c08-1e2d3b4a5c6f", "0b6e1d52-3c4a-4f87-9e21-7a5c8d3f6b90"
)

func TestTheRightPlaceIsEdited(t *testing.T) {
	const (
		base     = "resources: [../base]\n"
		dev      = "dev/kustomization.yaml"
		prod     = "prod/kustomization.yaml"
		fills    = "rules: {subscription-id-missing: {params: {default: " + defaultID + "}}}"
		byName   = "namespaces: [{names: [prod], rules: {subscription-id-missing: {params: {default: " + prodID + "}}}}]"
		byLabel  = "namespaces: [{selector: {matchLabels: {env: prod}}, rules: {subscription-id-missing: {params: {default: " + prodID + "}}}}]"
		flux     = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: a}\nspec:\n  path: base\n"
		labelled = "apiVersion: v1\nkind: Namespace\nmetadata: {name: default, labels: {env: prod}}\n"
	)
	cluster := func(id string) string {
		return "apiVersion: infrastructure.cluster.x-k8s.io/v1beta1\nkind: AzureCluster\nmetadata: {name: shop}\nspec:\n  location: westeurope\n  subscriptionID: " + id + "\n"
	}
	inline := func(id string) string {
		return "patches:\n- target: {kind: AzureCluster}\n  patch: |\n    - op: replace\n      path: /spec/subscriptionID\n      value: " + id + " # kept\n"
	}
	type files = map[string]string
	for name, c := range map[string]struct {
		files                 files
		settings, paths, with string
		note                  string
	}{
		"a base that all overlays need mended": {files: files{"base/a.yaml": cluster(toDefault), dev: base, prod: base + "namespace: prod"}},
		"a base that its overlays mend":        {files: files{dev: base + inline(prodID)}},
		"a base that one overlay mends":        {files: files{"base/a.yaml": cluster(toDefault), dev: base, prod: base + inline(prodID)}},
		"a patch file":                         {files: files{"base/a.yaml": cluster(prodID), dev: base + "patches: [{path: p.yaml}]", "dev/p.yaml": cluster(toDefault)}},
		"a patch in a block": {
			files: files{dev: base + inline(toDefault), prod: base + "namespace: prod\n" + inline(toProd)}, settings: byName,
		},
		"Flux's patch":             {files: files{"flux.yaml": flux + "  " + strings.ReplaceAll(inline(toDefault), "\n", "\n  ")}},
		"overlays that disagree":   {files: files{dev: base, prod: base + "namespace: prod"}, settings: byName, note: "takes this too"},
		"an overlay with an error": {files: files{dev: base, prod: "resources: [../base, gone.yaml]"}, note: "has errors"},
		"a variable": {
			files: files{"base/a.yaml": cluster("${ID}"), "flux.yaml": flux + "  postBuild: {substitute: {ID: " + blank + "}}"}, note: "the variable ID",
		},
		"a base that was not named": {files: files{dev: base}, paths: "dev", note: "not under the paths"},
		"a file under --with too":   {with: "base/a.yaml", note: "under --with"},
		"an unknown Namespace":      {settings: byLabel, note: "are not known"},
		"a base of unseen overlays": {files: files{prod: base + "namespace: prod"}, settings: byName, note: "other overlays may take a.yaml"},
		"no namespace to go by":     {settings: byName, note: "give it with -n"},
		"a known Namespace":         {files: files{"base/a.yaml": strings.Replace(cluster(toProd), "shop", "shop, namespace: default", 1), "ns.yaml": labelled}, settings: byLabel},
	} {
		t.Run(name, func(t *testing.T) {
			all := files{"base/a.yaml": cluster(blank), "base/kustomization.yaml": "resources: [a.yaml]"}
			maps.Copy(all, c.files)
			stored, want := fstest.MapFS{}, files{}
			for name, text := range all {
				stored[name] = &fstest.MapFile{Data: []byte(strings.NewReplacer(toDefault, blank, toProd, blank).Replace(text))}
				if string(stored[name].Data) != text {
					want[name] = strings.NewReplacer(toDefault, `"`+defaultID+`"`, toProd, `"`+prodID+`"`).Replace(text)
				}
			}
			tree := source.NewTree(stored)
			in := check.Input{Files: tree.Read([]string{"./" + c.paths}, nil), With: tree.Read(strings.Fields(c.with), nil)}
			s := must(settings.Parse("settings.yaml", []byte(settingsHead+fills+"\n"+c.settings)))
			outcome := must(Run(t.Context(), must(engine.New(s, engine.Options{}, must(builtin()))), in, Options{}))
			got := files{}
			for _, change := range outcome.Changes {
				got[change.File] = string(change.After)
			}
			if diff := cmp.Diff(want, got); diff != "" || c.note != "" && !noted(outcome, c.note) {
				t.Errorf("%s\nwant %q among the notes %v", diff, c.note, outcome.Report.Notes)
			}
		})
	}
}

func TestACNIGoesIntoTheBase(t *testing.T) {
	example := string(must(os.ReadFile("../../examples/clusters/correct.yaml")))
	_, own, _ := strings.Cut(strings.Replace(example, "    cni: calico\n", "", 1), "kind: Cluster\n")
	tree := source.NewTree(fstest.MapFS{
		"base/a.yaml": {Data: []byte("apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\n" + own)}, "base/kustomization.yaml": {Data: []byte("resources: [a.yaml]")},
		"dev/kustomization.yaml": {Data: []byte("resources: [../base]\nnamespace: dev")}, "prod/kustomization.yaml": {Data: []byte("resources: [../base]\nnamespace: prod")},
	})
	outcome := must(Run(t.Context(), newEngine(), check.Input{Files: tree.Read([]string{"."}, nil)}, Options{CNI: "calico"}))
	if len(outcome.Changes) != 1 || strings.Count(string(outcome.Changes[0].After), "kind: HelmChartProxy") != 2 || outcome.Report.Summary().Deny > 0 {
		t.Errorf("mended %v, and left %+v", outcome.Mended, outcome.Report)
	}
}

func TestAnEditMustRenderJustItsChange(t *testing.T) {
	const rule = `# METADATA
# title: Commands
# custom: {kinds: [KubeadmConfigTemplate]}
package rules.commands

commands := input.object.spec.template.spec.preKubeadmCommands

findings contains {"message": "old", "rewrite": [{"op": "remove", "path": sprintf("/spec/template/spec/preKubeadmCommands/%%d", [i])}]} if {
	some i, "old" in commands
}

findings contains {"message": "new", "rewrite": [{"op": "add", "path": "/spec/template/spec/preKubeadmCommands/-", "value": %s}]} if {
	"want" in commands
	not %s in commands
}
`
	template := func(name, commands string) string {
		return "{apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, metadata: {name: " + name + "}, spec: {template: {spec: {preKubeadmCommands: [" + commands + "]}}}}"
	}
	patching := func(index string) map[string]string {
		return map[string]string{"base/kustomization.yaml": "resources: [a.yaml]", "prod/kustomization.yaml": "resources: [../base]\npatches:\n- target: {name: a}\n" +
			"  patch: '- {op: replace, path: /spec/template/spec/preKubeadmCommands/" + index + ", value: patched}'"}
	}
	flux := map[string]string{"flux.yaml": "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a}, spec: {path: base, postBuild: {substitute: {NAME: shop}}}}"}
	for name, c := range map[string]struct {
		written, added, sought string
		others                 map[string]string
		want, note             string
	}{
		"an index before it":    {template("a", "a, old, b"), `"x"`, `"x"`, patching("0"), template("a", "a, b"), ""},
		"an index after it":     {template("a", "old, a, b"), `"x"`, `"x"`, patching("1"), "", "would not render just that change"},
		"an index past the end": {template("a", "old, a"), `"x"`, `"x"`, patching("1"), "", "would not render just that change"},
		"a variable of a shell": {template("a", "want"), `"rm ${f}"`, `"rm ${f}"`, flux, template("a", `want, 'rm $${f}'`), ""},
		"a name from Flux":      {template(`"${NAME}"`, "want"), "input.object.metadata.name", "input.object.metadata.name", flux, "", "with ${NAME} in place of shop"},
		"a patch that is idle":  {template("a", "want"), `"x"`, `"y"`, nil, "", "would leave the finding there"},
	} {
		t.Run(name, func(t *testing.T) {
			files := fstest.MapFS{"base/a.yaml": {Data: []byte(c.written)}}
			for name, text := range c.others {
				files[name] = &fstest.MapFile{Data: []byte(text)}
			}
			outcome := must(Run(t.Context(), newEngine(must(policy.Compile(policy.Sources{"rule.rego": fmt.Appendf(nil, rule, c.added, c.sought)}))), check.Input{Files: source.NewTree(files).Read([]string{"."}, nil)}, Options{}))
			got := ""
			for _, change := range outcome.Changes {
				got += string(change.After)
			}
			if got != c.want || c.note != "" && !noted(outcome, c.note) {
				t.Errorf("got %s\nwant %s\nand %q among %v", got, c.want, c.note, outcome.Report.Notes)
			}
		})
	}
}
