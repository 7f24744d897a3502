package reload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"

	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// The names by which an install's ConfigMaps are known.
const (
	SettingsName = "capz-guard-settings"
	settingsKey  = "settings.yaml"
	// PolicyLabel is "true" on those that hold custom rules.
	PolicyLabel    = "capz-guard.dev/policy"
	policySelector = PolicyLabel + "=true"
)

// ConfigMaps are those of capz-guard's own namespace.
type ConfigMaps struct {
	namespace string
	client    corev1client.ConfigMapInterface
	// store and informer follow the ones that hold custom rules.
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
	c := &ConfigMaps{namespace: namespace, client: client.ConfigMaps(namespace), events: recorder}
	c.store, c.informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(client.RESTClient(), "configmaps", namespace,
			func(options *metav1.ListOptions) { options.LabelSelector = policySelector }),
		ObjectType: &corev1.ConfigMap{},
		Handler:    cache.ResourceEventHandlerFuncs{},
	})
	return c, nil
}

// pollConfigMaps compiles those that have changed.
func (l *Loader) pollConfigMaps() {
	var current []*source
	for _, item := range l.ConfigMaps.store.List() {
		configMap := item.(*corev1.ConfigMap)
		s := sourceFor(configMap, l.mapped)
		current = append(current, s)
		if s.follow(configMap) {
			l.stale = true
		}
	}
	for _, s := range l.mapped {
		if !slices.Contains(current, s) {
			l.Log.Info("policy removed", "policy", s.name)
			l.stale = true
		}
	}
	slices.SortFunc(current, func(a, b *source) int {
		return cmp.Or(a.configMap.CreationTimestamp.Compare(b.configMap.CreationTimestamp.Time), cmp.Compare(a.name, b.name))
	})
	l.mapped = current
}

// sourceFor returns the ConfigMap's source among the known ones, or a new one.
func sourceFor(configMap *corev1.ConfigMap, known []*source) *source {
	name := "ConfigMap/" + configMap.Name
	if i := slices.IndexFunc(known, func(s *source) bool { return s.name == name }); i >= 0 {
		return known[i]
	}
	return &source{name: name}
}

// follow compiles a version of the ConfigMap if its rules have changed, and reports whether they have.
func (s *source) follow(configMap *corev1.ConfigMap) bool {
	if s.configMap == configMap {
		return false
	}
	s.configMap = configMap
	sources, err := readConfigMap(configMap)
	if !s.version.force(checksumOf(sources, err)) {
		return false
	}
	s.compile(sources, err)
	return true
}

// stored reads past the informer: the settings, which are nil if there are none, and the policies.
func (c *ConfigMaps) stored(ctx context.Context) (*corev1.ConfigMap, []corev1.ConfigMap, error) {
	policies, err := c.client.List(ctx, metav1.ListOptions{LabelSelector: policySelector})
	if err != nil {
		return nil, nil, fmt.Errorf("reading the installed policies: %w", err)
	}
	configured, err := c.client.Get(ctx, SettingsName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, policies.Items, nil
	}
	if err != nil {
		return nil, nil, fmt.Errorf("reading the installed settings: %w", err)
	}
	return configured, policies.Items, nil
}

// ErrNotInstalled is for a namespace without the settings.
var ErrNotInstalled = errors.New("there is no ConfigMap " + SettingsName)

// Installed returns the settings and the custom rules that a namespace holds for a server. A broken one is an error.
func Installed(ctx context.Context, config *rest.Config, namespace string) (*settings.Settings, []*policy.Set, error) {
	c, err := NewConfigMaps(config, namespace, nil)
	if err != nil {
		return nil, nil, err
	}
	configured, policies, err := c.stored(ctx)
	if err != nil {
		return nil, nil, err
	}
	if configured == nil {
		return nil, nil, fmt.Errorf("%w in the namespace %s", ErrNotInstalled, namespace)
	}
	s, err := readSettings(configured)
	var sets []*policy.Set
	for i := range policies {
		compiled := sourceFor(&policies[i], nil)
		compiled.follow(&policies[i])
		sets, err = append(sets, compiled.latest), errors.Join(err, compiled.problem)
	}
	return s, sets, err
}

func readSettings(configMap *corev1.ConfigMap) (*settings.Settings, error) {
	data, found := filesOf(configMap)[settingsKey]
	if !found {
		return nil, fmt.Errorf("ConfigMap/%s has no key %s", configMap.Name, settingsKey)
	}
	return parseSettings(configMap.Name+"/"+settingsKey, data)
}

// readConfigMap takes each key for a file at the top of a folder, and unpacks bundles into that folder.
func readConfigMap(configMap *corev1.ConfigMap) (policy.Sources, error) {
	files := filesOf(configMap)
	for _, key := range slices.Sorted(maps.Keys(files)) {
		if !policy.IsBundle(key, files[key]) {
			continue
		}
		unpacked, err := policy.Unpack(configMap.Name+"/"+key, files[key])
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(unpacked)) {
			if _, taken := files[name]; taken {
				return nil, fmt.Errorf("%s/%s holds %s, and so does another key: give the bundle a ConfigMap of its own", configMap.Name, key, name)
			}
			files[name] = unpacked[name]
		}
	}
	sources, err := policy.Collect(configMap.Name, files)
	if err == nil && len(sources.Modules()) == 0 {
		return nil, fmt.Errorf("ConfigMap/%s has no key that ends in .rego, and no bundle with such a file", configMap.Name)
	}
	return sources, err
}

func filesOf(configMap *corev1.ConfigMap) map[string][]byte {
	files := map[string][]byte{}
	maps.Copy(files, configMap.BinaryData) // where kubectl puts a file that is not UTF-8
	for key, text := range configMap.Data {
		files[key] = []byte(text)
	}
	return files
}
