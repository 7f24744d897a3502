package render

import (
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/source"
)

// ciphertext starts each value that SOPS has encrypted.
const ciphertext = "ENC[AES256_GCM,"

// unsealed returns a copy of what SOPS has encrypted, with a variable for each such value. For anything else it is nil.
func unsealed(value any) map[string]any {
	if fieldpath.At(value, "sops", "mac") == nil {
		return nil
	}
	content := copyOf(fieldpath.Map(value))
	source.Unseal(content)
	return content
}

// unseal makes the encrypted values of an object unknown.
func (o *Object) unseal() {
	if content := unsealed(o.Content); content != nil {
		o.Content, o.Template = content, true
	}
}

// unseal makes the encrypted values of a release unknown.
func (rel *release) unseal() {
	rel.layers = slices.Clone(rel.layers)
	for i, layer := range rel.layers {
		if values := unsealed(layer.value); values != nil {
			rel.layers[i].value, rel.unknowns = values, true
		}
	}
}

// showsKeys reports whether a text is YAML of which SOPS has encrypted only the values. A file that it takes for binary has the one key "data".
func showsKeys(text string) bool {
	if !strings.Contains(text, ciphertext) {
		return false
	}
	values := unsealed(textLayer(&Root{}, text, func() Place { return Place{} }).value)
	return len(values) > 1 || len(values) == 1 && values["data"] == nil
}
