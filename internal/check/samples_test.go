package check

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/internal/source"
)

var builtinRules = sync.OnceValues(policy.Builtin)

func builtinEngine(t testing.TB) *engine.Engine {
	t.Helper()
	s, err := settings.Load("")
	if err != nil {
		t.Fatal(err)
	}
	rules, err := builtinRules()
	if err != nil {
		t.Fatal(err)
	}
	e, err := engine.New(s, engine.Options{}, rules)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func run(t testing.TB, e *engine.Engine, in Input, o Options) *report.Report {
	t.Helper()
	result, err := Load(in).Judge(t.Context(), e, o)
	if err != nil {
		t.Fatal(err)
	}
	return result.Report()
}

func capzTemplates(t testing.TB) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api-provider-azure").Output()
	if err != nil {
		t.Fatalf("finding CAPZ's module: %v", err)
	}
	return filepath.Join(string(bytes.TrimSpace(out)), "templates")
}

func variables(values map[string]string) manifest.Options {
	return manifest.Options{Lookup: func(name string) (string, bool) {
		value, found := values[name]
		return value, found
	}}
}

// buildVariables are those that CAPZ's CI sets for its own builds.
const buildVariables = `AZURE_BLOB_CONTAINER_NAME AZURE_STORAGE_ACCOUNT DALEC_KUBERNETES_VERSION IMAGE_TAG_ACR_CREDENTIAL_PROVIDER
	KUBE_APISERVER_IMAGE KUBE_CONTROLLER_MANAGER_IMAGE KUBE_PROXY_IMAGE KUBE_SCHEDULER_IMAGE WINDOWS_CONTAINERD_URL`

func templateValues(t *testing.T) map[string]string {
	t.Helper()
	text, err := os.ReadFile("testdata/template-values.env")
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]string{}
	for name := range strings.FieldsSeq(buildVariables) {
		values[name] = "example"
	}
	for line := range strings.Lines(string(text)) {
		if name, value, found := strings.Cut(strings.TrimSpace(line), "="); found && name[0] != '#' {
			values[name] = value
		}
	}
	return values
}

func wantNoDenial(t *testing.T, r *report.Report) {
	t.Helper()
	for _, m := range r.Errors {
		t.Error(m)
	}
	for _, f := range r.Findings {
		if f.Action == report.Deny {
			t.Errorf("%s:%d: [%s] %s", filepath.Base(f.File), f.Line, f.Rule, f.Message)
		}
	}
	if len(r.Judged) == 0 {
		t.Error("nothing was judged")
	}
}

// CAPZ builds a real cluster from each of these templates, so a denial is a false alarm.
func TestUpstreamCITemplates(t *testing.T) {
	e := builtinEngine(t)
	prefix := filepath.Join(capzTemplates(t), "test", "ci", "cluster-template-prow")
	classes := map[string]struct{ file, name string }{
		"-topology.yaml":      {"-clusterclass-ci-default.yaml", "ci-default"},
		"-topology-rke2.yaml": {"-clusterclass-ci-rke2.yaml", "ci-rke2"},
		"-aks-topology.yaml":  {"-aks-clusterclass.yaml", "default"},
	}
	paths, _ := filepath.Glob(prefix + "*.yaml")
	if len(paths) < 30 {
		t.Fatalf("found only %d templates", len(paths))
	}
	if testing.Short() {
		paths = []string{prefix + ".yaml", prefix + "-aks.yaml", prefix + "-topology.yaml"}
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			files := source.Disk().Read([]string{path}, nil)
			class, isTopology := classes[strings.TrimPrefix(path, prefix)]
			if isTopology {
				files = source.Disk().Read([]string{path, prefix + class.file}, nil)
			}
			wantNoDenial(t, run(t, e, Input{Files: files, Variables: manifest.Options{Template: true}}, Options{}))

			values := templateValues(t)
			if isTopology {
				values["CLUSTER_CLASS_NAME"] = class.name
			}
			wantNoDenial(t, run(t, e, Input{Files: files, Variables: variables(values)}, Options{}))
		})
	}
}

func TestEachFlavourInAFolderGetsItsOwnResult(t *testing.T) {
	e, values := builtinEngine(t), variables(templateValues(t))
	paths, _ := filepath.Glob(filepath.Join(capzTemplates(t), "cluster-template*.yaml"))
	// A class and a topology are meant to see each other.
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return strings.Contains(path, "clusterclass") || strings.Contains(path, "topology")
	})
	if testing.Short() {
		paths = paths[:4]
	}
	var alone []report.Finding
	for _, path := range paths {
		alone = append(alone, run(t, e, Input{Files: source.Disk().Read([]string{path}, nil), Variables: values}, Options{Complete: true}).Findings...)
	}
	together := run(t, e, Input{Files: source.Disk().Read(paths, nil), Variables: values}, Options{Complete: true}).Findings
	if diff := cmp.Diff(alone, together); diff != "" || len(alone) == 0 {
		t.Errorf("%d findings alone, %d together:\n%s", len(alone), len(together), diff)
	}
}

func TestCases(t *testing.T) {
	e := builtinEngine(t)
	paths, _ := filepath.Glob("testdata/cases/*.yaml")
	if len(paths) == 0 {
		t.Fatal("testdata/cases is empty")
	}
	for _, path := range paths {
		files := source.Disk().Read([]string{path}, nil)
		first, _, _ := strings.Cut(string(files[0].Data), "\n")
		want := strings.TrimPrefix(first, "# expect: ")
		r := run(t, e, Input{Files: files}, Options{})
		var got []string
		for _, f := range r.Findings {
			got = append(got, f.Action+" "+f.Rule)
		}
		if got == nil {
			got = []string{"no finding"}
		}
		if !slices.Contains(got, want) || len(r.Errors) > 0 || r.Summary().Deny > 0 && !strings.HasPrefix(want, report.Deny) {
			t.Errorf("%s: got %v and the errors %v, want %s", filepath.Base(path), got, r.Errors, want)
		}
	}
}

// BenchmarkFleet checks 1,000 clusters: in one file, and as overlays that all use one name.
func BenchmarkFleet(b *testing.B) {
	template, err := os.ReadFile(filepath.Join(capzTemplates(b), "cluster-template.yaml"))
	if err != nil {
		b.Fatal(err)
	}
	var fleet []byte
	var overlays []source.File
	for i := range 1000 {
		name := fmt.Sprintf("c%d", i)
		fleet = append(append(fleet, "\n---\n"...), bytes.ReplaceAll(template, []byte("${CLUSTER_NAME}"), []byte(name))...)
		overlay := strings.NewReplacer("-md-0", "-"+name, "128", strconv.Itoa(128+i)).Replace(string(template))
		overlays = append(overlays, source.NewFile(name+"/cluster.yaml", []byte(overlay)))
	}
	e := builtinEngine(b)
	for name, files := range map[string][]source.File{"file": {source.NewFile("fleet.yaml", fleet)}, "overlays": overlays} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if r := run(b, e, Input{Files: files, Variables: manifest.Options{Template: true}}, Options{}); len(r.Errors) > 0 {
					b.Fatal(r.Errors[0])
				}
			}
		})
	}
}
