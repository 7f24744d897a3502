package causes.throttled_test

import data.causes.throttled as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

sentence := "The server rejected the request because too many requests have been received for this subscription."

test_the_code_on_a_machine if found(dump.vm_error(dump.response(429, "TooManyRequests", "No."))) == {"AzureMachine/shop-0"}

test_the_code_on_an_aso_object if found(dump.aso_error("ManagedCluster", "TooManyRequests", "No.")) == {"ManagedCluster/shop"}

test_the_sentence_without_its_code if found(dump.quoted(sentence)) == {"AzureManagedControlPlane/shop"}

test_another_code if found(dump.vm_error(dump.response(400, "InvalidParameter", "No."))) == set()

test_the_status_alone if found(dump.vm_error(dump.response(429, "OperationNotAllowed", "No."))) == {"AzureMachine/shop-0"}

test_a_resource_that_is_busy if found(dump.vm_error(dump.response(429, "RetryableError", "429 Too Many Requests"))) == set()
