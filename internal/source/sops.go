package source

import (
	"strings"

	"github.com/capz-guard/capz-guard/internal/schema"
)

// sealedPrefix starts each value that SOPS has encrypted.
const sealedPrefix = "ENC["

// SealedWhole reports whether SOPS has encrypted even the kind of an object.
func SealedWhole(object map[string]any) bool {
	kind, _ := object["kind"].(string)
	return strings.HasPrefix(kind, sealedPrefix)
}

// Unseal drops the block that SOPS adds to an object, and turns each encrypted value into a variable,
// which the graph can take for unknown. It reports whether the object was encrypted.
func Unseal(object map[string]any) bool {
	if _, encrypted := object["sops"].(map[string]any); !encrypted {
		return false
	}
	delete(object, "sops")
	if object["kind"] == schema.ConfigMap.Name {
		delete(object, "data") // The manifests of an add-on, perhaps. Without data it counts as unknown.
	}
	replaceSealed(object)
	return true
}

func replaceSealed(value any) any {
	switch value := value.(type) {
	case string:
		if strings.HasPrefix(value, sealedPrefix) {
			return "${ENCRYPTED}"
		}
	case map[string]any:
		for key, child := range value {
			value[key] = replaceSealed(child)
		}
	case []any:
		for i, child := range value {
			value[i] = replaceSealed(child)
		}
	}
	return value
}
