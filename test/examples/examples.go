// Package examples holds the webhook to each built-in rule's bad.yaml and good.yaml. The same requests go
// to the handlers alone, from the tests of policies, and through an API server, from test/e2e.
package examples

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/capz-guard/capz-guard/internal/azure"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/policies"
	"github.com/capz-guard/capz-guard/test/cluster"
)

// Builtin compiles the built-in rules once for a test binary.
var Builtin = sync.OnceValues(policy.Builtin)

// Rule is a built-in rule with its examples.
type Rule struct {
	*policy.Rule
	// Bad and Good are in the order in which they are sent.
	Bad, Good []*cluster.Object
	// Before and After are the update that must draw a warning, where Bad draws nothing on CREATE.
	Before, After []*cluster.Object
	// Engine runs this rule alone, with the settings.yaml and facts.yaml of its folder.
	Engine *engine.Engine
}

// Load reads the examples of every built-in rule.
func Load() ([]*Rule, error) {
	set, err := Builtin()
	if err != nil {
		return nil, err
	}
	var rules []*Rule
	for _, rule := range set.Rules {
		r := &Rule{Rule: rule}
		var errBad, errGood, errEngine error
		r.Bad, errBad = r.read("bad.yaml")
		r.Good, errGood = r.read("good.yaml")
		r.Engine, errEngine = r.alone(set)
		if err := errors.Join(errBad, errGood, errEngine); err != nil {
			return nil, fmt.Errorf("the examples of %s: %w", r.ID, err)
		}
		r.Before, r.After = r.Good, r.Bad
		rules = append(rules, r)
	}
	return rules, nil
}

// CheckOnly reports whether the rule says early what the API server or upstream's webhooks would, so that ours leaves it to them.
func (r *Rule) CheckOnly() bool { return r.Category == "schema" || r.Category == "upstream" }

// beyondAdmission reports whether no request can show the rule: it reads other namespaces, or judges only a kind that
// the webhook does not match and that is no other object's neighbour.
func (r *Rule) beyondAdmission() bool {
	return r.Reads.Parts.Has(policy.StrayAddons) || slices.Equal(r.Kinds, []string{schema.ClusterResourceSet.ID})
}

// ReadsSecrets reports whether the examples are meant for a server with --read-secrets.
func (r *Rule) ReadsSecrets() bool {
	return slices.ContainsFunc(r.Bad, func(o *cluster.Object) bool { return KindOf(o) == schema.Secret })
}

// KindOf returns nil for a kind that capz-guard ignores.
func KindOf(o *cluster.Object) *schema.Kind { return schema.Lookup(o.GetAPIVersion(), o.GetKind()) }

func (r *Rule) file(name string) ([]byte, error) {
	return fs.ReadFile(policies.FS(), path.Join(r.Category, r.ID, name))
}

func (r *Rule) read(name string) ([]*cluster.Object, error) {
	data, err := r.file(name)
	if err != nil {
		return nil, err
	}
	objects, err := cluster.Decode(string(data))
	if r.RunsOn(policy.Create) {
		slices.SortStableFunc(objects, func(a, b *cluster.Object) int { return r.rank(a) - r.rank(b) })
	}
	return objects, err
}

// rank orders an example so that the objects which the rule judges find the others in place, as
// they do in check. A fault in a kind that the webhook does not match shows when a neighbour arrives.
func (r *Rule) rank(o *cluster.Object) int {
	switch kind := KindOf(o); {
	case kind == schema.Namespace:
		return 0
	case kind == nil || kind.Use != schema.Admitted:
		return 1
	case hasTopology(o):
		return 5
	case kind == schema.ClusterClass:
		return 4
	case slices.Contains(r.Kinds, kind.Name):
		return 3
	}
	return 2
}

func hasTopology(o *cluster.Object) bool {
	spec, _ := o.Object["spec"].(map[string]any)
	return spec["topology"] != nil
}

func (r *Rule) alone(set *policy.Set) (*engine.Engine, error) {
	configured := &settings.Settings{}
	if data, err := r.file("settings.yaml"); err == nil {
		if configured, err = settings.Parse("settings.yaml", data); err != nil {
			return nil, err
		}
	}
	own := configured.Rules[r.ID]
	configured.Rules = map[string]settings.Rule{}
	for _, other := range set.Rules {
		configured.Rules[other.ID] = settings.Rule{Action: settings.Off}
	}
	configured.Rules[r.ID] = own

	var options engine.Options
	if data, err := r.file("facts.yaml"); err == nil {
		facts, err := azure.Load("facts.yaml", data)
		if err != nil {
			return nil, err
		}
		client := azure.New(azure.Options{Saved: facts})
		options.Azure = func(ctx context.Context, _ settings.Azure) engine.AzureLookup {
			return client.Begin(ctx, azure.Limits{})
		}
	}
	return engine.New(configured, options, set)
}
