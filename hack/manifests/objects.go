package main

import (
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capz-guard/capz-guard/internal/diagnose"
	"github.com/capz-guard/capz-guard/internal/reload"
	"github.com/capz-guard/capz-guard/internal/schema"
)

const namespace = "capz-guard-system"

// CEL for matchConditions. The API server evaluates them itself, so they hold while capz-guard is down.
// They read oldObject, which the requester cannot shape.
const (
	terminating = "oldObject != null && has(oldObject.metadata.deletionTimestamp)"
	filled      = "has(oldObject.metadata.annotations) && 'capz-guard.dev/filled' in oldObject.metadata.annotations"
)

const protected = "has(oldObject.metadata.annotations) && 'capz-guard.dev/protect' in oldObject.metadata.annotations &&\n" +
	"oldObject.metadata.annotations['capz-guard.dev/protect'] == 'true' &&\n" +
	"!('clusterctl.cluster.x-k8s.io/delete-for-move' in oldObject.metadata.annotations)"

const settingsOrPolicy = "request.name == '" + reload.SettingsName + "' || has(object.metadata.labels) && " +
	"'" + reload.PolicyLabel + "' in object.metadata.labels && object.metadata.labels['" + reload.PolicyLabel + "'] == 'true'"

func notController() admissionv1.MatchCondition {
	return admissionv1.MatchCondition{
		Name:       "not-a-controller",
		Expression: "!(request.userInfo.username in [\n  '" + strings.Join(schema.Controllers(), "',\n  '") + "'\n])",
	}
}

func notTerminating() admissionv1.MatchCondition {
	return admissionv1.MatchCondition{Name: "not-terminating", Expression: "!(" + terminating + ")"}
}

func validating() *admissionv1.ValidatingWebhookConfiguration {
	hook := func(name string, policy admissionv1.FailurePolicyType, rules []admissionv1.RuleWithOperations) admissionv1.ValidatingWebhook {
		return admissionv1.ValidatingWebhook{
			Name:                    name,
			AdmissionReviewVersions: []string{"v1"},
			ClientConfig:            service("/validate"),
			FailurePolicy:           &policy,
			MatchConditions:         []admissionv1.MatchCondition{notController(), notTerminating()},
			MatchPolicy:             new(admissionv1.Exact),
			Rules:                   rules,
			SideEffects:             new(admissionv1.SideEffectClassNone),
			TimeoutSeconds:          timeout(policy),
		}
	}
	// Other deletions go on while capz-guard is down, but not that of a Cluster which the API server sees to be protected.
	protect := hook("protect.capz-guard.dev", admissionv1.Fail, match([]*schema.Kind{schema.Cluster}, admissionv1.Delete))
	protect.MatchConditions = append(protect.MatchConditions, admissionv1.MatchCondition{Name: "protected", Expression: protected})
	deletions := hook("delete.capz-guard.dev", admissionv1.Ignore, match(admitted(), admissionv1.Delete))
	deletions.MatchConditions = append(deletions.MatchConditions,
		admissionv1.MatchCondition{Name: "not-protected", Expression: "!(request.kind.kind == 'Cluster' && " + protected + ")"})
	// A failed call is ignored, so that what keeps every replica from being ready can be mended.
	own := hook("configmaps.capz-guard.dev", admissionv1.Ignore, match([]*schema.Kind{schema.ConfigMap}, admissionv1.Create, admissionv1.Update))
	own.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
	own.MatchConditions = []admissionv1.MatchCondition{{Name: "settings-or-policy", Expression: settingsOrPolicy}}
	own.TimeoutSeconds = new(int32(10)) // it compiles
	return &admissionv1.ValidatingWebhookConfiguration{
		TypeMeta:   metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "ValidatingWebhookConfiguration"},
		ObjectMeta: meta("capz-guard-validating"),
		// In both configurations, the first webhook is the one that warn mode and trusted users change.
		Webhooks: []admissionv1.ValidatingWebhook{
			hook("validate.capz-guard.dev", admissionv1.Fail, match(admitted(), admissionv1.Create, admissionv1.Update)),
			deletions, own, protect,
		},
	}
}

func mutating() *admissionv1.MutatingWebhookConfiguration {
	hook := func(name string, policy admissionv1.FailurePolicyType, rules []admissionv1.RuleWithOperations, conditions ...admissionv1.MatchCondition) admissionv1.MutatingWebhook {
		return admissionv1.MutatingWebhook{
			Name:                    name,
			AdmissionReviewVersions: []string{"v1"},
			ClientConfig:            service("/mutate"),
			FailurePolicy:           &policy,
			MatchConditions:         append([]admissionv1.MatchCondition{notController()}, conditions...),
			MatchPolicy:             new(admissionv1.Exact),
			Rules:                   rules,
			SideEffects:             new(admissionv1.SideEffectClassNone),
			TimeoutSeconds:          timeout(policy),
		}
	}
	return &admissionv1.MutatingWebhookConfiguration{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "MutatingWebhookConfiguration"},
		// Configurations run in name order, and fills must come before upstream's defaulting.
		ObjectMeta: meta("aaa-capz-guard-mutating"),
		Webhooks: []admissionv1.MutatingWebhook{
			hook("fill.capz-guard.dev", admissionv1.Fail, match(admitted(), admissionv1.Create)),
			// An update that blanks a filled value must fail here rather than reach upstream, whose
			// refusal makes Flux delete and re-create the object. That holds in warn mode too.
			hook("restore.capz-guard.dev", admissionv1.Fail, match(admitted(), admissionv1.Update),
				notTerminating(), admissionv1.MatchCondition{Name: "filled", Expression: filled}),
			// A terminating object keeps its filled values too, but never waits for capz-guard.
			hook("terminating.capz-guard.dev", admissionv1.Ignore, match(admitted(), admissionv1.Update),
				admissionv1.MatchCondition{Name: "terminating-and-filled", Expression: terminating + " && " + filled}),
		},
	}
}

func timeout(policy admissionv1.FailurePolicyType) *int32 {
	if policy == admissionv1.Ignore {
		return new(int32(3))
	}
	return new(int32(10))
}

func service(path string) admissionv1.WebhookClientConfig {
	return admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: namespace, Name: "capz-guard", Path: &path}}
}

// match names every version, so the API server sends an object as it was written and converts nothing.
func match(kinds []*schema.Kind, operations ...admissionv1.OperationType) []admissionv1.RuleWithOperations {
	var rules []admissionv1.RuleWithOperations
	for _, g := range byGroup(kinds) {
		rules = append(rules, admissionv1.RuleWithOperations{
			Operations: operations,
			Rule:       admissionv1.Rule{APIGroups: []string{g.name}, APIVersions: []string{"*"}, Resources: g.resources, Scope: new(admissionv1.NamespacedScope)},
		})
	}
	return rules
}

func admitted() []*schema.Kind {
	return slices.DeleteFunc(schema.Kinds(), func(k *schema.Kind) bool { return k.Use != schema.Admitted })
}

// clusterRole reads the watched kinds, but for Secrets, lists what else a diagnosis needs, and writes the audit's results.
func clusterRole() *rbacv1.ClusterRole {
	role := &rbacv1.ClusterRole{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole"},
		ObjectMeta: meta("capz-guard"),
	}
	allow := func(group string, resources []string, verbs ...string) {
		role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: verbs})
	}
	watched := slices.DeleteFunc(schema.Kinds(), func(k *schema.Kind) bool { return k == schema.Secret })
	for _, g := range byGroup(watched) {
		allow(g.name, g.resources, "get", "list", "watch")
	}
	for _, group := range slices.Sorted(maps.Keys(diagnose.Resources())) {
		allow(group, diagnose.Resources()[group], "list")
	}
	allow("", []string{"events"}, "list", "create", "patch", "delete")
	allow("openreports.io", []string{"reports"}, "list", "create", "patch", "delete")
	return role
}

type group struct {
	name      string
	resources []string
}

func byGroup(kinds []*schema.Kind) []group {
	resources := map[string][]string{}
	for _, k := range kinds {
		resources[k.Group] = append(resources[k.Group], k.Resource)
	}
	var groups []group
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		groups = append(groups, group{name, slices.Sorted(slices.Values(resources[name]))})
	}
	return groups
}

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{"app.kubernetes.io/name": "capz-guard"}}
}
