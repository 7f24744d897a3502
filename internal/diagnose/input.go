package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// input is what the causes see of one cluster. docs/causes.md describes it. Times are ages, in seconds.
type input struct {
	Cluster  string                  `json:"cluster"`
	Objects  map[string]*inputObject `json:"objects"`
	Machines []map[string]string     `json:"machines"`
	Seen     seen                    `json:"seen"`
}

type inputObject struct {
	ID        string `json:"id"`
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	ASO       bool   `json:"aso"`
	Shared    bool   `json:"shared"`
	Absent    bool   `json:"absent"`
	Age       int64  `json:"age"`
	Deleting  *int64 `json:"deleting,omitempty"`

	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	Finalizers  []any             `json:"finalizers"`
	Spec        map[string]any    `json:"spec"`
	Status      map[string]any    `json:"status"`

	Owned   bool              `json:"owned"`
	Parents []string          `json:"parents"`
	Refs    map[string]string `json:"refs"`
	Lacks   map[string]string `json:"lacks"`
	Unit    string            `json:"unit"`

	Conditions map[string]*signal `json:"conditions"`
	Failure    *signal            `json:"failure,omitempty"`
	History    []*signal          `json:"history"`
}

// signal is one thing that is said of an object: a condition, a failureMessage, an Event or a line of a log.
type signal struct {
	Object string `json:"object"`
	Source string `json:"source"`
	// Type is that of a condition or of an Event.
	Type     string     `json:"type"`
	Status   string     `json:"status"`
	Reason   string     `json:"reason"`
	Severity string     `json:"severity"`
	Message  string     `json:"message"`
	Age      int64      `json:"age"`
	Azure    azureError `json:"azure"`
	// Gone names the deleted machine that an Event is about.
	Gone string `json:"gone,omitempty"`
	// Legacy is the v1beta1 condition of the same type, which is often more exact.
	Legacy *signal `json:"legacy,omitempty"`
}

// historyLimit bounds the events of one object, of which the newest are kept.
const historyLimit = 200

func (c *cluster) input(s *Snapshot, history map[key][]event, now time.Time) *input {
	in := &input{Cluster: c.root.String(), Objects: map[string]*inputObject{}, Machines: []map[string]string{}, Seen: s.seen}
	parents := c.parents()
	for _, m := range c.machines {
		ids := map[string]string{}
		for role, o := range map[string]*object{"machine": m.machine, "vm": m.vm, "config": m.config, "node": m.node, "pool": m.pool} {
			if o != nil {
				ids[role] = o.String()
			}
		}
		if m.pool == nil || m.node != nil {
			in.Machines = append(in.Machines, ids)
		}
		for _, o := range append(m.pods, m.node) {
			if o != nil {
				parents[o.key] = []key{m.owner().key}
			}
		}
	}
	for k, o := range c.members {
		item := o.normalised(history[k], now)
		for _, parent := range parents[k] {
			item.Parents = append(item.Parents, parent.String())
		}
		for role, ref := range o.refs() {
			if c.members[ref] != nil {
				item.Refs[role] = ref.String()
			} else {
				item.Lacks[role] = ref.kind
			}
		}
		item.Unit = unitOf(k, parents).String()
		in.Objects[item.ID] = item
	}
	return in
}

// unitOf returns the pool that an object is part of, else its machine, else the object.
func unitOf(k key, parents map[key][]key) key {
	above := []key{k}
	for i := 0; i < len(above); i++ {
		for _, parent := range parents[above[i]] {
			if !slices.Contains(above, parent) {
				above = append(above, parent)
			}
		}
	}
	for _, kind := range []string{"MachinePool", "AzureMachinePool", "Machine", "AzureMachine"} {
		if i := slices.IndexFunc(above, func(k key) bool { return k.is(kind) }); i >= 0 {
			return above[i]
		}
	}
	return k
}

// age is 0 for a time that is unknown or still to come.
func age(t, now time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return max(0, int64(now.Sub(t).Seconds()))
}

func (o *object) normalised(events []event, now time.Time) *inputObject {
	item := &inputObject{
		ID: o.String(), Group: o.group, Kind: o.kind, Namespace: o.namespace, Name: o.name,
		ASO: o.aso(), Shared: o.shared(), Absent: o.content == nil, Age: age(o.created(), now), Owned: len(o.owners()) > 0,
		Labels: fieldpath.TextMap(o.content, "metadata", "labels"), Annotations: fieldpath.TextMap(o.content, "metadata", "annotations"),
		Finalizers: append([]any{}, o.list("metadata", "finalizers")...), Spec: map[string]any{}, Status: map[string]any{},
		Parents: []string{}, Refs: map[string]string{}, Lacks: map[string]string{}, Conditions: o.conditions(now), History: []*signal{},
	}
	if deleted := timeAt(o.content, "metadata", "deletionTimestamp"); !deleted.IsZero() {
		item.Deleting = new(age(deleted, now))
	}
	if spec := fieldpath.Map(o.content, "spec"); spec != nil {
		item.Spec = spec
	}
	for name, value := range fieldpath.Map(o.content, "status") {
		if name != "conditions" && name != "deprecated" && name != "v1beta2" {
			item.Status[name] = value
		}
	}
	if message := cmp.Or(o.text("status", "failureMessage"), o.text("status", "deprecated", "v1beta1", "failureMessage")); message != "" {
		reason := cmp.Or(o.text("status", "failureReason"), o.text("status", "deprecated", "v1beta1", "failureReason"))
		item.Failure = o.signal("failureMessage", reason, message, item.Age)
	}
	for _, e := range slices.SortedStableFunc(slices.Values(events), func(a, b event) int { return b.time.Compare(a.time) })[:min(len(events), historyLimit)] {
		said := o.signal(e.source, e.reason, e.message, age(e.time, now))
		said.Type = e.eventType()
		if e.about.kind != o.kind {
			said.Gone = e.about.name
		}
		item.History = append(item.History, said)
	}
	return item
}

func (o *object) signal(source, reason, message string, age int64) *signal {
	message = scrub(message)
	return &signal{Object: o.String(), Source: source, Reason: reason, Message: message, Age: age, Azure: parseAzureError(message)}
}

// conditionLists returns the conditions of the older style, and those that replace them. An object with one list has only the latter.
func (o *object) conditionLists() (legacy, current []any) {
	if current = o.list("status", "v1beta2", "conditions"); current != nil {
		return o.list("status", "conditions"), current
	}
	return o.list("status", "deprecated", "v1beta1", "conditions"), o.list("status", "conditions")
}

func (o *object) conditions(now time.Time) map[string]*signal {
	conditions := map[string]*signal{}
	for _, written := range slices.Concat(o.conditionLists()) {
		since := cmp.Or(timeAt(written, "lastTransitionTime"), o.created())
		c := o.signal("condition", fieldpath.Text(written, "reason"), fieldpath.Text(written, "message"), age(since, now))
		c.Type, c.Status, c.Severity = fieldpath.Text(written, "type"), statusOf(written), fieldpath.Text(written, "severity")
		if o.aso() && c.Status == "False" {
			c.Azure = c.Azure.withASOReason(c.Reason)
		}
		c.Legacy, conditions[c.Type] = conditions[c.Type], c
	}
	return conditions
}

// statusOf also reads True and False without quotes, which YAML takes for booleans.
func statusOf(condition any) string {
	if status, isBool := fieldpath.At(condition, "status").(bool); isBool {
		return map[bool]string{true: "True", false: "False"}[status]
	}
	return fieldpath.Text(condition, "status")
}
