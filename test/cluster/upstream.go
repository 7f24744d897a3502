package cluster

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// provider is one of upstream's managers. Its name is that of its program and its manifest, and
// begins those of its namespace and service account.
type provider struct {
	name    string
	args    []string
	objects []*Object
	crds    []*crd

	webhookAddress, probeAddress string
}

func (c *Cluster) readManifest(name string) ([]*Object, error) {
	dir, err := c.tools("manifests")
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(dir, name+".yaml"))
	if err != nil {
		return nil, err
	}
	return Decode(string(data))
}

func (c *Cluster) readProviders() ([]*provider, error) {
	const noMigration = "--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields"
	providers := []*provider{
		{name: "capi", args: []string{noMigration, "--feature-gates=ClusterTopology=true"}},
		{name: "capi-kubeadm-bootstrap", args: []string{noMigration, "--feature-gates=KubeadmBootstrapFormatIgnition=true"}},
		{name: "capi-kubeadm-control-plane", args: []string{
			noMigration, "--feature-gates=ClusterTopology=true,KubeadmBootstrapFormatIgnition=true",
			"--etcd-dial-timeout-duration=50ms", "--etcd-call-timeout-duration=50ms", // no workload cluster has an etcd
		}},
		// No object has the watch filter's label, so CAPZ serves its webhooks and never calls Azure.
		{name: "capz", args: []string{"--watch-filter=matches-nothing", "--feature-gates=EdgeZone=true,APIServerILB=true"}},
	}
	for _, p := range providers {
		var err error
		if p.objects, err = c.readManifest(p.name); err != nil {
			return nil, fmt.Errorf("reading the manifest of %s: %w", p.name, err)
		}
		if p.crds, err = readCRDs(p.objects); err != nil {
			return nil, err
		}
	}
	return providers, nil
}

func (c *Cluster) startUpstream(providers []*provider) error {
	programs, err := c.tools("upstream")
	if err != nil {
		return err
	}
	addresses, err := freeAddresses(2 * len(providers))
	if err != nil {
		return err
	}
	var crds []*crd
	var objects []*Object
	for i, p := range providers {
		p.webhookAddress, p.probeAddress = addresses[2*i], addresses[2*i+1]
		for _, d := range p.crds {
			c.convertAt(d, p.webhookAddress)
		}
		crds = append(crds, p.crds...)
		configurations := webhookConfigurations(p.objects, p.webhookAddress, c.CA)
		for _, configuration := range configurations {
			for _, webhook := range configuration.Object["webhooks"].([]any) {
				webhook.(map[string]any)["timeoutSeconds"] = int64(30) // CAPZ's generate RSA keys, slowly on a busy machine
			}
		}
		objects = slices.Concat(objects, accounts(p.objects), configurations)
	}
	err = Together(func() error { return c.installCRDs(withStubs(crds)) }, func() error { return c.apply(objects...) })
	if err != nil {
		return err
	}
	if err := c.startControllerManager(); err != nil {
		return err
	}
	return each(providers, func(p *provider) error { return c.startManager(programs, p) })
}

// startControllerManager starts what fills the managers' aggregated roles, collects garbage and
// empties namespaces. Where the program is missing, the roles are filled here.
func (c *Cluster) startControllerManager() error {
	program := filepath.Join(c.assets, "kube-controller-manager")
	if _, err := os.Stat(program); err != nil && os.Getenv("CI") != "" {
		return fmt.Errorf("CI skips no test, and some need kube-controller-manager: %w", err)
	} else if err != nil {
		return c.aggregateRoles()
	}
	c.ControllerManager = true
	p, err := c.run("kube-controller-manager", program, "--kubeconfig="+c.Kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--controllers=clusterrole-aggregation,garbagecollector,namespace", "--use-service-account-credentials", "--kube-api-qps=200")
	if err != nil {
		return err
	}
	return p.await(func() error {
		var roles rbacv1.ClusterRoleList
		if err := c.Client.List(context.Background(), &roles); err != nil {
			return err
		}
		for _, role := range roles.Items {
			if role.AggregationRule != nil && len(role.Rules) == 0 {
				return fmt.Errorf("role %s is not aggregated", role.Name)
			}
		}
		return nil
	})
}

func (c *Cluster) aggregateRoles() error {
	ctx := context.Background()
	var roles rbacv1.ClusterRoleList
	if err := c.Client.List(ctx, &roles); err != nil {
		return err
	}
	return each(roles.Items, func(role rbacv1.ClusterRole) error {
		if role.AggregationRule == nil {
			return nil
		}
		for _, selector := range role.AggregationRule.ClusterRoleSelectors {
			var parts rbacv1.ClusterRoleList
			if err := c.Client.List(ctx, &parts, client.MatchingLabels(selector.MatchLabels)); err != nil {
				return err
			}
			for _, part := range parts.Items {
				role.Rules = append(role.Rules, part.Rules...)
			}
		}
		return c.Client.Update(ctx, &role)
	})
}

func (c *Cluster) startManager(programs string, p *provider) error {
	kubeconfig, err := c.ServiceAccountKubeconfig(p.name+"-system", p.name+"-manager")
	if err != nil {
		return err
	}
	_, port, err := net.SplitHostPort(p.webhookAddress)
	if err != nil {
		return err
	}
	process, err := c.run(p.name, filepath.Join(programs, p.name), append(p.args, "--kubeconfig="+kubeconfig,
		"--webhook-port="+port, "--webhook-cert-dir="+c.CertDir, "--health-addr="+p.probeAddress, "--diagnostics-address=0")...)
	if err != nil {
		return err
	}
	// Its webhooks read from its cache, which has been filled once the controllers run.
	return process.await(func() error {
		if !strings.Contains(process.Log(), "Starting workers") {
			return fmt.Errorf("%s has started no controller", p.name)
		}
		_, err := Get("http://" + p.probeAddress + "/readyz")
		return err
	})
}

// ServiceAccountKubeconfig returns the path of a new kubeconfig with a token of that account.
func (c *Cluster) ServiceAccountKubeconfig(namespace, name string) (string, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](30 * 24 * 3600)}}
	if err := c.Client.SubResource("token").Create(context.Background(), account, request); err != nil {
		return "", fmt.Errorf("requesting a token for %s/%s: %w", namespace, name, err)
	}
	dir, err := os.MkdirTemp(c.Dir, name)
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "kubeconfig")
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: request.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}
