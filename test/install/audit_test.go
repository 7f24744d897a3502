package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/test/cluster"
)

const unmatched = "cni-label-unmatched"

// withoutCNI creates the example cluster but for its CNI add-on, which it returns.
func withoutCNI(t *testing.T, ns *cluster.Namespace) (addon *cluster.Object) {
	t.Helper()
	for _, o := range example(t, "correct.yaml") {
		if o.GetName() == "calico" {
			addon = o
			continue
		}
		_, err := ns.Create(o)
		must(t, err)
	}
	return addon
}

// await waits until the output of a kubectl command mentions the rule, or no longer does.
func await(t *testing.T, ns *cluster.Namespace, mentioned bool, command string) {
	t.Helper()
	cluster.Eventually(t, fmt.Sprintf("kubectl %s to mention %s: %v", command, unmatched, mentioned), func() error {
		result := ns.Kubectl(strings.Fields(command)...)
		if result.Err == nil && strings.Contains(result.Stdout, unmatched) != mentioned {
			return errors.New(result.Stdout)
		}
		return result.Err
	})
}

func TestAuditReportsAMissingCNIUntilItArrives(t *testing.T) {
	s := install(t)
	leader := s.start(1, "--audit-grace=2s")[0]
	cluster.Eventually(t, "the API server to call capz-guard", guarded(t))
	ns := mgmt.Namespace(t)
	addon := withoutCNI(t, ns)
	await(t, ns, true, "describe cluster shop")

	module, err := mgmt.ModuleDir("github.com/openreports/reports-api")
	must(t, err)
	ns.MustKubectl("apply", "--server-side", "--filename", filepath.Join(module, "config", "install.yaml"))
	standby := s.start(1, "--audit-grace=2s")[0]
	await(t, ns, true, "get reports.openreports.io --output=yaml")

	versions := func() string {
		return ns.MustKubectl("get", "events,reports.openreports.io", "--output=jsonpath={range .items[*]}{.kind} {.metadata.resourceVersion},{end}").Stdout
	}
	before := versions()
	if strings.Count(before, "Event") != 1 || strings.Count(before, "Report") != 1 {
		t.Errorf("want one Event and one report, got %s", before)
	}
	s.stop(leader)
	counted := func(wanted func(float64) bool) func() error {
		return func() error {
			if n, err := standby.Metric("capz_guard_audit_findings", `rule="`+unmatched+`"`); err != nil || !wanted(n) {
				return errors.Join(fmt.Errorf("the metric is %v", n), err)
			}
			return nil
		}
	}
	cluster.Eventually(t, "the next leader to count the finding", counted(func(n float64) bool { return n == 1 }))
	if after := versions(); after != before {
		t.Errorf("the next leader wrote again: %s became %s", before, after)
	}

	_, err = ns.Create(addon)
	must(t, err)
	await(t, ns, false, "get reports.openreports.io --output=yaml")
	await(t, ns, false, "describe cluster shop")
	cluster.Eventually(t, "the metric to clear", counted(func(n float64) bool { return n == 0 }))
}

func TestAuditCommandNeedsNothingInstalled(t *testing.T) {
	binary, err := mgmt.Binary()
	must(t, err)
	ns := mgmt.Namespace(t)
	cluster.Eventually(t, "the last test's webhooks to be gone", func() error {
		_, err := ns.Create(example(t, "no-subscription.yaml", "AzureCluster")[0], client.DryRunAll)
		return err
	})
	addon := withoutCNI(t, ns)

	result := mgmt.Run("", binary, "audit", "--namespace", ns.Name, "--output=json")
	var got struct{ Findings []report.Finding }
	must(t, json.Unmarshal([]byte(result.Stdout), &got))
	var exit *exec.ExitError
	if !errors.As(result.Err, &exit) || exit.ExitCode() != 1 || !slices.ContainsFunc(got.Findings, func(f report.Finding) bool {
		return f.Rule == unmatched && f.Action == report.Deny && f.Object.Namespace == ns.Name && f.Object.String() == "Cluster/shop"
	}) {
		t.Errorf("want exit status 1 and %s, got %v\n%s", unmatched, result.Err, result.Stdout)
	}
	if events := ns.MustKubectl("get", "events", "--output=name").Stdout; events != "" {
		t.Errorf("the command wrote %s", events)
	}

	_, err = ns.Create(addon)
	must(t, err)
	must(t, mgmt.Run("", binary, "audit", "--namespace", ns.Name, "--fail-on=warn").Err)

	result = mgmt.Run("", binary, "audit", "--namespace=misspelt")
	if !errors.As(result.Err, &exit) || exit.ExitCode() != 2 || !strings.Contains(result.Stderr, `"misspelt"`) {
		t.Errorf("a namespace that does not exist: got %v", result.Err)
	}
}

func TestAuditCommandUsesWhatIsInstalled(t *testing.T) {
	binary, err := mgmt.Binary()
	must(t, err)
	own, ns := mgmt.Namespace(t), mgmt.Namespace(t)
	cluster.Eventually(t, "the last test's webhooks to be gone", func() error {
		_, err := ns.Create(example(t, "correct.yaml", "AzureClusterIdentity")[0])
		return err
	})
	own.MustApply(policyMap("house", houseRule("no-identities", "AzureClusterIdentity")) +
		settingsMap("mode: warn\ntrustedUsers: ['*:listed:capz-manager']\nrules: {long-gone: {}}"))
	for account, provider := range map[string]string{
		"own-capi:capi-manager": "cluster-api", "cattle-capi-system:capi-manager": "cluster-api", "listed:capz-manager": "infrastructure-azure",
		"capz-system:azureserviceoperator-default": "infrastructure-azure", "capa-system:capa-controller-manager": "infrastructure-aws",
	} {
		namespace, name, _ := strings.Cut(account, ":")
		binding := &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{GenerateName: "provider-", Labels: map[string]string{"cluster.x-k8s.io/provider": provider}},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "manager"}, Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: namespace, Name: name}},
		}
		must(t, mgmt.Client.Create(t.Context(), binding))
	}
	config, err := clientcmd.LoadFromFile(mgmt.Kubeconfig)
	must(t, err)
	context, kubeconfig := config.CurrentContext, filepath.Join(t.TempDir(), "kubeconfig")
	config.CurrentContext = ""
	must(t, clientcmd.WriteToFile(*config, kubeconfig))
	audit := func(flag string) cluster.Result {
		return mgmt.Run("", binary, "audit", "--kubeconfig", kubeconfig, "--context", context, "--namespace", ns.Name, flag)
	}

	result := audit("--installed-in=" + own.Name)
	must(t, result.Err)
	for _, want := range []string{"[no-identities]\n  would be denied, but for warn mode", `there is no rule "long-gone"`, "system:serviceaccount:own-capi:capi-manager, which"} {
		if !strings.Contains(result.Stdout, want) || strings.Count(result.Stdout, "not trusted") != 1 {
			t.Errorf("want %q, and one untrusted controller, in\n%s", want, result.Stdout)
		}
	}
	if result := audit("--installed"); !strings.Contains(result.Stderr, "--installed-in") {
		t.Errorf("with nothing installed: %v", result.Err)
	}
	own.MustApply(policyMap("house", "package {"))
	if result := audit("--installed-in=" + own.Name); !strings.Contains(result.Stderr, "house/rule.rego:1") {
		t.Errorf("with a broken rule: %v", result.Err)
	}
}

func TestRecoversFromAPIServerRestart(t *testing.T) {
	s := install(t)
	replicas := s.start(2, "--audit-grace=0s")
	check := guarded(t)
	cluster.Eventually(t, "the API server to call capz-guard", check)
	must(t, mgmt.RestartAPIServer(nil))
	cluster.Eventually(t, "verdicts", check)

	// These need the watches, the lease and the certificate's loop, and no process has been started again.
	ns := mgmt.Namespace(t)
	addon := withoutCNI(t, ns)
	await(t, ns, true, "get events")
	_, err := ns.Create(addon)
	must(t, err)
	await(t, ns, false, "get events")
	s.blankBundles()
	agreed(t, "the caBundle", replicas, anyCertificate)
	for _, replica := range replicas {
		cluster.Eventually(t, "readiness", func() error {
			_, err := cluster.Get("http://" + replica.ProbeAddress + "/readyz")
			return err
		})
	}
}
