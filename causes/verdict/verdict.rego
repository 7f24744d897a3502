# METADATA
# description: >-
#   Weighs the findings of all causes. Its input is theirs, with `findings` and `causes` by cause id, and `stages`.
package verdict

result := {
	"verdict": state,
	"causes": roots,
	"waits": [wait | count(roots) == 0; some wait in waits],
	"notes": [f | some f in found; f.note; not early(f)],
	"stages": checklist,
	"missing": missing,
	"collect": collect,
}

default state := "healthy"

state := "stuck" if {
	count(roots) > 0
} else := "unknown" if {
	overdue(waits[0])
} else := "waiting" if {
	count(waits) > 0
}

position[stage] := i if some i, stage in input.stages

overdue(wait) if wait.age >= wait.limit

early(f) if f.wait.age < f.wait.limit
