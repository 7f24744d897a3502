package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/report"
)

// repository is a Git work tree, and the working folder.
type repository struct{ *testing.T }

func newRepository(t *testing.T, files map[string]string) repository {
	t.Chdir(t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	r := repository{t}
	r.git("init", "--quiet", "--initial-branch=main")
	r.write(files)
	r.commit()
	return r
}

func (r repository) git(arguments ...string) string {
	r.Helper()
	out, err := exec.CommandContext(r.Context(), "git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, arguments...)...).CombinedOutput()
	if err != nil {
		r.Fatalf("git %v: %v: %s", arguments, err, out)
	}
	return string(out)
}

func (r repository) commit() {
	r.git("add", "--all")
	r.git("commit", "--quiet", "--allow-empty", "--message=change")
}

// write removes a file whose text is empty.
func (r repository) write(files map[string]string) {
	for name, text := range files {
		err := os.MkdirAll(filepath.Dir(name), 0o700)
		if text == "" {
			err = os.Remove(name)
			_ = os.Remove(filepath.Dir(name)) // if it is empty, as Git does
		} else if err == nil {
			err = os.WriteFile(name, []byte(text), 0o600)
		}
		if err != nil {
			r.Fatal(err)
		}
	}
}

func runCheck(arguments string) (int, string) {
	var out strings.Builder
	return Main(strings.Fields("check "+arguments), strings.NewReader(""), &out, &out), out.String()
}

// outline gives the exit status, then each finding, effect and cluster that was not compared.
func outline(t *testing.T, arguments string) string {
	t.Helper()
	status, text := runCheck(arguments + " -o json")
	var out struct {
		Findings   []report.Finding
		Effects    []report.Effect
		Uncompared []report.Uncompared
		Summary    report.Summary
	}
	if err := json.Unmarshal([]byte(text), &out); err != nil {
		t.Fatalf("check %s: %s", arguments, text)
	}
	parts := []string{fmt.Sprint(status)}
	for _, f := range out.Findings {
		parts = append(parts, f.Action+" "+f.Rule)
	}
	for _, e := range out.Effects {
		parts = append(parts, fmt.Sprintf("%s %d %s", e.Effect, e.Machines, e.Object))
	}
	for _, u := range out.Uncompared {
		parts = append(parts, "uncompared "+u.Cluster)
	}
	if *out.Summary.Old > 0 {
		parts = append(parts, fmt.Sprint(*out.Summary.Old, " old"))
	}
	return strings.Join(parts, ", ")
}

func example(t *testing.T, name string) string {
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func replaced(text string, oldNew ...string) string {
	return strings.NewReplacer(oldNew...).Replace(text)
}

// without drops the documents that hold the text.
func without(text, held string) string {
	var kept []string
	for document := range strings.SplitSeq(text, "---\n") {
		if !strings.Contains(document, held) {
			kept = append(kept, document)
		}
	}
	return strings.Join(kept, "---\n")
}

func TestBaseShowsWhatAChangeAddsAndDoes(t *testing.T) {
	shop, class := example(t, "../../examples/clusters/correct.yaml"), example(t, "../../test/e2e/testdata/class.yaml")
	shared, _, _ := strings.Cut(shop, "apiVersion: cluster.x-k8s.io/v1beta2")
	class = shared + class
	faulty := replaced(shop, "Standard_D4s_v5", "big")
	protected := replaced(shop, "  labels:\n    cni: calico", "  annotations: {capz-guard.dev/protect: 'true'}\n  labels:\n    cni: calico")
	const workers, namespace = "  replicas: 1\n  selector:", "{apiVersion: v1, kind: Namespace, metadata: {name: default}}\n---\n"
	many := replaced(shop, workers, "  replicas: 12\n  selector:")
	scaled := func(least, most string) string {
		const size = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-"
		return replaced(many, "  replicas: 12\n", "", "kind: MachineDeployment\nmetadata:\n",
			"kind: MachineDeployment\nmetadata:\n  annotations: {"+size+"min-size: '"+least+"', "+size+"max-size: '"+most+"'}\n")
	}
	deferred := func(annotation string) string {
		return replaced(class, "name: workers, replicas: 1", "name: workers, replicas: 2, metadata: {annotations: {topology.cluster.x-k8s.io/"+annotation+": ''}}")
	}
	upgraded := func(text string) string { return replaced(text, "version: v1.34.3", "version: v1.34.4") }
	command := []string{"    spec:\n      files:", "    spec:\n      preKubeadmCommands: [date]\n      files:"}
	for name, c := range map[string]struct{ before, after, flags, want string }{
		"nothing":            {shop, "# saved on Windows\r\n" + replaced(shop, "\n", "\r\n"), "", "0"},
		"an old fault":       {faulty, replaced(faulty, workers, "  replicas: 4\n  selector:"), "", "0, scale 3 MachineDeployment/shop-workers, 1 old"},
		"a renamed fault":    {faulty, replaced(faulty, "shop-workers", "w"), "", "1, deny vm-size-invalid, delete 1 MachineDeployment/shop-workers, create 1 MachineDeployment/w"},
		"a new cluster":      {"# empty", shop, "", "0, create 2 Cluster/shop"},
		"a deleted cluster":  {shop, "# empty", "", "0, delete 2 Cluster/shop"},
		"failing on that":    {shop, "# empty", "--fail-on warn,delete", "1, delete 2 Cluster/shop"},
		"its namespace":      {namespace + shop, shop, "", "0, delete 2 Cluster/shop"},
		"its AzureCluster":   {shop, without(shop, "subscriptionID:"), "", "1, deny dangling-ref, delete 2 AzureCluster/shop"},
		"an unused template": {shop + "---\n" + replaced(shop[strings.LastIndex(shop, "---\n")+4:], "name: shop-workers\n", "name: spare\n"), shop, "", "0"},
		"a used template":    {shop, without(shop, "Standard_D4s_v5"), "", "1, deny dangling-ref, warn template-in-use"},
		"a used identity":    {shop, without(shop, "tenantID"), "", "1, deny identity-ref-unresolved, warn credential-in-use"},
		"a used add-on":      {shop, without(shop, "tigera-operator"), "", "1, deny cni-label-unmatched"},
		"an immutable field": {shop, replaced(shop, "westeurope", "eastus"), "", "1, deny upstream-azure-cluster"},
		"an upgrade":         {shop, replaced(shop, "v1.34.3", "v1.35.0"), "", "0, roll 1 KubeadmControlPlane/shop, roll 1 MachineDeployment/shop-workers"},
		"an edit in place":   {shop, replaced(shop, command...), "", "0, warn edit-rolls-nothing"},
		"that with a roll":   {shop, replaced(shop, append(command, "      version: v1.34.3", "      version: v1.34.2")...), "", "0, roll 1 MachineDeployment/shop-workers"},
		"replicas left out":  {many, replaced(many, "  replicas: 12\n", ""), "", "0, scale 11 MachineDeployment/shop-workers"},
		"left to autoscale":  {many, scaled("2", "5"), "", "0, scale 7 MachineDeployment/shop-workers"},
		"within its bounds":  {many, scaled("2", "20"), "", "0"},
		"taken from it":      {scaled("15", "20"), many, "", "0, scale 3 MachineDeployment/shop-workers"},
		"rolled from none":   {scaled("0", "9"), replaced(scaled("0", "9"), "      version: v1.34.3", "      version: v1.34.2"), "", "0, roll 0 MachineDeployment/shop-workers"},
		"rolled from many":   {scaled("4", "9"), replaced(scaled("4", "9"), "      version: v1.34.3", "      version: v1.34.2"), "", "0, roll 4 MachineDeployment/shop-workers"},
		"a template file": {
			replaced(shop, "shop", "${NAME}"), replaced(shop, "shop", "${NAME}", "D4s", "D8s", "v1.34.3", "v1.35.0"), "", "0",
		},

		"protection":             {protected, without(protected, "protect"), "", "1, deny dangling-ref, deny cluster-protected, delete 2 Cluster/shop"},
		"lifted in one go":       {protected, without(shop, "subscriptionID:"), "", "1, deny dangling-ref, deny cluster-protected, delete 2 AzureCluster/shop"},
		"lifted":                 {protected, shop, "", "0"},
		"protected in namespace": {namespace + protected, protected, "", "1, deny cluster-protected, delete 2 Cluster/shop"},

		"a class's template":   {class, replaced(class, "        nodeRegistration:\n          kubeletExtraArgs:", "        nodeRegistration:\n          name: a\n          kubeletExtraArgs:"), "", "0, roll 1 Cluster/shop"},
		"a class's group":      {class, replaced(class, "name: workers, replicas: 1", "name: other, replicas: 2"), "", "0, delete 1 Cluster/shop, create 2 Cluster/shop"},
		"a class's variable":   {class, replaced(class, "value: 9e1f", "value: 0e1f"), "", "1, deny upstream-azure-cluster"},
		"a default spelt out":  {class, replaced(class, command[0], "    spec:\n      format: cloud-config\n      preKubeadmCommands: []\n      files:"), "", "0"},
		"a deferred upgrade":   {deferred("defer-upgrade"), upgraded(deferred("defer-upgrade")), "", "0, roll 1 Cluster/shop"},
		"a held one":           {deferred("hold-upgrade-sequence"), upgraded(deferred("hold-upgrade-sequence")), "", "0, roll 1 Cluster/shop"},
		"that let go":          {deferred("defer-upgrade"), deferred("other"), "", "0, roll 2 Cluster/shop"},
		"a class that is away": {without(class, "kind: ClusterClass"), replaced(without(class, "kind: ClusterClass"), "value: 9e1f", "value: 0e1f"), "", "0, uncompared shop, 1 old"},

		"broken now":    {shop, replaced(shop, "  clusterNetwork:", "\tclusterNetwork:"), "", "2, warn dangling-ref, uncompared shop"},
		"broken before": {replaced(shop, "  clusterNetwork:", "\tclusterNetwork:"), shop, "", "0, uncompared shop"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			repository{t}.write(map[string]string{"before/a.yaml": c.before, "after/a.yaml": c.after})
			if got := outline(t, "after --base before "+c.flags); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestBaseTakesNoExceptionOfAnOldFindingForIdle(t *testing.T) {
	newRepository(t, map[string]string{"a.yaml": example(t, "../../examples/clusters/correct.yaml"), "capz-guard.yaml": `apiVersion: capz-guard.dev/v1
kind: Settings
exceptions: [{rule: vm-size-invalid, reason: a size in preview}]
`})
	const idle = "matches no finding"
	if _, text := runCheck("."); !strings.Contains(text, idle) {
		t.Errorf("a whole run does not tell of the exception: %s", text)
	}
	if _, text := runCheck(". --base HEAD"); strings.Contains(text, idle) {
		t.Errorf("a comparison cannot know that: %s", text)
	}
}

func TestBaseReadsARevisionAndChangesNothing(t *testing.T) {
	shop := example(t, "../../examples/clusters/correct.yaml")
	r := newRepository(t, map[string]string{
		"base/shop.yaml": shop, "base/kustomization.yaml": "resources: [shop.yaml]", "prod/kustomization.yaml": "{namespace: prod, resources: [../link]}",
		"broken.yaml": "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\n\tx: 1\n",
	})
	if err := os.Symlink("base", "link"); err != nil {
		t.Fatal(err)
	}
	r.commit()
	want := func(arguments, outcome string) {
		t.Helper()
		if got := outline(t, arguments); got != outcome {
			t.Errorf("check %s: %s, want %s", arguments, got, outcome)
		}
	}
	r.write(map[string]string{"base/shop.yaml": "", "base/moved.yaml": shop, "base/kustomization.yaml": "resources: [moved.yaml]"})
	state := r.git("status", "--porcelain")
	want(". --base HEAD", "0")
	if r.git("status", "--porcelain") != state {
		t.Error("the work tree or the index has changed")
	}

	r.write(map[string]string{"base/kustomization.yaml": "resources: [gone.yaml]"})
	want("prod --base HEAD", "2, uncompared shop")
	r.write(map[string]string{"prod/kustomization.yaml": "resources: [https://example.com/shop.git]"})
	want("prod --base HEAD --fail-on delete", "1, uncompared shop")
	if err := os.RemoveAll("prod"); err != nil {
		t.Fatal(err)
	}
	want("prod --base main", "0, delete 2 Cluster/shop")

	r.git("checkout", "--quiet", "--force", "-b", "topic")
	r.git("checkout", "--quiet", "main")
	r.write(map[string]string{"base/shop.yaml": replaced(shop, "replicas: 1", "replicas: 3")})
	r.commit()
	r.git("checkout", "--quiet", "topic")
	t.Chdir("prod")
	want(". --base main...", "0")
	if _, text := runCheck(". --base main"); !strings.HasSuffix(text, "\nprod/shop: scale 4 machines\n") {
		t.Errorf("the text does not end with the cluster:\n%s", text)
	}
}

func TestBaseSaysHowToGetARevision(t *testing.T) {
	origin := newRepository(t, map[string]string{"a.yaml": checkedCluster})
	origin.git("branch", "other")
	origin.commit()
	origin.git("clone", "--quiet", "--depth=1", "--no-local", ".", "clone")
	t.Chdir("clone")
	for base, command := range map[string]string{"HEAD~1": "fetch --unshallow", "origin/other": "fetch origin other:refs/remotes/origin/other"} {
		if status, text := runCheck(". --base " + base); status != 2 || !strings.Contains(text, "`git "+command+"`") {
			t.Fatalf("--base %s: status %d: %s", base, status, text)
		}
		defer func() {
			origin.git(strings.Fields(command)...)
			if status, text := runCheck(". --template --base " + base); status != 0 {
				t.Errorf("after git %s: %s", command, text)
			}
		}()
	}
	for arguments, want := range map[string]string{
		". --base=--help": "no revision", "- --base HEAD": "no earlier version", ". --base=": "is empty", ". --fail-on delete": "needs --base", ". --base HEAD --live": "none of the others",
	} {
		if status, text := runCheck(arguments); status != 2 || !strings.Contains(text, want) {
			t.Errorf("check %s: status %d: %s", arguments, status, text)
		}
	}
}

func TestActionComparesAPullRequestWithItsMergeBase(t *testing.T) {
	var action struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	if err := yaml.Unmarshal([]byte(example(t, "../../action.yml")), &action); err != nil {
		t.Fatal(err)
	}
	origin := newRepository(t, map[string]string{"capz-guard": "#!/bin/sh\necho \"$@\"\n"})
	fork := origin.git("rev-parse", "HEAD")
	origin.git("branch", "topic")
	origin.commit()
	origin.git("checkout", "--quiet", "topic")
	origin.write(map[string]string{"a.yaml": "a: 1"})
	origin.commit()
	origin.git("clone", "--quiet", "--depth=1", "--no-local", ".", "clone")
	if err := os.Chmod("capz-guard", 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir("clone")
	bash := exec.CommandContext(t.Context(), "bash", "-c", action.Runs.Steps[len(action.Runs.Steps)-1].Run)
	bash.Env = append(os.Environ(), strings.Fields(`INPUT_PATHS=. INPUT_WITH= INPUT_SETTINGS= INPUT_POLICY= INPUT_VARS= INPUT_COMPLETE=false INPUT_BASE=
		INPUT_TEMPLATE=false INPUT_FAIL_ON=delete INPUT_FORMAT=github INPUT_OUTPUT_FILE= RUNNER_TEMP=.. GITHUB_BASE_REF=main GITHUB_STEP_SUMMARY=summary`)...)
	log, err := bash.CombinedOutput()
	if err != nil || !strings.Contains(string(log), "--fail-on=delete") || !strings.Contains(string(log), "--base=refs/remotes/origin/main...") {
		t.Errorf("%v: %s", err, log)
	}
	if got := origin.git("merge-base", "origin/main", "HEAD"); got != fork || !strings.Contains(example(t, "summary"), "--output=markdown") {
		t.Errorf("the merge base is %s, want %s, or there is no summary", got, fork)
	}
}
