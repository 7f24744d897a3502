package upstream

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

var pathWord = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)

// otherNames lists what a field that a webhook names may be called in the object. The webhooks speak v1beta2,
// but for a few paths that they have kept from v1beta1.
var otherNames = map[string][]fieldpath.Path{
	"apiGroup": {{"apiVersion"}}, "before": {{"rolloutBefore"}}, "strategy": {{"rolloutStrategy"}},
	"class": {{"classRef", "name"}}, "classRef": {{"class"}}, "templateRef": {{"ref"}}, "enable": {{"enabled"}},
	"healthCheck": {{"machineHealthCheck"}}, "machineNaming": {{"machineNamingStrategy"}}, "naming": {{"namingStrategy"}},
	"nodeStartupTimeoutSeconds": {{"nodeStartupTimeout"}}, "unhealthyLessThanOrEqualTo": {{"maxUnhealthy"}},
	"bootstrap": {{"template", "bootstrap"}}, "metadata": {{"template", "metadata"}},
	"infrastructure": {{"template", "infrastructure"}, {"infrastructureRef"}, {"spec", "infrastructureRef"}},
}

// locate finds the field that upstream names, such as spec.workers[md-0].replicas.
func (d document) locate(name string) fieldpath.Path {
	return d.follow(nil, pathWord.FindAllString(name, -1))
}

// follow returns the longest path that the words lead to. It may pass over a level, which the object's version may lack.
func (d document) follow(path fieldpath.Path, words []string) fieldpath.Path {
	if len(words) == 0 {
		return path
	}
	word := strings.Trim(words[0], "[]")
	value, _ := path.Get(d.content)
	if list, isList := value.([]any); isList {
		if position := positionIn(list, word); position >= 0 {
			return d.follow(path.Child(position), words[1:])
		}
		return path
	}
	if dotted := strings.Join(words, "."); fieldpath.At(value, dotted) != nil {
		return path.Child(dotted)
	}
	var best fieldpath.Path
	for _, step := range slices.Concat([]fieldpath.Path{{word}}, otherNames[word], []fieldpath.Path{nil}) {
		if _, declared := d.kind.TypeAt(d.version, path.Child(step...)); declared {
			if found := d.follow(path.Child(step...), words[1:]); len(found) > len(best) {
				best = found
			}
		}
	}
	return best
}

// positionIn finds an entry by its position, its name or its class. It is -1 where there is none.
func positionIn(list []any, word string) int {
	if i, err := strconv.Atoi(word); err == nil && i < len(list) {
		return i
	}
	if i := slices.IndexFunc(list, func(entry any) bool { return fieldpath.Text(entry, "name") == word }); i >= 0 {
		return i
	}
	return slices.IndexFunc(list, func(entry any) bool { return fieldpath.Text(entry, "class") == word })
}

// quotedIn returns the first field whose text a message quotes, or nil.
func (d document) quotedIn(message string) (found fieldpath.Path) {
	fieldpath.Walk(d.content, func(path fieldpath.Path, value any) {
		text, _ := value.(string)
		if text != "" && strings.Contains(message, strconv.Quote(text)) && (found == nil || path.String() < found.String()) {
			found = slices.Clone(path)
		}
	})
	return found
}

// firstChange follows a path further, as long as both documents have a map there, to a field in which they differ.
func firstChange(path fieldpath.Path, old, content map[string]any) fieldpath.Path {
	before, _ := path.Get(old)
	after, _ := path.Get(content)
	a, b := fieldpath.Map(before), fieldpath.Map(after)
	if a == nil || b == nil {
		return path
	}
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(b)), slices.Sorted(maps.Keys(a))) {
		if !reflect.DeepEqual(a[key], b[key]) {
			return firstChange(path.Child(key), old, content)
		}
	}
	return path
}
