package rules.aso["aso-local-accounts_test"]

import data.fixture
import data.rules.aso["aso-local-accounts"] as rule

found(spec) := result if {
	changes := fixture.embedded("control_plane", {"spec": spec})
	result := rule.findings with input as fixture.review_template_of(fixture.aso, "control_plane", changes)
}

disabled(secrets) := {"disableLocalAccounts": true, "aadProfile": {"managed": true}, "operatorSpec": {"secrets": secrets}}

user := {"userCredentials": {"name": "shop-user-kubeconfig", "key": "value"}}

test_admin if {
	fixture.only(found(disabled({})), ["admin"])
	fixture.only(found({"sku": {"name": "Automatic"}}), ["admin"])
	fixture.only(found(disabled(object.union(user, {"adminCredentials": {"name": "admin"}}))), ["admin"])
}

test_name_taken if fixture.only(found(disabled({"userCredentials": {"name": "shop-kubeconfig"}})), ["related"])

test_no_entra if fixture.only(found(object.remove(disabled(user), ["aadProfile"])), ["Entra"])

test_look_alikes if {
	count(found(disabled(user))) == 0
	count(found(disabled("${SECRETS}"))) == 0
	count(found({"disableLocalAccounts": false, "operatorSpec": {"secrets": {"userCredentials": {"name": "shop-kubeconfig"}}}})) == 0
}
