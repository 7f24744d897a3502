package rules.schema["schema-invalid_test"]

import data.rules.schema["schema-invalid"] as rule

given(type, groups) := {
	"schemaErrors": [{"path": ["spec", "a"], "type": type, "message": "spec.a is wrong", "suggestion": "mend it"}],
	"groups": groups,
}

test_each_type_is_reported[type] if {
	some type in ["unknown-field", "type", "enum", "required", "invalid"]
	found := rule.findings with input as given(type, [])
	found == {{"path": ["spec", "a"], "message": "spec.a is wrong.", "fix": "mend it"}}
}

test_blank_in_a_template_that_machines_use if count(rule.findings) == 1 with input as given("blank", [{}])

test_silent_on_a_blank_that_a_class_may_patch if count(rule.findings) == 0 with input as given("blank", [])

test_silent_on_an_unserved_version if count(rule.findings) == 0 with input as given("unserved", [])

test_silent_at_admission if count(rule.findings) == 0 with input as {"groups": []}

test_a_field_that_may_be_newer_is_only_likely if {
	problem := object.union(given("unknown-field", []).schemaErrors[0], {"maybeNewer": true})
	found := rule.findings with input as {"schemaErrors": [problem], "groups": []}
	[finding.basis | some finding in found] == ["likely"]
	count(found) == 1
}
