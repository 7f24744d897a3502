package rules.upstream["upstream-azure-identity_test"]

import data.fixture
import data.rules.upstream["upstream-azure-identity"] as rule

identity := fixture.v1beta2.identity

# Each case is a manifest, a change to it, and the fields that are refused.
creations := [
	[identity, `{}`, ""],
	[identity, `{resourceID: a}`, "resourceID"],
	[identity, `{resourceID: a, type: UserAssignedMSI}`, ""],
	[identity, `{resourceID: a, type: "${TYPE}"}`, ""],
	[identity, `{userAssignedIdentityCredentialsPath: a}`, "userAssignedIdentityCredentialsPath"],
]

test_creation[i] if {
	some i, [manifest, change, want] in creations
	fixture.fields(rule.findings) == want with input as fixture.creation(manifest, change)
}

updates := [
	[identity, `{}`, `{type: UserAssignedMSI}`, "type"],
	[identity, `{}`, `{clientID: a}`, ""],
]

test_update[i] if {
	some i, [manifest, before, after, want] in updates
	fixture.fields(rule.findings) == want with input as fixture.update(manifest, before, after)
}
