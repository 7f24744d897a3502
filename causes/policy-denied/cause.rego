# METADATA
# title: An Azure Policy refuses a resource
# description: >-
#   A policy assignment denies what CAPZ or ASO asks for, such as a region, a size, a public IP or a resource
#   without a tag. ASO tries again only once its object changes.
# related_resources:
# - https://github.com/Azure/azure-service-operator/issues/5074
# custom:
#   order: 120
#   symptoms:
#   - RequestDisallowedByPolicy
#   - was disallowed by policy
#   fix: >-
#     comply with the policy or get an exemption; ASO tries again only once its object changes
package causes["policy-denied"]

import data.diagnosis

codes := {"RequestDisallowedByPolicy"}

sentences := `was disallowed by policy`

findings contains {"signal": signal, "message": message} if {
	some signal in diagnosis.told_by(codes, sentences)
	assignment := diagnosis.extract(`policyAssignment\W+(?:name|Name|DisplayName)\W+([^"\\]+)`, signal.message, "that the error names")
	message := sprintf("Azure Policy refuses the resource, by the assignment %s.", [assignment])
}
