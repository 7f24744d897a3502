package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/internal/report"
)

// inExamples moves to a new folder that has a copy of the example rules, and some more files.
func inExamples(t *testing.T, files ...string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(files[i], []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func exampleSettings() (flags string) {
	files, _ := filepath.Glob("policies/*/settings.yaml")
	return " --settings " + strings.Join(files, " --settings ")
}

func TestBundleGivesTheVerdictsOfItsFolder(t *testing.T) {
	inExamples(t)
	line := strings.Fields
	runLine(t, 0, line("policy build policies -o house.tar.gz"), " 0 failed")
	for _, id := range []string{"approved-repositories", "vnet-overlap", "corporate-ca"} {
		command := "check policies/" + id + "/bad.yaml policies/" + id + "/good.yaml" + exampleSettings() + " --policy "
		fromFolder := runLine(t, 1, line(command+"policies"))
		if fromBundle := runLine(t, 1, line(command+"house.tar.gz")); fromBundle != fromFolder {
			t.Errorf("the folder gives\n%s\nand the bundle\n%s", fromFolder, fromBundle)
		}
		for finding := range strings.Lines(fromFolder) {
			if strings.Contains(finding, "good.yaml") && strings.Contains(finding, "["+id+"]") || !strings.Contains(fromFolder, "["+id+"]") {
				t.Fatalf("%s does not tell its examples apart:\n%s", id, fromFolder)
			}
		}
	}
	runLine(t, 2, line("check clusters/correct.yaml --policy house.tar.gz"), "house.tar.gz/corporate-ca/rule.rego: the param command is required")
	runLine(t, 0, line("explain corporate-ca --policy house.tar.gz"), "(string, required)")

	built, _ := os.ReadFile("house.tar.gz")
	if err := os.WriteFile("house.tar.gz", built[:len(built)-1], 0o600); err != nil {
		t.Fatal(err)
	}
	runLine(t, 2, line("check clusters/correct.yaml --policy house.tar.gz"), "house.tar.gz cannot be read as a bundle")

	replaceIn(t, "policies/corporate-ca/good.yaml", "install-ca", "other")
	runLine(t, 1, line("policy build policies/corporate-ca -o failed.tar.gz"), "keeps corporate-ca", "nothing was written")
	if _, err := os.Stat("failed.tar.gz"); err == nil {
		t.Error("a bundle was written though a test failed")
	}
}

func TestFixAppendsOnceAndMakesNoListItemOfAFill(t *testing.T) {
	const atPosition = "# METADATA\n# title: T\n# custom: {kinds: [KubeadmControlPlane]}\npackage rules.custom.first\n" +
		`findings contains {"message": "m", "fill": [{"path": ["spec", "kubeadmConfigSpec", "bootCommands", 0], "value": "x"}]}`
	inExamples(t, "first.rego", atPosition)
	read := func(name string) string { text, _ := os.ReadFile(name); return string(text) }
	const rule = " --policy policies/corporate-ca --settings policies/corporate-ca/settings.yaml "
	runLine(t, 0, strings.Fields("check --admission clusters/correct.yaml"+rule))
	for range 2 {
		runLine(t, 0, strings.Fields("fix --write"+rule+"clusters/correct.yaml"))
		Main(strings.Fields("fix --write"+rule+"policies/corporate-ca/bad.yaml"), nil, &strings.Builder{}, &strings.Builder{})
	}
	if got := read("policies/corporate-ca/bad.yaml"); !strings.HasSuffix(got, "      - swapoff -a\n      - /opt/corp/install-ca.sh\n") {
		t.Errorf("a list became\n%s", got)
	}
	before := read("clusters/correct.yaml")
	if strings.Count(before, "- /opt/corp/install-ca.sh") != 2 {
		t.Errorf("two bootstraps without a list became\n%s", before)
	}
	for _, command := range []string{"fix --write", "check --admission"} {
		runLine(t, 2, strings.Fields(command+" --policy first.rego clusters/correct.yaml"), "cannot fill spec.kubeadmConfigSpec.bootCommands[0]")
	}
	if read("clusters/correct.yaml") != before {
		t.Error("a fill at a list position has changed the file")
	}
}

func TestEachTeamsExceptionsAreReported(t *testing.T) {
	inExamples(t, "platform.yaml", "exceptionHelp: Open a ticket.\nrules: {approved-repositories: {params: {repositories: []}}}\n",
		"team.yaml", `rules: {approved-repositories: {link: "https://wiki.example.com/ours"}}
exceptions:
- {rule: approved-repositories, name: calico, reason: until the mirror has it}
- {rule: approved-repositories, reason: r, expires: 2001-01-01}
- {rule: approved-repositories, reason: r, kind: HelmChartProxi}
- {rule: approved-repositories, reason: r, name: gone}
`, "wrong.yaml", "\nrules: {approved-repositories: {params: {repositorys: []}}}")
	const command = "check clusters/correct.yaml --policy policies/approved-repositories --settings platform.yaml --settings team.yaml"
	runLine(t, 1, strings.Fields(command), "see: https://wiki.example.com/ours", "help: Its exception ran out on 2001-01-01. Open a ticket.",
		"team.yaml:4: the exception for approved-repositories ran out on 2001-01-01", `team.yaml:5: the exception for approved-repositories names the kind`,
		"team.yaml:6: the exception for approved-repositories matches no finding", "1 denial, 0 warnings, 1 suppressed")
	runLine(t, 2, strings.Fields(command+" --settings wrong.yaml"), "wrong.yaml:2: rules.approved-repositories.params.repositorys")

	var got struct {
		Findings   []report.Finding
		Suppressed []report.Suppressed
		Notes      []report.Message
		Runs       []struct {
			Results []struct {
				Suppressions []struct{ Kind, Justification string }
			}
		}
	}
	for _, format := range []string{"json", "sarif"} {
		if err := json.Unmarshal([]byte(runLine(t, 1, strings.Fields(command+" -o "+format))), &got); err != nil {
			t.Fatal(err)
		}
	}
	want := report.Message{File: "team.yaml", Line: 3, Message: "until the mirror has it"}
	if len(got.Findings) != 1 || len(got.Notes) != 3 || len(got.Suppressed) != 1 || got.Suppressed[0].Line != 22 || got.Suppressed[0].Exceptions[0] != want {
		t.Errorf("%+v", got)
	}
	if results := got.Runs[0].Results; len(results) != 2 || len(results[0].Suppressions) != 0 || results[1].Suppressions[0].Justification != want.Message {
		t.Errorf("%+v", results)
	}
}
