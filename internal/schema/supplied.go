package schema

import (
	"regexp"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// The API server validates an object after upstream's mutating webhooks have seen it. Cluster API's run in the package
// upstream. CAPZ's cannot be imported: this is what they do to the fields that the schemas constrain, from
// internal/api/v1beta1 in its source. test/agree holds it against the real ones.
type azureDefaults struct {
	// absent matches the required fields that get a working value, and empty those in which a default replaces "".
	absent, empty *regexp.Regexp
}

var (
	azureClusterDefaults = azureDefaults{
		absent: regexp.MustCompile(
			`\.((vnet|subnets?|natGateway|ip|publicIP|routeTable|securityGroup|frontendIPs)\.name|` +
				`securityRules\.description|subnets\.securityGroup\.securityRules\.direction|azureBastion\.subnet\.role)$`),
		empty: regexp.MustCompile(`\.(subnets\.securityGroup\.securityRules\.direction|azureBastion\.subnet\.role|frontendIPs\.name)$`),
	}
	machineDefaults      = azureDefaults{empty: regexp.MustCompile(`\.dataDisks\.cachingType$`)}
	controlPlaneDefaults = azureDefaults{absent: regexp.MustCompile(`\.(resourceGroupName|(virtualNetwork|subnet)\.name|enabled|managed)$`)}
	managedPoolDefaults  = azureDefaults{absent: regexp.MustCompile(`\.taints\.value$`)}

	// mutated holds CAPZ's kinds that have a mutating webhook.
	mutated = map[string]azureDefaults{
		"AzureCluster": azureClusterDefaults, "AzureClusterTemplate": azureClusterDefaults,
		"AzureMachine": machineDefaults, "AzureMachineTemplate": machineDefaults,
		"AzureMachinePool":         {absent: regexp.MustCompile(`\.osDisk$`), empty: regexp.MustCompile(`\.osDisk\.cachingType$`)},
		"AzureManagedControlPlane": controlPlaneDefaults, "AzureManagedControlPlaneTemplate": controlPlaneDefaults,
		"AzureManagedMachinePool": managedPoolDefaults, "AzureManagedMachinePoolTemplate": managedPoolDefaults,
	}
)

// matchesKeys holds a pattern, which may be nil, against a path without its list positions.
func matchesKeys(pattern *regexp.Regexp, path fieldpath.Path) bool {
	var keys strings.Builder
	for _, segment := range path {
		if key, ok := segment.(string); ok {
			keys.WriteString("." + key)
		}
	}
	return pattern != nil && pattern.MatchString(keys.String())
}

// missing reports a required field, unless CAPZ supplies it.
func (k *Kind) missing(path fieldpath.Path, s *structural.Structural) []Error {
	defaults, hasWebhook := mutated[k.ID]
	if matchesKeys(defaults.absent, path) {
		return nil
	}
	errorType := Required
	if hasWebhook && k.Template() && acceptsZero(s) { // The webhook writes back an empty value for each field that the Go type cannot omit.
		errorType = Blank
	}
	return problem(path, errorType, "is required, and is not set", "set it to "+typeName(s))
}

func acceptsZero(s *structural.Structural) bool {
	v := s.ValueValidation
	return s.Type != "object" && s.Type != "array" &&
		(v == nil || len(v.Enum) == 0 && v.MinLength == nil && v.Minimum == nil && v.Pattern == "")
}

// defaultsEmpty reports whether CAPZ replaces an empty string at the path.
func (k *Kind) defaultsEmpty(path fieldpath.Path) bool { return matchesKeys(mutated[k.ID].empty, path) }
