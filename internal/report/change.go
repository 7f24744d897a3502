package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The effects of a change.
const (
	Delete = "delete"
	Roll   = "roll"
	Scale  = "scale"
	Create = "create"
)

// Effects lists the effects, the most destructive first.
func Effects() []string { return []string{Delete, Roll, Scale, Create} }

// Effect is one thing that a change does to a cluster. For what is deleted, the place may be in the base.
type Effect struct {
	Effect   string `json:"effect"`
	Cluster  string `json:"cluster"`
	Object   Object `json:"object"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Machines int64  `json:"machines"`
	Reason   string `json:"reason"`
	// Whole is set where the cluster itself comes or goes.
	Whole bool `json:"-"`
}

func (e Effect) message() Message {
	return Message{e.File, e.Line, fmt.Sprintf("%s in %s, %s: %s", e.Effect, clusterName(e.Object.Namespace, e.Cluster), count(int(e.Machines), "machine"), e.Reason)}
}

// Uncompared is a cluster on which the effects of a change are not known, or not all of them.
type Uncompared struct {
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace"`
	File      string `json:"file"`
	Line      int    `json:"line"`
	Reason    string `json:"reason"`
}

// Change is what a report says of a comparison with a base.
type Change struct {
	Effects    []Effect
	Uncompared []Uncompared
	// MayDelete is set where something of the base is not seen to be in the later state, nor to be gone.
	MayDelete bool
	// Old counts the findings that were there before.
	Old int
}

// Has reports whether the change has an effect, or may have it unseen.
func (c *Change) Has(effect string) bool {
	return c != nil && (effect == Delete && c.MayDelete || slices.ContainsFunc(c.Effects, func(e Effect) bool { return e.Effect == effect }))
}

// messages tells of the change in the formats that have no field for it.
func (c *Change) messages() (messages []Message) {
	if c == nil {
		return nil
	}
	for _, e := range c.Effects {
		messages = append(messages, e.message())
	}
	for _, u := range c.Uncompared {
		messages = append(messages, Message{u.File, u.Line, clusterName(u.Namespace, u.Cluster) + " was not compared, as " + u.Reason})
	}
	return messages
}

func rank(effect string) int { return slices.Index(Effects(), effect) }

func (c *Change) sort() {
	slices.SortStableFunc(c.Effects, func(a, b Effect) int {
		return cmp.Or(rank(a.Effect)-rank(b.Effect), cmp.Compare(a.Object.Namespace, b.Object.Namespace), cmp.Compare(a.Cluster, b.Cluster),
			cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Reason, b.Reason))
	})
	slices.SortFunc(c.Uncompared, func(a, b Uncompared) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Cluster, b.Cluster))
	})
}

func clusterName(namespace, cluster string) string {
	return namespace + "/" + cmp.Or(cluster, "(no cluster)")
}

// outcome is all that a change does to one cluster.
type outcome struct {
	cluster string
	// gravest is the rank of its most destructive effect. What is not known ranks between a deletion and a roll.
	gravest float32
	phrases []string
}

func (o outcome) String() string { return o.cluster + ": " + strings.Join(o.phrases, "; ") }

// outcomes returns one for each cluster that the change reaches, the destructive ones first.
func (c *Change) outcomes() []outcome {
	var all []outcome
	places := map[string]int{}
	add := func(cluster string, gravity float32, phrase string) {
		if _, known := places[cluster]; !known {
			places[cluster], all = len(all), append(all, outcome{cluster: cluster, gravest: gravity})
		}
		o := &all[places[cluster]]
		o.gravest, o.phrases = min(o.gravest, gravity), append(o.phrases, phrase)
	}
	for i := 0; i < len(c.Effects); { // they are sorted
		first, machines, whole := c.Effects[i], 0, -1
		for ; i < len(c.Effects) && c.Effects[i].Effect == first.Effect && c.Effects[i].Cluster == first.Cluster && c.Effects[i].Object.Namespace == first.Object.Namespace; i++ {
			machines += int(c.Effects[i].Machines)
			if c.Effects[i].Whole {
				whole = int(c.Effects[i].Machines)
			}
		}
		phrase := fmt.Sprintf("%s %s", first.Effect, count(machines, "machine"))
		if whole >= 0 {
			phrase = fmt.Sprintf("%s the cluster, with %s", first.Effect, count(whole, "machine"))
		} else if machines == 0 && first.Effect == Delete {
			phrase = "delete resources in Azure"
		}
		add(clusterName(first.Object.Namespace, first.Cluster), float32(rank(first.Effect)), phrase)
	}
	for _, u := range c.Uncompared {
		add(clusterName(u.Namespace, u.Cluster), 0.5, "not compared, as "+u.Reason)
	}
	slices.SortStableFunc(all, func(a, b outcome) int { return cmp.Compare(a.gravest, b.gravest) })
	return all
}

// closing returns the lines with which a report of a change ends.
func (r *Report) closing() (lines []string) {
	if text := r.noEffect(); text != "" {
		return []string{text}
	}
	if r.Change != nil {
		for _, o := range r.Change.outcomes() {
			lines = append(lines, o.String())
		}
	}
	return lines
}

// noEffect says that a change has no effect, as far as that was seen, or returns "".
func (r *Report) noEffect() string {
	switch {
	case r.Change == nil || len(r.Change.Effects)+len(r.Change.Uncompared) > 0:
		return ""
	case len(r.Unjudged)+len(r.Errors) > 0:
		return "No machine is made, replaced or deleted in the clusters that could be judged."
	}
	return "No machine is made, replaced or deleted."
}
