// Package live fills a graph from an API server: by watching it, in one snapshot, or by reading
// afresh what one verdict rests on. It never writes.
package live

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8sschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
)

const (
	pageSize       = 250
	requestTimeout = 30 * time.Second
	// parallelReads bounds the requests that one snapshot or one fresh read has under way.
	parallelReads = 8
)

// resource is a kind at the version that the API server prefers.
type resource struct {
	kind    *schema.Kind
	version string
}

func (r resource) name() k8sschema.GroupVersionResource {
	return k8sschema.GroupVersionResource{Group: r.kind.Group, Version: r.version, Resource: r.kind.Resource}
}

func (r resource) key(o metav1.Object) graph.Key {
	return graph.Key{Kind: r.kind, Namespace: o.GetNamespace(), Name: o.GetName()}
}

type client struct {
	discovery *discovery.DiscoveryClient
	dynamic   dynamic.Interface
	metadata  metadata.Interface
	secrets   bool
}

func newClient(config *rest.Config, secrets bool) (*client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter = -1, nil
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, nil // upstream marks some kinds as deprecated
	c := &client{secrets: secrets}
	var err error
	if c.dynamic, err = dynamic.NewForConfig(config); err == nil {
		c.metadata, err = metadata.NewForConfig(config)
	}
	if config.Timeout = requestTimeout; err == nil {
		c.discovery, err = discovery.NewDiscoveryClientForConfig(config)
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	return c, nil
}

// discover returns the kinds that belong in a graph and that the API server has.
func (c *client) discover() ([]resource, error) {
	lists, err := c.discovery.ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) { // a broken aggregated API is none of ours
		return nil, fmt.Errorf("asking the API server for its kinds: %w", err)
	}
	var resources []resource
	for _, list := range lists {
		groupVersion, _ := k8sschema.ParseGroupVersion(list.GroupVersion)
		for _, served := range list.APIResources {
			kind := schema.Lookup(list.GroupVersion, served.Kind)
			if kind != nil && kind.Resource == served.Name && (kind != schema.Secret || c.secrets) {
				resources = append(resources, resource{kind, groupVersion.Version})
			}
		}
	}
	return resources, nil
}

// list visits the objects of a namespace, or of all, holding one page at a time. It returns the list's version.
func (c *client) list(ctx context.Context, r resource, namespace string, visit func(*unstructured.Unstructured)) (string, error) {
	options := metav1.ListOptions{Limit: pageSize}
	for {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		page, err := c.dynamic.Resource(r.name()).Namespace(namespace).List(ctx, options)
		cancel()
		if err != nil {
			return "", fmt.Errorf("listing %s: %w", r.name().GroupResource(), err)
		}
		for i := range page.Items {
			visit(&page.Items[i])
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return page.GetResourceVersion(), nil
		}
	}
}

// get returns what a graph should hold under the key, which may be nothing.
func (c *client) get(ctx context.Context, r resource, key graph.Key) (*graph.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var stored *unstructured.Unstructured
	var err error
	possible := len(rest.IsValidPathSegmentName(key.Name))+len(rest.IsValidPathSegmentName(key.Namespace)) == 0
	if possible { // a reference may hold any text
		stored, err = c.dynamic.Resource(r.name()).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	}
	switch missing := !possible || apierrors.IsNotFound(err); {
	case missing && key.Kind == schema.Secret:
		return graph.MissingSecret(key), nil
	case missing:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s in namespace %q: %w", key, key.Namespace, err)
	}
	return decode(stored), nil
}

// decode returns nil for what a controller cloned from a template: a fleet has many, and no rule looks at them.
func decode(stored *unstructured.Unstructured) *graph.Object {
	if o := graph.NewObject(stored.Object, graph.Options{}); o != nil && !o.FromTemplate {
		return o
	}
	return nil
}

// set puts an object in the graph, or removes the key where the object is nil.
func set(g *graph.Graph, key graph.Key, o *graph.Object) {
	if o == nil {
		g.Delete(key)
	} else {
		g.Put(o)
	}
}
