package plan

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/defaulting"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// roll is why the machines of a group are replaced.
type roll struct {
	why string
	at  place
	// firstOnly is set where it reaches only the machine that a control plane began with.
	firstOnly bool
}

// rollOf returns why a change replaces the machines of a group, or nil where it does not.
func rollOf(old, now group) *roll {
	if now.owner.is(schema.MachineSet.ID) || now.owner.is(schema.Machine.ID) { // they never replace one
		return nil
	}
	if now.deferred && withV(old.version) != withV(now.version) { // Cluster API then leaves it alone altogether
		return nil
	}
	for _, reason := range []func(old, now group) *roll{newVersion, deferralLifted, newReference, newTemplate, newPoolImage, newPlacement, newControlPlaneSpec, newRolloutTime} {
		if r := reason(old, now); r != nil {
			return r
		}
	}
	return nil
}

func newVersion(old, now group) *roll {
	// CAPZ replaces the instances of a pool only for another image, which a version gives it only by default.
	pinned := now.infrastructure.is("AzureMachinePool") && now.infrastructure.get("spec", "template", "image") != nil
	// An AKS pool that names no version has one all the same, and keeps it.
	unsaid := now.owner.is(schema.MachinePool.ID) && !now.infrastructure.is("AzureMachinePool") && (old.version == "" || now.version == "")
	if withV(old.version) == withV(now.version) || pinned || unsaid {
		return nil
	}
	return &roll{why: fmt.Sprintf("its version goes from %s to %s", cmp.Or(old.version, "none"), cmp.Or(now.version, "none")), at: now.versionAt}
}

func deferralLifted(old, now group) *roll {
	if !old.deferred || now.deferred {
		return nil
	}
	return &roll{why: "its upgrade is no longer held back, so it goes to " + now.version + " if it is behind", at: now.written}
}

// withV spells a version as Cluster API's defaulting does.
func withV(version string) string {
	if version == "" || version[0] == 'v' {
		return version
	}
	return "v" + version
}

// newReference compares the names of templates, which is all that Cluster API compares of them.
func newReference(old, now group) *roll {
	if now.owner.rendered != nil || !now.owner.seen() {
		return nil
	}
	references := [][]fieldpath.Path{{
		machineSpec("infrastructureRef"), {"spec", "machineTemplate", "spec", "infrastructureRef"},
		{"spec", "machineTemplate", "infrastructureRef"}, {"spec", "infrastructureRef"},
	}}
	if now.owner.is(schema.MachineDeployment.ID) {
		references = append(references, []fieldpath.Path{machineSpec("bootstrap", "configRef")})
	}
	for _, paths := range references {
		_, from := old.owner.first(paths...)
		path, to := now.owner.first(paths...)
		kind, name := fieldpath.Text(to, "kind"), fieldpath.Text(to, "name")
		if fieldpath.Text(from, "kind") != kind || fieldpath.Text(from, "name") != name {
			return &roll{why: fmt.Sprintf("it now uses %s/%s", kind, name), at: now.owner.at(path.Child("name")...)}
		}
	}
	return nil
}

// newTemplate compares what a class renders, since the topology controller makes a new template for any change of a spec.
func newTemplate(old, now group) *roll {
	for _, pair := range [][2]part{{old.infrastructure, now.infrastructure}, {old.bootstrap, now.bootstrap}} {
		from, to := pair[0], pair[1]
		if from.rendered == nil || to.rendered == nil || !to.object.Kind.Template() {
			continue
		}
		if path, differs := templateDifference(from, to); differs {
			return &roll{why: fmt.Sprintf("its class now renders another %s in its %s", field(path), to.object.Kind.Name), at: to.at(path...)}
		}
		key, source := machineSpec("sshPublicKey"), to.rendered.Template
		blank := to.get(key...) == nil || to.get(key...) == ""
		if to.is("AzureMachineTemplate") && blank && source != nil && from.rendered.Template != nil && from.rendered.Template.Key != source.Key {
			return &roll{why: fmt.Sprintf("its class now uses %s, for which CAPZ makes up another SSH key", source.Key), at: to.at(key...)}
		}
	}
	return nil
}

func templateDifference(from, to part) (fieldpath.Path, bool) {
	path, differs := difference(fieldpath.Path{"spec"}, known(from.object.Map(), to.object.Map()), known(to.object.Map(), from.object.Map()))
	if !differs || !to.is("KubeadmConfigTemplate") || slices.Contains(path[:min(3, len(path))], "metadata") {
		return path, differs
	}
	// The topology controller compares the two in one API version, with their defaults.
	old, errOld := kubeadmSpec(from, machineSpec())
	now, errNow := kubeadmSpec(to, machineSpec())
	if errOld != nil || errNow != nil {
		return path, true
	}
	defaulting.ApplyPreviousKubeadmConfigDefaults(old)
	defaulting.ApplyPreviousKubeadmConfigDefaults(now)
	return difference(machineSpec(), asMap(old), asMap(now))
}

// known returns the spec of a rendered object, less what is unknown in the other one.
func known(content, other map[string]any) any {
	fieldpath.Walk(other, func(path fieldpath.Path, value any) {
		if _, found := path.Get(content); value == nil && found {
			path.Set(content, nil)
		}
	})
	return content["spec"]
}

func newPoolImage(old, now group) *roll {
	if !old.infrastructure.seen() || !now.infrastructure.is("AzureMachinePool") {
		return nil
	}
	image := fieldpath.Path{"spec", "template", "image"}
	if path, differs := difference(image, old.infrastructure.get(image...), now.infrastructure.get(image...)); differs {
		return &roll{why: "it gets another image", at: now.infrastructure.at(path...)}
	}
	return nil
}

func newPlacement(old, now group) *roll {
	if !old.owner.seen() || !now.owner.is(schema.MachineDeployment.ID) {
		return nil
	}
	for _, path := range []fieldpath.Path{machineSpec("failureDomain"), machineSpec("bootstrap", "dataSecretName")} {
		if _, differs := difference(path, old.owner.get(path...), now.owner.get(path...)); differs {
			return &roll{why: fmt.Sprintf("its %s changes", field(path)), at: now.owner.at(path...)}
		}
	}
	return nil
}

func newControlPlaneSpec(old, now group) *roll {
	if !old.owner.seen() || !now.owner.seen() || !now.owner.object.Kind.ControlPlane() {
		return nil
	}
	if now.owner.rendered != nil && (now.owner.rendered.Template == nil || old.owner.rendered != nil && old.owner.rendered.Template == nil) {
		return nil
	}
	compare := otherControlPlaneDifference
	if now.owner.is("KubeadmControlPlane") {
		compare = kubeadmDifference
	}
	path, which := compare(old.owner, now.owner)
	if path == nil {
		return nil
	}
	return &roll{why: fmt.Sprintf("its %s changes%s", field(path), which.caveat()), at: now.owner.at(path...), firstOnly: which == firstMachine}
}

// otherControlPlaneDifference takes all that configures a node of RKE2 or k3s to replace it.
func otherControlPlaneDifference(old, now part) (fieldpath.Path, extent) {
	specs := [2]map[string]any{maps.Clone(fieldpath.Map(old.content, "spec")), maps.Clone(fieldpath.Map(now.content, "spec"))}
	for _, name := range []string{
		"replicas", "version", "machineTemplate", "infrastructureRef", "nodeDrainTimeout", "rolloutStrategy", "rolloutAfter", "remediationStrategy",
		"registrationMethod", "registrationAddress", "manifestsConfigMapReference",
	} {
		delete(specs[0], name)
		delete(specs[1], name)
	}
	path, _ := difference(fieldpath.Path{"spec"}, specs[0], specs[1])
	return path, everyMachine
}

func newRolloutTime(old, now group) *roll {
	if !old.owner.seen() || now.owner.is(schema.MachinePool.ID) {
		return nil
	}
	paths := []fieldpath.Path{{"spec", "rollout", "after"}, {"spec", "rolloutAfter"}}
	_, from := old.owner.first(paths...)
	path, to := now.owner.first(paths...)
	earlier, _ := time.Parse(time.RFC3339, fmt.Sprint(from)) // what is not set is the zero time
	if later, _ := time.Parse(time.RFC3339, fmt.Sprint(to)); !later.After(earlier) {
		return nil
	}
	return &roll{why: fmt.Sprintf("it asks for a rollout of the machines that are older than %v", to), at: now.owner.at(path...)}
}

// replacesOnDelete reports whether a MachineDeployment waits for somebody to delete each machine.
func (g group) replacesOnDelete() bool {
	_, strategy := g.owner.first(fieldpath.Path{"spec", "rollout", "strategy", "type"}, fieldpath.Path{"spec", "strategy", "type"})
	return g.owner.is(schema.MachineDeployment.ID) && strategy == "OnDelete"
}

// difference returns the path of the first field in which two values differ. What is empty equals what is absent.
func difference(at fieldpath.Path, a, b any) (fieldpath.Path, bool) {
	first, isMap := a.(map[string]any)
	second, alsoMap := b.(map[string]any)
	if isMap && (alsoMap || b == nil) || alsoMap && a == nil {
		for _, key := range slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(first)), slices.Collect(maps.Keys(second))))) {
			if path, differs := difference(at.Child(key), first[key], second[key]); differs {
				return path, true
			}
		}
		return nil, false
	}
	if reflect.DeepEqual(a, b) || (a == nil || a == "") && (b == nil || b == "") {
		return nil, false
	}
	return at, true
}

// field returns the name of the field at the end of a path.
func field(path fieldpath.Path) string { return fmt.Sprint(path[len(path)-1]) }
