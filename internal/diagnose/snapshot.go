package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// Snapshot holds objects with their status, as they were at one time.
type Snapshot struct {
	// Time is when it was taken. It is zero for a dump that does not say.
	Time time.Time
	// Notes say what could not be read.
	Notes []string

	objects map[key]*object
	events  []event
	seen    seen
	latest  time.Time
	// findings stand in for running check on a saved dump, which lacks most of each spec.
	findings map[string][]Finding
}

// seen tells of each optional part whether it was read. Where it was not, absence means nothing.
type seen struct {
	Events bool `json:"events"`
	ASO    bool `json:"aso"`
}

// NewSnapshot returns an empty snapshot.
func NewSnapshot() *Snapshot { return &Snapshot{objects: map[key]*object{}} }

// key names an object, whatever its API version.
type key struct{ group, kind, namespace, name string }

func (k key) String() string { return k.kind + "." + k.group + "/" + k.namespace + "/" + k.name }

func (k key) is(kinds ...string) bool { return !k.aso() && slices.Contains(kinds, k.kind) }

func (k key) aso() bool { return strings.HasSuffix(k.group, ".azure.com") }

func (k key) clusterAPI() bool { return strings.HasSuffix(k.group, clusterv1.GroupVersion.Group) }

func (k key) isCluster() bool { return k.group == clusterv1.GroupVersion.Group && k.kind == "Cluster" }

// keyOf reads a reference of any of Cluster API's and Kubernetes' shapes.
func keyOf(ref any, namespace string) key {
	version, _ := schema.ParseGroupVersion(fieldpath.Text(ref, "apiVersion")) // What is malformed names nothing.
	return key{
		group: cmp.Or(fieldpath.Text(ref, "apiGroup"), fieldpath.Text(ref, "group"), version.Group), kind: fieldpath.Text(ref, "kind"),
		namespace: cmp.Or(fieldpath.Text(ref, "namespace"), namespace), name: fieldpath.Text(ref, "name"),
	}
}

type object struct {
	key
	content map[string]any
}

func (o *object) at(path ...string) any      { return fieldpath.At(o.content, path...) }
func (o *object) text(path ...string) string { return fieldpath.Text(o.content, path...) }
func (o *object) list(path ...string) []any  { return fieldpath.List(o.content, path...) }
func (o *object) created() time.Time         { return timeAt(o.content, "metadata", "creationTimestamp") }

// clusterName returns the Cluster that the object says it belongs to.
func (o *object) clusterName() string {
	if o.isCluster() {
		return o.name
	}
	return cmp.Or(o.text("metadata", "labels", clusterv1.ClusterNameLabel), o.text("spec", "clusterName"), o.text("spec", "clusterRef", "name"))
}

func byKey(a, b *object) int {
	return cmp.Or(strings.Compare(a.namespace, b.namespace), strings.Compare(a.kind, b.kind), strings.Compare(a.name, b.name), strings.Compare(a.group, b.group))
}

func timeAt(document any, path ...string) time.Time {
	t, _ := time.Parse(time.RFC3339, fieldpath.Text(document, path...)) // The zero time stands for none.
	return t
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func newObject(content map[string]any) *object {
	o := &object{key: keyOf(content, fieldpath.Text(content, "metadata", "namespace")), content: content}
	o.name = o.text("metadata", "name")
	if o.namespace == "" && !o.is("Node", "Namespace") {
		o.namespace = corev1.NamespaceDefault
	}
	return o
}

// Add takes in an object, and may change it. It forgets a Secret at once.
func (s *Snapshot) Add(content map[string]any) {
	o := newObject(content)
	delete(fieldpath.Map(content, "metadata"), "managedFields")
	delete(fieldpath.Map(content, "metadata", "annotations"), corev1.LastAppliedConfigAnnotation)
	delete(fieldpath.Map(content, "status"), "longRunningOperationStates")
	switch {
	case o.is("Secret"):
	case o.is("Event"):
		s.addEvent(o)
	case o.text("apiVersion") == headerVersion && o.kind == headerKind:
		s.readHeader(content)
	default:
		s.objects[o.key] = o
		s.seen.ASO = s.seen.ASO || o.aso()
		s.latest = later(later(s.latest, o.created()), timeAt(content, "metadata", "deletionTimestamp"))
		for _, condition := range slices.Concat(o.conditionLists()) {
			s.latest = later(later(s.latest, timeAt(condition, "lastTransitionTime")), timeAt(condition, "lastHeartbeatTime"))
		}
	}
}

// Latest returns the latest time that any object mentions as past.
func (s *Snapshot) Latest() time.Time { return s.latest }

// Clusters returns the names of the clusters, in order. Without any Cluster object, the labels of the others name them.
func (s *Snapshot) Clusters() []types.NamespacedName {
	var present, named []types.NamespacedName
	for _, o := range s.objects {
		if name := (types.NamespacedName{Namespace: o.namespace, Name: o.clusterName()}); o.isCluster() {
			present = append(present, name)
		} else if name.Name != "" && o.clusterAPI() {
			named = append(named, name)
		}
	}
	if len(present) == 0 {
		present = named
	}
	slices.SortFunc(present, func(a, b types.NamespacedName) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	return slices.Compact(present)
}

func clusterKey(name types.NamespacedName) key {
	return key{clusterv1.GroupVersion.Group, "Cluster", name.Namespace, name.Name}
}
