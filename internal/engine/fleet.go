package engine

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/regovalue"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/suggest"
)

// fleetLimit bounds the matches that a rule gets for one key, so that a crowded one costs no more than any other.
const fleetLimit = 8

// fleetKey is one item of a rule's `fleet_keys`.
type fleetKey struct {
	written *ast.Term
	// owner is what two keys have in common if they stand for the same thing, and so do not match.
	owner string
	// It is found under terms, and finds others by wanted.
	terms, wanted []string
	// kind and name are those of the object that has it.
	kind, name string
}

// fleet returns input.fleet: where the subject's keys meet those of other clusters.
func (ev *evaluation) fleet(rule *policy.Rule, t target, s subject) (*ast.Term, error) {
	keys, err := ev.fleetKeys(rule, s)
	if err != nil {
		return nil, err
	}
	own := graph.Key{Kind: schema.Cluster, Namespace: t.object.Namespace, Name: t.context.ClusterName}
	matches := ast.NewSet()
	for _, key := range keys {
		found, err := ev.fleetIndex(rule, t.graph).Find(t.graph, key.wanted, fleetLimit, func(e *graph.Entry) bool {
			return e.Object.Key != t.object.Key && (key.owner == "" || key.owner != e.Value.(fleetKey).owner) &&
				!slices.Contains(t.graph.Clusters(e.Object, graph.NoLimit), own)
		})
		if err != nil {
			return nil, err
		}
		for _, e := range found[:min(len(found), fleetLimit)] {
			matches.Add(regovalue.Expand(fleetMatch(t, key, e)))
		}
	}
	return ast.NewTerm(matches.Sorted()), nil
}

// fleetMatch holds nothing of another namespace, so that no message can.
func fleetMatch(t target, key fleetKey, e *graph.Entry) *ast.Term {
	match := map[string]any{"key": key.written, "otherNamespace": e.Object.Namespace != t.object.Namespace}
	if theirs := e.Value.(fleetKey); e.Object.Namespace == t.object.Namespace {
		match["theirs"], match["kind"], match["name"] = theirs.written, theirs.kind, theirs.name
	}
	return regovalue.ToTerm(match)
}

// fleetIndex describes the index of a rule's keys. An object on which they fail has none: it gets that error itself.
func (ev *evaluation) fleetIndex(rule *policy.Rule, g *graph.Graph) graph.Derivation[*policy.Rule] {
	index := graph.Derivation[*policy.Rule]{Name: rule.ID, Version: rule, Kinds: schema.KindSet{}.With(schema.Cluster)}
	for _, kind := range rule.JudgedKinds() {
		index.Kinds = index.Kinds.With(kind)
	}
	index.Entries = func(o *graph.Object) (entries []*graph.Entry, err error) {
		if err := ev.ctx.Err(); err != nil {
			return nil, fmt.Errorf("%w, while the fleet was being indexed", errDeadline)
		}
		for _, s := range ev.standingFor(rule, g, o) {
			keys, err := ev.fleetKeys(rule, s)
			if errors.Is(err, errDeadline) {
				return nil, err
			}
			for _, key := range keys {
				// An entry is kept for long, and OPA's objects are large.
				if record := regovalue.ToTerm(regovalue.ToGo(key.written.Value)); regovalue.Equal(record, key.written) {
					key.written = record
				}
				key.wanted = nil
				entries = append(entries, &graph.Entry{Object: o, Terms: key.terms, Value: key})
			}
		}
		return entries, nil
	}
	return index
}

// standingFor returns the subjects of an object and, for a Cluster in a file, of what its class is going to make.
func (ev *evaluation) standingFor(rule *policy.Rule, g *graph.Graph, o *graph.Object) []subject {
	subjects := subjectsOf(rule, o)
	if !o.Topology || !o.Options.FromFile || o.Options.Rendered {
		return subjects
	}
	if class := ClassOf(g, o); class != nil {
		_, objects, _ := ev.render(g, o, class) // the Cluster's own verdict says if it cannot be
		for _, rendered := range objects {
			subjects = append(subjects, subjectsOf(rule, rendered.node)...)
		}
	}
	return subjects
}

// FleetPeers returns the objects whose keys meet those of this version of an object, and whose findings may rest on it.
func (e *Engine) FleetPeers(ctx context.Context, g *graph.Graph, o *graph.Object) (peers []*graph.Object) {
	ev := &evaluation{Engine: e, ctx: ctx}
	for _, rule := range e.byKind[o.Kind] {
		if !rule.HasFleetKeys() {
			continue
		}
		for _, s := range subjectsOf(rule, o) {
			keys, _ := ev.fleetKeys(rule, s) // judging the object reports a failure
			for _, key := range keys {
				found, _ := ev.fleetIndex(rule, g).Find(g, key.wanted, graph.NoLimit, func(*graph.Entry) bool { return true })
				for _, entry := range found {
					peers = append(peers, entry.Object)
				}
			}
		}
	}
	return peers
}

func (ev *evaluation) fleetKeys(rule *policy.Rule, s subject) ([]fleetKey, error) {
	value, err := ev.timed(rule.FleetKeys, policy.Query{Input: s.replaceIn(regovalue.Object()), Unknowns: s.object.Partial()})
	if value == nil || err != nil {
		return nil, err
	}
	set, isSet := value.(ast.Set)
	if !isSet {
		return nil, errors.New("fleet_keys must be a set: write `fleet_keys contains {...} if ...`")
	}
	keys := make([]fleetKey, set.Len())
	for i, item := range set.Slice() {
		keys[i] = fleetKey{written: item, kind: s.kind, name: s.name}
		if err := keys[i].decode(fieldpath.Map(regovalue.ToGo(item.Value))); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// decode leaves a key without terms where it is unknown, or is no address range.
func (k *fleetKey) decode(fields map[string]any) error {
	known := []string{"value", "cidr", "scope", "owner", "path"}
	for name := range fields {
		if !slices.Contains(known, name) {
			return fmt.Errorf("a fleet key has no field %q%s", name, suggest.HintOrList(name, known))
		}
	}
	value, hasValue := fields["value"]
	if _, hasRange := fields["cidr"]; hasValue == hasRange {
		return errors.New(`a fleet key needs either a "value" or a "cidr"`)
	}
	if fields["owner"] != nil {
		k.owner = fmt.Sprintf("%#v", fields["owner"])
	}
	scope, scoped := fields["scope"]
	if scoped && scope == nil {
		return nil
	}
	term := func(relation string, of any) string { return fmt.Sprintf("%#v %s %#v", scope, relation, of) }
	if value != nil {
		k.terms, k.wanted = []string{term("equals", value)}, []string{term("equals", value)}
	}
	// Two ranges overlap only if one holds the other.
	if block, err := netip.ParsePrefix(fieldpath.Text(fields, "cidr")); err == nil {
		own := block.Masked().String()
		k.terms, k.wanted = []string{term("is", own)}, []string{term("is", own), term("within", own)}
		for bits := range block.Bits() {
			wider := netip.PrefixFrom(block.Addr(), bits).Masked().String()
			k.terms, k.wanted = append(k.terms, term("within", wider)), append(k.wanted, term("is", wider))
		}
	}
	return nil
}
