package install

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/test/cluster"
)

// as returns a client that the API server takes for the user, and that RBAC refuses nothing.
func as(t *testing.T, user string) client.Client {
	t.Helper()
	config := rest.CopyConfig(mgmt.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: []string{"system:masters"}}
	c, err := client.New(config, client.Options{Mapper: mgmt.Client.RESTMapper()})
	must(t, err)
	return c
}

// createMachine makes a worker as a MachineSet's controller does, under an account that is written namespace:name.
func createMachine(t *testing.T, ns *cluster.Namespace, account string) error {
	t.Helper()
	machine, err := cluster.Decode(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {generateName: shop-, namespace: ` + ns.Name + `,
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineSet, name: shop, uid: one, controller: true}]},
  spec: {clusterName: shop, bootstrap: {dataSecretName: shop},
    infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachine, name: shop}}}`)
	must(t, err)
	return as(t, "system:serviceaccount:"+account).Create(t.Context(), machine[0])
}

func TestTrustedManagersCreateMachinesAndNamesakesDoNot(t *testing.T) {
	s, ns := installManifest(t, helm(t, chart, `settings: {trustedUsers: ["system:serviceaccount:own.capi:manager", "system:serviceaccount:k3s-*:manager"]}`)), mgmt.Namespace(t)
	s.system.MustApply(policyMap("house", houseRule("no-machines", "Machine")))
	wantRefused := func(words string, accounts ...string) {
		t.Helper()
		for _, account := range accounts {
			cluster.Eventually(t, account+" to be refused", func() error {
				if err := createMachine(t, ns, account); err == nil || !strings.Contains(err.Error(), words) {
					return fmt.Errorf("got %w, want %s", err, words)
				}
				return nil
			})
		}
	}
	trusted := []string{
		"cattle-capi-system:capi-manager", "rke2-control-plane-system:rke2-control-plane-manager", "azure-infrastructure-system:capz-manager",
		"kubeadm-control-plane-system:capi-kubeadm-control-plane-manager", "own.capi:manager", "k3s-system:manager",
	}
	tenants := []string{"tenant:capi-manager", "tenant:capz-manager", "tenant:manager", "own-capi:manager", "own.capi:manager-2"}

	t.Log("with no replica up")
	wantRefused("failed calling webhook", tenants...)
	for _, account := range trusted {
		must(t, createMachine(t, ns, account))
	}

	t.Log("the step for kustomize does the same")
	page, err := os.ReadFile("../../docs/install.md")
	must(t, err)
	step := regexp.MustCompile("(?s)### Controllers under other accounts.*?```yaml\n(.*?)```").FindSubmatch(page)
	s.apply(kustomize(t, string(step[1])))
	wantRefused("failed calling webhook", "k3s-system:manager")
	cluster.Eventually(t, "the documented account to pass", func() error { return createMachine(t, ns, "my-capi:capi-manager") })

	t.Log("with a strict rule in force")
	s.start(1, "--audit=false")
	wantRefused("[no-machines]", tenants...)
	must(t, createMachine(t, ns, trusted[0]))
}

func TestWarnModeRefusesOnlyFilledUpdatesWhileItIsDown(t *testing.T) {
	enforcing := helm(t, chart, "settings: {mode: warn, namespaces: [{names: [prod], mode: enforce}]}")
	s, ns := installManifest(t, enforcing), mgmt.Namespace(t)
	identity := example(t, "correct.yaml", "AzureClusterIdentity")[0]
	cluster.Eventually(t, "a refusal, since a namespace enforces", refused(ns, identity, "failed calling webhook"))

	s.apply(helm(t, chart, "settings: {mode: warn, trustedUsers: [flux]}"))
	cluster.Eventually(t, "a new object to pass", func() error {
		_, err := ns.Create(identity)
		return err
	})
	const object = "azureclusteridentity/azure"
	ns.MustKubectl("annotate", object, "capz-guard.dev/filled=spec.clientID")
	for _, user := range []string{"alice", "flux"} {
		if result := ns.Kubectl("label", object, "a=b", "--as="+user, "--as-group=system:masters"); !strings.Contains(result.Stderr, "restore.capz-guard.dev") {
			t.Errorf("an update of a filled object by %s: got %v", user, result.Err)
		}
	}
	ns.MustKubectl("delete", object)
}

func TestWhoPassesWhileItIsDown(t *testing.T) {
	s := install(t) // and no replica is started
	ns := mgmt.Namespace(t)
	identity := example(t, "correct.yaml", "AzureClusterIdentity")[0]
	cluster.Eventually(t, "the webhooks to be in force", refused(ns, identity, "fill.capz-guard.dev"))
	const object = "azureclusteridentity/azure"
	identity.SetAnnotations(map[string]string{"capz-guard.dev/filled": "spec.clientID"})
	identity.SetFinalizers([]string{"example.com/hold"})
	manifest, err := identity.MarshalJSON()
	must(t, err)
	ns.MustApply(string(manifest), "--as="+schema.Controllers()[0], "--as-group=system:masters")
	for _, user := range schema.Controllers() {
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"annotations": {"by": %q}}}`, user))
		identity.SetNamespace(ns.Name)
		must(t, as(t, user).Patch(t.Context(), identity.DeepCopy(), patch))
	}

	// Dropping the annotation does not get an update past the webhook that restores fills.
	if result := ns.Kubectl("annotate", object, "capz-guard.dev/filled-"); !strings.Contains(result.Stderr, "restore.capz-guard.dev") {
		t.Errorf("an update of a filled object: got %v", result.Err)
	}
	ns.MustKubectl("delete", object, "--wait=false")
	ns.MustKubectl("patch", object, "--type=merge", `--patch={"metadata": {"finalizers": null}}`)

	s.system.MustKubectl("delete", "validatingwebhookconfigurations,mutatingwebhookconfigurations", "--selector=app.kubernetes.io/name=capz-guard")
	cluster.Eventually(t, "the way out to work", func() error {
		_, err := ns.Create(identity)
		return err
	})
}
