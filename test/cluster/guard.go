package cluster

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// GuardNamespace is where config/ installs capz-guard.
const GuardNamespace = "capz-guard-system"

// GuardOptions says how to run capz-guard serve.
type GuardOptions struct {
	// Settings is the settings file. Its apiVersion and kind may be left out.
	Settings string
	// Args are further flags.
	Args []string
	// OwnCertificate has capz-guard issue its certificate and publish its CA, as it does when
	// installed. Otherwise it serves the one in Cluster.CertDir.
	OwnCertificate bool
}

// Guard is one replica of capz-guard serve, under the service account that config/ ships.
type Guard struct {
	// Process is the latest run. It is nil before Start.
	*Process
	// The addresses, as host:port, stay the same from run to run.
	WebhookAddress, MetricsAddress, ProbeAddress string
	// SettingsFile is the path of the file that it watches.
	SettingsFile string

	cluster  *Cluster
	name     string
	args     []string
	webhooks []*Object
}

// StartGuard is NewGuard, Register and Start.
func (c *Cluster) StartGuard(o GuardOptions) (*Guard, error) {
	g, err := c.NewGuard(o)
	if err != nil {
		return nil, err
	}
	// Its own certificate is published in webhook configurations that must exist by then.
	if err := c.apply(g.webhooks...); err != nil {
		return nil, err
	}
	if err := g.Start(); err != nil {
		return nil, err
	}
	return g, g.Register()
}

// NewGuard installs capz-guard's namespace and RBAC, and prepares a replica without starting it.
func (c *Cluster) NewGuard(o GuardOptions) (*Guard, error) {
	manifest := "apiVersion: v1\nkind: Namespace\nmetadata: {name: " + GuardNamespace + "}\n"
	for _, folder := range []string{"rbac", "webhook"} {
		rendered := c.Kubectl("", "kustomize", filepath.Join(c.Root, "config", folder))
		if rendered.Err != nil {
			return nil, rendered.Err
		}
		manifest += "---\n" + rendered.Stdout
	}
	objects, err := Decode(manifest)
	if err != nil {
		return nil, fmt.Errorf("reading config/: %w", err)
	}
	if err := c.apply(accounts(objects)...); err != nil {
		return nil, err
	}
	kubeconfig, err := c.ServiceAccountKubeconfig(GuardNamespace, "capz-guard")
	if err != nil {
		return nil, err
	}
	addresses, err := freeAddresses(3)
	if err != nil {
		return nil, err
	}
	g := &Guard{
		WebhookAddress: addresses[0], MetricsAddress: addresses[1], ProbeAddress: addresses[2],
		SettingsFile: filepath.Join(filepath.Dir(kubeconfig), "settings.yaml"),
		cluster:      c, name: fmt.Sprintf("capz-guard-%d", c.guards.Add(1)),
	}
	certificate, ca := "--cert-dir="+c.CertDir, c.CA
	if o.OwnCertificate {
		certificate, ca = "--cert-san=127.0.0.1", nil
	}
	g.webhooks = webhookConfigurations(objects, g.WebhookAddress, ca)
	g.args = append([]string{
		"serve", certificate, "--kubeconfig=" + kubeconfig, "--settings=" + g.SettingsFile, "--webhook-bind-address=" + g.WebhookAddress,
		"--metrics-bind-address=" + g.MetricsAddress, "--health-probe-bind-address=" + g.ProbeAddress,
	}, o.Args...)
	return g, g.WriteSettings(o.Settings)
}

// Start starts the process, or starts it again after Kill, and waits until it is ready.
func (g *Guard) Start() error {
	binary, err := g.cluster.Binary()
	if err != nil {
		return err
	}
	if g.Process, err = g.cluster.run(g.name, binary, g.args...); err != nil {
		return err
	}
	return g.awaitReady(g.ProbeAddress)
}

// Register aims the shipped webhook configurations at this replica. If it has been started,
// Register waits until the API server calls it.
func (g *Guard) Register() error {
	if err := g.cluster.apply(g.webhooks...); err != nil || g.Process == nil {
		return err
	}
	return g.awaitReviews(func(n float64) bool { return n >= float64(len(g.webhooks)) })
}

// Unregister deletes the webhook configurations, and waits until the API server has noticed.
func (g *Guard) Unregister() error {
	for _, configuration := range g.webhooks {
		if err := client.IgnoreNotFound(g.cluster.Client.Delete(context.Background(), configuration)); err != nil {
			return err
		}
	}
	return g.awaitReviews(func(n float64) bool { return n == 0 })
}

// awaitReviews repeats a dry run until it causes the wanted number of reviews.
func (g *Guard) awaitReviews(wanted func(float64) bool) error {
	return g.await(func() error {
		probe := &Object{Object: map[string]any{"spec": map[string]any{"location": "westeurope"}}}
		probe.SetGroupVersionKind(infrav1.GroupVersion.WithKind(infrav1.AzureClusterKind))
		probe.SetName("probe")
		probe.SetNamespace("default")
		before, errBefore := g.Metric("capz_guard_reviews_total")
		verdict := g.cluster.Client.Create(context.Background(), probe, client.DryRunAll)
		after, errAfter := g.Metric("capz_guard_reviews_total")
		if err := errors.Join(errBefore, errAfter); err != nil {
			return err
		}
		if !wanted(after - before) {
			return errors.Join(fmt.Errorf("a dry run caused %v reviews", after-before), verdict)
		}
		return nil
	})
}

func settingsFile(settings string) []byte {
	if !strings.Contains("\n"+settings, "\napiVersion:") {
		settings = "apiVersion: capz-guard.dev/v1\nkind: Settings\n" + settings
	}
	return []byte(settings)
}

// WriteSettings replaces the settings file in one step, and does not wait.
func (g *Guard) WriteSettings(settings string) error {
	return renameio.WriteFile(g.SettingsFile, settingsFile(settings), 0o600)
}

// Configure replaces the settings file, and waits until the running process has put it in force.
func (g *Guard) Configure(settings string) error {
	seen := len(g.Log())
	settings += fmt.Sprintf("\n# written at byte %d of the log\n", seen) // a file that it has not seen yet
	if err := g.WriteSettings(settings); err != nil {
		return err
	}
	checksum := fmt.Sprintf("%x", sha256.Sum256(settingsFile(settings)))
	return g.await(func() error {
		if !strings.Contains(g.Log(), checksum) {
			return errors.New("the new settings have not been loaded")
		}
		return nil
	})
}

// Metric returns the sum of a metric's series that have all the labels, each written name="value".
func (g *Guard) Metric(name string, labels ...string) (sum float64, err error) {
	page, err := Get("http://" + g.MetricsAddress + "/metrics")
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(page) {
		lacks := func(label string) bool { return !strings.Contains(line, label) }
		if !strings.HasPrefix(line, name+" ") && !strings.HasPrefix(line, name+"{") || slices.ContainsFunc(labels, lacks) {
			continue
		}
		value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
		if err != nil {
			return 0, fmt.Errorf("reading metric %s: %w", name, err)
		}
		sum += value
	}
	return sum, nil
}
