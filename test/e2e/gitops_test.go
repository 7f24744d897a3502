package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/cluster"
)

// Flux dry-runs a whole stage before it applies any of it.
func TestDryRunOfAStageIsNotDeniedOverItsSiblings(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	wantWarned(t, ns.Apply(withPool(t).String(), "--server-side", "--dry-run=server"), "identity-ref-unresolved")
	ns.MustApply(withPool(t).String(), "--server-side")

	upgrade := withPool(t).patch("KubeadmControlPlane", `spec: {version: v1.35.0}`).
		patch("MachineDeployment", `spec: {template: {spec: {version: v1.35.0}}}`).String()
	cluster.Eventually(t, "a warning about the control plane's old version", func() error {
		result := ns.MustApply(upgrade, "--server-side", "--dry-run=server")
		return expect("warn", "version-skew", result.Warnings, nil)
	})
	ns.MustApply(upgrade, "--server-side")
}

// With force, Flux deletes and re-creates an object whose error reads as an immutable field.
func TestDenialNeverReadsAsAnImmutableField(t *testing.T) {
	t.Parallel()
	template := correct(t).workerImage("field is immutable, an immutable field").only("AzureMachineTemplate/shop-workers")[0]
	warnings, err := mgmt.Namespace(t).Create(template)
	must(t, expect("deny", "image-ref-malformed", warnings, err))
	if !apierrors.IsForbidden(err) || regexp.MustCompile(`is\simmutable|immutable\sfield`).MatchString(err.Error()) {
		t.Errorf("want status 403 without those words, got %s: %v", apierrors.ReasonForError(err), err)
	}
}

func TestManyWarningsFitTheAPIServersLimit(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	configureRules(t, ns, `{unsubstituted-variable: {action: warn}}`)
	var tags []string
	for i := range 100 {
		tags = append(tags, fmt.Sprintf(`tag%d: "${TAG_%[1]d}"`, i))
	}
	warnings, err := ns.Create(correct(t).only("AzureCluster").patch("AzureCluster", `spec: {additionalTags: {`+strings.Join(tags, ",")+`}}`)[0])
	must(t, expect("warn", "unsubstituted-variable", warnings, err))
	// Past its limit, the API server would have cut each warning short and dropped the last.
	if last := warnings[len(warnings)-1]; !regexp.MustCompile(`\d+ more`).MatchString(last) {
		t.Errorf("the last of %d warnings does not count the rest: %s", len(warnings), last)
	}
}

func TestLargestObjectIsStillJudged(t *testing.T) {
	t.Parallel()
	ns := mgmt.Namespace(t)
	sized := func(m objects, bytes int) objects {
		return m.only("AzureMachinePool").patch("AzureMachinePool", `spec: {additionalTags: {big: `+strings.Repeat("x", bytes)+`}}`)
	}
	old := sized(withPool(t), 1400<<10)[0] // etcd stores no more than 1.5 MiB
	old.SetNamespace(ns.Name)
	must(t, mgmt.Client.Create(t.Context(), old))
	update := sized(objects{old}, 2900<<10).patch("AzureMachinePool", `spec: {template: {image: {id: ubuntu}}}`)[0]
	must(t, expect("deny", "image-ref-malformed", nil, mgmt.Client.Update(t.Context(), update, client.DryRunAll)))
}

// standardAddOns is the example cluster with a label that only its add-ons, in the same batch, give a meaning.
func standardAddOns(t *testing.T) objects {
	return correct(t).patch("Cluster", `metadata: {labels: {cni: null, cloud-provider: null, addons: standard}}`).
		patch("HelmChartProxy", `spec: {clusterSelector: {matchLabels: {cni: null, cloud-provider: null, addons: standard}}}`)
}

func TestAClusterGetsInWithTheAddOnsOfItsBatch(t *testing.T) {
	t.Parallel()
	send := func(t *testing.T, ns *cluster.Namespace, batch objects, options ...client.PatchOption) {
		for _, o := range batch {
			o = o.DeepCopy()
			o.SetNamespace(ns.Name)
			must(t, mgmt.Client.Patch(t.Context(), o, client.RawPatch(types.ApplyPatchType, value(o.MarshalJSON())), options...))
		}
	}
	t.Run("flux", func(t *testing.T) {
		ns, flux := mgmt.Namespace(t), client.FieldOwner("kustomize-controller")
		send(t, ns, standardAddOns(t), flux, client.DryRunAll)
		send(t, ns, standardAddOns(t), flux)
	})
	t.Run("helm", func(t *testing.T) { // it sorts kinds that it does not know by name
		ns, batch := mgmt.Namespace(t), standardAddOns(t)
		slices.SortStableFunc(batch, func(a, b *cluster.Object) int { return strings.Compare(a.GetKind(), b.GetKind()) })
		for _, o := range batch {
			_, err := ns.Create(o, client.FieldOwner("helm"))
			must(t, err)
		}
	})
	t.Run("kubectl", func(t *testing.T) {
		result := mgmt.Namespace(t).Apply(standardAddOns(t).String(), "--dry-run=server")
		if wantDenied(t, result, "cni-missing"); !strings.Contains(result.Stderr, "apply a second time") {
			t.Errorf("no hint in %s", result.Stderr)
		}
	})
}
