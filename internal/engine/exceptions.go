package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/internal/suggest"
)

// exceptions returns those that are in force for a rule on an object, and those that would be had they not expired.
// An embedded resource answers to its own kind and name too.
func (e *Engine) exceptions(g *graph.Graph, f Finding) (inForce, expired []*settings.Exception) {
	if len(e.settings.Exceptions) == 0 {
		return nil, nil
	}
	o := f.Object
	if i := slices.Index(f.Path, "resources"); f.embeddedKind == "" && o.Kind.EmbedsASO() && i >= 0 && i+1 < len(f.Path) {
		resource, _ := o.Get(f.Path[:i+2]...)
		f.embeddedKind, f.embeddedName = fieldpath.Text(resource, "kind"), fieldpath.Text(resource, "metadata", "name")
	}
	for i := range e.settings.Exceptions {
		exception := &e.settings.Exceptions[i]
		named := exception.Names(f.Rule, o.Kind.Name, o.Namespace, o.Name) ||
			f.embeddedKind != "" && exception.Names(f.Rule, f.embeddedKind, o.Namespace, f.embeddedName)
		switch {
		case !named || exception.LooksAtClusters() && !selects(exception, g, o):
		case exception.Expired(time.Now()):
			expired = append(expired, exception)
		default:
			inForce = append(inForce, exception)
		}
	}
	return inForce, expired
}

// selects holds for a shared object only if it does in each of its clusters. The object's labels count over its Cluster's.
func selects(exception *settings.Exception, g *graph.Graph, o *graph.Object) bool {
	written, _ := o.Get("metadata", "labels")
	own, clusters := fieldpath.TextMap(written), g.Clusters(o, graph.NoLimit)
	if len(clusters) == 0 {
		return exception.Selects("", own)
	}
	return !slices.ContainsFunc(clusters, func(key graph.Key) bool {
		labels := map[string]string{}
		if cluster := g.Get(key); cluster != nil {
			maps.Copy(labels, cluster.Labels())
		}
		maps.Copy(labels, own)
		return !exception.Selects(key.Name, labels)
	})
}

// except gives a finding that has its action the exceptions that let it pass, or else what its reader can do about it.
func (e *Engine) except(g *graph.Graph, f *Finding) {
	configured := e.Scope(g, f.Object.Namespace).Rule(f.Rule)
	f.Link = cmp.Or(configured.Link, e.rules[f.Rule].Link)
	inForce, expired := e.exceptions(g, *f)
	if len(inForce) > 0 {
		f.Exceptions, f.Exception = inForce, inForce[0].Reason
		return
	}
	if f.Action != settings.Deny && !f.WouldDeny {
		return
	}
	f.Help = strings.TrimSpace(cmp.Or(configured.ExceptionHelp, e.settings.ExceptionHelp))
	if len(expired) > 0 {
		f.Help = strings.TrimSpace("Its exception ran out on " + expired[0].Expires.LastDay() + ". " + f.Help)
	}
	// The Cluster that would bring it under an exception may be newer than the cache.
	f.CrossObject = f.CrossObject || slices.ContainsFunc(e.settings.Exceptions, func(exception settings.Exception) bool {
		return exception.LooksAtClusters() && exception.Rule.Match(f.Rule)
	})
}

// IdleExceptions says of each exception that has no effect why that is. matched may be nil, where no run can tell.
func (e *Engine) IdleExceptions(matched func(*settings.Exception) bool) (idle []settings.Note) {
	for i := range e.settings.Exceptions {
		exception := &e.settings.Exceptions[i]
		note := func(text string) {
			idle = append(idle, exception.Note("the exception for "+exception.Rule.String()+" "+text))
		}
		kind := exception.Kind.String()
		switch {
		case exception.Expired(time.Now()):
			note("ran out on " + exception.Expires.LastDay())
		case kind != "" && !slices.ContainsFunc(e.kindNames(), exception.Kind.Match):
			note("names the kind " + kind + ", which no rule can judge" + suggest.Hint(kind, e.kindNames()))
		case matched != nil && !matched(exception):
			note("matches no finding of this run")
		}
	}
	return idle
}

func (e *Engine) kindNames() []string {
	names := policy.KindNames()
	for _, rule := range e.Rules() {
		for _, kind := range rule.Embedded {
			names = append(names, kind.Kind)
		}
	}
	return names
}
