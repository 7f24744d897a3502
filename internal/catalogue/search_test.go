package catalogue

import (
	"slices"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/policy"
)

func TestSearchCauses(t *testing.T) {
	causes, err := policy.BuiltinCauses()
	if err != nil {
		t.Fatal(err)
	}
	var rules []*policy.Rule
	var symptoms []string
	for _, cause := range causes.All {
		rules, symptoms = append(rules, cause.Rule), append(symptoms, cause.Symptoms...)
	}
	for _, symptom := range vague {
		if !slices.Contains(symptoms, symptom) {
			t.Errorf("no cause has the symptom %q", symptom)
		}
	}
	for _, c := range []struct{ text, want string }{
		{"failed to create or update resource a/b: ERROR CODE: QuotaExceeded", "quota-exceeded azure-error"},
		{"failed to create or update resource a/b: ERROR CODE: Odd", "azure-error"},
		{"Kubernetes node bootstrapping process failed or timed out: OSProvisioningTimedOut", "os-provisioning-failed bootstrap-failed"},
		{"ClientSecretCredential authentication failed: lookup login.microsoftonline.com: no such host", "azure-unreachable credential-rejected"},

		{"The platform image 'a:b:c-1:latest' is not\n available.", "image-missing"},
		{"The subscription '0-1-2' could not be found.", "subscription-invalid"},
		{"The subscription is fine, but one of its disks could not be found.", ""},
		{"Cannot create more than 10 public IP addresses", "quota-exceeded"},
		{"cloud-node-manager-x7k2p   0/1   CrashLoopBackOff   9", "cloud-provider-crashing"},
		{"cloud-node-manager-x7k2p 1/1 Running 0 5m\nshop-0 0/1 CrashLoopBackOff 9 5m", ""},
		{"lookup db.example.com: server misbehaving", ""},
		{"port 80 is in use by nginx", ""},
		{"The Resource 'Microsoft.Network/routeTables/a' under resource group 'b' was not found. https://aka.ms/ARMResourceNotFoundFix", "azure-error"},
		{"The Resource 'Microsoft.ContainerService/managedClusters/a' under resource group 'b' was not found.", "deleted-outside"},

		{"WaitingForControlPlaneAvailable", "control-plane-not-initialized"},
		{"WaitingForBootstrapData", "bootstrap-data-failed control-plane-not-initialized"},
		{"cluster is not reachable: EOF", "apiserver-unreachable control-plane-not-initialized"},
		{`is provisioning ("ControlPlaneIsStable" preflight check failed)`, "control-plane-not-initialized"},
	} {
		var got []string
		for _, match := range Search(rules, c.text) {
			got = append(got, match.Rule.ID)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}
