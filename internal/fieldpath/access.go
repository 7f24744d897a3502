package fieldpath

import "fmt"

// At follows keys through a document of any shape, and returns nil where they lead nowhere.
func At(document any, keys ...string) any {
	for _, key := range keys {
		node, _ := document.(map[string]any)
		document = node[key]
	}
	return document
}

// Text is At for a string. It is empty for anything else.
func Text(document any, keys ...string) string {
	s, _ := At(document, keys...).(string)
	return s
}

// Map is At for a mapping. It is nil for anything else.
func Map(document any, keys ...string) map[string]any {
	m, _ := At(document, keys...).(map[string]any)
	return m
}

// List is At for a list. It is nil for anything else.
func List(document any, keys ...string) []any {
	l, _ := At(document, keys...).([]any)
	return l
}

// TextMap is Map with each value written as text, as labels are. It is never nil.
func TextMap(document any, keys ...string) map[string]string {
	values := Map(document, keys...)
	texts := make(map[string]string, len(values))
	for key, value := range values {
		texts[key] = fmt.Sprint(value)
	}
	return texts
}

// Walk visits every scalar of a document. The path is valid only during the call.
func Walk(document any, visit func(Path, any)) { walk(document, nil, visit) }

func walk(value any, path Path, visit func(Path, any)) {
	switch node := value.(type) {
	case map[string]any:
		for key, child := range node {
			walk(child, append(path, key), visit)
		}
	case []any:
		for i, child := range node {
			walk(child, append(path, i), visit)
		}
	default:
		visit(path, value)
	}
}
