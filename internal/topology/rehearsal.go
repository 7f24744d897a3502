package topology

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/exp/topology/scope"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// rehearse runs each Go template of the class within a budget, and withholds from Cluster API those that exceed it.
// A first rendering, whose patches only write out their variables, tells what each template will be given.
func (r *run) rehearse(ctx context.Context, blueprint *scope.ClusterBlueprint) {
	var probes []clusterv1.PatchDefinition
	for _, d := range r.definitions {
		if d.hasTemplates() {
			probe := d.operations[0].mark()
			probe.Value, probe.ValueFrom = nil, &clusterv1.JSONPatchValue{Template: `"{{ toJson . | b64enc }}"`}
			probes = append(probes, clusterv1.PatchDefinition{Selector: d.selector, JSONPatches: []clusterv1.JSONPatch{probe}})
		}
	}
	if len(probes) == 0 {
		return
	}
	// If this fails, so will the real rendering, before it reaches any patch.
	desired, _ := r.generate(ctx, blueprint, []clusterv1.ClusterClassPatch{{Name: "variables", Definitions: probes}})
	b := newBudget(r.deadline)
	for _, spec := range r.patchedSpecs(desired) {
		for _, d := range r.definitions {
			var variables map[string]any
			written, _ := base64.StdEncoding.DecodeString(fieldpath.Text(spec, d.operations[0].marker))
			if json.Unmarshal(written, &variables) == nil {
				d.rehearse(b, variables)
			}
		}
	}
}

// patchedSpecs returns the spec of each object that patches can reach, in the order of the topology.
func (r *run) patchedSpecs(desired *scope.ClusterState) (specs []map[string]any) {
	if desired == nil {
		return nil
	}
	for _, u := range r.fromTemplates(desired) {
		spec, _ := specOf(u).Get(u.Object)
		specs = append(specs, fieldpath.Map(spec))
	}
	return specs
}

func (d *definition) hasTemplates() bool {
	return d.condition != "" || slices.ContainsFunc(d.operations, (*operation).runsTemplate)
}

func (op *operation) runsTemplate() bool {
	return !op.unknown && op.ValueFrom != nil && op.ValueFrom.Template != ""
}

func (d *definition) rehearse(b *budget, variables map[string]any) {
	printed, within := b.run(d.condition, variables)
	if !within {
		d.condition = ""
		for _, op := range d.operations {
			op.unknown, op.unset, op.costly = true, false, true
		}
	}
	if printed = strings.TrimSpace(printed); d.condition != "" && (printed == "" || printed == "false") {
		return
	}
	for _, op := range d.operations {
		if op.runsTemplate() {
			_, within := b.run(op.ValueFrom.Template, variables)
			op.unknown, op.costly = !within, !within
		}
	}
}
