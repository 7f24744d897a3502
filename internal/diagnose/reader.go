package diagnose

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	known "github.com/capz-guard/capz-guard/internal/schema"
)

// parallelReads bounds the lists that are under way.
const parallelReads = 8

var (
	events = schema.GroupVersionResource{Version: "v1", Resource: "events"}
	nodes  = schema.GroupVersionResource{Version: "v1", Resource: "nodes"}
	pods   = schema.GroupVersionResource{Version: "v1", Resource: "pods"}
)

// Resources returns, by API group, what a diagnosis lists beyond Events and the kinds that rules see.
func Resources() map[string][]string {
	return map[string][]string{
		"addons.cluster.x-k8s.io":           {"clusterresourcesetbindings", "helmreleaseproxies"},
		"infrastructure.cluster.x-k8s.io":   {"azuremachinepoolmachines"},
		"containerservice.azure.com":        {"fleetsmembers", "managedclusters", "managedclustersagentpools"},
		"kubernetesconfiguration.azure.com": {"extensions"},
		"network.azure.com":                 {"bastionhosts", "natgateways", "privateendpoints", "virtualnetworks", "virtualnetworkssubnets"},
		"resources.azure.com":               {"resourcegroups"},
	}
}

// Reader takes snapshots of an API server. It only lists.
type Reader struct {
	host      string
	client    dynamic.Interface
	discovery *discovery.DiscoveryClient
}

// NewReader does not connect yet.
func NewReader(config *rest.Config) (*Reader, error) {
	config = rest.CopyConfig(config)
	config.Timeout = 30 * time.Second
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, nil // upstream marks some kinds as deprecated
	r := &Reader{host: config.Host}
	var err error
	if r.client, err = dynamic.NewForConfig(config); err == nil {
		r.discovery, err = discovery.NewDiscoveryClientForConfig(config)
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	return r, nil
}

// served holds the resource of each kind, at the version that the API server prefers.
type served map[schema.GroupKind]schema.GroupVersionResource

func (r *Reader) discover() (served, error) {
	lists, err := r.discovery.ServerPreferredNamespacedResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) { // a broken aggregated API is none of ours
		return nil, fmt.Errorf("asking %s for its kinds: %w", r.host, err)
	}
	kinds := served{}
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion) // The server wrote it.
		for _, resource := range list.APIResources {
			kinds[schema.GroupKind{Group: version.Group, Kind: resource.Kind}] = version.WithResource(resource.Name)
		}
	}
	return kinds, nil
}

// Read takes a snapshot of a namespace, or of all if it is empty. With names, it leaves out what is labelled as
// another cluster's. A kind that cannot be listed becomes a note.
func (r *Reader) Read(ctx context.Context, namespace string, names ...string) (*Snapshot, error) {
	kinds, err := r.discover()
	if err != nil {
		return nil, err
	}
	if _, found := kinds[schema.GroupKind{Group: clusterv1.GroupVersion.Group, Kind: clusterv1.ClusterKind}]; !found {
		return nil, fmt.Errorf("%s is no management cluster: it does not serve clusters.%s", r.host, clusterv1.GroupVersion.Group)
	}
	return r.read(ctx, kinds, namespace, names)
}

func (r *Reader) read(ctx context.Context, kinds served, namespace string, names []string) (*Snapshot, error) {
	s := NewSnapshot()
	s.Time, s.seen = time.Now(), seen{Events: true, ASO: true}
	selectors := []string{""}
	// A name that is no label value cannot narrow anything.
	if own, err := labels.NewRequirement(clusterv1.ClusterNameLabel, selection.In, names); err == nil {
		selectors = []string{own.String(), "!" + clusterv1.ClusterNameLabel}
	}
	first := []schema.GroupVersionResource{events}
	for kind, resource := range kinds {
		k := known.Lookup(resource.GroupVersion().String(), kind.Kind)
		if k != nil && k.ClusterAPI() && kind.Kind != clusterv1.ClusterClassKind || slices.Contains(Resources()[kind.Group], resource.Resource) {
			first = append(first, resource)
		}
	}
	if err := r.fill(ctx, s, first, namespace, selectors); err != nil {
		return nil, err
	}
	// An AzureASOManaged object can hold any of ASO's hundreds of kinds, and a Cluster can have any control plane.
	var named []schema.GroupVersionResource
	for _, o := range s.objects {
		for _, k := range append(o.resources(), o.refs()["controlPlane"]) {
			if resource, found := kinds[schema.GroupKind{Group: k.group, Kind: k.kind}]; found && (k.aso() || k.clusterAPI()) &&
				!slices.Contains(first, resource) && !slices.Contains(named, resource) {
				named = append(named, resource)
			}
		}
	}
	return s, r.fill(ctx, s, named, namespace, selectors)
}

func (r *Reader) fill(ctx context.Context, s *Snapshot, resources []schema.GroupVersionResource, namespace string, selectors []string) error {
	var mu sync.Mutex
	failures := make([]error, len(resources))
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), parallelReads, len(resources), func(i int) {
		for _, selector := range selectors {
			failures[i] = r.list(ctx, resources[i], namespace, selector, func(content map[string]any) {
				if about := keyOf(content["involvedObject"], ""); resources[i] != events || about.clusterAPI() || about.aso() {
					mu.Lock()
					defer mu.Unlock()
					s.Add(content)
				}
			})
			if failures[i] != nil {
				return
			}
		}
	})
	var forbidden []string
	for i, err := range failures {
		name := resources[i].GroupResource().String()
		switch {
		case err == nil || apierrors.IsNotFound(err):
			continue
		case apierrors.IsForbidden(err):
			forbidden = append(forbidden, name)
		case resources[i].Resource == "clusters" || ctx.Err() != nil:
			return fmt.Errorf("listing %s: %w", name, err)
		default: // such as a conversion webhook that is down, which may be the very trouble
			s.Notes = append(s.Notes, clip(fmt.Sprintf("%s could not be listed: %v", name, err)))
		}
		s.seen.Events = s.seen.Events && resources[i] != events
	}
	if slices.Sort(forbidden); forbidden != nil {
		s.Notes = append(s.Notes, "you may not list "+strings.Join(forbidden, ", "))
	}
	if slices.ContainsFunc(forbidden, func(name string) bool { return strings.HasPrefix(name, "resourcegroups.") }) {
		s.seen.ASO = false
	}
	return nil
}

// list holds one page at a time.
func (r *Reader) list(ctx context.Context, resource schema.GroupVersionResource, namespace, selector string, visit func(map[string]any)) error {
	pages := pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
		return r.client.Resource(resource).Namespace(namespace).List(ctx, o)
	})
	pages.PageSize, pages.PageBufferSize = 100, 0
	return pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: selector}, func(item runtime.Object) error {
		visit(item.(*unstructured.Unstructured).Object)
		return nil
	})
}

// AddWorkload adds the Nodes of a workload cluster, and its Pods that are in kube-system or not ready.
// A stuck cluster may well not answer, so a failure becomes a note.
func (r *Reader) AddWorkload(ctx context.Context, s *Snapshot) {
	for _, resource := range []schema.GroupVersionResource{nodes, pods} {
		err := r.list(ctx, resource, "", "", func(content map[string]any) {
			ready := fieldpath.Text(content, "status", "phase") == "Succeeded" || slices.ContainsFunc(fieldpath.List(content, "status", "conditions"), func(c any) bool {
				return fieldpath.Text(c, "type") == "Ready" && statusOf(c) == "True"
			})
			if resource == nodes || !ready || fieldpath.Text(content, "metadata", "namespace") == metav1.NamespaceSystem {
				s.Add(content)
			}
		})
		if err != nil {
			s.Notes = append(s.Notes, clip(fmt.Sprintf("the workload cluster's %s could not be listed: %v", resource.Resource, err)))
		}
		if err != nil && !apierrors.IsForbidden(err) {
			return
		}
	}
}
