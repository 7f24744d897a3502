package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"

	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/schema"
)

const (
	managedByLabel     = "app.kubernetes.io/managed-by"
	checksumAnnotation = "capz-guard.dev/digest"

	// refresh is how often an item is written again. By default an API server drops an Event an hour after its last write.
	refresh = 30 * time.Minute
	// rediscover is how often a resource that could not be listed is tried again.
	rediscover = 10 * time.Second
)

type resource = runtimeschema.GroupVersionResource

var (
	events  = resource{Version: "v1", Resource: "events"}
	reports = resource{Group: "openreports.io", Version: "v1alpha1", Resource: "reports"}
)

// ref names an Event or a report, in the namespace of its subject.
type ref struct {
	resource resource
	name     string
}

// entry is what is known of a stored Event or report.
type entry struct {
	checksum         string
	created, written time.Time
}

// store writes Events and reports, and remembers them, so that nothing is sent for what has not changed.
type store struct {
	client       dynamic.Interface
	listed       map[resource]bool
	nextDiscover time.Time
	written      map[graph.Key]map[ref]entry // by subject
}

func newStore(client dynamic.Interface) *store {
	return &store{client: client, listed: map[resource]bool{}, written: map[graph.Key]map[ref]entry{}}
}

// discover takes over what earlier leaders wrote, from each resource once it is served, and reports whether one was new.
func (s *store) discover(ctx context.Context, now time.Time) (found bool, err error) {
	if now.Before(s.nextDiscover) {
		return false, nil
	}
	s.nextDiscover = now.Add(rediscover)
	for _, r := range []resource{events, reports} {
		if s.listed[r] {
			continue
		}
		switch listErr := s.list(ctx, r); {
		case listErr == nil:
			s.listed[r], found = true, true
		case !apierrors.IsNotFound(listErr):
			err = cmp.Or(err, fmt.Errorf("listing %s: %w", r.GroupResource(), listErr))
		}
	}
	return found, err
}

func (s *store) list(ctx context.Context, r resource) error {
	pages := pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
		return s.client.Resource(r).List(ctx, o)
	})
	subject := map[resource]string{events: "involvedObject", reports: "scope"}[r]
	return pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: managedByLabel + "=" + source}, func(object runtime.Object) error {
		u := object.(*unstructured.Unstructured)
		text := func(path ...string) string {
			value, _, _ := unstructured.NestedString(u.Object, path...)
			return value
		}
		kind := schema.Lookup(text(subject, "apiVersion"), text(subject, "kind"))
		if kind == nil || !kind.Judged() {
			return nil
		}
		e := entry{checksum: u.GetAnnotations()[checksumAnnotation], created: u.GetCreationTimestamp().Time, written: time.Now()}
		if last, err := time.Parse(time.RFC3339, text("lastTimestamp")); err == nil {
			e.written = last
		}
		if first, err := time.Parse(time.RFC3339, text("firstTimestamp")); err == nil {
			e.created = first
		}
		s.remember(graph.Key{Kind: kind, Namespace: u.GetNamespace(), Name: text(subject, "name")}, ref{r, u.GetName()}, e)
		return nil
	})
}

func (s *store) remember(key graph.Key, r ref, e entry) {
	if s.written[key] == nil {
		s.written[key] = map[ref]entry{}
	}
	s.written[key][r] = e
}

// sync makes items the only ones of a subject. It returns when the oldest of them was written, and the first failure.
func (s *store) sync(ctx context.Context, key graph.Key, items []item, now time.Time) (oldest time.Time, err error) {
	oldest = now
	for _, it := range items {
		e, exists := s.written[key][it.ref]
		switch {
		case !s.listed[it.resource]:
		case exists && e.checksum == it.checksum && now.Sub(e.written) < refresh:
			if e.written.Before(oldest) {
				oldest = e.written
			}
		default:
			switch putErr := s.put(ctx, key.Namespace, it, now); {
			case putErr == nil:
				s.remember(key, it.ref, entry{it.checksum, cmp.Or(e.created, now), now})
			case apierrors.IsNotFound(putErr) && it.resource == reports:
				s.forget(reports) // the CRD has been removed
			default:
				err = cmp.Or(err, fmt.Errorf("writing %s/%s: %w", it.resource.GroupResource(), it.name, putErr))
			}
		}
	}
	for r := range s.written[key] {
		if slices.ContainsFunc(items, func(it item) bool { return it.ref == r }) {
			continue
		}
		deleteErr := s.client.Resource(r.resource).Namespace(key.Namespace).Delete(ctx, r.name, metav1.DeleteOptions{})
		if deleteErr == nil || apierrors.IsNotFound(deleteErr) {
			delete(s.written[key], r)
		} else {
			err = cmp.Or(err, fmt.Errorf("deleting %s/%s: %w", r.resource.GroupResource(), r.name, deleteErr))
		}
	}
	if len(s.written[key]) == 0 {
		delete(s.written, key)
	}
	return oldest, err
}

func (s *store) forget(r resource) {
	s.listed[r] = false
	for _, entries := range s.written {
		maps.DeleteFunc(entries, func(other ref, _ entry) bool { return other.resource == r })
	}
}

// put creates or changes an item.
func (s *store) put(ctx context.Context, namespace string, it item, now time.Time) error {
	it.object.SetName(it.name)
	it.object.SetLabels(map[string]string{managedByLabel: source})
	it.object.SetAnnotations(map[string]string{checksumAnnotation: it.checksum})
	if event, ok := it.object.(*corev1.Event); ok {
		event.LastTimestamp = metav1.NewTime(now)
	}
	body, err := json.Marshal(it.object)
	if err != nil {
		return err
	}
	_, err = s.client.Resource(it.resource).Namespace(namespace).Patch(ctx, it.name, types.ApplyPatchType, body,
		metav1.PatchOptions{FieldManager: source, Force: new(true)})
	return err
}
