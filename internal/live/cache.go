package live

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// rediscoverEvery is how soon a new CRD, version or permission is noticed.
const rediscoverEvery = 10 * time.Second

// Cache keeps a graph in step with an API server. The graph is the only copy of the objects.
type Cache struct {
	client   *client
	graph    *graph.Graph
	onChange []func(old, current *graph.Object)
	synced   chan struct{}

	// named holds the ConfigMaps and Secrets to fetch, or to drop because nothing names them any more.
	named    workqueue.TypedRateLimitingInterface[graph.Key]
	fetching atomic.Int32

	mu       sync.RWMutex
	watchers map[*schema.Kind]*watcher
}

// NewCache returns a cache that is empty until it is started. With secrets, it also reads the
// Secrets that objects name, and keeps the names of their keys.
func NewCache(config *rest.Config, secrets bool) (*Cache, error) {
	c, err := newClient(config, secrets)
	if err != nil {
		return nil, err
	}
	return &Cache{
		client: c, graph: graph.New(), synced: make(chan struct{}), watchers: map[*schema.Kind]*watcher{},
		named: workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[graph.Key](100*time.Millisecond, rediscoverEvery)),
	}, nil
}

// Graph returns the graph that the cache feeds.
func (c *Cache) Graph() *graph.Graph { return c.graph }

// OnChange has notify called after each change that rules could see, once the cache has synced.
// One of the objects is nil for a creation or a deletion. Call it before Start. Many goroutines
// call notify, and it must not block.
func (c *Cache) OnChange(notify func(old, current *graph.Object)) {
	c.onChange = append(c.onChange, notify)
}

// Synced is closed once everything that can be read has been read.
func (c *Cache) Synced() <-chan struct{} { return c.synced }

// Ready is a readiness check. It stays satisfied while the API server is away.
func (c *Cache) Ready(*http.Request) error {
	select {
	case <-c.synced:
		return nil
	default:
		return errors.New("the cluster's objects are still being read")
	}
}

// NeedLeaderElection tells a manager that every replica keeps a cache.
func (c *Cache) NeedLeaderElection() bool { return false }

// Start watches until the context ends.
func (c *Cache) Start(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	defer c.named.ShutDown()
	for first := true; ; {
		pause := rediscoverEvery
		if err := c.discover(ctx, &running); err != nil {
			log.FromContext(ctx).Error(err, "cannot look for new kinds")
			pause /= 5
		} else if first {
			first = false
			running.Go(func() { c.sync(ctx, &running) })
		}
		if !sleep(ctx, pause) {
			return nil
		}
	}
}

// discover starts a watcher for each kind that is new, or has a new preferred version. It stops none
// for being absent, since an API server that is starting lists only some of its kinds.
func (c *Cache) discover(ctx context.Context, running *sync.WaitGroup) error {
	resources, err := c.client.discover()
	for _, r := range resources {
		old := c.watcher(r.kind)
		if old != nil && old.resource == r {
			continue
		}
		w := &watcher{cache: c, resource: r, versions: &versions{}, done: make(chan struct{})}
		if old != nil {
			old.stop()
			<-old.done
			w.versions = old.versions
		}
		ctx, stop := context.WithCancel(ctx)
		w.stop = stop
		c.mu.Lock()
		c.watchers[r.kind] = w
		c.mu.Unlock()
		running.Go(func() { w.run(ctx) })
	}
	return err
}

func (c *Cache) watcher(kind *schema.Kind) *watcher {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.watchers[kind]
}

// readable returns the kind's watcher, or nil where the kind is not installed, forbidden or not wanted.
func (c *Cache) readable(kind *schema.Kind) *watcher {
	if w := c.watcher(kind); w != nil && !w.skipped.Load() {
		return w
	}
	return nil
}

// sync waits for the first lists, then for what they name.
func (c *Cache) sync(ctx context.Context, running *sync.WaitGroup) {
	await := func(done func() bool) bool {
		return wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) { return done(), nil }) == nil
	}
	unsettled := func(kind *schema.Kind) bool { w := c.watcher(kind); return w != nil && !w.settled.Load() }
	if !await(func() bool { return !slices.ContainsFunc(schema.Kinds(), unsettled) }) {
		return
	}
	for range parallelReads {
		running.Go(func() { c.fetchNamed(ctx) })
	}
	if await(func() bool { return c.named.Len() == 0 && c.fetching.Load() == 0 }) {
		close(c.synced)
	}
}

// store records what is now under a key, which may be nothing.
func (c *Cache) store(key graph.Key, o *graph.Object) {
	old := c.graph.Get(key)
	if o != nil {
		o = o.Frozen()
	}
	if old.Equal(o) && (o == nil || old.UID == o.UID && old.Terminating == o.Terminating) {
		return
	}
	set(c.graph, key, o)
	var before, after []graph.Key
	if old != nil {
		before = old.Refs
	}
	if o != nil {
		after = o.Refs
	}
	for _, ref := range slices.Concat(before, after) {
		if ref.Kind.Use == schema.Referenced && slices.Contains(before, ref) != slices.Contains(after, ref) {
			c.named.Add(ref)
		}
	}
	if c.Ready(nil) == nil {
		for _, notify := range c.onChange {
			notify(old, o)
		}
	}
}

func (c *Cache) fetchNamed(ctx context.Context) {
	for {
		key, stopped := c.named.Get()
		if stopped {
			return
		}
		c.fetching.Add(1)
		var o *graph.Object
		var err error
		if w := c.readable(key.Kind); w != nil && len(c.graph.Referrers(key, 1)) > 0 {
			o, err = c.client.get(ctx, w.resource, key)
		}
		if err == nil {
			c.store(key, o)
			c.named.Forget(key)
		} else if ctx.Err() == nil {
			if c.named.NumRequeues(key) == 0 || !apierrors.IsForbidden(err) {
				log.FromContext(ctx).Error(err, "cannot read an object that another one names")
			}
			c.named.AddRateLimited(key)
		}
		c.fetching.Add(-1)
		c.named.Done(key)
	}
}

// sleep reports whether the context outlasted the pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}
