package report

import (
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"sigs.k8s.io/yaml"
)

func sarifRun(t *testing.T, r *Report) *sarif.Run {
	t.Helper()
	log, err := sarif.FromString(written(t, r, Options{Format: "sarif"}))
	if err != nil {
		t.Fatal(err)
	}
	return log.Runs[0]
}

func TestGitHubLogNamesAStoredObject(t *testing.T) {
	r := &Report{Findings: []Finding{{Rule: "r", Action: Deny, Object: Object{Kind: "Cluster", Namespace: "team", Name: "shop"}, Message: "m"}}}
	if got, want := written(t, r, Options{Format: "github"}), "::[r] team/Cluster/shop: m\n"; !strings.Contains(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSARIFRunFailsOnlyWhenNothingWasRead(t *testing.T) {
	broken := []Message{{File: "broken.yaml", Line: 3, Message: "invalid YAML"}}
	for objects, want := range map[int]bool{0: false, 1: true} {
		invocation := sarifRun(t, &Report{Objects: objects, Errors: broken}).Invocations[0]
		if *invocation.ExecutionSuccessful != want || len(invocation.ToolExecutionNotifications) != 1 {
			t.Errorf("with %d objects: successful %v, %d notifications", objects, *invocation.ExecutionSuccessful, len(invocation.ToolExecutionNotifications))
		}
	}
}

func TestEverySARIFResultHasAFile(t *testing.T) {
	for file, want := range map[string]string{
		"": "cluster/team/Cluster/shop", "<stdin>": "<stdin>", "a:b c#d.yaml": "./a:b c#d.yaml", "/work/shop.yaml": "/work/shop.yaml",
	} {
		f := Finding{Rule: "r", Action: Deny, Object: Object{Kind: "Cluster", Namespace: "team", Name: "shop"}, File: file, Message: "m"}
		location := sarifRun(t, &Report{Findings: []Finding{f}}).Results[0].Locations[0].PhysicalLocation
		if location == nil {
			t.Fatalf("%q has no physical location", file)
		}
		uri, err := url.Parse(*location.ArtifactLocation.URI)
		if err != nil || uri.Path != want || uri.Scheme != "" && uri.Scheme != "file" || *location.Region.StartLine != 1 {
			t.Errorf("%q is at %v (%v), want %s", file, uri, err, want)
		}
	}
}

// The action's script runs here with a program that prints its last --output, and exits as it is told.
func TestActionLogsWhyItFailedThoughOutputGoesToAFile(t *testing.T) {
	var action struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	folder := t.TempDir()
	const program = "#!/bin/sh\nfor a; do case $a in --output=*) format=$a;; esac; done\necho $format\nexit $STATUS\n"
	text, err := os.ReadFile("../../action.yml")
	if err := errors.Join(err, yaml.Unmarshal(text, &action), os.WriteFile(filepath.Join(folder, "capz-guard"), []byte(program), 0o700)); err != nil {
		t.Fatal(err)
	}
	for status, wantLog := range []string{"", "--output=text\n", "--output=text\n"} {
		bash := exec.CommandContext(t.Context(), "bash", "-c", action.Runs.Steps[len(action.Runs.Steps)-1].Run)
		bash.Dir, bash.Env = folder, strings.Fields(`INPUT_PATHS=. INPUT_WITH= INPUT_SETTINGS= INPUT_POLICY= INPUT_VARS= INPUT_BASE= INPUT_COMPLETE=false
			INPUT_TEMPLATE=false INPUT_FAIL_ON=deny INPUT_FORMAT=sarif INPUT_OUTPUT_FILE=out RUNNER_TEMP=. STATUS=`+strconv.Itoa(status))
		log, _ := bash.CombinedOutput()
		file, err := os.ReadFile(filepath.Join(folder, "out"))
		if got := bash.ProcessState.ExitCode(); err != nil || got != status || string(log) != wantLog || string(file) != "--output=sarif\n" {
			t.Errorf("status %d became %d, with the log %q and the file %q (%v)", status, got, log, file, err)
		}
	}
}
