package render

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime/metrics"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

// The limits of one rendering of a chart. A step is a turn of a loop, or a call of a template.
const (
	maxSteps     = 250_000
	maxTime      = 20 * time.Second
	maxHeap      = 512 << 20
	maxSelfCalls = 1000
)

var errEndless = errors.New("a template was stopped at the limit")

// guard stops templates that do not end. Helm's engine cannot be interrupted and takes no functions of ours, but its
// lookup function asks us for a client: instrument has each step call that.
type guard struct {
	// NamespaceableResourceInterface is nil: Helm's lookup calls only the methods below.
	dynamic.NamespaceableResourceInterface
	// inValues has the templates in the values guarded too, which spoils the output.
	inValues bool
	// inDefinitions moves the marks to the named templates, which may spoil it too.
	inDefinitions bool
	// steered, if it is not nil, gets the names of the templates that test an unknown value.
	steered map[string]bool

	steps, selfCalls int
	deadline         time.Time
	heapLimit        uint64
	err              error
}

func newGuard() *guard {
	return &guard{deadline: time.Now().Add(maxTime), heapLimit: 2*heap() + maxHeap} // The collector lets garbage double the heap.
}

func heap() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// The calls that instrument adds. bounded passes a number on, unless that is too large a size.
const (
	step     = `{{if lookup "" "" "" "step"}}{{end}}`
	selfCall = `{{if lookup "" "" "" "tpl"}}{{end}}`
	bounded  = `int | printf "size %d" | lookup "" "" "" | pluck "size" | first`
)

// lookup answers those calls. For any other it finds nothing, as in `helm template`.
func (g *guard) lookup(_, _, _, name string) (map[string]any, error) {
	found, size := map[string]any{}, 0
	if number, isSize := strings.CutPrefix(name, "size "); isSize {
		size, _ = strconv.Atoi(number) // bounded has made it a number.
		found["size"] = size
	} else if template, isSteered := strings.CutPrefix(name, steers); isSteered && g.steered != nil {
		g.steered[template] = true
	} else if name == "tpl" {
		g.selfCalls++
	} else {
		g.steps++
	}
	switch {
	case g.steps > maxSteps:
		g.err = fmt.Errorf("%w of %d loop turns and calls", errEndless, maxSteps)
	case size > maxSteps || size < -maxSteps:
		g.err = fmt.Errorf("%w of %d for a count or a length", errEndless, maxSteps)
	case g.selfCalls > maxSelfCalls:
		g.err = fmt.Errorf("%w of %d calls of tpl from values", errEndless, maxSelfCalls)
	case time.Now().After(g.deadline):
		g.err = fmt.Errorf("%w of %s", errEndless, maxTime)
	case heap() > g.heapLimit:
		g.err = fmt.Errorf("%w of %d MiB of memory", errEndless, maxHeap>>20)
	}
	return found, g.err
}

// GetClientFor returns the guard itself.
func (g *guard) GetClientFor(_, _ string) (dynamic.NamespaceableResourceInterface, bool, error) {
	return g, false, nil
}

// Get is lookup with a name.
func (g *guard) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	found, err := g.lookup("", "", "", name)
	return &unstructured.Unstructured{Object: found}, err
}

// List finds nothing.
func (*guard) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	return nil, apierrors.NewNotFound(runtimeschema.GroupResource{}, "")
}

// loops matches a template in a value that might not end.
var loops = regexp.MustCompile(`\{\{[^}]*\b(tpl|range|until)\b`)

func guardValues(value any) any {
	switch value := value.(type) {
	case string:
		if loops.MatchString(value) && strings.Contains(value, "tpl") {
			return selfCall + instrument(value, instrumentation{})
		} else if loops.MatchString(value) {
			return instrument(value, instrumentation{})
		}
	case []any:
		guarded := make([]any, len(value))
		for i, item := range value {
			guarded[i] = guardValues(item)
		}
		return guarded
	case map[string]any:
		guarded := make(map[string]any, len(value))
		for key, child := range value {
			guarded[key] = guardValues(child)
		}
		return guarded
	}
	return value
}
