package diagnose

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// machine is one VM with the objects that stand for it.
type machine struct {
	machine, vm, config, node *object
	pods                      []*object
	// pool is set in place of the first two for a VM that only a MachinePool lists, by the ID in instance.
	pool     *object
	instance string
}

// owner returns the object that the machine's Node and Pods belong to.
func (m *machine) owner() *object { return cmp.Or(m.machine, m.vm, m.pool) }

// findMachines pairs each Machine with its parts. A pool's instances have no Machine in older versions.
func (c *cluster) findMachines() (machines []*machine) {
	sorted, paired := c.sorted(), map[*object]bool{}
	for _, o := range sorted {
		if o.is("Machine") {
			refs := o.refs()
			m := &machine{machine: o, vm: c.members[refs["infrastructure"]], config: c.members[refs["bootstrap"]]}
			machines, paired[m.vm] = append(machines, m), true
		}
	}
	for _, o := range sorted {
		if o.is("AzureMachine", "AzureMachinePoolMachine") && !paired[o] {
			machines = append(machines, &machine{vm: o})
		}
	}
	known := map[string]bool{}
	for _, m := range machines {
		known[m.providerID()] = true
	}
	for _, o := range sorted {
		for _, id := range o.list("spec", "providerIDList") {
			if m := (&machine{pool: o, instance: fieldpath.Text(id)}); o.is("MachinePool") && !known[m.providerID()] {
				machines = append(machines, m)
			}
		}
	}
	return machines
}

// field returns the first value that the VM or its Machine has at the path.
func (m *machine) field(path ...string) string {
	for _, o := range []*object{m.vm, m.machine} {
		if o != nil && o.text(path...) != "" {
			return o.text(path...)
		}
	}
	return ""
}

func (m *machine) providerID() string {
	return strings.ToLower(cmp.Or(m.field("spec", "providerID"), m.instance))
}

// hostNames returns what the VM may call itself.
func (m *machine) hostNames() []string {
	names := []string{m.field("status", "nodeRef", "name"), m.field("status", "instanceName")}
	for _, address := range cmp.Or(m.vm, m.owner()).list("status", "addresses") {
		if kind := fieldpath.Text(address, "type"); kind == "InternalDNS" || kind == "Hostname" {
			names = append(names, fieldpath.Text(address, "address"))
		}
	}
	id := m.providerID()
	if _, rest, inPool := strings.Cut(id, "/virtualmachinescalesets/"); inPool {
		// Azure appends the instance's number to the scale set's name, in six digits of base 36.
		set, _, _ := strings.Cut(rest, "/")
		if number, err := strconv.ParseUint(path.Base(id), 10, 64); err == nil {
			names = append(names, fmt.Sprintf("%s%06s", set, strconv.FormatUint(number, 36)))
		}
	} else if id != "" {
		names = append(names, path.Base(id))
	} else {
		names = append(names, m.field("metadata", "name"))
	}
	for i, name := range names {
		names[i] = strings.ToLower(name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func byHostName(clusters []*cluster) map[string][]*machine {
	hosts := map[string][]*machine{}
	for _, c := range clusters {
		for _, m := range c.machines {
			for _, name := range m.hostNames() {
				hosts[name] = append(hosts[name], m)
			}
		}
	}
	return hosts
}

// placeWorkloads gives the clusters their Nodes and Pods. Those that match no machine may be the management cluster's.
func (s *Snapshot) placeWorkloads(clusters []*cluster) {
	hosts, byID := byHostName(clusters), map[string][]*machine{}
	for _, c := range clusters {
		for _, m := range c.machines {
			byID[m.providerID()] = append(byID[m.providerID()], m)
		}
	}
	var pods []*object
	for _, o := range s.objects {
		if o.group == "" && o.kind == "Pod" && o.text("spec", "nodeName") != "" {
			pods = append(pods, o)
		}
		if o.group != "" || o.kind != "Node" {
			continue
		}
		id := strings.ToLower(o.text("spec", "providerID"))
		matches := byID[id]
		if id == "" || len(matches) == 0 {
			matches = slices.DeleteFunc(slices.Clone(hosts[o.name]), func(m *machine) bool {
				// Where both have an ID they differ, and a machine that has joined has a Node with an ID.
				return id != "" && m.providerID() != "" || id == "" && m.field("status", "nodeRef", "name") != "" && len(hosts[o.name]) > 1
			})
		}
		for _, m := range matches {
			m.node = o
		}
		hosts[o.name] = matches
	}
	slices.SortFunc(pods, byKey)
	for _, pod := range pods {
		for _, m := range hosts[pod.text("spec", "nodeName")] {
			m.pods = append(m.pods, pod)
		}
	}
	for _, c := range clusters {
		for _, m := range c.machines {
			for _, o := range append(m.pods, m.node) {
				if o != nil {
					c.members[o.key] = o
				}
			}
		}
	}
}
