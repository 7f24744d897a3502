// Package topology renders a ClusterClass with one Cluster's variables, and says where each rendered value came from.
package topology

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util/conversion"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// RenderedFrom is the annotation that names a rendered object's template, as Kind/name.
const RenderedFrom = "capz-guard.dev/rendered-from"

const (
	cacheSize = 128
	timeLimit = 5 * time.Second
	// CAPI cannot be interrupted, so nothing new starts in a namespace while this many of its renderings are over their time.
	maxOverdue = 2
)

var errLate = errors.New("the patches of the class did not finish in time")

// Ref names a template in the namespace of its class.
type Ref struct{ Kind, Name string }

// Input is all that a rendering depends on. It is only read.
type Input struct {
	Cluster, Class map[string]any
	// Templates holds those that the class names. What comes of a missing one is unknown.
	Templates map[Ref]map[string]any
	// UID is the Cluster's, if it has one yet.
	UID string
	// Variables makes nulls, and text that holds ${...}, unknown.
	Variables bool
}

// Rendering is what the topology controller would make. It is shared: do not change it.
type Rendering struct {
	// Objects starts with the infrastructure cluster and the control plane. It is empty where a fault stops CAPI.
	Objects []*Object
	Faults  []Fault
}

// Fault is a reason for which CAPI would refuse the Cluster, or fail to render it.
type Fault struct {
	// Type is one of undefined-variable, invalid-variable, unset-variable, unknown-worker-class and patch-failed.
	Type string
	// Path is in the Cluster.
	Path fieldpath.Path
	// Name is that of the variable or worker class, and Detail is CAPI's own text.
	Name, Detail string
	// Known lists the names that the class does define.
	Known []string
	// Patch and Target are the patch that needs an unset variable, and the JSON pointer that it writes.
	Patch, Target string
}

// Renderer renders topologies and remembers the latest. It is safe for concurrent use.
type Renderer struct {
	cache   *lru.Cache[[sha256.Size]byte, *job]
	limit   time.Duration
	overdue sync.Map // of each *job that is over its time to its Cluster's namespace
}

type job struct {
	done, late chan struct{}
	rendering  *Rendering
	err        error
}

// NewRenderer returns a Renderer with an empty cache.
func NewRenderer() *Renderer {
	cache, _ := lru.New[[sha256.Size]byte, *job](cacheSize) // It fails only for a size below one.
	return &Renderer{cache: cache, limit: timeLimit}
}

// Render returns the objects that the class produces for the Cluster. Equal input gives equal names.
func (r *Renderer) Render(ctx context.Context, in Input) (*Rendering, error) {
	in = in.essentials()
	byName := map[string]any{}
	for ref, template := range in.Templates {
		byName[ref.Kind+"/"+ref.Name] = template
	}
	checksum := sha256.New()
	if err := json.NewEncoder(checksum).Encode([]any{in.Cluster, in.Class, byName, in.UID, in.Variables}); err != nil {
		return nil, fmt.Errorf("reading the topology: %w", err)
	}
	key := [sha256.Size]byte(checksum.Sum(nil))
	j, cached := r.cache.Get(key)
	if !cached {
		if r.overdueIn(in.namespace()) >= maxOverdue {
			return nil, errors.New("other renderings in this namespace are still running past their time limit")
		}
		j = r.start(in)
		r.cache.Add(key, j)
	}
	select {
	case <-j.done:
	case <-j.late:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case <-j.done:
		return j.rendering, j.err
	default:
		return nil, errLate
	}
}

func (in Input) namespace() string { return fieldpath.Text(in.Cluster, "metadata", "namespace") }

func (r *Renderer) overdueIn(namespace string) (n int) {
	for _, other := range r.overdue.Range {
		if other == namespace {
			n++
		}
	}
	return n
}

func (r *Renderer) start(in Input) *job {
	j := &job{done: make(chan struct{}), late: make(chan struct{})}
	timer := time.AfterFunc(r.limit, func() {
		r.overdue.Store(j, in.namespace())
		close(j.late)
		<-j.done
		r.overdue.Delete(j)
	})
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				j.err = fmt.Errorf("rendering the class: %v", cause)
			}
			timer.Stop()
			close(j.done)
		}()
		j.rendering, j.err = render(in, time.Now().Add(r.limit))
	}()
	return j
}

// essentials leaves out what cannot change the result, so that a controller's update finds the rendering in the cache.
func (in Input) essentials() Input {
	out := Input{Cluster: essential(in.Cluster), Class: essential(in.Class), Templates: map[Ref]map[string]any{}, UID: in.UID, Variables: in.Variables}
	spec, _ := in.Cluster["spec"].(map[string]any)
	out.Cluster["spec"] = pick(spec, "topology", "clusterNetwork")
	for ref, template := range in.Templates {
		out.Templates[ref] = essential(template)
	}
	return out
}

func essential(obj map[string]any) map[string]any {
	metadata, _ := obj["metadata"].(map[string]any)
	metadata = pick(metadata, "name", "namespace", "labels", "annotations")
	if annotations, ok := metadata["annotations"].(map[string]any); ok {
		annotations = maps.Clone(annotations)
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		delete(annotations, conversion.DataAnnotation)
		metadata["annotations"] = annotations
	}
	out := pick(obj, "apiVersion", "kind", "spec")
	out["metadata"] = metadata
	return out
}

func pick(from map[string]any, keys ...string) map[string]any {
	out := map[string]any{}
	for _, key := range keys {
		if value, ok := from[key]; ok {
			out[key] = value
		}
	}
	return out
}
