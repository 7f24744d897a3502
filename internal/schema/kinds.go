// Package schema holds the one list of kinds that capz-guard knows, and their CRD schemas.
package schema

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	k8sschema "k8s.io/apimachinery/pkg/runtime/schema"
	infrav1 "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	infraexpv1 "sigs.k8s.io/cluster-api-provider-azure/exp/api/v1beta1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Use says how far capz-guard is concerned with a kind.
type Use int

const (
	// Admitted kinds are matched by the webhook, watched, and judged everywhere.
	Admitted Use = iota
	// Context kinds are watched so that rules can see them. They are never judged.
	Context
	// Referenced kinds are context that is kept only while another object names it.
	Referenced
)

// Kind is one resource type.
type Kind struct {
	// ID is what rules call the kind: its name, or Name.group where an earlier kind of the list has that name.
	ID       string
	Group    string
	Name     string
	Resource string
	Use      Use
	// Azure is set for CAPZ's own kinds.
	Azure bool

	index int
}

// Judged reports whether rules may name the kind.
func (k *Kind) Judged() bool { return k.Use == Admitted }

// ClusterAPI reports whether the kind belongs to Cluster API or to one of its providers.
func (k *Kind) ClusterAPI() bool { return strings.HasSuffix(k.Group, core) }

// Template reports whether objects of the kind are copied by a controller.
func (k *Kind) Template() bool { return strings.HasSuffix(k.Name, "Template") }

func named(group, name string, use Use) *Kind {
	plural, _ := meta.UnsafeGuessKindToResource(k8sschema.GroupVersionKind{Group: group, Kind: name})
	return &Kind{Group: group, Name: name, Resource: plural.Resource, Use: use, Azure: group == infrav1.GroupVersion.Group}
}

func typed[T interface{}](group string, use Use) *Kind {
	return named(group, reflect.TypeFor[T]().Name(), use)
}

var (
	core         = clusterv1.GroupVersion.Group
	bootstrap    = bootstrapv1.GroupVersion.Group
	controlPlane = controlplanev1.GroupVersion.Group
	addons       = addonsv1.GroupVersion.Group
	infra        = infrav1.GroupVersion.Group
)

// The kinds that Go code tells apart.
var (
	Cluster               = typed[clusterv1.Cluster](core, Admitted)
	ClusterClass          = typed[clusterv1.ClusterClass](core, Admitted)
	MachineDeployment     = typed[clusterv1.MachineDeployment](core, Admitted)
	MachineSet            = typed[clusterv1.MachineSet](core, Admitted)
	MachinePool           = typed[clusterv1.MachinePool](core, Admitted)
	Machine               = typed[clusterv1.Machine](core, Admitted)
	KubeadmConfig         = typed[bootstrapv1.KubeadmConfig](bootstrap, Admitted)
	AzureClusterIdentity  = typed[infrav1.AzureClusterIdentity](infra, Admitted)
	AzureMachine          = typed[infrav1.AzureMachine](infra, Admitted)
	ClusterResourceSet    = typed[addonsv1.ClusterResourceSet](addons, Admitted)
	HelmChartProxy        = named(addons, "HelmChartProxy", Admitted)
	SveltosClusterProfile = named("config.projectsveltos.io", "ClusterProfile", Context)
	SveltosProfile        = named("config.projectsveltos.io", "Profile", Context)
	FleetBundle           = named("fleet.cattle.io", "Bundle", Context)
	FleetGitRepo          = named("fleet.cattle.io", "GitRepo", Context)
	FleetHelmOp           = named("fleet.cattle.io", "HelmOp", Context)
	FluxHelmRelease       = named("helm.toolkit.fluxcd.io", "HelmRelease", Context)
	FluxKustomization     = named("kustomize.toolkit.fluxcd.io", "Kustomization", Context)
	Namespace             = typed[corev1.Namespace](corev1.GroupName, Context)
	ConfigMap             = typed[corev1.ConfigMap](corev1.GroupName, Referenced)
	Secret                = typed[corev1.Secret](corev1.GroupName, Referenced)
)

var kinds = [...]*Kind{
	Cluster, ClusterClass, MachineDeployment, MachineSet, MachinePool, Machine,
	typed[clusterv1.MachineHealthCheck](core, Admitted),

	KubeadmConfig,
	typed[bootstrapv1.KubeadmConfigTemplate](bootstrap, Admitted),
	typed[controlplanev1.KubeadmControlPlane](controlPlane, Admitted),
	typed[controlplanev1.KubeadmControlPlaneTemplate](controlPlane, Admitted),
	named(bootstrap, "RKE2ConfigTemplate", Context),
	named(controlPlane, "RKE2ControlPlane", Admitted),
	named(controlPlane, "RKE2ControlPlaneTemplate", Context),
	named(controlPlane, "K0sControlPlane", Admitted),
	named(controlPlane, "KThreesControlPlane", Admitted),

	AzureClusterIdentity, AzureMachine,
	typed[infrav1.AzureCluster](infra, Admitted),
	typed[infrav1.AzureClusterTemplate](infra, Admitted),
	typed[infrav1.AzureMachineTemplate](infra, Admitted),
	typed[infraexpv1.AzureMachinePool](infra, Admitted),
	typed[infrav1.AzureManagedCluster](infra, Admitted),
	typed[infrav1.AzureManagedClusterTemplate](infra, Admitted),
	typed[infrav1.AzureManagedControlPlane](infra, Admitted),
	typed[infrav1.AzureManagedControlPlaneTemplate](infra, Admitted),
	typed[infrav1.AzureManagedMachinePool](infra, Admitted),
	typed[infrav1.AzureManagedMachinePoolTemplate](infra, Admitted),
	typed[infrav1.AzureASOManagedCluster](infra, Admitted),
	typed[infrav1.AzureASOManagedClusterTemplate](infra, Admitted),
	typed[infrav1.AzureASOManagedControlPlane](infra, Admitted),
	typed[infrav1.AzureASOManagedControlPlaneTemplate](infra, Admitted),
	typed[infrav1.AzureASOManagedMachinePool](infra, Admitted),
	typed[infrav1.AzureASOManagedMachinePoolTemplate](infra, Admitted),

	ClusterResourceSet, HelmChartProxy, SveltosClusterProfile, SveltosProfile,
	FleetBundle, FleetGitRepo, FleetHelmOp, FluxHelmRelease, FluxKustomization,
	Namespace, ConfigMap, Secret,
}

var byID, byGroup = indexKinds(kinds[:])

func indexKinds(list []*Kind) (map[string]*Kind, map[k8sschema.GroupKind]*Kind) {
	ids, groups := map[string]*Kind{}, map[k8sschema.GroupKind]*Kind{}
	for i, k := range list {
		name := k8sschema.GroupKind{Group: k.Group, Kind: k.Name}
		k.index, k.ID = i, k.Name
		if ids[k.ID] != nil {
			k.ID = name.String()
		}
		ids[k.ID], groups[name] = k, k
	}
	return ids, groups
}

// Kinds returns the whole list.
func Kinds() []*Kind { return slices.Clone(kinds[:]) }

// Named returns the kind with that ID, or nil.
func Named(id string) *Kind { return byID[id] }

// InGroup returns the kind of that name in an API group, or nil.
func InGroup(group, name string) *Kind { return byGroup[k8sschema.GroupKind{Group: group, Kind: name}] }

// Lookup returns the kind of an object, or nil for one that capz-guard ignores.
func Lookup(apiVersion, name string) *Kind {
	group, _, grouped := strings.Cut(apiVersion, "/")
	if !grouped {
		group = ""
	}
	return InGroup(group, name)
}

// Namespaced reports whether objects of the kind live in a namespace.
func (k *Kind) Namespaced() bool { return k != Namespace && k != SveltosClusterProfile }

// ControlPlane reports whether the kind is that of a control plane provider, and so carries its own bootstrap.
func (k *Kind) ControlPlane() bool { return k.Group == controlPlane && !k.Template() }

// EmbedsASO reports whether objects of the kind hold resources of Azure Service Operator in spec.resources.
func (k *Kind) EmbedsASO() bool { return strings.HasPrefix(k.Name, "AzureASOManaged") && !k.Template() }

// Apart reports whether the kind is never among the objects of a cluster: a Namespace, or an add-on that nothing names.
func (k *Kind) Apart() bool { return k == HelmChartProxy || k.Use == Context && !k.Template() }
