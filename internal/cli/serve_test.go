package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/capz-guard/capz-guard/test/cluster"
)

func TestServeFromFilesThenDrain(t *testing.T) {
	dir := t.TempDir()
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	hooks, errHooks := net.Listen("tcp", "127.0.0.1:0")
	probes, errProbes := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(err, errHooks, errProbes); err != nil {
		t.Fatal(err)
	}
	const addon = "apiVersion: addons.cluster.x-k8s.io/v1alpha1\nkind: HelmChartProxy\nmetadata: {name: a}\n" +
		"spec: {chartName: cilium, clusterSelector: {matchLabels: {tier: web}}}"
	for name, content := range map[string][]byte{"tls.crt": chain, "tls.key": key, "addon.yaml": []byte(addon)} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	if err := errors.Join(err, hooks.Close(), probes.Close()); err != nil {
		t.Fatal(err)
	}

	metrics.Registry = prometheus.NewRegistry() // a process serves once, and a test may run again
	cmd := newServeCommand()
	cmd.SetErr(io.Discard)
	cmd.SetArgs([]string{
		"--with", dir, "--cert-dir", dir, "--shutdown-delay=3s", "--metrics-bind-address=0",
		"--webhook-bind-address", hooks.Addr().String(), "--health-probe-bind-address", probes.Addr().String(),
	})
	ctx, terminate := context.WithCancel(t.Context())
	defer terminate()
	ended := make(chan error, 1)
	go func() { ended <- cmd.ExecuteContext(ctx) }()
	awaitReadiness := func(want bool) {
		cluster.Eventually(t, "/readyz to change", func() error {
			if len(ended) > 0 {
				t.Fatalf("serve has ended: %v", <-ended)
			}
			if _, err := cluster.Get("http://" + probes.Addr().String() + "/readyz"); (err == nil) != want {
				return errors.Join(errors.New("not yet"), err)
			}
			return nil
		})
	}

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(chain)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	review := func(tier string) (missesCNI, closed bool) {
		response, err := client.Post("https://"+hooks.Addr().String()+"/validate", "application/json", strings.NewReader(fmt.Sprintf(
			`{"request": {"uid": "1", "operation": "CREATE", "object": {"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster",
			"metadata": {"name": "shop", "labels": {"tier": %q}}, "spec": {"infrastructureRef": {"kind": "AzureCluster", "name": "shop"},
			"controlPlaneRef": {"kind": "KubeadmControlPlane", "name": "shop"}}}}}`, tier)))
		if err != nil {
			t.Fatal(err)
		}
		answer, err := io.ReadAll(response.Body)
		if err := errors.Join(err, response.Body.Close()); err != nil || response.StatusCode != http.StatusOK {
			t.Fatal(response.Status, err)
		}
		return strings.Contains(string(answer), "[cni-missing]"), response.Close
	}

	awaitReadiness(true)
	if missesCNI, closed := review("web"); missesCNI || closed {
		t.Errorf("with the add-on in the files: cni-missing %v, connection closed %v", missesCNI, closed)
	}
	terminate()
	awaitReadiness(false)
	if missesCNI, closed := review("db"); !missesCNI || !closed {
		t.Errorf("without an add-on, while draining: cni-missing %v, connection closed %v", missesCNI, closed)
	}
	if err := <-ended; err != nil {
		t.Errorf("the shutdown failed: %v", err)
	}
}
