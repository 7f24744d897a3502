package check

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/source"
)

const (
	subscription = "9e1f47c3-08ad-4b65-a2d9-5c7e30b8f146"
	// here marks the lines at which a case wants its findings and errors.
	here = "# here"
)

// shopWith returns the example of a correct cluster, with some of its text replaced.
func shopWith(t *testing.T, pairs ...string) string {
	t.Helper()
	example, err := os.ReadFile("../../examples/clusters/correct.yaml")
	if err != nil {
		t.Fatal(err)
	}
	text := string(example)
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("the example lacks %q", pair[0])
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

// template returns the example with variables for its name and its subscription.
func template(t *testing.T) string {
	t.Helper()
	text := regexp.MustCompile(`: (shop[\w-]*)`).ReplaceAllString(shopWith(t, subscription, "${ID}"), ": '$1'")
	return strings.ReplaceAll(text, "'shop", "'${NAME}")
}

type files = map[string]string

func treeOf(layers ...files) *source.Tree {
	tree := fstest.MapFS{}
	for _, layer := range layers {
		for name, text := range layer {
			tree[name] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	return source.NewTree(tree)
}

// repository is a case: some files on top of the common ones, and the verdict on all of them.
type repository struct {
	files files
	// want has the start of each finding, as "action rule in roots", and of each error, as "error: message". With "@" in front, it stands at a marked line.
	want     []string
	clusters int
	// note is part of a note, or of why a cluster was not judged.
	note string
}

func checkRepositories(t *testing.T, common files, cases map[string]repository) {
	t.Helper()
	e := builtinEngine(t)
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			all := maps.Clone(common)
			maps.Copy(all, c.files)
			r := run(t, e, Input{Files: treeOf(all).Read([]string{"."}, nil)}, Options{})
			marked := func(file string, line int) string {
				if lines := strings.Split(all[file], "\n"); line > 0 && line <= len(lines) && strings.Contains(lines[line-1], here) {
					return "@"
				}
				return ""
			}
			var got []string
			for _, f := range r.Findings {
				if f.Rule == "resource-group-shared" { // the copies of the example do
					continue
				}
				got = append(got, fmt.Sprintf("%s%s %s in %s (%s:%d)", marked(f.File, f.Line), f.Action, f.Rule, strings.Join(f.Roots, ", "), f.File, f.Line))
			}
			for _, m := range r.Errors {
				got = append(got, fmt.Sprintf("%serror: %s (%s:%d)", marked(m.File, m.Line), m.Message, m.File, m.Line))
			}
			if !slices.EqualFunc(got, c.want, strings.HasPrefix) {
				t.Error(cmp.Diff(c.want, got))
			}
			if remarks := fmt.Sprint(r.Notes, r.Unjudged); r.Clusters != c.clusters || !strings.Contains(remarks, c.note) {
				t.Errorf("judged %d clusters, want %d; want %q among %s", r.Clusters, c.clusters, c.note, remarks)
			}
		})
	}
}

func TestKustomize(t *testing.T) {
	const (
		base    = "resources: [../base]\n"
		missing = "@deny subscription-id-missing in overlay "
		head    = "apiVersion: infrastructure.cluster.x-k8s.io/v1beta1\nkind: AzureCluster\nmetadata: {name: shop}\nspec:\n"
		blank   = head + "  subscriptionID: '' " + here + "\n"
		prod    = "prod/kustomization.yaml"
	)
	operation := func(target, op string) string {
		return "patches:\n- target: " + target + "\n  patch: |\n    - " + op + "\n"
	}
	remove := "{op: remove, path: /spec/subscriptionID} " + here
	faulty := shopWith(t, ": "+subscription, ": '' "+here)
	checkRepositories(t, files{
		"base/shop.yaml": shopWith(t), "base/kustomization.yaml": "resources: [shop.yaml]", "dev/kustomization.yaml": base,
	}, map[string]repository{
		"sound overlays": {files{prod: base + "namespace: prod"}, nil, 2, ""},
		"a patch file":   {files{prod: base + "patches: [{path: p.yaml}]", "prod/p.yaml": blank}, []string{missing + "prod ("}, 2, ""},
		"an older field": {files{prod: "bases: [../base]\npatchesStrategicMerge: [p.yaml]", "prod/p.yaml": blank}, []string{missing + "prod ("}, 2, ""},
		"a JSON patch":   {files{prod: base + operation("{kind: AzureCluster, name: 'sh.*'}", remove)}, []string{missing + "prod ("}, 2, ""},
		"the last patch": {files{
			prod: base + "patches: [{path: a.yaml}, {path: b.yaml}, {path: c.yaml}]", "prod/a.yaml": head + "  subscriptionID: ''", "prod/b.yaml": blank, "prod/c.yaml": head + "  location: westeurope",
		}, []string{missing + "prod ("}, 2, ""},
		"a patch for another object": {files{
			"base/shop.yaml": faulty, prod: base + operation("{kind: AzureCluster, labelSelector: a=b}", "{op: add, path: /spec/subscriptionID, value: ''}"),
		}, []string{missing + "dev, overlay prod ("}, 2, ""},
		"a component": {files{
			prod: base + "components: [../part]", "part/kustomization.yaml": "kind: Component\npatches: [{path: p.yaml}]", "part/p.yaml": blank,
		}, []string{missing + "prod ("}, 2, ""},
		"a replacement": {files{prod: base + "configMapGenerator:\n- name: azure\n  literals:\n  - id=none " + here + "\nreplacements:\n" +
			"- source: {kind: ConfigMap, name: azure, fieldPath: data.id}\n  targets: [{select: {kind: AzureCluster}, fieldPaths: [spec.subscriptionID]}]\n",
		}, []string{"@deny subscription-id-malformed in overlay prod ("}, 2, ""},
		"a base that every overlay mends": {files{
			"base/shop.yaml": faulty, "dev/kustomization.yaml": base + operation("{kind: AzureCluster}", "{op: add, path: /spec/subscriptionID, value: "+subscription+"}"),
		}, nil, 1, ""},
		"a pool joins its own base": {files{
			"aks/kustomization.yaml": "resources: [shop.yaml]",
			"aks/shop.yaml":          object("Cluster", "shop", "a", "spec: {infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AWSCluster, name: shop}}"),
		}, nil, 1, ""},
		"a file that is not listed": {files{"base/p.yaml": blank}, nil, 1, "base/p.yaml: skipped, as no kustomization lists it"},
		"a template":                {files{"base/shop.yaml": template(t)}, nil, 1, ""},
		"a forgotten variable":      {files{"base/shop.yaml": shopWith(t, ": "+subscription, ": ${ID} "+here)}, []string{"@deny subscription-id-malformed"}, 1, ""},

		"a missing file": {files{prod: "resources:\n- ../base\n- gone.yaml " + here}, []string{"@error: the kustomization does not build: gone.yaml does not exist"}, 1, "shop"},
		"a misspelt field": {
			files{prod: base + "namespce: a " + here}, []string{`@error: the kustomization does not build: invalid Kustomization: json: unknown field "namespce"`}, 1, "shop",
		},
		"a patch that fails": {
			files{prod: base + operation("{kind: AzureCluster}", "{op: remove, path: /spec/a/b} "+here)}, []string{"@error: the kustomization does not build: "}, 1, "shop",
		},
		"a patch with no object": {
			files{prod: base + "patches: [{path: p.yaml}]", "prod/p.yaml": strings.Replace(head, "shop}", "shoe} "+here, 1)},
			[]string{"@error: the kustomization does not build: no resource matches"}, 1, "shop",
		},
		"a cycle": {
			files{prod: "resources: [../base, ../top]", "top/kustomization.yaml": "resources: [../prod] " + here},
			[]string{"@error: the kustomization does not build: ../prod leads back"}, 1, "",
		},
		"a literal that is not shown": {
			files{prod: base + "secretGenerator: [{name: a, literals: [hunter2]}]"},
			[]string{"error: the kustomization does not build: loading KV pairs: a generator's literal sources are not all key=value ("}, 1, "",
		},
		"as Windows saves it": {files{
			"base/shop.yaml": "\ufeff" + strings.ReplaceAll(shopWith(t), "\n", "\r\n"), prod: "\ufeff" + strings.ReplaceAll(base+operation("{kind: AzureCluster}", remove), "\n", "\r\n"),
		}, []string{missing + "prod ("}, 2, ""},
		"a broken document":       {files{"base/shop.yaml": faulty + "---\na: b: c " + here}, []string{missing + "dev", "@error: invalid YAML"}, 1, ""},
		"another project's fault": {files{"app/kustomization.yaml": "resources: [gone.yaml]"}, nil, 1, "app/kustomization.yaml:1: skipped"},

		"a remote base may hold the CNI": {files{
			"base/shop.yaml": shopWith(t, "    cni: calico\n", ""), "dev/kustomization.yaml": "resources: [../base, 'https://user:word@git.invalid/a/b?ref=1']",
		}, nil, 1, "the path https://git.invalid/a/b is not in the repository"},
		"a remote base hides no other fault": {files{
			"dev/kustomization.yaml": "resources: [../base, 'git@git.invalid:a/b']\npatches: [{path: p.yaml}]", "dev/p.yaml": blank + "---\n" + strings.Replace(head, "shop", "remote", 1),
		}, []string{missing + "dev"}, 1, ""},
		"another project's remote base excuses nothing": {files{
			"base/shop.yaml": shopWith(t, "    cni: calico\n", ""), "app/kustomization.yaml": "resources: ['https://git.invalid/ingress']",
		}, []string{"deny cni-missing"}, 1, ""},
		"remote add-ons": {files{
			"base/shop.yaml": shopWith(t, "    cni: calico\n", ""), "app/kustomization.yaml": "resources: ['https://git.invalid/platform//addons']",
		}, []string{"warn cni-missing"}, 1, ""},
		"a plugin may mend anything": {files{
			"base/shop.yaml": faulty, "dev/kustomization.yaml": base + "transformers: [t.yaml]", "dev/t.yaml": "{apiVersion: example.com/v1, kind: Mender, metadata: {name: a}}",
		}, []string{"@warn subscription-id-missing"}, 1, "a plugin is not run"},
	})
}

func TestFewNotes(t *testing.T) {
	all := files{}
	for i := range 50 {
		for name, text := range (files{
			"values.yaml": "a: 1", "broken.yaml": "a: [", "t.yaml": "a: {{ b }}", "patch.yaml": "- op: add", "k/kustomization.yaml": "resources: ['https://git.invalid/a']",
			"c.yaml": "{% if a %}\n" + object("Cluster", fmt.Sprint("c", i), "a", ""),
		}) {
			all[fmt.Sprintf("p%d/%s", i, name)] = text
		}
	}
	r := run(t, builtinEngine(t), Input{Files: treeOf(all).Read([]string{"."}, nil)}, Options{})
	var text strings.Builder
	if err := r.Write(&text, report.Options{Format: "text"}); err != nil || len(r.Errors) > 0 || len(r.Unjudged) != 50 || strings.Count(text.String(), "\n") > 15 {
		t.Errorf("%v:\n%s", err, &text)
	}
}
