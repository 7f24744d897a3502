package addon

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// Match is the answer of a selector. Variables in a template, and labels that are yet to come, can leave it open.
type Match int8

// The answers, from the weakest up.
const (
	NoMatch Match = iota
	MayMatch
	Matches
)

// Selector is a label selector. Kubernetes' own refuses the variables that templates put in values.
type Selector []metav1.LabelSelectorRequirement

// unreadKey is no valid label key, so no Cluster has it.
const unreadKey = "(unread)"

// unreadSelector stands for a choice of clusters that lies in an object which is not read. It may match any.
func unreadSelector() Selector {
	return Selector{{Key: unreadKey, Operator: metav1.LabelSelectorOpExists}}
}

// mayComeLater reports whether a Cluster that lacks the label may yet get it: from Flux or Helm as they apply
// its file, or from Sveltos's default Classifier once it runs.
func mayComeLater(key string) bool {
	return key == unreadKey || key == "app.kubernetes.io/managed-by" || key == "sveltos-agent" || strings.Contains(key, ".toolkit.fluxcd.io/")
}

func readSelector(value any) Selector {
	s := Selector{}
	labels := fieldpath.TextMap(value, "matchLabels")
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		s = append(s, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{labels[key]}})
	}
	for _, expression := range fieldpath.List(value, "matchExpressions") {
		r := metav1.LabelSelectorRequirement{Key: fieldpath.Text(expression, "key"), Operator: metav1.LabelSelectorOperator(fieldpath.Text(expression, "operator"))}
		for _, v := range fieldpath.List(expression, "values") {
			r.Values = append(r.Values, fmt.Sprint(v))
		}
		s = append(s, r)
	}
	return s
}

// Match holds the selector against the labels of a Cluster.
func (s Selector) Match(labels map[string]string) Match {
	result := Matches
	for _, r := range s {
		value, set := labels[r.Key]
		listed := set && slices.Contains(r.Values, value)
		var holds bool
		switch r.Operator {
		case metav1.LabelSelectorOpIn:
			holds = listed
			if set && !listed && (holdsVariable(value) || slices.ContainsFunc(r.Values, holdsVariable)) {
				holds, result = true, MayMatch
			}
		case metav1.LabelSelectorOpNotIn:
			holds = !listed
		case metav1.LabelSelectorOpExists:
			holds = set
		case metav1.LabelSelectorOpDoesNotExist:
			holds = !set
		}
		if holds {
			continue
		}
		if set || !mayComeLater(r.Key) {
			return NoMatch
		}
		result = MayMatch
	}
	return result
}

// Required returns sets of labels, as key=value: a Cluster that matches has one label of every set.
func (s Selector) Required() [][]string {
	var sets [][]string
	for _, r := range s {
		if r.Operator != metav1.LabelSelectorOpIn || len(r.Values) == 0 || slices.ContainsFunc(r.Values, holdsVariable) || mayComeLater(r.Key) {
			continue
		}
		set := make([]string, len(r.Values))
		for i, value := range r.Values {
			set[i] = r.Key + "=" + value
		}
		sets = append(sets, set)
	}
	return sets
}

// Wanted returns one label for each key that the selector needs a value for.
func (s Selector) Wanted() map[string]any {
	labels := map[string]any{}
	for _, r := range s {
		if r.Operator == metav1.LabelSelectorOpIn && len(r.Values) > 0 {
			labels[r.Key] = r.Values[0]
		}
	}
	return labels
}
