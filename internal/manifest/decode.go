package manifest

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	maxDepth = 200
	tooDeep  = "the document is nested deeper than the limit of 200 levels"

	// A document may hold this many values, and this many bytes of text, once its aliases are expanded.
	freeValues = 10_000
	freeBytes  = 1 << 20
	// perByte is added to both for each byte of the document.
	perByte = 10

	mergeTag = "!!merge"
)

// decoder turns nodes into the values that the API server would get from kubectl.
type decoder struct {
	tree      *Tree
	templated bool
	// values and bytes are what is left of the limits.
	values, bytes int
	depth         int
	problems      []problem
	failed        bool
}

func newDecoder(t *Tree, templated bool) *decoder {
	return &decoder{tree: t, templated: templated, values: freeValues + perByte*len(t.Text), bytes: freeBytes + perByte*len(t.Text)}
}

// Overgrown reports whether aliases expand a document of the text past the limits. Ask before giving
// text that users wrote to another YAML reader.
func Overgrown(text []byte) bool {
	if !bytes.Contains(text, []byte("&")) || !bytes.Contains(text, []byte("*")) {
		return false
	}
	left := freeBytes + perByte*len(text)
	var expand func(node *yaml.Node, depth int)
	expand = func(node *yaml.Node, depth int) {
		if left -= 1 + len(node.Value); depth > maxDepth {
			left = -1
		}
		if node.Alias != nil && left >= 0 {
			expand(node.Alias, depth+1)
		}
		for i := 0; i < len(node.Content) && left >= 0; i++ {
			expand(node.Content[i], depth+1)
		}
	}
	for documents := yaml.NewDecoder(bytes.NewReader(text)); left >= 0; {
		var document yaml.Node
		if documents.Decode(&document) != nil {
			return false
		}
		expand(&document, 0)
	}
	return true
}

// report records a problem once, however many aliases lead to it.
func (d *decoder) report(node *yaml.Node, message string) {
	const enough = 20
	if len(d.problems) >= enough {
		return
	}
	if p := (problem{d.tree.offset(node), message}); !slices.Contains(d.problems, p) {
		d.problems = append(d.problems, p)
	}
}

func (d *decoder) fail(node *yaml.Node, message string) {
	if !d.failed {
		d.report(node, message)
	}
	d.failed = true
}

func (d *decoder) value(node *yaml.Node) any {
	d.values--
	d.bytes -= len(node.Value)
	d.depth++
	defer func() { d.depth-- }()
	switch {
	case d.values < 0:
		d.fail(node, fmt.Sprintf("aliases expand the document past the limit of %d values plus %d for each of its bytes", freeValues, perByte))
	case d.bytes < 0:
		d.fail(node, fmt.Sprintf("aliases expand the document past the limit of %d MiB of text plus %d times its size", freeBytes>>20, perByte))
	case d.depth > maxDepth:
		d.fail(node, tooDeep)
	}
	if d.failed {
		return nil
	}
	switch node.Kind {
	case yaml.AliasNode:
		return d.value(node.Alias)
	case yaml.MappingNode:
		return d.mapping(node)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			list[i] = d.value(item)
		}
		return list
	default:
		return d.scalar(node)
	}
}

func (d *decoder) mapping(node *yaml.Node) map[string]any {
	object := make(map[string]any, len(node.Content)/2)
	var inherited map[string]bool // keys that only a merge has set
	for i := 0; i < len(node.Content) && !d.failed; i += 2 {
		keyNode, valueNode := node.Content[i], node.Content[i+1]
		if keyNode.Tag == mergeTag {
			if inherited == nil {
				inherited = map[string]bool{}
			}
			// As in kubectl, a merge overrides the keys that are written above it.
			for key, value := range d.merged(valueNode) {
				if _, written := object[key]; !written {
					inherited[key] = true
				}
				object[key] = value
			}
			continue
		}
		key := d.key(keyNode)
		if _, written := object[key]; written && !inherited[key] {
			message := fmt.Sprintf("duplicate key %q: only the last value would count", key)
			if key == "apiVersion" || key == "kind" {
				message += `; is a "---" missing above?`
			}
			d.report(keyNode, message)
		}
		delete(inherited, key)
		object[key] = d.value(valueNode)
	}
	return object
}

// mergeSources lists what a merge key merges, the strongest first.
func mergeSources(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}

func (d *decoder) merged(value *yaml.Node) map[string]any {
	all := map[string]any{}
	for _, source := range slices.Backward(mergeSources(value)) {
		object, ok := d.value(source).(map[string]any)
		if !ok {
			d.fail(source, `invalid YAML: "<<" merges only a mapping or a list of mappings`)
		}
		maps.Copy(all, object)
	}
	return all
}

func (d *decoder) key(node *yaml.Node) string {
	switch key := d.value(node).(type) {
	case string:
		if d.templated && node.Kind == yaml.ScalarNode && node.Tag == "!!str" {
			return restoreVariables(node.Value) // $patch is no variable.
		}
		return key
	case bool, int64:
		return fmt.Sprint(key)
	case float64:
		return strconv.FormatFloat(key, 'g', -1, 32)
	default:
		d.fail(node, `invalid YAML: a key is empty, a list or a mapping; quote a value that starts with "{{"`)
		return ""
	}
}

// scalar follows YAML 1.1, as kubectl does: yes and off are booleans, and a date stays text.
func (d *decoder) scalar(node *yaml.Node) any {
	tagged := node.Style&yaml.TaggedStyle != 0
	switch {
	case node.Style == 0 || tagged && node.Tag == "!!bool":
		switch node.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE":
			return true
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE":
			return false
		}
	case tagged && node.Tag == "!!binary":
		data, err := base64.StdEncoding.DecodeString(node.Value)
		if err != nil {
			d.fail(node, "invalid YAML: a !!binary value is not base64")
		}
		return string(bytesAsText(data))
	}
	switch node.ShortTag() {
	case "!!null":
		return nil
	case "!!int", "!!float", "!!bool":
		return d.number(node)
	}
	if d.templated {
		return braceVariables(restoreVariables(node.Value))
	}
	return node.Value
}

// number gives a whole number as int64 however it is written, as a trip through JSON does.
func (d *decoder) number(node *yaml.Node) any {
	if n, err := strconv.ParseInt(strings.ReplaceAll(node.Value, "_", ""), 0, 64); err == nil {
		return n
	}
	var n float64
	if err := node.Decode(&n); err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		d.fail(node, "invalid YAML: the value does not fit its tag, or is a number that JSON cannot hold; quote it")
		return nil
	}
	if n == math.Trunc(n) && math.Abs(n) < math.MaxInt64 {
		return int64(n)
	}
	return n
}
