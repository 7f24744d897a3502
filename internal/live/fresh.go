package live

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// The bounds of one fresh read. Past the counts, the cached copies stand.
const (
	freshTimeout = 4 * time.Second
	freshObjects = 64
	freshListed  = 2000 // of one kind, as metadata
	freshFanOut  = 8    // clusters that share the object
)

func addonKinds() []*schema.Kind {
	return []*schema.Kind{
		schema.ClusterResourceSet, schema.HelmChartProxy, schema.SveltosClusterProfile, schema.SveltosProfile,
		schema.FleetBundle, schema.FleetGitRepo, schema.FleetHelmOp, schema.FluxHelmRelease, schema.FluxKustomization,
	}
}

// selectsEverywhere reports whether an add-on of the kind may select Clusters outside its namespace.
func selectsEverywhere(kind *schema.Kind) bool {
	return kind == schema.SveltosClusterProfile || kind.Group == schema.FleetBundle.Group
}

// Lacks reports whether the cache lacks any of the object's prerequisites.
func (c *Cache) Lacks(o *graph.Object) bool { return len(c.missing(c.graph, o)) > 0 }

// Prerequisites returns the cached graph plus what it lacks, and the object cannot be judged without:
// its namespace, its class and that class's templates, and its credentials where Secrets are read.
// On an error the graph holds what could be read.
func (c *Cache) Prerequisites(ctx context.Context, o *graph.Object) (*graph.Graph, error) {
	ctx, cancel := context.WithTimeout(ctx, freshTimeout)
	defer cancel()
	f := c.newFresh(c.graph)
	return f.graph, f.readAll(ctx, func(g *graph.Graph) []graph.Key { return c.missing(g, o) })
}

func (c *Cache) missing(g *graph.Graph, o *graph.Object) []graph.Key {
	keys := []graph.Key{namespaceKey(o.Namespace)}
	for _, ref := range o.Refs {
		if ref.Kind == schema.ClusterClass || o.Kind == schema.ClusterClass || ref.Kind == schema.Secret && o.Kind.Azure {
			keys = append(keys, ref)
		}
		if ref.Kind == schema.ClusterClass {
			keys = append(keys, refsOf(g, ref)...)
		}
	}
	return slices.DeleteFunc(keys, func(key graph.Key) bool { return g.Get(key) != nil || c.readable(key.Kind) == nil })
}

// Fresh returns g, the cached graph or an overlay of it, with all that surrounds the objects read again: the add-ons that could
// select their clusters, the objects related to them, and the missing ones that those name.
// The first object is the one under review, which need not be stored.
func (c *Cache) Fresh(ctx context.Context, g *graph.Graph, objects ...*graph.Object) (*graph.Graph, error) {
	ctx, cancel := context.WithTimeout(ctx, freshTimeout)
	defer cancel()
	f, reviewed := c.newFresh(g), objects[0]
	f.asked[reviewed.Key] = true
	stale, err := f.staleAddons(ctx, reviewed.Namespace)
	if err != nil {
		return nil, err
	}
	return f.graph, f.readAll(ctx, func(g *graph.Graph) []graph.Key {
		return slices.Concat(stale, surroundings(g.Overlay(reviewed), objects))
	})
}

// surroundings returns the keys on which findings about the objects may rest, the nearest first.
func surroundings(g *graph.Graph, objects []*graph.Object) []graph.Key {
	near := []graph.Key{namespaceKey(objects[0].Namespace)}
	var far []graph.Key
	for _, o := range objects {
		near = slices.Concat(near, []graph.Key{o.Key}, o.Refs, g.Clusters(o, freshFanOut))
		for _, c := range g.Contexts(o, freshFanOut) {
			for _, related := range c.Related() {
				far = append(far, related.Key)
				far = append(far, slices.DeleteFunc(slices.Clone(related.Refs), func(key graph.Key) bool { return key.Kind == schema.Secret })...)
			}
			if c.Cluster != nil {
				near = append(near, addonConfigMaps(g, c.Cluster)...)
			}
		}
	}
	return append(near, far...)
}

// addonConfigMaps returns the ConfigMaps of the ClusterResourceSets that select a Cluster.
func addonConfigMaps(g *graph.Graph, cluster *graph.Object) []graph.Key {
	var keys []graph.Key
	installs, _ := g.Addons(cluster).Value.(*ast.Array)
	installs.Foreach(func(entry *ast.Term) {
		source, _ := regovalue.ToGo(entry.Get(ast.InternedTerm("source")).Value).(map[string]any)
		if name, _ := source["name"].(string); source["kind"] == schema.ClusterResourceSet.Name {
			keys = append(keys, refsOf(g, graph.Key{Kind: schema.ClusterResourceSet, Namespace: cluster.Namespace, Name: name})...)
		}
	})
	return keys
}

func refsOf(g *graph.Graph, key graph.Key) []graph.Key {
	if o := g.Get(key); o != nil {
		return o.Refs
	}
	return nil
}

// fresh is an overlay of the cache that is being read.
type fresh struct {
	cache *Cache
	graph *graph.Graph
	asked map[graph.Key]bool
	// changed is set once a read has brought news.
	changed atomic.Bool
}

func (c *Cache) newFresh(g *graph.Graph) *fresh {
	return &fresh{cache: c, graph: g.Overlay(), asked: map[graph.Key]bool{}}
}

// readAll reads the wanted keys, and asks again, since what it has read may name more.
func (f *fresh) readAll(ctx context.Context, wanted func(*graph.Graph) []graph.Key) error {
	for {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(parallelReads)
		before := len(f.asked)
		for _, key := range wanted(f.graph) {
			w := f.cache.readable(key.Kind)
			if w == nil || f.asked[key] || len(f.asked) >= freshObjects {
				continue
			}
			f.asked[key] = true
			group.Go(func() error {
				o, err := f.cache.client.get(ctx, w.resource, key)
				if err == nil {
					if !o.Equal(f.graph.Get(key)) {
						f.changed.Store(true)
					}
					set(f.graph, key, o)
				}
				return err
			})
		}
		if err := group.Wait(); err != nil || len(f.asked) == before {
			return err
		}
	}
}

// listing is the objects of a kind in a namespace, or in all of them.
type listing struct {
	kind      *schema.Kind
	namespace string
}

// staleAddons returns the stale add-ons that could select a Cluster of the namespace.
func (f *fresh) staleAddons(ctx context.Context, namespace string) ([]graph.Key, error) {
	var lists []listing
	for _, kind := range addonKinds() {
		if lists = append(lists, listing{kind, namespace}); selectsEverywhere(kind) {
			lists[len(lists)-1].namespace = ""
		}
	}
	stale, err := f.stale(ctx, lists)
	if err == nil && len(stale) > freshObjects/2 {
		err = fmt.Errorf("the cache is behind on %d add-ons", len(stale))
	}
	return stale, err
}

// stale returns the objects of the lists that were made, changed or deleted since the cache saw them.
func (f *fresh) stale(ctx context.Context, lists []listing) ([]graph.Key, error) {
	var mu sync.Mutex
	var stale []graph.Key
	group, ctx := errgroup.WithContext(ctx)
	for _, list := range lists {
		w := f.cache.readable(list.kind)
		if w == nil {
			continue
		}
		group.Go(func() error {
			keys, err := w.stale(ctx, list.namespace)
			mu.Lock()
			defer mu.Unlock()
			stale = append(stale, keys...)
			return err
		})
	}
	err := group.Wait()
	return stale, err
}

// stale compares a list of metadata with what the cache holds.
func (w *watcher) stale(ctx context.Context, namespace string) ([]graph.Key, error) {
	list, err := w.cache.client.metadata.Resource(w.name()).Namespace(namespace).List(ctx, metav1.ListOptions{Limit: freshListed})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("listing %s: %w", w.name().GroupResource(), err)
	}
	var keys []graph.Key
	cached := w.versions.in(namespace)
	for i := range list.Items {
		key := w.key(&list.Items[i])
		uncached := w.kind == schema.MachineSet && metav1.GetControllerOfNoCopy(&list.Items[i]) != nil
		if cached[key] != list.Items[i].ResourceVersion && !uncached {
			keys = append(keys, key)
		}
		delete(cached, key)
	}
	for key := range cached {
		if list.Continue == "" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}
