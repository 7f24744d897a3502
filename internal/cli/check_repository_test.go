package cli

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestCheckARepository(t *testing.T) {
	faulty := []byte(strings.Replace(checkedCluster, "${SUBSCRIPTION}", "", 1))
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", fstest.MapFS{
		"capz-guard.yaml": {Data: []byte("exclude: [old]")}, "old/shop.yaml": {Data: faulty}, "new/shop.yaml": {Data: faulty},
		"chart/Chart.yaml":       {Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0}")},
		"chart/templates/a.yaml": {Data: []byte(strings.Replace(checkedCluster, "${SUBSCRIPTION}", "{{ .Values.id }}", 1))},
		".values.yaml":           {Data: []byte("id: none")},
		".selector.yaml":         {Data: []byte("namespaces: [{selector: {matchLabels: {env: prod}}, mode: warn}]")},
		".namespace.yaml":        {Data: []byte("{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {env: prod}}}")},
	}); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args        string
		status      int
		want, avoid string
	}{
		{".", 1, "used the settings in capz-guard.yaml", "old/"},
		{". --exclude new/**", 0, "warn  AzureCluster/shop  [subscription-id-missing]", "new/"},
		{"old/shop.yaml", 1, "old/shop.yaml:8:3  deny", "error"},
		{". --exclude [", 2, "is no glob", "object"},
		{"chart --values .values.yaml", 1, ".values.yaml:1:1  deny  AzureCluster/shop  [subscription-id-malformed]", "default values"},
		{"new --values .values.yaml", 2, "--values is for a chart", "default values"},
		{"new --settings .selector.yaml", 2, `"default" is not among the files: add that Namespace`, "used the settings"},
		{"new --settings .selector.yaml --with .namespace.yaml", 0, "warn  AzureCluster/shop  [subscription-id-missing]", "error"},
		{"-", 2, "standard input is empty", "deny"},
	} {
		var out strings.Builder
		status := Main(strings.Fields("check "+c.args), strings.NewReader(""), &out, &out)
		if status != c.status || !strings.Contains(out.String(), c.want) || strings.Contains(out.String(), c.avoid) {
			t.Errorf("check %s: status %d, want %d with %q and without %q:\n%s", c.args, status, c.status, c.want, c.avoid, &out)
		}
	}
}
