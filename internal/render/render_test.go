package render

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/source"
)

func byTitle(objects []*Object) map[string]any {
	all := map[string]any{}
	for _, o := range objects {
		all[(&Object{Content: o.Content}).title()] = o.Content
	}
	return all
}

func wantObjects(t *testing.T, got []*Object, text []byte) {
	t.Helper()
	documents, errs := manifest.Parse("", text, manifest.Options{})
	if len(errs) > 0 || len(documents) == 0 {
		t.Fatalf("the expected text has %d objects, and the errors %v", len(documents), errs)
	}
	var want []*Object
	for _, d := range documents {
		want = append(want, asWritten(d, ""))
	}
	if diff := cmp.Diff(byTitle(want), byTitle(got)); diff != "" {
		t.Error(diff)
	}
}

// CAPZ makes each of its templates from a flavour, with the kustomize program.
func TestFlavoursEqualKustomizeBuild(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api-provider-azure").Output()
	if err != nil {
		t.Fatal(err)
	}
	templates := filepath.Join(string(bytes.TrimSpace(out)), "templates")
	r := newRenderer(Input{Files: source.Disk().Read([]string{templates}, nil)})
	built, _ := filepath.Glob(filepath.Join(templates, "cluster-template*.yaml"))
	if len(built) < 20 {
		t.Fatalf("found only %d templates", len(built))
	}
	for _, path := range built {
		name := strings.TrimSuffix(strings.TrimPrefix(strings.Replace(filepath.Base(path), "template.", "template-default.", 1), "cluster-template-"), ".yaml")
		t.Run(name, func(t *testing.T) {
			wantObjects(t, r.kustomize(&Root{}, r.kustomizationAt(filepath.Join(templates, "flavors", name))), r.repository.File(path).Text)
		})
	}
}

func writeFiles(t *testing.T, files map[string]string) {
	t.Helper()
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

const (
	cluster  = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata:\n  name: shop\n"
	metadata = "apiVersion: v2\nname: shop\nversion: 1.0.0\n"
)

func TestChartEqualsHelmTemplate(t *testing.T) {
	if _, err := exec.LookPath("helm"); err != nil && os.Getenv("CI") == "" {
		t.Skip("helm is not installed")
	}
	t.Chdir(t.TempDir())
	writeFiles(t, map[string]string{
		"c/Chart.yaml":  metadata + "dependencies: [{name: sub, version: 1.0.0, alias: one}, {name: sub, version: 1.0.0, alias: two, condition: two.wanted}]",
		"c/values.yaml": "global: {size: 1000000}\npools: {a: 1, b: 2}\ntext: '{{ .Release.Name }}'\ntwo: {wanted: false}", "prod.yaml": "pools: {a: null, c: 3}\none: {word: other}",
		"c/.helmignore": "ignored.yaml", "c/templates/ignored.yaml": "{{ nonsense", "c/templates/NOTES.txt": "kind: Cluster", "c/script.sh": "a\nb\n",
		"c/templates/_h.tpl": `{{ define "name" }}{{ .Release.Name }}-{{ .Chart.Version }}{{ end }}`,
		"c/templates/a.yaml": "{{ range $name, $size := .Values.pools }}\n---\n" + strings.Replace(cluster, "shop", `{{ include "name" $ }}-{{ $name }}`, 1) +
			"spec:\n  a: { {{- $size }}: {{ tpl $.Values.text $ }} }\n  b: {{ $.Files.Get \"script.sh\" | quote }}\n{{ end }}",
		"c/charts/sub/Chart.yaml": strings.Replace(metadata, "shop", "sub", 1), "c/charts/sub/values.yaml": "word: own",
		"c/charts/sub/templates/a.yaml": strings.Replace(cluster, "shop", "{{ .Chart.Name }}", 1) + "spec: {a: {{ .Values.word }}, b: '{{ .Values.global.size }}', c: {{ .Release.Namespace }} }",
	})
	want, err := exec.CommandContext(t.Context(), "helm", "template", "c", "--values", "prod.yaml", "--namespace", "fleet").Output()
	if err != nil {
		t.Fatal(err)
	}
	roots := Render(Input{Files: source.Disk().Read([]string{"."}, nil), Values: source.Disk().Read([]string{"prod.yaml"}, nil), Namespace: "fleet"})
	if len(roots) != 1 || roots[0].Draft {
		t.Fatalf("got the roots %+v", roots)
	}
	wantObjects(t, roots[0].Objects, want)
}

func TestNothingIsFetched(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	plugin := func(field, config string) string {
		return field + ":\n- |\n  {apiVersion: builtin, metadata: {name: a}, " + config + "}"
	}
	files := fstest.MapFS{
		"base/kustomization.yaml": {Data: []byte("resources: [shop.yaml]")}, "base/shop.yaml": {Data: []byte(cluster)},
		"c/Chart.yaml": {Data: []byte(metadata)}, "c/templates/a.yaml": {Data: []byte(cluster)}, "c/values.schema.json": {Data: []byte(`{"$ref": "` + server.URL + `/a"}`)},
	}
	fields := []string{
		"bases: [@]", "bases: ['@//a?ref=b']", "components: [@]", "crds: [@]", "configurations: [@]", "generators: [@]", "transformers: [@]", "openapi: {path: @}",
		"patches: [{path: @}]", "patchesStrategicMerge: [@]", "patchesJson6902: [{path: @, target: {kind: Cluster, name: shop}}]", "replacements: [{path: @}]",
		"configMapGenerator: [{name: a, files: [b=@]}]", "configMapGenerator: [{name: a, env: @}]", "secretGenerator: [{name: a, envs: [@]}]",
		"helmCharts: [{name: a, repo: @}]", "helmGlobals: {chartHome: ..}\nhelmCharts: [{name: c, valuesFile: @}]\nnamePrefix: a",
		plugin("transformers", "kind: PatchTransformer, path: @"), plugin("transformers", "kind: PatchStrategicMergeTransformer, paths: [@]"),
		plugin("transformers", "kind: ReplacementTransformer, replacements: [{path: @}]"), plugin("transformers", "kind: ValueAddTransformer, targetFilePath: @"),
		plugin("generators", "kind: ConfigMapGenerator, files: [a=@]"), plugin("generators", "kind: SecretGenerator, envs: [@]"),
	}
	for i, field := range fields {
		text := "resources: [../base]\n" + strings.ReplaceAll(field, "@", server.URL+"/org/repo.git")
		files[fmt.Sprintf("k%02d/kustomization.yaml", i)] = &fstest.MapFile{Data: []byte(text)}
	}
	roots := Render(Input{Files: source.NewTree(files).Read([]string{"."}, nil)})
	if len(roots) != len(fields) || requests.Load() > 0 {
		t.Fatalf("%d roots for %d kustomizations, and %d requests", len(roots), len(fields), requests.Load())
	}
	for i, root := range roots {
		if len(root.Errors) > 0 || !slices.ContainsFunc(root.Gaps, Gap.Supplies) {
			t.Errorf("%s: the errors %v, and the gaps %v", fields[i], root.Errors, root.Gaps)
		}
	}
}

func TestNothingOutsideTheRepositoryIsRead(t *testing.T) {
	top := t.TempDir()
	t.Chdir(top)
	outside := strings.Replace(cluster, "shop", "outside", 1)
	writeFiles(t, map[string]string{
		"other/a.yaml": outside, "other/kustomization.yaml": "resources: [a.yaml]", "repo/.git/HEAD": "", "repo/base/shop.yaml": cluster,
		"repo/k/kustomization.yaml": "resources: [../base/shop.yaml, ../../other, ../../other/a.yaml, .link, " + top + "/other/a.yaml]",
		"repo/k/c/Chart.yaml":       metadata, "repo/k/c/templates/a.yaml": cluster + `spec: {a: {{ .Files.Get ".link" | quote }} }`,
	})
	for _, link := range []string{"repo/k/.link", "repo/k/c/.link"} {
		if err := os.Symlink(top+"/other/a.yaml", link); err != nil {
			t.Fatal(err)
		}
	}
	roots := Render(Input{Files: source.Disk().Read([]string{"repo/k"}, nil)})
	if len(roots) != 2 || len(roots[0].Gaps) != 4 {
		t.Fatalf("got the roots %+v", roots)
	}
	for _, root := range roots {
		if text := asJSON(contents(root.Objects)); len(root.Objects) != 1 || strings.Contains(text, "outside") {
			t.Errorf("%s: %s", root.Name, text)
		}
	}
}

func TestInclusionsAreBounded(t *testing.T) {
	files := fstest.MapFS{"k40/kustomization.yaml": {Data: []byte("resources: [a.yaml]")}, "k40/a.yaml": {Data: []byte(cluster)}}
	for i := range 40 {
		files[fmt.Sprintf("k%d/kustomization.yaml", i)] = &fstest.MapFile{Data: fmt.Appendf(nil, "resources: [../a%d, ../b%[1]d]", i)}
		for _, side := range []string{"a", "b"} {
			files[fmt.Sprintf("%s%d/kustomization.yaml", side, i)] = &fstest.MapFile{Data: fmt.Appendf(nil, "namePrefix: %s\nresources: [../k%d]", side, i+1)}
		}
	}
	roots := Render(Input{Files: source.NewTree(files).Read([]string{"."}, nil)})
	if len(roots) != 1 || len(roots[0].Errors) == 0 || !strings.Contains(roots[0].Errors[0].Message, "limit of 5000") {
		t.Errorf("got the roots %+v", roots)
	}
}

func TestBatchesGiveWhatOneBuildDoes(t *testing.T) {
	const top = "resources: [../all, ../a, ../b]\nnamespace: fleet\nnamePrefix: p-\npatches: [{target: {name: .*7}, patch: '- {op: add, path: /spec, value: {a: b}}'}]\n"
	files := fstest.MapFS{
		"all/kustomization.yaml": {Data: []byte("resources: [one.yaml, many.yaml]")}, "all/one.yaml": {Data: []byte(cluster)}, "all/many.yaml": {},
		"a/kustomization.yaml": {Data: []byte("resources: [../all]\nnameSuffix: -a")}, "b/kustomization.yaml": {Data: []byte("resources: [../all/one.yaml]\nnameSuffix: -b")},
	}
	for i := range 2*batchSize + 2 {
		files["all/many.yaml"].Data = fmt.Appendf(files["all/many.yaml"].Data, "---\n%s", strings.Replace(cluster, "shop", fmt.Sprint("c", i), 1))
	}
	render := func(text string) *Root {
		files["top/kustomization.yaml"], files["top/empty.yaml"] = &fstest.MapFile{Data: []byte(text)}, &fstest.MapFile{}
		return Render(Input{Files: source.NewTree(files).Read([]string{"top/kustomization.yaml"}, nil)})[0]
	}
	divided, whole := render(top), render(top+"configurations: [empty.yaml]")
	if diff := cmp.Diff(contents(whole.Objects), contents(divided.Objects)); diff != "" || len(whole.Objects) != 2*(2*batchSize+3)+1 {
		t.Errorf("%d objects, and the errors %v:\n%s", len(whole.Objects), whole.Errors, diff)
	}
	if twice := render("resources: [../all, ../all/one.yaml]"); len(twice.Errors) != 1 {
		t.Errorf("one object twice gave the errors %v", twice.Errors)
	}
}

// BenchmarkFluxFolder renders one Flux Kustomization of many clusters, each in a file.
func BenchmarkFluxFolder(b *testing.B) {
	example, err := os.ReadFile("../../examples/clusters/correct.yaml")
	if err != nil {
		b.Fatal(err)
	}
	_, own, _ := bytes.Cut(example, []byte("kind: Cluster\n"))
	for _, size := range []int{100, 1000} {
		files := fstest.MapFS{"sync.yaml": {Data: []byte("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a}, spec: {path: fleet, targetNamespace: a}}")}}
		for i := range size {
			text := "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\n" + strings.ReplaceAll(string(own), "shop", fmt.Sprint("c", i))
			files[fmt.Sprintf("fleet/%d.yaml", i)] = &fstest.MapFile{Data: []byte(text)}
		}
		in := Input{Files: source.NewTree(files).Read([]string{"."}, nil)}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				if roots := Render(in); len(roots[len(roots)-1].Objects) < size {
					b.Fatal(roots[len(roots)-1].Errors)
				}
			}
		})
	}
}
