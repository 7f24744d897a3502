package rules.identity["identity-secret-invalid_test"]

import data.fixture
import data.rules.identity["identity-secret-invalid"] as rule

found(changes) := result if {
	result := rule.findings with input as fixture.review_template_of(fixture.v1beta2, "identity", changes)
}

using(type, namespace, content) := {
	"identity": {"spec": {"type": type, "clientSecret": {"name": "azure", "namespace": namespace}}},
	"secret": object.union({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "azure", "namespace": namespace}}, content),
}

holding(type, values) := using(type, "default", {"stringData": values})

test_password if {
	count(found(holding("ServicePrincipal", {"clientSecret": "x"}))) == 0
	count(found(using("ServicePrincipal", "default", {"data": {"clientSecret": "eA=="}}))) == 0
	fixture.only(found(holding("ServicePrincipal", {"password": "x"})), ["under clientSecret (it has password)"])
	fixture.only(found(holding("ServicePrincipal", {"clientSecret": ""})), ["under clientSecret, so"])
}

test_keys_of_another_namespace_stay_there if {
	fixture.only(found(using("ServicePrincipal", "vault", {"stringData": {"password": "x"}})), ["under clientSecret, so"])
}

test_certificate if {
	type := "ServicePrincipalCertificate"
	count(found(holding(type, {"clientSecret": "x", "certificate": "x"}))) == 0
	fixture.only(found(holding(type, {"certificate": "x"})), ["likely", "under clientSecret"])
	fixture.only(found(holding(type, {"clientSecret": "x"})), ["likely", "under certificate"])
	fixture.only(found(holding(type, {})), ["certificate or clientSecret"])
}

test_live_read_found_none if {
	missing := {"cluster": {"Secret": [{"metadata": {"name": "azure", "namespace": "default"}, "missing": true}]}}
	review := object.union(fixture.review("identity", holding("ServicePrincipal", {})), missing)
	fixture.only(rule.findings, ["absent"]) with input as review
}

test_unseen_or_unused if {
	count(found(object.union(holding("ServicePrincipal", {}), {"secret": null}))) == 0
	count(found(holding("WorkloadIdentity", {}))) == 0
}

test_an_empty_secret_may_be_filled if {
	fixture.only(found(holding("ServicePrincipal", {})), ["likely"])
	fixture.only(found(holding("ServicePrincipal", {"clientSecret": ""})), ["related"])
}
