// Package diagnose names the root cause of a stuck cluster. It gathers objects with their status, Events and logs,
// and normalises them. The Rego under causes/ decides what they mean.
package diagnose

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/regovalue"
)

// timeout bounds the Rego for one cluster.
const timeout = 30 * time.Second

// Diagnoser holds compiled causes. It is safe for concurrent use.
type Diagnoser struct {
	builtin *policy.Causes
	groups  []*policy.Causes
	byID    map[string]*policy.Cause
	// described is what the verdict needs to know besides the input and the findings.
	described [][2]*ast.Term
}

// New returns a Diagnoser with the built-in causes, and those that lie among the sets' custom rules.
func New(builtin *policy.Causes, sets ...*policy.Set) (*Diagnoser, error) {
	d := &Diagnoser{builtin: builtin, groups: []*policy.Causes{builtin}, byID: map[string]*policy.Cause{}}
	for _, set := range sets {
		custom, err := set.Causes()
		if err != nil {
			return nil, err
		}
		if custom != nil {
			d.groups = append(d.groups, custom)
		}
	}
	for _, cause := range d.Causes() {
		if other := d.byID[cause.ID]; other != nil {
			return nil, fmt.Errorf("%s: the cause id %s is taken by %s", cause.File, cause.ID, other.File)
		}
		d.byID[cause.ID] = cause
	}
	causes, err := toTerm(d.byID)
	d.described = [][2]*ast.Term{ast.Item(ast.StringTerm("causes"), causes), ast.Item(ast.StringTerm("stages"), regovalue.Expand(regovalue.ToTerm(policy.Stages())))}
	return d, err
}

// Causes returns the built-in causes, then the custom ones.
func (d *Diagnoser) Causes() (all []*policy.Cause) {
	for _, group := range d.groups {
		all = append(all, group.All...)
	}
	return all
}

func (d *Diagnoser) withoutCustom() *Diagnoser {
	plain := *d
	plain.groups = d.groups[:1]
	return &plain
}

// Options say what to diagnose.
type Options struct {
	Clusters []types.NamespacedName
	Now      time.Time
	// Check, if set, gives the findings that account for a cause.
	Check *Checker
}

// Run diagnoses clusters. Those of another infrastructure provider are left out, with a note.
func (d *Diagnoser) Run(ctx context.Context, s *Snapshot, o Options) (*Report, error) {
	r := &Report{Now: o.Now.UTC().Truncate(time.Second), Notes: slices.Clone(s.Notes), snapshot: s, history: s.history()}
	r.clusters = slices.DeleteFunc(s.index().clusters(o.Clusters), func(c *cluster) bool {
		kind := cmp.Or(c.root.text("spec", "infrastructureRef", "kind"), "Azure")
		if !strings.HasPrefix(kind, "Azure") {
			r.Notes = append(r.Notes, fmt.Sprintf("%s/%s is left out: its infrastructure is of kind %s", c.root.namespace, c.root.name, kind))
		}
		return !strings.HasPrefix(kind, "Azure")
	})
	s.placeWorkloads(r.clusters)
	r.Clusters = make([]Diagnosis, len(r.clusters))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range r.clusters {
		group.Go(func() error {
			in := c.input(s, r.history, r.Now)
			decided, err := d.decide(ctx, in)
			if err != nil {
				return fmt.Errorf("diagnosing %s/%s: %w", c.root.namespace, c.root.name, err)
			}
			r.Clusters[i] = d.describe(c, in, decided)
			for j := range r.Clusters[i].Causes {
				cause := &r.Clusters[i].Causes[j]
				if cause.Findings = s.findings[findingsKey(c, cause)]; s.findings == nil && o.Check != nil {
					cause.Findings = o.Check.explain(ctx, c, cause.Object, d.byID[cause.Rule].Rules)
				}
			}
			return nil
		})
	}
	return r, group.Wait()
}

// Input returns what the causes see of a cluster.
func Input(s *Snapshot, name types.NamespacedName, now time.Time) (*ast.Term, error) {
	c := s.index().cluster(name)
	s.placeWorkloads([]*cluster{c})
	return toTerm(c.input(s, s.history(), now))
}

func toTerm(value any) (*ast.Term, error) {
	converted, err := ast.InterfaceToValue(value)
	if err != nil {
		return nil, err
	}
	return ast.NewTerm(converted), nil
}

func fromValue(value ast.Value, into any) error {
	data, err := json.Marshal(regovalue.ToGo(value))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// decide runs every cause, and then the verdict on their findings.
func (d *Diagnoser) decide(ctx context.Context, in *input) (*decision, error) {
	document, err := toTerm(in)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	cancel := topdown.NewCancel()
	defer context.AfterFunc(ctx, cancel.Cancel)()

	found, caches := ast.NewObject(), map[*policy.Causes]*policy.Cache{}
	for _, group := range d.groups {
		caches[group] = &policy.Cache{}
		for _, cause := range group.All {
			// A dump can hold any value anywhere, so a builtin that is given a wrong type has no answer.
			findings, err := cause.Findings(ctx, policy.Query{Input: document, Cache: caches[group], Cancel: cancel, Unknowns: true})
			if err == nil && findings != nil {
				err = checkFindings(findings, in)
				found.Insert(ast.StringTerm(cause.ID), ast.NewTerm(findings))
			}
			if err != nil {
				return nil, fmt.Errorf("cause %s (%s): %w", cause.ID, cause.File, err)
			}
		}
	}
	// The library reads none of the added keys, so its cache stays true.
	items := append(slices.Clone(d.described), ast.Item(ast.StringTerm("findings"), ast.NewTerm(found)))
	document.Value.(ast.Object).Foreach(func(name, value *ast.Term) { items = append(items, ast.Item(name, value)) })
	result, err := d.builtin.Verdict(ctx, policy.Query{Input: ast.ObjectTerm(items...), Cache: caches[d.builtin], Cancel: cancel, Unknowns: true})
	if err != nil {
		return nil, err
	}
	decided := &decision{}
	if err := fromValue(result, decided); err != nil || decided.Verdict == "" {
		return nil, fmt.Errorf("the causes gave no verdict: %w", cmp.Or(err, errUndefined))
	}
	return decided, nil
}

// checkFindings keeps a malformed finding from being dropped in silence.
func checkFindings(value ast.Value, in *input) error {
	var findings []finding
	if err := fromValue(value, &findings); err != nil {
		return fmt.Errorf("findings must be a set of objects with a message: %w", err)
	}
	for _, f := range findings {
		if f.Signal != nil {
			f.Object = cmp.Or(f.Object, f.Signal.Object)
		}
		if f.Message == "" || in.Objects[f.Object] == nil {
			return errIncomplete
		}
	}
	return nil
}
