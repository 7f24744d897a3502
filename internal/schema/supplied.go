package schema

import (
	"regexp"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// The API server validates an object after upstream's mutating webhooks have seen it. Those set defaults, and write
// back an empty value for each field that the Go type cannot omit.
var (
	azureClusterSupplied = regexp.MustCompile(
		`\.((vnet|subnets?|natGateway|ip|publicIP|routeTable|securityGroup|frontendIPs)\.name|securityRules\.(description|direction)|azureBastion\.subnet\.role)$`)
	managedControlPlaneSupplied = regexp.MustCompile(`\.(resourceGroupName|(virtualNetwork|subnet)\.name|enabled|managed)$`)
	managedPoolSupplied         = regexp.MustCompile(`\.taints\.value$`)
	selectorSupplied            = regexp.MustCompile(`^\.spec\.(selector|rollout\.strategy\.type)$`)

	// mutated holds the kinds with a mutating webhook, each with the required fields that it leaves with a working
	// value, if any. See internal/api/v1beta1 in CAPZ and internal/webhooks in CAPI.
	mutated = map[string]*regexp.Regexp{
		"AzureCluster": azureClusterSupplied, "AzureClusterTemplate": azureClusterSupplied,
		"AzureManagedControlPlane": managedControlPlaneSupplied, "AzureManagedControlPlaneTemplate": managedControlPlaneSupplied,
		"AzureManagedMachinePool": managedPoolSupplied, "AzureManagedMachinePoolTemplate": managedPoolSupplied,
		"MachineDeployment": selectorSupplied, "MachineSet": selectorSupplied, "KubeadmControlPlane": selectorSupplied,
		"AzureMachinePool": regexp.MustCompile(`\.osDisk$`), "MachineHealthCheck": regexp.MustCompile(`\.timeout$`),
		"AzureMachine": nil, "AzureMachineTemplate": nil, "KubeadmConfigTemplate": nil,
		"Cluster": nil, "ClusterResourceSet": nil, "Machine": nil, "MachinePool": nil,
	}
)

// missing reports a required field, unless upstream supplies it.
func (k *Kind) missing(path fieldpath.Path, s *structural.Structural) []Error {
	var keys strings.Builder
	for _, segment := range path {
		if key, ok := segment.(string); ok {
			keys.WriteString("." + key)
		}
	}
	supplied, hasWebhook := mutated[k.ID]
	if supplied != nil && supplied.MatchString(keys.String()) {
		return nil
	}
	errorType := Required
	if hasWebhook && k.Azure && k.Template() && acceptsZero(s) {
		errorType = Blank
	}
	return problem(path, errorType, "is required, and is not set", "set it to "+typeName(s))
}

func acceptsZero(s *structural.Structural) bool {
	v := s.ValueValidation
	return s.Type != "object" && s.Type != "array" &&
		(v == nil || len(v.Enum) == 0 && v.MinLength == nil && v.Minimum == nil && v.Pattern == "")
}

// defaultsEmpty reports whether a webhook may replace or drop an empty string at the path.
func (k *Kind) defaultsEmpty(path fieldpath.Path, root *structural.Structural) bool {
	key, isKey := path[len(path)-1].(string)
	s := schemaAt(root, path)
	if _, hasWebhook := mutated[k.ID]; !hasWebhook || !isKey || s.Type != "string" {
		return false
	}
	parent := schemaAt(root, path[:len(path)-1]).ValueValidation
	return parent == nil || !slices.Contains(parent.Required, key) || k.missing(path, s) == nil
}
