package agree

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/plan"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
	"github.com/capz-guard/capz-guard/internal/source"
	"github.com/capz-guard/capz-guard/test/cluster"
)

// guard gives the verdicts of check.
type guard struct {
	engine *engine.Engine
	config *rest.Config
	// crds is a pool, so that the cluster's are not decoded again for each edit.
	crds chan *schema.CRDs
}

func newGuard(e *engine.Engine, config *rest.Config) guard {
	g := guard{e, config, make(chan *schema.CRDs, 2)}
	for range cap(g.crds) {
		g.crds <- &schema.CRDs{}
	}
	return g
}

func file(name string, objects ...*cluster.Object) []source.File {
	var text []byte
	for _, o := range objects {
		text = fmt.Appendf(text, "---\n%s\n", encode(o))
	}
	return []source.File{source.NewFile(name, text)}
}

// input has check judge an object in place of the edit's original, and a Cluster whose class may use it. It sees the others.
func input(e edit, o *cluster.Object) check.Input {
	judged := []*cluster.Object{o}
	if owner := e.flavour.topology(); owner != nil && owner != e.object {
		judged = append(judged, owner)
	}
	others := slices.DeleteFunc(slices.Clone(e.flavour.objects), func(o *cluster.Object) bool { return o == e.object || hasTopology(o) })
	return check.Input{Files: file("edited.yaml", judged...), With: file("others.yaml", others...)}
}

func denials(r *report.Report, err error) ([]report.Finding, error) {
	if err != nil {
		return nil, err
	}
	for _, m := range r.Errors {
		err = errors.Join(err, errors.New(m.Message))
	}
	return slices.DeleteFunc(r.Findings, func(f report.Finding) bool { return f.Action != report.Deny }), err
}

// creation is check.
func (g guard) creation(ctx context.Context, e edit) ([]report.Finding, error) {
	result, err := check.Load(input(e, e.edited())).Judge(ctx, g.engine, check.Options{})
	if err != nil {
		return nil, err
	}
	return denials(result.Report(), nil)
}

// liveUpdate is check --live.
func (g guard) liveUpdate(ctx context.Context, e edit) ([]report.Finding, error) {
	crds := <-g.crds
	defer func() { g.crds <- crds }()
	set, err := check.LoadLive(ctx, check.Input{Files: file("edited.yaml", e.edited()), CRDs: crds}, g.config)
	if err != nil {
		return nil, err
	}
	return denials(plan.Report(ctx, g.engine, plan.Base{}, set, check.Options{}))
}

// fileUpdate is check --base, whose earlier files lack all that upstream has added.
func (g guard) fileUpdate(ctx context.Context, e edit) ([]report.Finding, error) {
	base := plan.Base{Set: check.Load(input(e, e.object))}
	return denials(plan.Report(ctx, g.engine, base, check.Load(input(e, e.edited())), check.Options{}))
}
