package causes["azure-unreachable_test"]

import data.causes["azure-unreachable"] as cause
import data.dump

found(given) := names if {
	names := dump.named(cause.findings) with input as given
}

test_dns if found(dump.vm_error("dial tcp: lookup login.microsoftonline.us: no such host")) == {"AzureMachine/shop-0"}

test_a_proxy if found(dump.quoted(`Get "https://management.azure.com/x": proxyconnect tcp: EOF`)) == {"AzureManagedControlPlane/shop"}

test_another_host if found(dump.vm_error("dial tcp: lookup shop.westeurope.cloudapp.azure.com: no such host")) == set()

test_an_answer_that_quotes_a_timeout if found(dump.vm_error(dump.response(200, "VMExtensionProvisioningError", "i/o timeout"))) == set()
