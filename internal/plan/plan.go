// Package plan compares two states of the files, or the files and a cluster: it gives the findings that the change
// adds, and what it will do to running clusters.
package plan

import (
	"context"
	"slices"
	"sync"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/render"
	"github.com/capz-guard/capz-guard/internal/report"
)

// Base is the state that a change starts from.
type Base struct {
	// Set is nil where the base is the cluster that the later state was loaded with.
	Set *check.Set
	// Relocate, if set, turns a path of the base into the same place of the later state.
	Relocate func(path string) string
}

// pair is one object in both states. entry is its copy in the later state, or in the base where it is deleted.
type pair struct {
	engine.Change
	entry *check.Entry
	// takenBy says what deletes an object that is still in the files.
	takenBy string
}

type planner struct {
	ctx     context.Context
	engine  *engine.Engine
	options check.Options
	base    Base
	head    *check.Set

	// pairs holds each entry of head. stored holds, for such an entry, the objects of a cluster that it affects.
	pairs   map[*check.Entry]pair
	stored  map[*check.Entry][]pair
	deleted []pair
	// twins has, for each entry of either state, the same object in the other.
	twins map[*check.Entry]*check.Entry
	// abandoned holds the roots of head that only the base deploys, and successors leads to the others that are deployed.
	abandoned  map[*render.Root]bool
	successors render.Successors
	// holders has the entry of each object of both states.
	holders map[*graph.Object]*check.Entry
	// rolled holds the owner of each group, or the Cluster with a class, whose machines are replaced.
	rolled map[*graph.Object]bool
	change report.Change
}

// Report judges the change from a base to head. It fails only when ctx ends.
func Report(ctx context.Context, e *engine.Engine, base Base, head *check.Set, o check.Options) (*report.Report, error) {
	return reportWithin(ctx, e, base, head, o, judgedWhole)
}

// reportWithin judges only what the change can reach, where there are more objects than the limit.
func reportWithin(ctx context.Context, e *engine.Engine, base Base, head *check.Set, o check.Options, limit int) (*report.Report, error) {
	p := &planner{
		ctx: ctx, engine: e, options: o, base: base, head: head,
		pairs: map[*check.Entry]pair{}, stored: map[*check.Entry][]pair{}, holders: map[*graph.Object]*check.Entry{}, rolled: map[*graph.Object]bool{},
		abandoned: map[*render.Root]bool{},
	}
	if o.Admission {
		head.Fill(ctx, e)
	}
	if base.Set == nil {
		p.pairWithCluster()
	} else {
		p.pairWithFiles()
	}
	p.findEffects()
	var reached *reach
	if base.Set != nil && len(head.Entries) > limit {
		reached = p.findReach()
		head.Notes = append(head.Notes, report.Message{Message: "only what the change can reach was judged, so the old findings of other clusters are not counted"})
	}

	var mu sync.Mutex
	old := map[oldFinding]bool{}
	result, err := head.JudgeEach(ctx, e, o, func(entry *check.Entry) engine.Result {
		if p.abandoned[entry.Root.Root] || reached != nil && !reached.holds(entry) {
			return engine.Result{}
		}
		result := p.judge(entry)
		mu.Lock()
		defer mu.Unlock()
		for _, f := range result.Old {
			old[oldFinding{f.Object, f.Rule, f.Key}] = true
		}
		return result
	})
	if err != nil {
		return nil, err
	}
	for _, gone := range p.deleted {
		if gone.Old.Kind.Judged() {
			result.Add(gone.entry, e.Compare(ctx, gone.Change, o.Stage()))
		}
	}
	out := result.Report()
	p.change.Old, out.Change = len(old), &p.change
	p.excuseOldErrors(out)
	return out, ctx.Err()
}

type oldFinding struct {
	object    *graph.Object
	rule, key string
}

// judge returns what the change adds to an entry's object, and to the stored objects that it affects.
func (p *planner) judge(entry *check.Entry) (all engine.Result) {
	for _, c := range append([]pair{p.pairs[entry]}, p.stored[entry]...) {
		if c.Old != nil && c.Old.Terminating {
			continue
		}
		result := p.engine.Compare(p.ctx, c.Change, p.options.Stage())
		all.Findings = append(all.Findings, slices.DeleteFunc(result.Findings, func(f engine.Finding) bool {
			return f.Rule == "edit-rolls-nothing" && p.rollsAnyway(c)
		})...)
		all.Errors = append(all.Errors, slices.DeleteFunc(result.Errors, func(e engine.RuleError) bool { return e.Old })...)
		all.Excepted, all.Old = append(all.Excepted, result.Excepted...), append(all.Old, result.Old...)
	}
	return all
}

// rollsAnyway reports whether another edit of the change replaces all machines that the object describes.
func (p *planner) rollsAnyway(c pair) bool {
	if c.New.Topology {
		return p.rolled[c.New]
	}
	return !slices.ContainsFunc(c.After.Contexts(c.New, graph.NoLimit), func(around graph.Context) bool {
		return slices.ContainsFunc(around.Groups, func(g graph.Group) bool { return !p.rolled[g.Owner] && !p.isNew(g.Owner) })
	})
}

func (p *planner) isNew(o *graph.Object) bool {
	c, judged := p.pairs[p.holders[o]]
	return judged && c.Old == nil
}
