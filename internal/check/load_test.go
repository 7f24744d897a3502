package check

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/source"
)

// object writes a small object. Its label "from" tells copies apart.
func object(kind, name, from, rest string) string {
	group := map[string]string{"Cluster": "", "MachinePool": "", "HelmChartProxy": "addons."}
	prefix, found := group[kind]
	if !found {
		prefix = "infrastructure."
	}
	return fmt.Sprintf("---\napiVersion: %scluster.x-k8s.io/v1beta1\nkind: %s\nmetadata: {name: %s, labels: {from: %s}}\n%s\n", prefix, kind, name, from, rest)
}

// inFolder writes files to a new working directory.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestWhatIsRead(t *testing.T) {
	shop := object("Cluster", "shop", "a", "")
	const none = "note: found no Cluster API object"
	for name, c := range map[string]struct {
		files map[string]string
		paths string
		want  []string // the start of each object, error and note
	}{
		"a repository": {map[string]string{
			"a.yml": shop, "README.md": shop, ".github/x.yaml": shop, "b/values.yaml": "replicas: 1\n",
			"b/app.yaml": "apiVersion: apps/v1\nkind: Deployment\n", "b/pg.yaml": "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\n",
		}, ". a.yml", []string{"Cluster/shop", "note: b/values.yaml: skipped"}},
		"nothing of ours":      {map[string]string{"a.yaml": ""}, ".", []string{none}},
		"a large data file":    {map[string]string{"a.json": strings.Repeat("[", 2<<20)}, ".", []string{"note: a.json: skipped, as it holds no Kubernetes object", none}},
		"no such file":         {map[string]string{"a.yaml": shop}, "b.yaml a.yaml", []string{"Cluster/shop", "error: b.yaml: cannot be read"}},
		"broken and unrelated": {map[string]string{"a.yaml": "kind: Deployment\nb: [\n"}, ".", []string{"note: a.yaml:2: skipped", none}},
		"broken and named":     {map[string]string{"a.yaml": "kind: Deployment\nb: [\n"}, "a.yaml", []string{"error: a.yaml:2: invalid YAML", none}},
		"broken and ours":      {map[string]string{"a.yaml": "kind: Cluster\n\tb: 1\n", "b.yaml": shop}, ".", []string{"Cluster/shop", "error: a.yaml:2"}},
		"broken beside ours":   {map[string]string{"a.yaml": shop + "---\nb: c: d\n"}, ".", []string{"Cluster/shop", "error: a.yaml:7"}},
		"a stray separator":    {map[string]string{"a.yaml": shop + "---\nspec: {}\n"}, ".", []string{"Cluster/shop", "error: a.yaml:7: not a Kubernetes object"}},
		"no kind":              {map[string]string{"a.yaml": "apiVersion: cluster.x-k8s.io/v1beta1\n"}, ".", []string{"error: a.yaml:1: not a Kubernetes object", none}},
		"a bare JSON list":     {map[string]string{"a.json": `[{"apiVersion": "cluster.x-k8s.io/v1beta1"}]`}, ".", []string{"error: a.json:1: not a Kubernetes object", none}},
		"no name":              {map[string]string{"a.yaml": object("Cluster", "123", "a", "")}, ".", []string{"error: a.yaml:4: Cluster has no name", none}},
		"misspelled types": {map[string]string{
			"a.yaml": object("azureCluster", "a", "a", "") + object("AWSCluster", "a", "a", "") + strings.Replace(shop, "kind: ", "kind: Azure", 1) +
				object("ＡｚｕｒｅＣｌｕｓｔｅｒ", "a", "a", ""),
		}, ".", []string{`error: a.yaml:3: there is no kind "azureCluster"`, `error: a.yaml:13: there is no kind "AzureCluster"`, "error: a.yaml:18: there is no kind", none}},
		"Helm": {map[string]string{
			"d.yaml": "{{- if .Values.on }}\n" + shop,
			"e.yaml": shop + "spec: {a: '{{ ds.meta_data }}'}\n",
		}, ".", []string{"Cluster/shop", "note: d.yaml: skipped an unrendered Helm"}},
		"other templates": {map[string]string{
			"a.yaml": shop + "spec:\n  {% if a %}\n  b: c\n", "b.yaml": "#@ load(\"@ytt:data\", \"data\")\n" + shop, "c.yaml": object("Cluster", "'{{ name }}'", "a", ""),
		}, ".", []string{"note: 3 templates could not be rendered", none}},
		"cloud-init without quotes": {map[string]string{"a.yaml": shop + "spec:\n  a: {{ ds.meta_data.x }}\n"}, ".", []string{"error: a.yaml:7", none}},
		"an action in a broken document's text": {map[string]string{
			"a.yaml": object("HelmChartProxy", "a", "a", "spec:\n  a: b\n   c: d\n  valuesTemplate: |\n    e: {{ .Release.Name }}") + shop,
		}, ".", []string{"Cluster/shop", "error: a.yaml:7"}},
		"a broken namesake":     {map[string]string{"a.yaml": "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\na: 1\na: 2\n"}, ".", []string{"note: a.yaml:4: skipped", none}},
		"clusterctl's metadata": {map[string]string{"a.yaml": "apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3\nreleaseSeries: []\n"}, ".", []string{"note: a.yaml: skipped", none}},
		"a rule's examples":     {map[string]string{"r/rule.rego": "", "r/bad.yaml": shop}, ".", []string{none}},
		"stray patches": {map[string]string{
			"a.yaml": shop + "$patch: delete\n", "b.yaml": "- op: add\n  value: cluster.x-k8s.io/v1\n",
		}, ".", []string{"note: a.yaml: skipped a kustomize patch", "note: b.yaml: skipped a kustomize patch", none}},
		"a patch by name":        {map[string]string{"p/a.yaml": shop, "kustomization.yaml": "patches: [{path: p/a.yaml}]"}, "p/a.yaml", []string{"note: p/a.yaml: skipped a kustomize patch", none}},
		"a folder of patches":    {map[string]string{"patches/a.yaml": shop, "patches/b.yaml": shop, "kustomization.yaml": "resources: [patches/b.yaml]"}, ".", []string{"Cluster/shop", "note: patches/a.yaml: skipped a kustomize patch"}},
		"a template in a folder": {map[string]string{"a.yaml": object("Cluster", "${N}", "a", "")}, ".", []string{"Cluster/${N}"}},
		"a template by name":     {map[string]string{"a.yaml": object("Cluster", "'${N}'", "a", "")}, "a.yaml", []string{"Cluster/${N}", "note: variables in a.yaml"}},
		"standard input":         {nil, "- -", []string{"Cluster/shop"}},
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, c.files)
			set := Load(Input{Files: source.Disk().Read(strings.Fields(c.paths), strings.NewReader(shop))})
			var got []string
			for _, e := range set.Entries {
				got = append(got, e.Object.String())
			}
			for _, m := range set.Errors {
				got = append(got, "error: "+m.String())
			}
			for _, m := range set.Notes {
				got = append(got, "note: "+m.String())
			}
			if !slices.EqualFunc(got, c.want, strings.HasPrefix) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(c.want, "\n"))
			}
		})
	}
}

func TestEncryptedValuesAreUnknown(t *testing.T) {
	text := object("AzureCluster", "shop", "a", "spec: {location: westus, subscriptionID: 'ENC[AES256_GCM,data:x]'}\nsops: {version: 3.9.0}")
	o := Load(Input{Files: []source.File{source.NewFile("a.yaml", []byte(text))}, Namespace: "fleet"}).Entries[0].Object
	if !o.Unknown(fieldpath.Path{"spec", "subscriptionID"}) || len(o.SchemaErrors) > 0 || o.Namespace != "fleet" {
		t.Errorf("read as %v, with the schema errors %v", o.Map(), o.SchemaErrors)
	}
}

func TestViews(t *testing.T) {
	cluster := func(from string) string { return object("Cluster", "shop", from, "") }
	pool := func(name, from string) string { return object("MachinePool", name, from, "spec: {clusterName: shop}") }
	identity := func(from string) string { return object("AzureClusterIdentity", "id", from, "") }
	for name, c := range map[string]struct {
		files map[string]string
		with  map[string]string
		want  map[string]string // by file, each object that its first one sees, as name:from
	}{
		"identical copies": {
			files: map[string]string{"a.yaml": cluster("x"), "b.yaml": cluster("x") + pool("p", "b")},
			want:  map[string]string{"a.yaml": "shop:x p:b", "b.yaml": "shop:x p:b"},
		},
		"flavours in one folder": {
			files: map[string]string{"a.yaml": cluster("a") + pool("p", "a") + identity("a"), "b.yaml": cluster("b") + pool("q", "b"), "c.yaml": cluster("a")},
			want:  map[string]string{"a.yaml": "id:a shop:a p:a", "b.yaml": "shop:b q:b", "c.yaml": "shop:a"},
		},
		"overlays": {
			files: map[string]string{
				"dev/cluster.yaml": cluster("dev") + identity("dev"), "dev/pools/p.yaml": pool("p", "dev"),
				"prod/cluster.yaml": cluster("prod"), "prod/q.yaml": pool("q", "prod"),
				"shared/id.yaml": identity("shared"), "shared/r.yaml": pool("r", "shared"),
			},
			want: map[string]string{
				"dev/cluster.yaml": "id:dev shop:dev p:dev r:shared", "dev/pools/p.yaml": "id:dev shop:dev p:dev r:shared",
				"prod/cluster.yaml": "id:shared shop:prod q:prod r:shared", "prod/q.yaml": "id:shared shop:prod q:prod r:shared",
				"shared/id.yaml": "id:shared shop:dev p:dev r:shared", "shared/r.yaml": "id:shared shop:dev p:dev r:shared",
			},
		},
		"nearest shared object": {
			files: map[string]string{"a/id.yaml": identity("a"), "b/id.yaml": identity("b"), "b/c/shop.yaml": cluster("c")},
			want:  map[string]string{"a/id.yaml": "id:a shop:c", "b/id.yaml": "id:b shop:c", "b/c/shop.yaml": "id:b shop:c"},
		},
		"twice in one file": {
			files: map[string]string{"a.yaml": identity("first") + identity("last"), "b.yaml": cluster("b")},
			want:  map[string]string{"a.yaml": "id:first shop:b", "b.yaml": "id:last shop:b"},
		},
		"files win over --with": {
			files: map[string]string{"x/new.yaml": cluster("new")},
			with:  map[string]string{"old.yaml": cluster("old") + pool("p", "old")},
			want:  map[string]string{"x/new.yaml": "shop:new p:old"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := map[string]string{}
			for _, e := range slices.Backward(Load(Input{Files: inMemory(c.files), With: inMemory(c.with)}).Entries) {
				got[e.Document.File] = describe(e.Graph)
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func inMemory(texts map[string]string) []source.File {
	var files []source.File
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		files = append(files, source.NewFile(name, []byte(texts[name])))
	}
	return files
}

func describe(g *graph.Graph) string {
	var seen []string
	for _, o := range g.Objects() {
		from, _ := o.Get("metadata", "labels", "from")
		seen = append(seen, fmt.Sprintf("%s:%v", o.Name, from))
	}
	return strings.Join(seen, " ")
}
