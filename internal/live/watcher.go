package live

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// failuresToSettle is how many failed lists it takes to go on without a kind. A conversion webhook
// that is down must not keep capz-guard from starting: verdicts that need the kind fail their live read.
const failuresToSettle = 3

// watcher feeds one kind to the cache. It is both the source and the store of a client-go reflector.
type watcher struct {
	resource
	cache    *Cache
	versions *versions
	stop     context.CancelFunc
	done     chan struct{}
	// settled says that readiness need not wait for the kind, and skipped that it is gone or forbidden.
	settled, skipped atomic.Bool
}

func (w *watcher) run(ctx context.Context) {
	defer close(w.done)
	logger := log.FromContext(ctx).WithValues("kind", w.kind.Name, "version", w.version)
	reflector := cache.NewReflectorWithOptions(w, nil, w, cache.ReflectorOptions{Name: w.kind.Name, TypeDescription: w.kind.Name})
	for failures, logged := 0, false; ; {
		err := reflector.ListAndWatchWithContext(ctx)
		pause := time.Second
		switch answer := (*apierrors.StatusError)(nil); {
		case err == nil || ctx.Err() != nil:
			failures, logged = 0, false
		case apierrors.IsNotFound(err) || apierrors.IsForbidden(err) && (w.skipped.Load() || !w.settled.Load()):
			if !w.skipped.Swap(true) {
				logger.Error(err, "going on without this kind until it can be read")
			}
			w.prune(nil)
			w.settled.Store(true)
			pause = rediscoverEvery
		default: // the objects stay: an API server that has just started even forbids everything for a moment
			if !logged || failures >= failuresToSettle {
				logger.Error(err, "cannot watch this kind")
			}
			logged = true
			if errors.As(err, &answer) || errors.Is(err, context.DeadlineExceeded) {
				failures++
			}
			if failures >= failuresToSettle {
				w.settled.Store(true)
				pause = rediscoverEvery
			}
		}
		if !sleep(ctx, wait.Jitter(pause/2, 1)) {
			return
		}
	}
}

// ListWithContext stores each page as it arrives, and hands the reflector only the version to watch from.
func (w *watcher) ListWithContext(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	list := w.listObjects
	if w.kind.Use == schema.Referenced {
		list = w.listNamed
	}
	version, err := list(ctx)
	if err != nil {
		return nil, err
	}
	w.settled.Store(true)
	return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: version}}, nil
}

func (w *watcher) listObjects(ctx context.Context) (string, error) {
	listed := map[graph.Key]bool{}
	version, err := w.cache.client.list(ctx, w.resource, "", func(stored *unstructured.Unstructured) {
		listed[w.key(stored)] = true
		_ = w.Update(stored)
	})
	if err == nil {
		w.skipped.Store(false)
		w.prune(listed)
	}
	return version, err
}

// listNamed lists no ConfigMaps or Secrets: it has those that objects name fetched again.
func (w *watcher) listNamed(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	list, err := w.cache.client.metadata.Resource(w.name()).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return "", err
	}
	w.skipped.Store(false)
	for _, o := range w.cache.graph.Objects() {
		for _, ref := range o.Refs {
			if ref.Kind == w.kind {
				w.cache.named.Add(ref)
			}
		}
	}
	return list.ResourceVersion, nil
}

// prune drops every object but those to keep.
func (w *watcher) prune(keep map[graph.Key]bool) {
	for key := range w.versions.in("") {
		if !keep[key] {
			w.cache.store(key, nil)
			w.versions.set(key, "")
		}
	}
}

// WatchWithContext watches ConfigMaps and Secrets as metadata, and other kinds whole.
func (w *watcher) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if w.kind.Use == schema.Referenced {
		return w.cache.client.metadata.Resource(w.name()).Watch(ctx, options)
	}
	return w.cache.client.dynamic.Resource(w.name()).Watch(ctx, options)
}

// List completes cache.ListerWatcher. The reflector calls ListWithContext.
func (w *watcher) List(options metav1.ListOptions) (runtime.Object, error) {
	return w.ListWithContext(context.Background(), options)
}

// Watch completes cache.ListerWatcher. The reflector calls WatchWithContext.
func (w *watcher) Watch(options metav1.ListOptions) (watch.Interface, error) {
	return w.WatchWithContext(context.Background(), options)
}

// IsWatchListSemanticsUnSupported keeps the reflector from streaming a list into a store of its own.
func (w *watcher) IsWatchListSemanticsUnSupported() bool { return true }

// Add handles a watch event.
func (w *watcher) Add(object any) error { return w.Update(object) }

// Update handles a watch event. Of metadata it uses only the name: an annotation may hold a Secret's values.
func (w *watcher) Update(object any) error {
	switch stored := object.(type) {
	case *unstructured.Unstructured:
		key, version := w.key(stored), stored.GetResourceVersion()
		o := decode(stored)
		if w.cache.store(key, o); o == nil {
			version = ""
		}
		w.versions.set(key, version)
	case *metav1.PartialObjectMetadata:
		if key := w.key(stored); len(w.cache.graph.Referrers(key, 1)) > 0 {
			w.cache.named.Add(key)
		}
	}
	return nil
}

// Delete handles a watch event.
func (w *watcher) Delete(object any) error {
	stored, whole := object.(*unstructured.Unstructured)
	if !whole {
		return w.Update(object)
	}
	w.cache.store(w.key(stored), nil)
	w.versions.set(w.key(stored), "")
	return nil
}

// Replace has nothing left to do after ListWithContext.
func (w *watcher) Replace([]any, string) error { return nil }

// Resync is never asked for.
func (w *watcher) Resync() error { return nil }

// versions holds the resourceVersion of each object of a kind. The graph has that version or a later one.
type versions struct {
	mu          sync.RWMutex
	byNamespace map[string]map[graph.Key]string
}

// set forgets the key where the version is empty.
func (v *versions) set(key graph.Key, version string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.byNamespace == nil {
		v.byNamespace = map[string]map[graph.Key]string{}
	}
	if v.byNamespace[key.Namespace] == nil {
		v.byNamespace[key.Namespace] = map[graph.Key]string{}
	}
	names := v.byNamespace[key.Namespace]
	if names[key] = version; version == "" {
		delete(names, key)
	}
	if len(names) == 0 {
		delete(v.byNamespace, key.Namespace)
	}
}

// in returns a copy of the versions in a namespace, or in all.
func (v *versions) in(namespace string) map[graph.Key]string {
	v.mu.RLock()
	defer v.mu.RUnlock()
	if namespace != "" {
		return maps.Clone(v.byNamespace[namespace])
	}
	all := map[graph.Key]string{}
	for _, names := range v.byNamespace {
		maps.Copy(all, names)
	}
	return all
}
