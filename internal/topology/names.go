package topology

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// distinctGroups bounds the groups of one worker class that get a suffix of their own, since each name costs a test for each.
const distinctGroups = 100

// fixNames takes the chance out of the class's naming templates, and keeps apart the names that chance would.
func (r *run) fixNames() {
	class, workers := &r.class.Spec, r.cluster.Spec.Topology.Workers
	r.fixName(&class.Infrastructure.Naming.Template, "", nil)
	r.fixName(&class.ControlPlane.Naming.Template, "", nil)
	deployments, pools := map[string][]string{}, map[string][]string{}
	for _, md := range workers.MachineDeployments {
		deployments[md.Class] = append(deployments[md.Class], md.Name)
	}
	for _, mp := range workers.MachinePools {
		pools[mp.Class] = append(pools[mp.Class], mp.Name)
	}
	for i, md := range class.Workers.MachineDeployments {
		r.fixName(&class.Workers.MachineDeployments[i].Naming.Template, ".machineDeployment.topologyName", deployments[md.Class])
	}
	for i, mp := range class.Workers.MachinePools {
		r.fixName(&class.Workers.MachinePools[i].Naming.Template, ".machinePool.topologyName", pools[mp.Class])
	}
}

// fixName rewrites one template. field holds the name of the group there, if it is for groups.
func (r *run) fixName(naming *string, field string, groups []string) {
	choice, standard := fmt.Sprintf("{{ $random := %q }}", r.suffix("")), "{{ .cluster.name }}-{{ .random }}"
	if field != "" {
		standard = "{{ .cluster.name }}-{{ " + field + " }}-{{ .random }}"
	}
	for _, name := range groups[:min(len(groups), distinctGroups)] {
		choice += fmt.Sprintf("{{ if eq %s %q }}{{ $random = %q }}{{ end }}", field, name, r.suffix("owner of "+name))
	}
	*naming = choice + strings.NewReplacer("$.random", "$random", ".random", "$random").Replace(cmp.Or(*naming, standard))
}

// suffix stands for the five random characters of a generated name.
func (r *run) suffix(seed string) string {
	return suffix(fieldpath.Text(r.written, "metadata", "name"), r.revealText(seed))
}

func suffix(cluster, seed string) string {
	return fmt.Sprintf("x%x", sha256.Sum256([]byte(cluster+"/"+seed)))[:5]
}
