// Package install tests the shipped manifests, and capz-guard's life in a cluster once they are applied.
package install

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/cluster"
)

const (
	validating = "validatingwebhookconfiguration/capz-guard-validating"
	mutating   = "mutatingwebhookconfiguration/aaa-capz-guard-mutating"
)

// mgmt is shared by the tests, which run one at a time and each install capz-guard afresh.
var mgmt *cluster.Cluster

func TestMain(m *testing.M) {
	var err error
	if mgmt, err = cluster.Start(cluster.Options{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := m.Run()
	if status != 0 {
		fmt.Fprintln(os.Stderr, mgmt.KeepLogs())
	}
	if err := mgmt.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tool runs a program that CI has and a developer may lack.
func tool(t *testing.T, program string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
		t.Skipf("%s is not installed", program)
	}
	result := mgmt.Run("", program, args...)
	if result.Err != nil {
		t.Fatalf("%v\n%s", result.Err, result.Stdout)
	}
	return result.Stdout
}

// service stands in for kube-proxy: it spreads new connections over the ready replicas, and leaves open ones alone.
type service struct {
	t      *testing.T
	system *cluster.Namespace
	port   int

	mu    sync.Mutex
	ready []*cluster.Guard
	turn  int
}

// install applies config/default.
func install(t *testing.T) *service {
	t.Helper()
	return installManifest(t, tool(t, mgmt.KubectlPath(), "kustomize", "../../config/default"))
}

// installManifest applies what kustomize or Helm has rendered. With no kubelet its pods never run, so the Service is
// made to lead to loopback. The API server still checks the certificate against the Service's name.
func installManifest(t *testing.T, manifest string) *service {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	s := &service{t: t, system: mgmt.In(t, cluster.GuardNamespace), port: listener.Addr().(*net.TCPAddr).Port}
	t.Cleanup(func() {
		must(t, listener.Close())
		s.system.MustKubectl("delete", "--ignore-not-found", validating, mutating, "service/capz-guard", "secret/capz-guard-tls", "lease/capz-guard")
		s.system.MustKubectl("delete", "configmaps", "--all")
	})
	s.apply(manifest)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.forward(conn)
		}
	}()
	return s
}

// apply installs or upgrades.
func (s *service) apply(manifest string) {
	s.t.Helper()
	if !strings.Contains(manifest, "\nkind: Namespace\n") { // as Helm's --create-namespace does
		manifest = "{apiVersion: v1, kind: Namespace, metadata: {name: " + cluster.GuardNamespace + "}}\n---\n" + manifest
	}
	objects, err := cluster.Decode(manifest)
	must(s.t, err)
	var redirected []byte
	for _, o := range objects {
		if o.GetKind() == "Service" {
			must(s.t, unstructured.SetNestedField(o.Object, "ExternalName", "spec", "type"))
			must(s.t, unstructured.SetNestedField(o.Object, "127.0.0.1", "spec", "externalName"))
		}
		webhooks, _ := o.Object["webhooks"].([]any)
		for _, webhook := range webhooks {
			must(s.t, unstructured.SetNestedField(webhook.(map[string]any), int64(s.port), "clientConfig", "service", "port"))
		}
		text, err := o.MarshalJSON()
		must(s.t, err)
		redirected = append(redirected, text...)
	}
	if result := s.system.MustApply(string(redirected)); len(result.Warnings) > 0 {
		s.t.Errorf("the API server, which checks the restricted pod security level, warned: %q", result.Warnings)
	}
}

// blankBundles removes the caBundle of each configuration's first and last webhook.
func (s *service) blankBundles() {
	s.t.Helper()
	s.system.MustKubectl("patch", validating, mutating, "--type=json", "--patch",
		`[{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}, {"op": "remove", "path": "/webhooks/2/clientConfig/caBundle"}]`)
}

func (s *service) forward(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	replica := s.next()
	if replica == nil {
		return
	}
	server, err := net.Dial("tcp", replica.WebhookAddress)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, conn)
		_ = server.Close()
	}()
	_, _ = io.Copy(conn, server)
}

func (s *service) next() *cluster.Guard {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.ready) == 0 {
		return nil
	}
	s.turn++
	return s.ready[s.turn%len(s.ready)]
}

// start starts n replicas at the same moment, and sends them traffic once they are ready.
func (s *service) start(n int, args ...string) []*cluster.Guard {
	s.t.Helper()
	var replicas []*cluster.Guard
	var starts []func() error
	for range n {
		replica := s.newReplica("", args...)
		replicas, starts = append(replicas, replica), append(starts, func() error { return s.run(replica) })
	}
	must(s.t, cluster.Together(starts...))
	return replicas
}

func (s *service) newReplica(settings string, args ...string) *cluster.Guard {
	s.t.Helper()
	replica, err := mgmt.NewGuard(cluster.GuardOptions{Settings: settings, OwnCertificate: true, Args: append([]string{"--shutdown-delay=2s"}, args...)})
	must(s.t, err)
	s.t.Cleanup(func() {
		if replica.Process != nil {
			replica.Kill()
			wantNothingForbidden(s.t, replica)
		}
	})
	return replica
}

// run starts a replica, and returns once it is ready and gets traffic.
func (s *service) run(replica *cluster.Guard) error {
	if err := replica.Start(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ready = append(s.ready, replica)
	return nil
}

// stop ends a replica as the kubelet does: the signal first, and the Service follows.
func (s *service) stop(replica *cluster.Guard) {
	s.t.Helper()
	must(s.t, replica.Signal(syscall.SIGTERM))
	time.Sleep(200 * time.Millisecond)
	s.mu.Lock()
	s.ready = slices.DeleteFunc(s.ready, func(g *cluster.Guard) bool { return g == replica })
	s.mu.Unlock()
	if status := replica.Wait(); status != 0 {
		s.t.Errorf("the replica ended with status %d", status)
	}
}

// wantNothingForbidden shows that the shipped RBAC is enough. An API server that
// is starting refuses everyone, so the test that restarts it is left out.
func wantNothingForbidden(t *testing.T, replica *cluster.Guard) {
	t.Helper()
	for line := range strings.Lines(replica.Log()) {
		if strings.Contains(line, "is forbidden") && !strings.Contains(t.Name(), "APIServerRestart") {
			t.Errorf("the shipped RBAC is not enough: %s", line)
			return
		}
	}
}

// example returns the objects of a file in examples/clusters, or those of some kinds.
func example(t *testing.T, file string, kinds ...string) []*cluster.Object {
	t.Helper()
	manifest, err := os.ReadFile("../../examples/clusters/" + file)
	must(t, err)
	objects, err := cluster.Decode(string(manifest))
	must(t, err)
	return slices.DeleteFunc(objects, func(o *cluster.Object) bool { return len(kinds) > 0 && !slices.Contains(kinds, o.GetKind()) })
}

// guarded returns a check that a correct object is accepted and a faulty one refused by capz-guard itself.
func guarded(t *testing.T) func() error {
	t.Helper()
	ns := mgmt.Namespace(t)
	good, bad := example(t, "correct.yaml", "AzureCluster")[0], example(t, "no-subscription.yaml", "AzureCluster")[0]
	return func() error {
		if _, err := ns.Create(good, client.DryRunAll); err != nil {
			return fmt.Errorf("a correct object was refused: %w", err)
		}
		if _, err := ns.Create(bad); err == nil || !strings.Contains(err.Error(), "[subscription-id-missing]") {
			return errors.Join(errors.New("a faulty object was not denied"), err)
		}
		return nil
	}
}
