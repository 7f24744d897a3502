package reload

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"

	"github.com/capz-guard/capz-guard/internal/policy"
)

const policySelector = "capz-guard.dev/policy=true"

// ConfigMaps are the labelled ConfigMaps of one namespace, which hold custom rules.
type ConfigMaps struct {
	store    cache.Store
	informer cache.Controller
	events   events.EventRecorder
}

// NewConfigMaps returns a source for a Loader, which starts it. What becomes of each ConfigMap is told in an Event.
func NewConfigMaps(config *rest.Config, namespace string, recorder events.EventRecorder) (*ConfigMaps, error) {
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	c := &ConfigMaps{events: recorder}
	c.store, c.informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(client.RESTClient(), "configmaps", namespace,
			func(options *metav1.ListOptions) { options.LabelSelector = policySelector }),
		ObjectType: &corev1.ConfigMap{},
		Handler:    cache.ResourceEventHandlerFuncs{},
	})
	return c, nil
}

// pollConfigMaps compiles those that have changed, and reports whether there were any.
func (l *Loader) pollConfigMaps() bool {
	changed := !l.ready.Load()
	var current []*source
	for _, item := range l.ConfigMaps.store.List() {
		configMap := item.(*corev1.ConfigMap)
		s := &source{name: "ConfigMap/" + configMap.Name}
		if i := slices.IndexFunc(l.mapped, func(known *source) bool { return known.name == s.name }); i >= 0 {
			s = l.mapped[i]
		}
		if current = append(current, s); s.configMap == configMap {
			continue
		}
		s.configMap = configMap
		if sources, err := readConfigMap(configMap); s.version.force(checksumOf(sources, err)) {
			s.compile(sources, err)
			changed = true
		}
	}
	for _, s := range l.mapped {
		if !slices.Contains(current, s) {
			l.Log.Info("policy removed", "policy", s.name)
			changed = true
		}
	}
	slices.SortFunc(current, func(a, b *source) int {
		return cmp.Or(a.configMap.CreationTimestamp.Compare(b.configMap.CreationTimestamp.Time), cmp.Compare(a.name, b.name))
	})
	l.mapped = current
	return changed
}

func readConfigMap(configMap *corev1.ConfigMap) (policy.Sources, error) {
	sources := policy.Sources{}
	add := func(key string, text []byte) {
		if path.Ext(key) == ".rego" {
			sources[configMap.Name+"/"+key] = text
		}
	}
	for key, text := range configMap.Data {
		add(key, []byte(text))
	}
	for key, text := range configMap.BinaryData { // where kubectl puts a file that is not UTF-8
		add(key, text)
	}
	if len(sources) == 0 {
		return nil, fmt.Errorf("ConfigMap/%s has no key that ends in .rego", configMap.Name)
	}
	return sources, nil
}
