package plan

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/defaulting"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// extent says which machines of a control plane a change replaces. The first was made from initConfiguration, and
// all later ones from joinConfiguration. Files do not show whether the first is still there.
type extent int

const (
	everyMachine extent = iota
	joinedMachines
	firstMachine
)

func (r extent) caveat() string {
	return map[extent]string{
		joinedMachines: ", which spares only the machine that the cluster began with",
		firstMachine:   ", which reaches only the machine that the cluster began with, if that is still there",
	}[r]
}

// kubeadmDifference returns the field for which a KubeadmControlPlane replaces machines, or nil. Cluster API does not
// export its comparison, so this has only its conversion and its defaults from there.
func kubeadmDifference(oldOwner, owner part) (fieldpath.Path, extent) {
	root := fieldpath.Path{"spec", "kubeadmConfigSpec"}
	old, errOld := kubeadmSpec(oldOwner, root)
	now, errNow := kubeadmSpec(owner, root)
	if errOld != nil || errNow != nil { // a variable stands where no text can
		path, _ := difference(root, oldOwner.get(root...), owner.get(root...))
		return path, everyMachine
	}
	for _, spec := range []*bootstrapv1.KubeadmConfigSpec{old, now} {
		dropUncompared(spec)
	}
	joined, joinedDiffers := difference(root, asMap(asJoined(old)), asMap(asJoined(now)))
	first, firstDiffers := difference(root, asMap(asFirst(old)), asMap(asFirst(now)))
	// The first machine also passes if joining now would give it what it has.
	if _, differs := difference(root, asMap(firstAsJoined(old, now)), asMap(asJoined(now))); !differs {
		firstDiffers = false
	}
	switch {
	case joinedDiffers && firstDiffers:
		return joined, everyMachine
	case joinedDiffers:
		return joined, joinedMachines
	case firstDiffers:
		return first, firstMachine
	}
	return nil, everyMachine
}

// kubeadmSpec reads the kubeadm settings at a path of a part, in either API version.
func kubeadmSpec(p part, path fieldpath.Path) (*bootstrapv1.KubeadmConfigSpec, error) {
	var old bootstrapv1beta1.KubeadmConfig
	var hub bootstrapv1.KubeadmConfig
	content := map[string]any{"spec": p.get(path...)}
	if !strings.HasSuffix(p.object.APIVersion, "/v1beta1") {
		return &hub.Spec, runtime.DefaultUnstructuredConverter.FromUnstructured(content, &hub)
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &old); err != nil {
		return nil, err
	}
	return &hub.Spec, old.ConvertTo(&hub)
}

func asMap(spec *bootstrapv1.KubeadmConfigSpec) map[string]any {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(spec) // it was made from one
	return content
}

// dropUncompared clears what the control plane's controller sets itself, or changes on running machines.
func dropUncompared(spec *bootstrapv1.KubeadmConfigSpec) {
	defaulting.ApplyPreviousKubeadmConfigDefaults(spec)
	spec.ClusterConfiguration.ControlPlaneEndpoint, spec.ClusterConfiguration.DNS = "", bootstrapv1.DNS{}
	spec.JoinConfiguration.Discovery = bootstrapv1.Discovery{}
	spec.InitConfiguration.Timeouts.ControlPlaneComponentHealthCheckSeconds = nil
	spec.JoinConfiguration.Timeouts.ControlPlaneComponentHealthCheckSeconds = nil
}

func asJoined(spec *bootstrapv1.KubeadmConfigSpec) *bootstrapv1.KubeadmConfigSpec {
	joined := *spec
	joined.InitConfiguration = bootstrapv1.InitConfiguration{}
	return &joined
}

func asFirst(spec *bootstrapv1.KubeadmConfigSpec) *bootstrapv1.KubeadmConfigSpec {
	first := *spec
	first.JoinConfiguration = bootstrapv1.JoinConfiguration{}
	return &first
}

// firstAsJoined returns the settings of the first machine in the form of one that joins.
func firstAsJoined(old, now *bootstrapv1.KubeadmConfigSpec) *bootstrapv1.KubeadmConfigSpec {
	joined, from := asJoined(old), old.InitConfiguration
	joined.JoinConfiguration = bootstrapv1.JoinConfiguration{
		NodeRegistration: from.NodeRegistration, Patches: from.Patches, SkipPhases: from.SkipPhases, Timeouts: from.Timeouts,
		ControlPlane: &bootstrapv1.JoinControlPlane{LocalAPIEndpoint: from.LocalAPIEndpoint}, CACertPath: now.JoinConfiguration.CACertPath,
	}
	return joined
}
