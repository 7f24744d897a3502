package verdict

import data.diagnosis

# The causes from this order on know only that something failed, and not why.
vague := 270

found contains f if {
	some id, findings in input.findings
	some finding in findings
	o := input.objects[object_of(finding)]
	f := object.union(finding, {"cause": id, "object": o.id, "order": input.causes[id].order, "stage": stage_for(id, finding, o)})
	not moot(f, o)
}

object_of(finding) := object.get(finding, "object", object.get(finding, ["signal", "object"], ""))

stage_for(id, finding, o) := input.causes[id].stage if {
	input.causes[id].stage != ""
} else := "network" if {
	not diagnosis.leaving(o)
	finding.signal.type in {"ResourceGroupReady", "VNetReady", "SubnetsReady"}
} else := diagnosis.stage_of(o)

# What is being deleted need not work any more. All that counts is what keeps it from going.
moot(f, o) if {
	diagnosis.leaving(o)
	not input.causes[f.cause].stage in {"control", "identity", "deletion"}
	not fails_to_go(f, o)
}

fails_to_go(f, o) if {
	f.signal in diagnosis.errors
	f.signal.age <= diagnosis.leaving(o)
	f.signal.source != "failureMessage"
}

fails_to_go(f, o) if {
	o.aso
	o.deleting >= 0
	f.signal
}

due_on[f.object] contains f if {
	some f in found
	not early(f)
	not f.note
}

standing_in[unit_of(f)] contains f if {
	some findings in due_on
	some f in findings
	not superseded(f, findings)
}

# The Cluster's own causes do not compete.
unit_of(f) := f.cause if {
	f.object == input.cluster
} else := input.objects[f.object].unit

superseded(f, others) if {
	f.cause == "azure-error"
	some other in others
	other.cause != f.cause
	other.signal.azure == f.signal.azure
}

superseded(f, others) if {
	f.signal.source in {"event", "log"}
	some other in others
	other.signal.source in {"event", "log"}
	other.signal.age < f.signal.age
	other.order < vague
}

# For one machine or pool, the lowest order wins.
winner[unit] := cause if {
	some unit, findings in standing_in
	[_, cause] := min({[f.order, f.cause] | some f in findings})
}

# Findings with equal traits are weighed together, so that a thousand Nodes cost little more than one.
contenders[traits(f)] contains f if {
	some unit, findings in standing_in
	some f in findings
	f.cause == winner[unit]
}

traits(f) := {
	"cause": f.cause,
	"stage": f.stage,
	"waited": "wait" in object.keys(f),
	"on_cluster": f.object == input.cluster,
	"on_worker": count([true | not diagnosis.aks; diagnosis.in_workers(input.objects[f.object])]) > 0,
}

# A paused cluster's status is stale.
explains(a, _) if {
	a.cause == "paused"
	a.on_cluster
}

explains(a, b) if {
	b.cause in input.causes[a.cause].explains
	reaches(a, b)
}

# Until the API server answers, each stage waits for all before it.
explains(a, b) if {
	not diagnosis.initialized
	b.waited
	b.stage != "deletion"
	position[a.stage] < position[b.stage]
	reaches(a, b)
}

explains(a, b) if {
	b.cause == "deletion-blocked"
	a.stage in {"identity", "deletion"}
}

reaches(a, _) if not a.on_worker

reaches(_, b) if b.on_worker

explained_by[b] contains a.cause if {
	some a, _ in contenders
	some b, _ in contenders
	a.cause != b.cause
	explains(a, b)
}

# Custom causes can explain each other in a circle, and then all stand.
unexplained[key.cause] contains f if {
	some key, findings in contenders
	stands(key)
	some f in findings
}

stands(key) if not explained_by[key]

stands(_) if count(explained_by) == count(contenders)

# ASO, a Pod and a Node say things first-hand, and CAPZ before Cluster API does.
hand(o) := 0 if {
	o.aso
} else := 0 if {
	o.group == ""
} else := 1 if {
	diagnosis.capz(o)
} else := 2

first_hand(findings) := first if [_, first] := min({[rank(f), f] | some f in findings})

# Among equals the oldest object comes first, and of its signals a condition before the newest Event.
rank(f) := [hand(o), 0 - o.age, count([true | diagnosis.in_workers(o)]), o.id, signal.source, signal.age] if {
	o := input.objects[f.object]
	signal := object.get(f, "signal", {"source": "", "age": 0})
}

unexplained_in[[cause, unit_of(f)]] contains f if {
	some cause, findings in unexplained
	some f in findings
}

# A machine or pool goes with the variant of its first-hand finding.
alike[sort_of(first)] contains f if {
	some findings in unexplained_in
	first := first_hand(findings)
	some f in findings
}

sort_of(f) := [f.cause, object.get(f, "variant", "")]

chosen := [pair[1] | some pair in sort([[[position[f.stage], f.order, f.cause, f.object], f] |
	some findings in alike
	f := first_hand(findings)
])]

# A consequence goes under a root that explains it, else under the first.
root_for(causes) := explaining[0] if {
	explaining := [f.cause | some f in chosen; f.cause in causes]
	count(explaining) > 0
} else := chosen[0].cause

consequences[root_for(causes)][key.cause] contains f.object if {
	some key, causes in explained_by
	not unexplained[key.cause]
	some f in contenders[key]
}

consequences[root_for({cause})][f.cause] contains f.object if {
	some unit, findings in standing_in
	cause := winner[unit]
	some f in findings
	not unexplained[f.cause]
	f.cause != cause
}

roots := [object.union(f, {
	"others": {other.object | some other in alike[sort_of(f)]} - {f.object},
	"consequences": {cause: ids | f == [same | some same in chosen; same.cause == f.cause][0]; some cause, ids in consequences[f.cause]},
}) |
	some f in chosen
]
