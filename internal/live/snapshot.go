package live

import (
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// SnapshotOptions narrow or widen a snapshot. The zero value reads every namespace, and no Secret.
type SnapshotOptions struct {
	// Namespaces are the only ones listed. What their objects name elsewhere is read too.
	Namespaces []string
	// For are objects from elsewhere, such as files. What they name is read too.
	For []*graph.Object
	// Secrets allows reading the Secrets that objects name. Only the names of their keys are kept.
	Secrets bool
}

// Snapshot reads the cluster once. What the user may not read is left out, with an entry in skipped.
func Snapshot(ctx context.Context, config *rest.Config, o SnapshotOptions) (g *graph.Graph, skipped []error, err error) {
	c, err := newClient(config, o.Secrets)
	if err != nil {
		return nil, nil, err
	}
	resources, err := c.discover()
	if err != nil {
		return nil, nil, err
	}
	s := &snapshot{client: c, graph: graph.New(), namespaces: o.Namespaces, resources: map[*schema.Kind]resource{}}
	for _, r := range resources {
		s.resources[r.kind] = r
	}
	if err := s.listAll(ctx); err != nil {
		return nil, nil, err
	}
	if err := s.follow(ctx, append(s.graph.Objects(), o.For...)); err != nil {
		return nil, nil, err
	}
	slices.SortFunc(s.skipped, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return s.graph, s.skipped, nil
}

type snapshot struct {
	*client
	graph      *graph.Graph
	namespaces []string
	resources  map[*schema.Kind]resource

	mu      sync.Mutex
	skipped []error
}

// tolerate passes over a kind that has just been removed, and notes one that is forbidden.
func (s *snapshot) tolerate(err error) error {
	if apierrors.IsForbidden(err) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.skipped = append(s.skipped, err)
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func (s *snapshot) listAll(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for kind, r := range s.resources {
		namespaces := s.namespaces
		switch {
		case kind.Use == schema.Referenced || kind == schema.Namespace && len(namespaces) > 0:
			continue
		case len(namespaces) == 0 || selectsEverywhere(kind):
			namespaces = []string{""}
		}
		for _, namespace := range namespaces {
			group.Go(func() error {
				_, err := s.list(ctx, r, namespace, func(stored *unstructured.Unstructured) {
					if o := decode(stored); o != nil {
						s.graph.Put(o)
					}
				})
				return s.tolerate(err)
			})
		}
	}
	return group.Wait()
}

// listed reports whether listAll has covered the key.
func (s *snapshot) listed(key graph.Key) bool {
	return key.Kind.Use != schema.Referenced && (len(s.namespaces) == 0 || slices.Contains(s.namespaces, key.Namespace))
}

// follow reads what the objects name and no list has covered, and so on from there.
func (s *snapshot) follow(ctx context.Context, objects []*graph.Object) error {
	asked := map[graph.Key]bool{}
	for len(objects) > 0 {
		var keys []graph.Key
		for _, o := range objects {
			for _, key := range append([]graph.Key{namespaceKey(o.Namespace)}, o.Refs...) {
				_, served := s.resources[key.Kind]
				if served && !asked[key] && !s.listed(key) && (key.Kind != schema.Namespace || o.Kind.Judged()) {
					keys, asked[key] = append(keys, key), true
				}
			}
		}
		found := make([]*graph.Object, len(keys))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(parallelReads)
		for i, key := range keys {
			group.Go(func() (err error) {
				found[i], err = s.get(ctx, s.resources[key.Kind], key)
				set(s.graph, key, found[i])
				return s.tolerate(err)
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		objects = slices.DeleteFunc(found, func(o *graph.Object) bool { return o == nil })
	}
	return nil
}

func namespaceKey(name string) graph.Key { return graph.Key{Kind: schema.Namespace, Name: name} }
