package graph

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/schema"
)

const asoCredentialAnnotation = "serviceoperator.azure.com/credential-from"

// kindName matches what may be the kind of another provider. Other text is a slip, and must not silence the rules.
var kindName = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)

// likeCAPZ reports whether an unknown kind is a slip for one of CAPZ's. Azure Stack HCI has a provider of its own.
func likeCAPZ(kind string) bool {
	return strings.HasPrefix(kind, "Azure") && !strings.HasPrefix(kind, "AzureStack")
}

// provider says whose infrastructure an object stands on, as far as the object itself shows.
type provider int8

const (
	providerUnknown provider = iota
	providerOther
	providerAzure
)

// links is what ties an object to others.
type links struct {
	// clusterName is the cluster that the spec names; clusterLabel is the weaker claim of a label.
	clusterName, clusterLabel string
	// infrastructure and bootstrap are set on the owner of a group of machines.
	infrastructure, bootstrap *Key
	provider                  provider
	// embedded names the ASO resources in spec.resources, or those that CAPZ makes for a network, as group/kind/name.
	embedded []string
}

// shared reports whether objects of the kind serve many clusters and belong to none.
func shared(kind *schema.Kind) bool {
	switch kind {
	case schema.AzureClusterIdentity, schema.ClusterClass, schema.ClusterResourceSet, schema.HelmChartProxy:
		return true
	}
	return !kind.Judged() && !kind.Template()
}

func (o *Object) readLinks(content map[string]any) {
	spec := fieldpath.Map(content, "spec")
	if o.Kind.Azure {
		o.provider = providerAzure
	}
	if !shared(o.Kind) {
		o.clusterName = regovalue.Shared(fieldpath.Text(spec, "clusterName"))
		o.clusterLabel = regovalue.Shared(fieldpath.Text(content, "metadata", "labels", clusterv1.ClusterNameLabel))
	}
	switch o.Kind {
	case schema.Cluster:
		o.clusterName = o.Name
		o.referToInfrastructure(spec["infrastructureRef"])
		if key := o.refer(spec["controlPlaneRef"]); key != nil && key.Kind.Azure {
			o.provider = providerAzure
		}
		topology := spec["topology"]
		o.referTo(schema.ClusterClass, fieldpath.Text(topology, "classNamespace"), fieldpath.Text(topology, "class"))
		o.referTo(schema.ClusterClass, fieldpath.Text(topology, "classRef", "namespace"), fieldpath.Text(topology, "classRef", "name"))
	case schema.ClusterClass:
		o.referToInfrastructure(fieldpath.At(spec, "infrastructure", "ref"))
		o.referToInfrastructure(fieldpath.At(spec, "infrastructure", "templateRef"))
		o.referToTemplates(spec["controlPlane"])
		o.referToTemplates(spec["workers"])
	case schema.MachineDeployment, schema.MachineSet, schema.MachinePool:
		o.referToMachine(fieldpath.At(spec, "template", "spec"))
	case schema.Machine:
		o.referToMachine(spec)
	case schema.AzureClusterIdentity:
		o.referTo(schema.Secret, fieldpath.Text(spec, "clientSecret", "namespace"), fieldpath.Text(spec, "clientSecret", "name"))
	case schema.ClusterResourceSet:
		for _, resource := range fieldpath.List(spec, "resources") {
			if kind := schema.Named(fieldpath.Text(resource, "kind")); kind == schema.ConfigMap || kind == schema.Secret {
				o.referTo(kind, "", fieldpath.Text(resource, "name"))
			}
		}
	default:
		if o.Kind.Judged() {
			o.readProviderLinks(spec)
			o.readNetwork(spec)
		}
	}
}

// readProviderLinks covers control planes, bootstraps and CAPZ's kinds. No two of them give one field two meanings.
func (o *Object) readProviderLinks(spec map[string]any) {
	for _, holder := range []any{spec, spec["machineTemplate"], fieldpath.At(spec, "machineTemplate", "spec")} {
		if key := o.referToInfrastructure(fieldpath.At(holder, "infrastructureRef")); key != nil {
			o.infrastructure = key
		}
	}
	o.referTo(schema.AzureClusterIdentity, fieldpath.Text(spec, "identityRef", "namespace"), fieldpath.Text(spec, "identityRef", "name"))
	for _, bootstrap := range []any{spec, spec["kubeadmConfigSpec"], fieldpath.At(spec, "template", "spec")} {
		for _, file := range fieldpath.List(bootstrap, "files") {
			o.referTo(schema.Secret, "", fieldpath.Text(file, "contentFrom", "secret", "name"))
		}
	}
	for _, resource := range fieldpath.List(spec, "resources") {
		o.referTo(schema.Secret, "", fieldpath.Text(resource, "metadata", "annotations", asoCredentialAnnotation))
		group, _, _ := strings.Cut(fieldpath.Text(resource, "apiVersion"), "/")
		if name := fieldpath.Text(resource, "metadata", "name"); name != "" {
			o.embedded = append(o.embedded, group+"/"+fieldpath.Text(resource, "kind")+"/"+name)
		}
	}
}

// readNetwork records the ASO objects that CAPZ names after an AzureCluster's own VNet and NAT gateways.
func (o *Object) readNetwork(spec map[string]any) {
	vnet := fieldpath.At(spec, "networkSpec", "vnet")
	if group := fieldpath.Text(vnet, "resourceGroup"); group != "" && group != cmp.Or(fieldpath.Text(spec, "resourceGroup"), o.Name) {
		return
	}
	if name := fieldpath.Text(vnet, "name"); name != "" {
		o.embedded = append(o.embedded, "network.azure.com/VirtualNetwork/"+strings.ToLower(name))
	}
	for _, subnet := range fieldpath.List(spec, "networkSpec", "subnets") {
		if name := fieldpath.Text(subnet, "natGateway", "name"); name != "" {
			o.embedded = append(o.embedded, "network.azure.com/NatGateway/"+strings.ToLower(name))
		}
	}
}

func (o *Object) referToMachine(spec any) {
	o.infrastructure = o.referToInfrastructure(fieldpath.At(spec, "infrastructureRef"))
	o.bootstrap = o.refer(fieldpath.At(spec, "bootstrap", "configRef"))
}

func (o *Object) referToInfrastructure(ref any) *Key {
	key := o.refer(ref)
	if kind := schema.Named(fieldpath.Text(ref, "kind")); kind != nil && kind.Azure {
		o.provider = providerAzure
	} else if name := fieldpath.Text(ref, "kind"); kindName.MatchString(name) && !likeCAPZ(name) {
		o.provider = max(o.provider, providerOther)
	}
	return key
}

// referToTemplates finds a class's references, which are `ref` in v1beta1 and `templateRef` in v1beta2.
func (o *Object) referToTemplates(value any) {
	switch node := value.(type) {
	case []any:
		for _, child := range node {
			o.referToTemplates(child)
		}
	case map[string]any:
		o.refer(node["ref"])
		o.refer(node["templateRef"])
		for _, child := range node {
			o.referToTemplates(child)
		}
	}
}

// refer records a reference that gives its group as apiVersion (v1beta1) or as apiGroup (v1beta2).
// Cluster API resolves these in the referrer's namespace.
func (o *Object) refer(ref any) *Key {
	kind := schema.Named(fieldpath.Text(ref, "kind"))
	if group, _, _ := strings.Cut(cmp.Or(fieldpath.Text(ref, "apiGroup"), fieldpath.Text(ref, "apiVersion")), "/"); group != "" {
		kind = schema.InGroup(group, fieldpath.Text(ref, "kind"))
	}
	if kind == nil {
		return nil
	}
	return o.referTo(kind, "", fieldpath.Text(ref, "name"))
}

func (o *Object) referTo(kind *schema.Kind, namespace, name string) *Key {
	if name == "" || strings.Contains(name, "/") {
		return nil
	}
	key := Key{Kind: kind, Namespace: cmp.Or(namespace, o.Namespace), Name: regovalue.Shared(name)}
	if i, found := slices.BinarySearchFunc(o.Refs, key, Key.Compare); !found {
		o.Refs = slices.Insert(o.Refs, i, key)
	}
	return &key
}
