package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDiagnoseADump(t *testing.T) {
	dump, err := filepath.Abs("../../causes/cni-not-ready/bad.yaml")
	if err != nil {
		t.Fatal(err)
	}
	healthy, manifests := filepath.Join(dump, "../../../internal/diagnose/testdata/healthy.yaml"), filepath.Join(dump, "../../../examples/clusters/correct.yaml")
	house := filepath.Join(dump, "../../../examples/causes")
	t.Chdir(t.TempDir())
	if err := os.WriteFile("broken.yaml", []byte("kind: [\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	diagnose := func(status int, args string, want ...string) {
		t.Helper()
		runLine(t, status, strings.Fields("diagnose "+args), want...)
	}
	diagnose(1, "--from "+dump+" --save saved.yaml", "[FAIL] cni", "Machine/shop-0  [cni-not-ready]")
	diagnose(1, "shop --from saved.yaml -o json", `"verdict": "stuck"`, `"rule": "cni-not-ready"`)
	diagnose(0, "--from "+dump+" --now 2026-03-02T11:12:00Z", "default/shop: waiting", "has waited 2m for a CNI (limit 10m)")
	diagnose(0, "--from "+healthy, "default/shop: healthy", "the dump's latest timestamp")
	runLine(t, 0, strings.Fields("policy build "+house+" -o house.tar.gz"), "3 passed, 0 failed")
	diagnose(1, "--from "+house+"/firewall-closed/bad.yaml --policy house.tar.gz", "[firewall-closed]", "explains: node-not-joined")
	runLine(t, 0, strings.Fields("explain firewall-closed --policy "+house), "Stage: workers")

	diagnose(2, "--from "+dump+" --from broken.yaml", "[cni-not-ready]", "error: broken.yaml:")
	diagnose(2, "shp --from "+dump, `found no Cluster "shp"`, `did you mean "shop"`)
	diagnose(2, "--from "+manifests, "they are manifests")
	diagnose(2, "--from "+dump+" --now noon", "--now takes a time")
	diagnose(2, "--from "+dump+" --logs none.log", "none.log")
	diagnose(2, "--from saved.yaml --save saved.yaml", "would be overwritten")
	diagnose(2, "--from - --logs -", "only once")
}
