package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/test/cluster"
)

const houseRules = "../../examples/policies"

// installHouseRules builds a bundle of three example rules and some more, and has it in force until the test ends.
// It returns the flags that give `check` the same.
func installHouseRules(t *testing.T, more map[string]string) []string {
	t.Helper()
	binary, dir, system := value(mgmt.Binary()), t.TempDir(), mgmt.In(t, cluster.GuardNamespace)
	rules, bundle := "rules:\n", filepath.Join(dir, "house.tar.gz")
	flags := []string{"--policy", bundle}
	for _, id := range []string{"approved-repositories", "vnet-overlap", "corporate-ca"} {
		must(t, os.CopyFS(filepath.Join(dir, id), os.DirFS(filepath.Join(houseRules, id))))
		file := filepath.Join(dir, id, "settings.yaml")
		if text, err := os.ReadFile(file); err == nil {
			rules, flags = rules+strings.TrimPrefix(string(text), "rules:\n"), append(flags, "--settings", file)
		}
	}
	for name, text := range more {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	must(t, mgmt.Run("", binary, "policy", "build", dir, "-o", bundle).Err)
	manifest := mgmt.Run("", binary, "policy", "build", dir, "--configmap")
	must(t, manifest.Err)

	configureAll(t, rules)
	system.MustApply(manifest.Stdout)
	t.Cleanup(func() { system.MustKubectl("delete", "configmap", "capz-guard-bundle") })
	ns := mgmt.Namespace(t)
	cluster.Eventually(t, "the bundle to be in force", func() error {
		result := ns.Apply(load(t, houseRules+"/approved-repositories/bad.yaml").String(), "--dry-run=server")
		return expect("deny", "approved-repositories", nil, result.Err)
	})
	return flags
}

func TestHouseRules(t *testing.T) {
	flags := installHouseRules(t, map[string]string{"data.yaml": "forbidden: [lab]", "kinds.rego": `# METADATA
# title: A test
# custom: {kinds: [MachineHealthCheck, ResourceGroup, AzureMachineTemplate]}
package rules.custom["more-kinds"]

findings contains {"message": "its name is forbidden"} if input.object.metadata.name in data.forbidden

findings contains {"message": "its cluster has no health check"} if {
	input.object.metadata.name == "watched"
	not input.cluster.MachineHealthCheck
}
`})
	t.Run("check and the API server agree", func(t *testing.T) { testSameVerdicts(t, flags) })
	t.Run("an appended item stays", testAppendedItemStays)

	t.Run("another namespace is not named", func(t *testing.T) {
		overlapping, theirs, ours := load(t, houseRules+"/vnet-overlap/bad.yaml"), mgmt.Namespace(t), mgmt.Namespace(t)
		theirs.MustApply(overlapping[:1].String())
		cluster.Eventually(t, "the overlap to be seen", func() error {
			result := ours.Apply(overlapping[1:].String(), "--dry-run=server")
			if _, said, _ := strings.Cut(result.Stderr, "[vnet-overlap]"); strings.Contains(said, theirs.Name) || strings.Contains(said, "shop") || strings.Contains(said, "/16") {
				t.Fatal(said)
			}
			return expect("deny", "vnet-overlap", nil, result.Err)
		})
	})

	t.Run("a damaged bundle is refused", func(t *testing.T) {
		result := mergePatch(mgmt.In(t, cluster.GuardNamespace), "configmap/capz-guard-bundle", "binaryData: {bundle.tar.gz: H4sIAAAA}")
		if !strings.Contains(result.Stderr, "capz-guard-bundle/bundle.tar.gz cannot be read as a bundle") {
			t.Error(result.Stderr)
		}
		wantDenied(t, mgmt.Namespace(t).Apply(load(t, houseRules+"/approved-repositories/bad.yaml").String()), "approved-repositories")
	})
}

func testSameVerdicts(t *testing.T, flags []string) {
	healthCheck := func(name string) objects {
		return decode(t, `{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineHealthCheck, metadata: {name: `+name+`},
  spec: {clusterName: shop, selector: {matchLabels: {pool: a}}}}`)
	}
	group := func(name string) objects {
		return decode(t, `{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureASOManagedCluster, metadata: {name: shop},
  spec: {resources: [{apiVersion: resources.azure.com/v1api20200601, kind: ResourceGroup, metadata: {name: `+name+`}, spec: {location: westeurope}}]}}`)
	}
	watched := correct(t).only("AzureMachineTemplate/shop-workers").withSSHKeys().
		patch("AzureMachineTemplate", "metadata: {name: watched, labels: {cluster.x-k8s.io/cluster-name: shop}}")
	example := func(name string) objects { return load(t, houseRules+"/"+name+".yaml") }
	for _, c := range []struct {
		rule, want string
		manifest   objects
	}{
		{"approved-repositories", "deny", example("approved-repositories/bad")},
		{"approved-repositories", "", example("approved-repositories/good")},
		{"vnet-overlap", "deny", example("vnet-overlap/bad")},
		{"vnet-overlap", "", example("vnet-overlap/good")},
		{"corporate-ca", "", example("corporate-ca/good")},
		{"more-kinds", "deny", healthCheck("lab")},
		{"more-kinds", "deny", group("lab")},
		{"more-kinds", "", group("shop")},
		{"more-kinds", "deny", watched},
		{"more-kinds", "", append(healthCheck("shop"), watched...)},
	} {
		checked := mgmt.Run(c.manifest.String(), value(mgmt.Binary()), append([]string{"check", "-"}, flags...)...)
		if strings.Contains(checked.Stdout, "["+c.rule+"]") != (c.want == "deny") || !strings.Contains(checked.Stdout, " denial") {
			t.Errorf("%s: check says, of\n%s\n%s%s", c.rule, c.manifest, checked.Stdout, checked.Stderr)
		}
		ns, last := mgmt.Namespace(t), len(c.manifest)-1
		if last > 0 {
			ns.MustApply(c.manifest[:last].String())
		}
		cluster.Eventually(t, "the verdict of "+c.rule, func() error {
			result := ns.Apply(c.manifest[last:].String(), "--dry-run=server")
			return expect(c.want, c.rule, result.Warnings, result.Err)
		})
		if c.rule == "vnet-overlap" { // which looks in every namespace
			ns.MustKubectl("delete", "azureclusters", "--all")
		}
	}
}

// No Cluster owns the objects, so no controller writes to them, and any new generation is drift.
func testAppendedItemStays(t *testing.T) {
	const command = `"/opt/corp/install-ca.sh"`
	manifest := append(load(t, houseRules+"/corporate-ca/bad.yaml"), correct(t).only("KubeadmControlPlane")...)
	for _, way := range []string{"--server-side=false", "--server-side"} {
		ns := mgmt.Namespace(t)
		state := func() string {
			return ns.MustKubectl("get", "kubeadmconfigtemplates,kubeadmcontrolplanes", "--output",
				"jsonpath={range .items[*]}{.metadata.generation} {..preKubeadmCommands} {end}").Stdout
		}
		wantWarned(t, ns.Apply(manifest.String(), way), "corporate-ca")
		for range 3 {
			ns.MustApply(manifest.String(), way)
		}
		if got, want := state(), `1 ["swapoff -a",`+command+`] 1 [`+command+`] `; got != want {
			t.Errorf("after three applies with %s: %s, want %s", way, got, want)
		}
		ns.MustApply(manifest.patch("KubeadmConfigTemplate", "spec: {template: {spec: {preKubeadmCommands: [a, b]}}}").
			patch("KubeadmControlPlane", "spec: {kubeadmConfigSpec: {preKubeadmCommands: ["+command+", c]}}").String(), way)
		if got, want := state(), `2 ["a","b",`+command+`] 2 [`+command+`,"c"] `; got != want {
			t.Errorf("after a change with %s: %s, want %s", way, got, want)
		}
	}
}
