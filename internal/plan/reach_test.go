package plan

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/internal/source"
	"github.com/capz-guard/capz-guard/policies"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The shortcuts are to render nothing twice, and to judge only what a change can reach. Each change turns a rule's
// good example into its bad one, or takes an object from it, with a file for each object and perhaps an overlay on top,
// which Flux may deploy.
func TestShortcutsChangeNoVerdict(t *testing.T) {
	e := must(engine.New(&settings.Settings{}, engine.Options{}, must(policy.Builtin())))
	random, found := rand.New(rand.NewPCG(1, 7)), 0
	filesOf := func(name string, overlay bool) fstest.MapFS {
		files := fstest.MapFS{}
		for i, document := range strings.Split(string(must(fs.ReadFile(policies.FS(), name))), "\n---\n") {
			files[fmt.Sprintf("c/%d.yaml", i)] = &fstest.MapFile{Data: []byte(document)}
			if overlay && i%2 == 1 {
				delete(files, fmt.Sprintf("c/%d.yaml", i))
				files[fmt.Sprintf("o%d/a.yaml", i)] = &fstest.MapFile{Data: []byte(document)}
				files[fmt.Sprintf("o%d/kustomization.yaml", i)] = &fstest.MapFile{Data: []byte("resources: [a.yaml]")}
			}
			if overlay && i%4 == 1 {
				files[fmt.Sprintf("flux/%d.yaml", i)] = &fstest.MapFile{Data: fmt.Appendf(nil, `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization,
  metadata: {name: o%d}, spec: {path: ./o%[1]d, sourceRef: {kind: GitRepository, name: flux-system}}}`, i)}
			}
		}
		return files
	}
	compare := func(name string, before, after fstest.MapFS) {
		verdict := func(shortcuts bool) *report.Report {
			input := func(files fstest.MapFS) check.Input {
				return check.Input{Files: source.NewTree(files).Read([]string{"."}, nil)}
			}
			head, earlier, limit := check.Load(input(after)), input(before), judgedWhole
			if shortcuts {
				earlier.Other, limit = head, 0
			}
			return must(reportWithin(t.Context(), e, Base{Set: check.Load(earlier)}, head, check.Options{}, limit))
		}
		want, got := verdict(false), verdict(true)
		found += len(want.Findings)
		if diff := cmp.Diff([]any{want.Findings, want.Errors, want.Change.Effects}, []any{got.Findings, got.Errors, got.Change.Effects}); diff != "" {
			t.Errorf("%s (-all +shortcuts):\n%s", name, diff)
		}
	}
	for _, bad := range must(fs.Glob(policies.FS(), "*/*/bad.yaml")) {
		overlay := random.IntN(4) == 0
		good, broken := filesOf(path.Join(path.Dir(bad), "good.yaml"), overlay), filesOf(bad, overlay)
		compare(bad, good, broken)
		for _, whole := range []fstest.MapFS{good, broken} {
			names, less := slices.Sorted(maps.Keys(whole)), maps.Clone(whole)
			name := names[random.IntN(len(names))]
			delete(less, name)
			compare(bad+" loses "+name, whole, less)
			compare(bad+" gains "+name, less, whole)
		}
	}
	// A class may name an identity of another namespace.
	correct, class := string(must(os.ReadFile("../../examples/clusters/correct.yaml"))), string(must(os.ReadFile("../../test/e2e/testdata/class.yaml")))
	shared, _, _ := strings.Cut(correct, "apiVersion: cluster.x-k8s.io/v1beta2")
	allowing := func(namespace string) fstest.MapFS {
		text := strings.NewReplacer("  name: azure\n", "  name: azure\n  namespace: identities\n", "allowedNamespaces: {}", "allowedNamespaces: {list: ["+namespace+"]}").Replace(shared)
		return fstest.MapFS{"a.yaml": {Data: []byte(text + strings.Replace(class, "kind: AzureClusterIdentity", "kind: AzureClusterIdentity, namespace: identities", 1))}}
	}
	earlier := found
	if compare("an identity drops a namespace", allowing("default"), allowing("other")); found == earlier {
		t.Error("dropping the namespace adds no finding")
	}
	if found < 300 {
		t.Errorf("only %d findings were added, which proves little", found)
	}
}
