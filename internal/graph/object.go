package graph

import (
	"cmp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capz-guard/capz-guard/internal/addon"
	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// Key names an object, whatever its API version.
type Key struct {
	Kind      *schema.Kind
	Namespace string
	Name      string
}

// String returns Kind/name.
func (k Key) String() string { return k.Kind.Name + "/" + k.Name }

// NamespacedName returns the key without its kind.
func (k Key) NamespacedName() types.NamespacedName {
	return types.NamespacedName{Namespace: k.Namespace, Name: k.Name}
}

// Compare orders keys by namespace, kind and name.
func (k Key) Compare(other Key) int {
	if c := strings.Compare(k.Namespace, other.Namespace); c != 0 {
		return c
	}
	if k.Kind != other.Kind {
		return strings.Compare(k.Kind.ID, other.Kind.ID)
	}
	return strings.Compare(k.Name, other.Name)
}

// Object is one version of one object, decoded once. It never changes after NewObject returns.
type Object struct {
	Key
	APIVersion string
	UID        string
	// Options are those that the object was read with.
	Options Options
	// Refs are the objects of known kinds that this one names.
	Refs []Key
	// SchemaErrors is set where Options.Validate asked for it.
	SchemaErrors []schema.Error

	Terminating bool
	// FromTemplate marks a MachineSet, Machine, AzureMachine or KubeadmConfig that a controller made from a template.
	FromTemplate bool
	// Topology marks a Cluster that is built from a ClusterClass, and TopologyOwned what that built.
	Topology, TopologyOwned bool

	id digest
	links
	labels  map[string]string
	unknown []masked
	addon   *addon.Addon
	// One of these two is set.
	value  *ast.Term
	frozen *regovalue.Frozen
}

// Options says how to read an object. The zero value suits one that an API server sent.
type Options struct {
	// Namespace is given to an object that has none. It defaults to "default".
	Namespace string
	// Validate checks the object against its CRD schema. A value of the wrong type becomes unknown.
	Validate bool
	// CRDs, if set, take the place of the built-in schemas.
	CRDs *schema.CRDs
	// FromFile says that the object is in a file, which whoever reads its findings can read too, and may edit.
	FromFile bool
	// Template makes a value that holds a ${VARIABLE} unknown.
	Template bool
	// Rendered says that the object has its defaults already, and that its nulls are unknown values.
	Rendered bool
}

// NewObject prepares an object for the graph and for rules, or returns nil for a kind that capz-guard ignores.
// It changes content: pass a copy to keep the original.
func NewObject(content map[string]any, options Options) *Object {
	apiVersion := fieldpath.Text(content, "apiVersion")
	kind := schema.Lookup(apiVersion, fieldpath.Text(content, "kind"))
	if kind == nil {
		return nil
	}
	o := &Object{Key: Key{Kind: kind}, APIVersion: regovalue.Shared(apiVersion), Options: options}
	o.normalise(content, options)
	o.readMetadata(content)
	o.id = o.digest()
	o.readLinks(content)
	o.addon = addon.Read(o.Kind, o.NamespacedName(), content, o.Unknown)
	o.value = regovalue.ToTerm(trim(o, content))
	return o
}

// normalise gives content the namespace and the defaults that an API server would, and nulls what is unknown.
func (o *Object) normalise(content map[string]any, options Options) {
	if o.Kind.Namespaced() && fieldpath.Text(content, "metadata", "namespace") == "" {
		fieldpath.Path{"metadata", "namespace"}.Set(content, cmp.Or(options.Namespace, corev1.NamespaceDefault))
	}
	version := o.APIVersion[strings.LastIndex(o.APIVersion, "/")+1:]
	if options.Rendered {
		o.maskNulls(content)
	} else {
		options.CRDs.Default(o.Kind, version, content)
	}
	if options.Template && (o.Kind.Judged() || o.Kind.Template()) {
		o.maskVariables(content)
	}
	if !options.Validate {
		return
	}
	for _, e := range options.CRDs.Validate(o.Kind, version, content) {
		if options.Template && e.Type != schema.UnknownField && quotesVariable(content, e.Path) {
			continue
		}
		o.SchemaErrors = append(o.SchemaErrors, e)
		if e.Type == schema.WrongType {
			o.mask(content, e.Path)
		}
	}
}

func (o *Object) readMetadata(content map[string]any) {
	metadata := fieldpath.Map(content, "metadata")
	o.Name, o.UID = regovalue.Shared(fieldpath.Text(metadata, "name")), fieldpath.Text(metadata, "uid")
	if o.Name == "" {
		o.Name = fieldpath.Text(metadata, "generateName")
	}
	if o.Kind.Namespaced() {
		o.Namespace = regovalue.Shared(fieldpath.Text(metadata, "namespace"))
	}
	labels := fieldpath.Map(metadata, "labels")
	if o.Kind == schema.Cluster || o.Kind == schema.Namespace {
		o.labels = fieldpath.TextMap(metadata, "labels")
	}
	o.Terminating = fieldpath.Text(metadata, "deletionTimestamp") != ""
	o.Topology = o.Kind == schema.Cluster && fieldpath.Map(content, "spec", "topology") != nil
	_, o.TopologyOwned = labels[clusterv1.ClusterTopologyOwnedLabel]

	cloned := fieldpath.Text(metadata, "annotations", clusterv1.TemplateClonedFromNameAnnotation) != ""
	for _, owner := range fieldpath.List(metadata, "ownerReferences") {
		switch kind := fieldpath.Text(owner, "kind"); o.Kind {
		case schema.Machine, schema.MachineSet:
			o.FromTemplate = o.FromTemplate || fieldpath.At(owner, "controller") == true
		case schema.AzureMachine, schema.KubeadmConfig:
			o.FromTemplate = o.FromTemplate || cloned && kind != schema.Cluster.Name && kind != schema.MachinePool.Name
		}
	}
}

// trim drops what no rule may see, and what changes too often to be worth a new evaluation.
func trim(o *Object, content map[string]any) map[string]any {
	if !o.Kind.Judged() && !o.Kind.Template() {
		kept := stub(o.Key, o.APIVersion)
		if o.Kind == schema.Secret {
			kept["keys"], kept["type"] = secretKeys(content), cmp.Or(fieldpath.Text(content, "type"), string(corev1.SecretTypeOpaque))
		}
		if o.Kind == schema.Namespace {
			fieldpath.Path{"metadata", "labels"}.Set(kept, o.labels)
			kept["terminating"] = o.Terminating
		}
		return kept
	}
	metadata := fieldpath.Map(content, "metadata")
	for _, field := range []string{"managedFields", "resourceVersion", "generation", "creationTimestamp", "uid"} {
		delete(metadata, field)
	}
	delete(fieldpath.Map(metadata, "annotations"), corev1.LastAppliedConfigAnnotation)
	status := fieldpath.Map(content, "status")
	for field, value := range status {
		switch value.(type) {
		case string, bool:
		default:
			delete(status, field)
		}
	}
	return content
}

func stub(key Key, apiVersion string) map[string]any {
	return map[string]any{
		"apiVersion": apiVersion,
		"kind":       key.Kind.Name,
		"metadata":   map[string]any{"name": key.Name, "namespace": key.Namespace},
	}
}

// secretKeys tells of each key whether it has a value. The values go no further than this function.
func secretKeys(content map[string]any) map[string]any {
	keys := map[string]any{}
	for _, field := range []string{"data", "stringData"} {
		for key, value := range fieldpath.Map(content, field) {
			keys[key] = value != nil && value != ""
		}
	}
	return keys
}

// MissingSecret records that a live read found no such Secret, which differs from not having looked.
func MissingSecret(key Key) *Object {
	content := stub(key, "v1")
	content["missing"] = true
	return &Object{Key: key, id: key.digest(), APIVersion: "v1", value: regovalue.ToTerm(content)}
}

// Term returns the object as rules see it, or nil for none. It is shared: do not change it.
func (o *Object) Term() *ast.Term {
	if o == nil {
		return nil
	}
	if o.frozen != nil {
		return o.frozen.Term()
	}
	return o.value
}

// Frozen returns a copy for a server to keep. It costs the garbage collector less, and each request that reads it a little more.
func (o *Object) Frozen() *Object {
	kept := &struct { // one allocation
		Object
		regovalue.Frozen
	}{Object: *o}
	kept.Set(o.Term())
	kept.value, kept.frozen = nil, &kept.Frozen
	return &kept.Object
}

// Map returns a copy of the object as rules see it.
func (o *Object) Map() map[string]any {
	content, _ := regovalue.ToGo(o.Term().Value).(map[string]any)
	return content
}

// Get returns a copy of the value at the path, and whether there is one.
func (o *Object) Get(path ...any) (any, bool) {
	value := o.Term()
	for _, segment := range path {
		if value = value.Get(regovalue.ToTerm(segment)); value == nil {
			return nil, false
		}
	}
	return regovalue.ToGo(value.Value), true
}

// Labels returns the labels of a Cluster or a Namespace.
func (o *Object) Labels() map[string]string { return o.labels }

// OwnsMachines reports whether the object is the owner of a group of machines.
func (o *Object) OwnsMachines() bool { return o.infrastructure != nil }

// Names reports whether the object refers to the key.
func (o *Object) Names(key Key) bool { return slices.Contains(o.Refs, key) }

// IsAddon reports whether the object is one that installs things in the clusters that it selects.
func (o *Object) IsAddon() bool { return o.addon != nil }

// Equal reports whether rules could tell the two objects apart.
func (o *Object) Equal(other *Object) bool {
	if o == nil || other == nil {
		return o == other
	}
	if o.frozen != nil && other.frozen != nil {
		return o.frozen.Same(other.frozen) && o.addon.Equal(other.addon)
	}
	return regovalue.Equal(o.Term(), other.Term()) && o.addon.Equal(other.addon)
}
