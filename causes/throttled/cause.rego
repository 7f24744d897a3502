# METADATA
# title: Azure throttles the subscription
# description: >-
#   Azure answers with the status 429, or with TooManyRequests inside another code. A 429 that only asks for a retry,
#   since another operation holds the resource, is no throttling. The code SubscriptionRequestsThrottled was not checked against a report.
# related_resources:
# - https://github.com/Azure/aks-engine/issues/3655
# custom:
#   order: 140
#   symptoms:
#   - TooManyRequests
#   - SubscriptionRequestsThrottled
#   - 429 Too Many Requests
#   fix: >-
#     it may pass; if not, find what else calls Azure in the subscription, such as autoscalers and cloud providers,
#     and slow that down
package causes.throttled

import data.diagnosis

message := "Azure is throttling requests in the subscription."

codes := {"TooManyRequests", "SubscriptionRequestsThrottled", "Throttled"}

findings contains {"signal": signal, "message": message} if {
	some signal in diagnosis.errors
	throttles(signal)
}

throttles(signal) if {
	some code in signal.azure.codes
	code in codes
}

throttles(signal) if {
	not diagnosis.busy(signal)
	says_429(signal)
}

says_429(signal) if signal.azure.status == 429

says_429(signal) if regex.match(`(?i)too many requests`, signal.message)
