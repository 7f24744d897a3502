package agree

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/test/cluster"
)

type props = apiextensionsv1.JSONSchemaProps

// edit sets one field of one object of a flavour. A nil value removes the field.
type edit struct {
	flavour *flavour
	object  *cluster.Object
	path    fieldpath.Path
	value   any
}

func (e edit) String() string {
	return fmt.Sprintf("%s %s/%s %s = %.150s", e.flavour.name, e.object.GetKind(), e.object.GetName(), e.path, encode(e.value))
}

func (e edit) renames() bool { return slices.Equal(e.path, fieldpath.Path{"metadata", "name"}) }

func (e edit) edited() *cluster.Object {
	o := e.object.DeepCopy()
	if e.value != nil {
		e.path.Set(o.Object, runtime.DeepCopyJSONValue(e.value))
	} else if parent, _ := e.path[:len(e.path)-1].Get(o.Object); parent != nil {
		delete(parent.(map[string]any), e.path[len(e.path)-1].(string))
	}
	return o
}

func encode(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

// allEdits makes edits from the CRD schemas: to each field that an object has, and to those that it could have beside them.
// An edit that another object has had among the same siblings is left out.
func allEdits(t *testing.T, flavours []*flavour) (edits []edit) {
	seen := map[string]bool{}
	for _, f := range flavours {
		for _, o := range f.objects {
			add := func(path fieldpath.Path, value any) {
				siblings, _ := path[:len(path)-1].Get(o.Object)
				current, _ := path.Get(o.Object)
				key := string(encode([]any{o.GetAPIVersion(), o.GetKind(), path, siblings, value}))
				if !seen[key] && string(encode(current)) != string(encode(value)) {
					seen[key], edits = true, append(edits, edit{f, o, path, value})
				}
			}
			data, err := os.ReadFile(filepath.Join("../../internal/schema/crds", o.GetKind()+"."+o.GroupVersionKind().Version+".json"))
			if os.IsNotExist(err) {
				continue
			}
			var root props
			must(t, err)
			must(t, json.Unmarshal(data, &root))
			for _, name := range []string{"a", "shop.eu", "windows", strings.Repeat("n", 40), strings.Repeat("n", 50), strings.Repeat("n", 64)} {
				add(fieldpath.Path{"metadata", "name"}, name)
			}
			vary(root.Properties["spec"], fieldpath.Path{"spec"}, o.Object["spec"], add)
		}
	}
	return edits
}

// vary offers the edits at and below a field that is set.
func vary(s props, path fieldpath.Path, current any, add func(fieldpath.Path, any)) {
	if _, isKey := path[len(path)-1].(string); isKey {
		add(path, nil)
	}
	switch node := current.(type) {
	case []any:
		add(path, []any{})
		if len(node) > 0 && s.Items != nil {
			add(path, node[1:])
			add(path, append(slices.Clone(node), node[0]))
			for i, item := range node[:min(len(node), 4)] {
				vary(*s.Items.Schema, path.Child(i), item, add)
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
			if child := node[key]; child != nil {
				vary(s.Properties[key], path.Child(key), child, add)
				continue
			}
			for _, value := range newValues(s.Properties[key], key) {
				add(path.Child(key), value)
			}
		}
		if s.AdditionalProperties != nil {
			add(path, map[string]any{"tier": "web"})
			add(path.Child("not valid!"), "web")
		}
	default:
		if s.XPreserveUnknownFields != nil && s.Type == "" { // a variable, which is varied by what it holds
			s.Type = map[bool]string{true: "integer", false: "string"}[fmt.Sprintf("%T", current) == "int64"]
		}
		for _, value := range scalars(s, path.String()+" "+fmt.Sprint(current)) {
			add(path, value)
		}
	}
}

// newValues returns values for a field that is not set. A map is also tried with each of its own plain fields.
func newValues(s props, name string) (values []any) {
	switch {
	case s.Items != nil:
		return []any{[]any{sample(*s.Items.Schema, name)}}
	case s.AdditionalProperties != nil:
		return []any{map[string]any{"tier": "web"}, map[string]any{"kubernetes.azure.com/not valid!": "web"}}
	case s.Type != "object":
		return scalars(s, name)
	}
	values = append(values, sample(s, name))
	for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
		if child := s.Properties[key]; child.Type != "object" && child.Items == nil && !slices.Contains(s.Required, key) && len(s.Properties) < 8 {
			with := sample(s, name).(map[string]any)
			with[key] = sample(child, key)
			values = append(values, with)
		}
	}
	return values
}

// sample returns a small value that is likely to fit the schema.
func sample(s props, name string) any {
	switch {
	case s.Items != nil:
		return []any{sample(*s.Items.Schema, name)}
	case s.Type == "object":
		fields := map[string]any{}
		for _, key := range s.Required {
			fields[key] = sample(s.Properties[key], key)
		}
		return fields
	}
	return scalars(s, name)[0]
}

// texts holds values for the fields whose path or value matches a pattern.
var texts = []struct {
	pattern *regexp.Regexp
	values  []any
}{
	{regexp.MustCompile(`(?i)cidr|IPRanges|\d/\d+$`), []any{"10.2.0.0/24", "172.16.0.0/16", "10.0.0.0/16", "fd00::/64", "10.0.0.0"}},
	{regexp.MustCompile(`IP( |$)|IPAddresses`), []any{"10.0.0.10", "10.0.0.9", "192.0.2.10", "10.0.0"}},
	{regexp.MustCompile(`(^|\.)version( |$)|imageTag`), []any{"v1.34.4", "v1.33.0", "v1.35.0", "v1.37.0", "1.34.3", "v1.34"}},
	{regexp.MustCompile(`(?i)(timeout|delay|interval|period|time)( |$)`), []any{"10m", "10s", "soon"}},
	{regexp.MustCompile(`(^|\.)(name|clusterName)( |$)`), []any{"other", "Not Valid!", strings.Repeat("n", 70)}},
	{regexp.MustCompile(``), []any{"other", "Not Valid!"}},
}

// scalars returns values for a plain field, with a likely one first.
func scalars(s props, hint string) (values []any) {
	switch {
	case len(s.Enum) > 0:
		for _, allowed := range s.Enum[:min(len(s.Enum), 4)] {
			var value any
			_ = json.Unmarshal(allowed.Raw, &value)
			values = append(values, value)
		}
		return append(values, "other", "")
	case s.Type == "boolean":
		return []any{true, false}
	case s.XIntOrString:
		return []any{int64(2), int64(0), "20%", "many"}
	case s.Type == "integer" && s.Minimum != nil && s.Maximum != nil:
		return []any{int64(*s.Minimum), int64(*s.Minimum) - 1, int64(*s.Maximum) + 1}
	case s.Type == "integer":
		return []any{int64(5), int64(-1), int64(0), int64(2), int64(5000)}
	}
	for _, kind := range texts {
		if kind.pattern.MatchString(hint) {
			return append(slices.Clone(kind.values), "")
		}
	}
	return nil
}
