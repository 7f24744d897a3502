package policy

import (
	"context"
	"errors"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// findFleetKeys prepares the `fleet_keys` of each rule that reads input.fleet.
func (s *Set) findFleetKeys() error {
	analysis := analyser{compiler: s.compiler, known: map[*ast.Rule]Reads{}}
	var errs []error
	for _, r := range s.Rules {
		document := r.path.Append(ast.StringTerm("fleet_keys"))
		definitions := s.compiler.GetRulesWithPrefix(document)
		switch reads := analysis.of(definitions...); {
		case !r.Reads.Parts.Has(Fleet) || len(definitions) == 0 && !slices.Contains(r.Reads.inputs, "fleet."):
		case len(definitions) == 0:
			errs = append(errs, errorAt(s.compiler.Modules[r.File].Package.Location, "rule %s reads input.fleet, and defines no `fleet_keys contains {...}`", r.ID))
		case reads.Parts != Parts{} || reads.anyParam || len(reads.params) > 0:
			errs = append(errs, errorAt(definitions[0].Location, "fleet_keys may read only input.object, input.holder and data, since it is worked out once for each object"))
		default:
			r.fleetKeys = documentAt(document.String())
			r.Reads.add(reads)
		}
	}
	return errors.Join(errs...)
}

// HasFleetKeys reports whether the rule looks for other clusters.
func (r *Rule) HasFleetKeys() bool { return r.fleetKeys != nil }

// FleetKeys returns the value of the rule's `fleet_keys`, or nil where that is undefined.
func (r *Rule) FleetKeys(ctx context.Context, q Query) (ast.Value, error) {
	return r.set.eval(ctx, r.fleetKeys, q)
}
