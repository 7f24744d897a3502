// Package e2e tests capz-guard on one shared cluster, beside upstream's real managers and webhooks.
//
// A test takes a namespace of its own, and settings for it through configureRules. One that stops
// capz-guard, or changes the settings of all namespaces, calls t.Parallel only after it has undone that.
package e2e

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/capz-guard/capz-guard/test/cluster"
)

// copies is an entry of "namespaces" for every capz-guard here, since each test has a copy of one cluster, resource group and all.
const copies = `{names: ["*"], rules: {resource-group-shared: {action: "off"}}}`

// What TestMain starts for all tests.
var (
	mgmt  *cluster.Cluster
	guard *cluster.Guard

	// namespaceSettings are the entries of "namespaces" that tests have asked for so far.
	namespaceSettings struct {
		sync.Mutex
		entries []string
	}
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so by default more of them run at once than there are cores.
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if mgmt, err = cluster.Start(cluster.Options{Upstream: true}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, mgmt.Stop()) }()
	if guard, err = mgmt.StartGuard(cluster.GuardOptions{Settings: "namespaces: [" + copies + "]", Args: []string{"--audit=false"}}); err != nil {
		return err
	}
	if m.Run() != 0 {
		return errors.New("tests failed; " + mgmt.KeepLogs())
	}
	return nil
}

// configureRules puts the settings' "rules", in YAML flow style, in force for a namespace.
func configureRules(t *testing.T, ns *cluster.Namespace, rules string) {
	t.Helper()
	configure(t, "", fmt.Sprintf("{names: [%s], rules: %s}", ns.Name, rules))
}

// configure adds entries to "namespaces", and puts them in force with settings for all namespaces.
// The latter hold until the next call.
func configure(t *testing.T, global string, entries ...string) {
	t.Helper()
	namespaceSettings.Lock()
	defer namespaceSettings.Unlock()
	namespaceSettings.entries = append(namespaceSettings.entries, entries...)
	must(t, guard.Configure(global+"\nnamespaces: ["+strings.Join(append([]string{copies}, namespaceSettings.entries...), ",\n  ")+"]\n"))
}

// configureAll is for a test that is not parallel: the settings hold everywhere until it ends.
func configureAll(t *testing.T, global string) {
	t.Helper()
	t.Cleanup(func() { configure(t, "") })
	configure(t, global)
}

// replaceGuard has the API server call another capz-guard, with an entry of "namespaces", until the test ends.
func replaceGuard(t *testing.T, entry string, flags ...string) {
	t.Helper()
	other, err := mgmt.StartGuard(cluster.GuardOptions{Settings: "namespaces: [" + copies + ", " + entry + "]", Args: append(flags, "--audit=false")})
	t.Cleanup(func() { must(t, guard.Register()) })
	must(t, err)
	t.Cleanup(other.Kill)
}

// allowSecrets lets capz-guard's service account read Secrets until the test ends, as the overlay read-secrets does.
func allowSecrets(t *testing.T) {
	t.Helper()
	const role = "../../config/overlays/read-secrets/secrets-role.yaml"
	system := mgmt.In(t, cluster.GuardNamespace)
	system.MustKubectl("apply", "--filename", role)
	t.Cleanup(func() { system.MustKubectl("delete", "--filename", role) })
	cluster.Eventually(t, "the role to count", func() error {
		return system.Kubectl("auth", "can-i", "watch", "secrets", "--all-namespaces", "--as=system:serviceaccount:"+system.Name+":capz-guard").Err
	})
}
