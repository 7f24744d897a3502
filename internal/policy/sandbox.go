package policy

import (
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Sandbox returns what Rego may use here: everything but the network, files, the clock and chance.
// The value is shared: do not change it.
var Sandbox = sync.OnceValue(func() *ast.Capabilities {
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.AllowNet = []string{}
	capabilities.Builtins = slices.DeleteFunc(capabilities.Builtins, forbidden)
	return capabilities
})

func forbidden(builtin *ast.Builtin) bool {
	// A JSON schema's $ref can name a file or a URL, and certificate checks read the clock.
	reachesOut := []string{"json.match_schema", "json.verify_schema", "crypto.x509.parse_and_verify", "providers.", "opa.runtime"}
	return builtin.Nondeterministic || slices.ContainsFunc(reachesOut, func(prefix string) bool { return strings.HasPrefix(builtin.Name, prefix) })
}
