package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/util"
	yamlv3 "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"sigs.k8s.io/yaml"
)

// isData reports whether a file holds data, as OPA names such files.
func isData(file string) bool {
	return slices.Contains([]string{"data.json", "data.yaml", "data.yml"}, path.Base(file))
}

// Collect makes sources of the Rego and data files among some, which are named from the root of their folder. It puts the
// prefix before each name. The data becomes one file, in which what lay in a/b/ is under a.b.
func Collect(prefix string, files map[string][]byte) (Sources, error) {
	sources, data := Sources{}, map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if path.Ext(name) == ".rego" {
			sources[path.Join(prefix, name)] = files[name]
		}
		if !isData(name) {
			continue
		}
		if err := addData(data, name, files[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", path.Join(prefix, name), err)
		}
	}
	if len(data) == 0 {
		return sources, nil
	}
	var err error
	sources[path.Join(prefix, "data.json")], err = json.Marshal(data)
	return sources, err
}

// Data returns what rules see under `data`, beside the facts.
func (s Sources) Data() (map[string]any, error) {
	data := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if !isData(name) {
			continue
		}
		if err := addData(data, path.Base(name), s[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return data, nil
}

func addData(data map[string]any, name string, text []byte) error {
	value, err := decodeData(text)
	if err != nil {
		return err
	}
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		value = map[string]any{path.Base(folder): value}
	}
	fields, isMap := value.(map[string]any)
	if !isMap {
		return errors.New("the data at the top of a folder must be keys and values")
	}
	for _, taken := range []string{"lib", "facts", "fixture"} {
		if _, found := fields[taken]; found {
			return fmt.Errorf("data.%s belongs to capz-guard: choose another name", taken)
		}
	}
	return mergeData(data, fields, "data")
}

func decodeData(text []byte) (value any, err error) {
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return nil, err
	}
	if !json.Valid(text) {
		if err := oneDocument(text); err != nil {
			return nil, err
		}
		if text, err = yaml.YAMLToJSONStrict(text); err != nil {
			return nil, err
		}
	}
	err = util.UnmarshalJSON(text, &value)
	return value, err
}

// oneDocument refuses an empty file, and what the conversion to JSON would drop.
func oneDocument(text []byte) error {
	decoder, found := yamlv3.NewDecoder(bytes.NewReader(text)), false
	for {
		var document yamlv3.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && !found:
			return errors.New("it holds no data")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case document.Content[0].Tag == "!!null":
		case found:
			return fmt.Errorf("line %d: the data must be one YAML document", document.Line)
		default:
			found = true
		}
	}
}

func mergeData(into, from map[string]any, at ...string) error {
	for _, key := range slices.Sorted(maps.Keys(from)) {
		existing, found := into[key]
		if !found {
			into[key] = from[key]
			continue
		}
		a, aIsMap := existing.(map[string]any)
		b, bIsMap := from[key].(map[string]any)
		if !aIsMap || !bIsMap {
			return fmt.Errorf("%s.%s is in another data file too", strings.Join(at, "."), key)
		}
		if err := mergeData(a, b, append(at, key)...); err != nil {
			return err
		}
	}
	return nil
}
