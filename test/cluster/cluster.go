// Package cluster runs a real management cluster on loopback, for the tests and the demo.
//
// A cluster has etcd, kube-apiserver and upstream's CRDs. With Options.Upstream it also has
// kube-controller-manager and the CAPI and CAPZ managers. A test does this:
//
//	c := cluster.ForTest(t, cluster.Options{})
//	guard, err := c.StartGuard(cluster.GuardOptions{Settings: "mode: enforce"})
//	result := c.Namespace(t).Apply(manifest)
package cluster

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Options chooses what runs beside the API server.
type Options struct {
	// Upstream runs kube-controller-manager and upstream's managers, with their webhooks.
	// Without it nothing reconciles, and only CAPI's conversion code runs, in this process.
	Upstream bool
	// OnlyV1beta1 serves CAPI's kinds as v1beta1 alone, as older management clusters do.
	// It cannot be combined with Upstream.
	OnlyV1beta1 bool
	// NoCRDs leaves the API server with Kubernetes' own kinds, and halves its start.
	NoCRDs bool
	// Binary is the capz-guard to run. Empty means Cluster.Binary finds or builds one.
	Binary string
}

// Cluster is a running management cluster.
type Cluster struct {
	// Root is the repository's folder.
	Root string
	// Dir holds the cluster's data and logs. Stop removes it.
	Dir string
	// Kubeconfig is the path of an administrator's kubeconfig. Config and Client are the same user.
	Kubeconfig string
	Config     *rest.Config
	Client     client.Client
	// CertDir holds the tls.crt and tls.key that every webhook serves. CA verifies them.
	CertDir string
	CA      []byte
	// ControllerManager is whether kube-controller-manager runs, to collect garbage and namespaces.
	// It needs Options.Upstream, and a program that envtest's bundle lacks.
	ControllerManager bool

	assets     string
	plane      envtest.ControlPlane
	binary     func() (string, error)
	reap       func() error
	conversion *httptest.Server
	fence      *httptest.Server
	escaped    atomic.Pointer[string]
	guards     atomic.Int32
}

// ForTest starts a cluster that stops when the test ends. With -short it skips the test.
func ForTest(t testing.TB, o Options) *Cluster {
	t.Helper()
	if testing.Short() {
		t.Skip("needs an API server")
	}
	c, err := Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(c.KeepLogs())
		}
		if err := c.Stop(); err != nil {
			t.Error(err)
		}
	})
	return c
}

// Start starts a cluster. The caller stops it; if the caller dies first, so does the cluster.
func Start(o Options) (*Cluster, error) {
	if testing.Testing() && flag.Parsed() && testing.Short() {
		return nil, errors.New("a run with -short has no API server: skip the test, as cluster.ForTest does")
	}
	log.SetLogger(logr.Discard())
	root, err := output("", "go", "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Root: root}
	if c.Dir, err = os.MkdirTemp("", "capz-guard-cluster-"); err != nil {
		return nil, err
	}
	if c.reap, err = startReaper(c.Dir); err != nil {
		return nil, fmt.Errorf("starting the clean-up process: %w", err)
	}
	c.binary = sync.OnceValues(c.build)
	if o.Binary != "" {
		c.binary = func() (string, error) { return o.Binary, nil }
	}
	// Go programs send all but loopback traffic through their proxy, and this one refuses it.
	c.fence = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.escaped.Store(&r.Host)
		http.Error(w, "the test cluster has no network", http.StatusForbidden)
	}))
	if err := c.start(o); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the test cluster: %w", err), c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(o Options) (err error) {
	if c.assets, err = c.tools("kubernetes"); err != nil {
		return err
	}
	if o.NoCRDs {
		return Together(c.startControlPlane, c.writeCertificate)
	}
	var providers []*provider
	err = Together(c.startControlPlane, c.writeCertificate, func() (err error) {
		providers, err = c.readProviders()
		return err
	})
	if err != nil {
		return err
	}
	if o.Upstream {
		return c.startUpstream(providers)
	}
	return c.installBare(providers, o.OnlyV1beta1)
}

// Stop kills everything and removes Dir. It fails if any program tried to reach beyond loopback.
func (c *Cluster) Stop() error {
	err := c.reap()
	c.fence.Close()
	if c.conversion != nil {
		c.conversion.Close()
	}
	if host := c.escaped.Load(); host != nil {
		err = errors.Join(err, fmt.Errorf("a program of the test cluster tried to reach %s", *host))
	}
	return err
}

// Log returns what one of the cluster's programs wrote: kube-apiserver, capi or capz, for example.
func (c *Cluster) Log(program string) string { return readLog(filepath.Join(c.Dir, program+".log")) }

// KeepLogs copies the logs to a folder that outlives the cluster, and says where.
func (c *Cluster) KeepLogs() string {
	dir, err := os.MkdirTemp("", "capz-guard-logs-")
	logs, _ := filepath.Glob(filepath.Join(c.Dir, "*.log"))
	for _, file := range logs {
		if err == nil {
			err = os.Link(file, filepath.Join(dir, filepath.Base(file)))
		}
	}
	if err != nil {
		return "the logs could not be kept: " + err.Error()
	}
	return "the cluster's logs are in " + dir
}

// wrap returns a script that gives a program of envtest's a pid file and a log, as run does.
// It also trades memory for CPU, which is what a test run is short of.
func (c *Cluster) wrap(program string) (string, error) {
	quoted := "'" + strings.ReplaceAll(filepath.Join(c.assets, program), "'", `'\''`) + "'"
	script := fmt.Sprintf(`#!/bin/sh
[ "$1" = --help ] && exec %[1]s --help
export GOGC=300
echo $$ >"$0.pid" && exec %[1]s "$@" >>"$0.log" 2>&1
`, quoted)
	path := filepath.Join(c.Dir, program)
	return path, os.WriteFile(path, []byte(script), 0o700)
}

func (c *Cluster) startControlPlane() (err error) {
	etcd := &envtest.Etcd{DataDir: filepath.Join(c.Dir, "etcd-data"), StartTimeout: Patience}
	server := &envtest.APIServer{CertDir: c.Dir, StartTimeout: Patience}
	server.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("enable-priority-and-fairness", "false")
	if etcd.Path, err = c.wrap("etcd"); err != nil {
		return err
	}
	if server.Path, err = c.wrap("kube-apiserver"); err != nil {
		return err
	}
	c.plane = envtest.ControlPlane{Etcd: etcd, APIServer: server, KubectlPath: filepath.Join(c.assets, "kubectl")}
	if err := c.plane.Start(); err != nil {
		return fmt.Errorf("%w\n%s\n%s", err, tail(c.Log("etcd")), tail(c.Log("kube-apiserver")))
	}
	admin, err := c.plane.AddUser(envtest.User{Name: "admin", Groups: []string{"system:masters"}},
		&rest.Config{QPS: -1, WarningHandlerWithContext: warningCollector{}})
	if err != nil {
		return err
	}
	c.Config = admin.Config()
	if c.Client, err = client.New(c.Config, client.Options{}); err != nil {
		return err
	}
	kubeconfig, err := admin.KubeConfig()
	if err != nil {
		return err
	}
	c.Kubeconfig = filepath.Join(c.Dir, "kubeconfig")
	return os.WriteFile(c.Kubeconfig, kubeconfig, 0o600)
}

// RestartAPIServer kills kube-apiserver, calls whileDown if it is not nil, and starts the server
// again on the same address and data.
func (c *Cluster) RestartAPIServer(whileDown func()) error {
	server := c.plane.APIServer
	pid, err := strconv.Atoi(strings.TrimSpace(readLog(server.Path + ".pid")))
	if err != nil {
		return fmt.Errorf("reading the API server's pid: %w", err)
	}
	if err := errors.Join(syscall.Kill(pid, syscall.SIGKILL), os.Remove(server.Path+".pid")); err != nil {
		return fmt.Errorf("killing the API server: %w", err)
	}
	if err := Poll(server.Stop); err != nil { // fails until envtest has seen the process end
		return err
	}
	if whileDown != nil {
		whileDown()
	}
	server.Args = nil // envtest left the last run's arguments here
	if err := server.Start(); err != nil {
		return fmt.Errorf("%w\n%s", err, tail(c.Log("kube-apiserver")))
	}
	return Poll(func() error { return c.Kubectl("", "get", "--raw", "/readyz").Err })
}

func (c *Cluster) writeCertificate() error {
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	c.CA, c.CertDir = chain, filepath.Join(c.Dir, "webhook-certs")
	return errors.Join(os.Mkdir(c.CertDir, 0o700),
		os.WriteFile(filepath.Join(c.CertDir, "tls.crt"), chain, 0o600),
		os.WriteFile(filepath.Join(c.CertDir, "tls.key"), key, 0o600))
}

// Together runs steps at the same time and returns all their errors.
func Together(steps ...func() error) error {
	return each(steps, func(step func() error) error { return step() })
}

func each[T any](items []T, do func(T) error) error {
	errs := make([]error, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() { errs[i] = do(item) })
	}
	group.Wait()
	return errors.Join(errs...)
}
