package topology

import (
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

var (
	withinRanges   = regexp.MustCompile(`^(/spec/template/spec/networkSpec/(?:vnet|subnets/\d+)/cidrBlocks)/`)
	olderNICFields = []string{"subnetName", "acceleratedNetworking"}
)

// addStoredDefaults gives a template those defaults of CAPZ's webhooks that change what a class makes of it.
func addStoredDefaults(template *unstructured.Unstructured, operations []*operation) {
	spec := fieldpath.Map(template.Object, "spec", "template", "spec")
	if template.GetKind() == "AzureManagedMachinePoolTemplate" && spec != nil && fieldpath.Text(spec, "name") == "" {
		spec["name"] = template.GetName()
	}
	for _, op := range operations {
		switch match := withinRanges.FindStringSubmatch(op.Path); {
		case match != nil && template.GetKind() == "AzureClusterTemplate":
			addRange(template.Object, fieldpath.FromPointer(match[1], template.Object))
		case template.GetKind() == "AzureMachineTemplate" && spec != nil && len(fieldpath.List(spec, "networkInterfaces")) == 0 &&
			slices.ContainsFunc(olderNICFields, func(name string) bool { return op.Path == templateSpec().Child(name).Pointer() }):
			nic := map[string]any{"privateIPConfigs": int64(1)}
			for _, name := range olderNICFields {
				if value, set := spec[name]; set {
					nic[name] = value
					delete(spec, name)
				}
			}
			spec["networkInterfaces"] = []any{nic}
		}
	}
}

// addRange sets the cidrBlocks of the VNet or of a subnet, where there are none.
func addRange(template map[string]any, path fieldpath.Path) {
	if blocks, _ := path.Get(template); blocks != nil {
		return
	}
	index, isSubnet := path[len(path)-2].(int)
	subnets := fieldpath.List(template, "spec", "template", "spec", "networkSpec", "subnets")
	switch {
	case path[len(path)-2] == "vnet":
		path.Set(template, []any{"10.0.0.0/8"})
	case !isSubnet || index >= len(subnets):
	case fieldpath.Text(subnets[index], "role") == "node":
		nodes := slices.DeleteFunc(slices.Clone(subnets[:index+1]), func(subnet any) bool { return fieldpath.Text(subnet, "role") != "node" })
		path.Set(template, []any{fmt.Sprintf("10.%d.0.0/16", len(nodes))})
	default:
		path.Set(template, []any{"10.0.0.0/16"})
	}
}
