package e2e

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/internal/live"
	"github.com/capz-guard/capz-guard/test/cluster"
	"github.com/capz-guard/capz-guard/webhooks"
)

// startCache returns a synced cache that reads under capz-guard's service account.
func startCache(t *testing.T, secrets bool) *live.Cache {
	t.Helper()
	kubeconfig := value(mgmt.ServiceAccountKubeconfig(cluster.GuardNamespace, "capz-guard"))
	cache := value(live.NewCache(value(clientcmd.BuildConfigFromFlags("", kubeconfig)), secrets))
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { _ = cache.Start(t.Context()) }) // a failure shows as never being ready
	cluster.Eventually(t, "the cache to sync", func() error { return cache.Ready(nil) })
	return cache
}

func routes(o webhooks.Options) http.Handler {
	validate, mutate := webhooks.New(o)
	mux := http.NewServeMux()
	mux.Handle("/validate", validate)
	mux.Handle("/mutate", mutate)
	return mux
}

// serveInProcess has the API server call a handler in place of capz-guard until the test ends, so that the
// test can look into its cache, or give it a fake Azure. The test must not be parallel.
func serveInProcess(t *testing.T, handler http.Handler) {
	t.Helper()
	other := value(mgmt.NewGuard(cluster.GuardOptions{}))
	pair := value(tls.LoadX509KeyPair(filepath.Join(mgmt.CertDir, "tls.crt"), filepath.Join(mgmt.CertDir, "tls.key")))
	called := map[string]*atomic.Bool{"/validate": {}, "/mutate": {}}
	server := &httptest.Server{
		Listener: value(net.Listen("tcp", other.WebhookAddress)),
		TLS:      &tls.Config{Certificates: []tls.Certificate{pair}},
		Config: &http.Server{ErrorLog: log.New(io.Discard, "", 0), Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			called[r.URL.Path].Store(true)
			handler.ServeHTTP(w, r)
		})},
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	t.Cleanup(func() { must(t, guard.Register()) })
	must(t, other.Register())
	probe := correct(t).only("AzureClusterIdentity")[0]
	cluster.Eventually(t, "the API server to call both webhooks", func() error {
		_, err := mgmt.In(t, "default").Create(probe, client.DryRunAll)
		if called["/validate"].Load() && called["/mutate"].Load() {
			return nil
		}
		return errors.Join(errors.New("it does not"), err)
	})
}
