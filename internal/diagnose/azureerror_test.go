package diagnose

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseAzureError(t *testing.T) {
	for message, want := range map[string]azureError{
		response("SkuNotAvailable", `The size "D2" is not here.`): {[]string{"SkuNotAvailable"}, 409, `The size "D2" is not here.`},
		`RESPONSE 429: x
ERROR CODE: OperationNotAllowed
{"error": {"code": "OperationNotAllowed", "message": "Slow down.", "details": [{"code": "TooManyRequests", "message": "{\"a\": 1}"}]}}`: {
			[]string{"OperationNotAllowed", "TooManyRequests"}, 429, "Slow down.",
		},
		`StatusCode=404 -- Original Error: Code="ImageNotFound" Message="No image." Target="x"`:                    {[]string{"ImageNotFound"}, 404, "No image."},
		`RESPONSE 401: x {"error": "invalid_client", "error_description": "AADSTS700213: No record. Trace ID: 1"}`: {[]string{"AADSTS700213"}, 401, "AADSTS700213: No record."},
		"group failed to create or update. err: resource is not Ready: Locked.. Object will be requeued after 20s": {[]string{}, 0, "Locked."},
		"RESPONSE 502: Bad Gateway\nERROR CODE UNAVAILABLE":                                                        {[]string{}, 502, "RESPONSE 502: Bad Gateway ERROR CODE UNAVAILABLE"},
	} {
		if diff := cmp.Diff(want, parseAzureError(message)); diff != "" {
			t.Errorf("%s:\n%s", message, diff)
		}
	}
}

func TestScrub(t *testing.T) {
	for text, want := range map[string]string{
		"join --token abcdef.0123456789abcdef now":               "join --token (hidden) now",
		`for token ID "abcdef"`:                                  `for token ID "(hidden)"`,
		"Get https://me:hunter2@example.com/?sig=0123456789&a":   "Get https://me:(hidden)@example.com/?sig=(hidden)&a",
		`{"clientSecret": "hunter2"} password=hunter2`:           `{"clientSecret": "(hidden)"} password=(hidden)`,
		"assertion eyJhbGciOiJSUzI1.eyJzdWIi.c2ln":               "assertion (hidden)",
		`[ 9.1] cloud-init[7]: + mytool --fail hunter2`:          `[ 9.1] cloud-init[7]: + mytool (hidden)`,
		`{"message": "[stderr]\n++ KEY=hunter2\nno such host"}`:  `{"message": "[stderr]\n++ KEY=(hidden)\nno such host"}`,
		`failed: curl -u me:hunter2 --proxy-user 'you:pw' x`:     `failed: curl -u me:(hidden) --proxy-user 'you:(hidden)' x`,
		`-H "Authorization: Basic aHVudGVy" -H 'X-Api-Key: k'`:   `-H "Authorization: Basic (hidden)" -H 'X-Api-Key: (hidden)'`,
		`az login -u app -p 'hunter 2' failed`:                   `az login -u app -p (hidden) failed`,
		`sshpass -phunter2 ssh -p 22`:                            `sshpass -p(hidden) ssh -p 22`,
		`--client-secret "a b" --account-key=k --password pw`:    `--client-secret (hidden) --account-key=(hidden) --password (hidden)`,
		`DB_PASSWORD="a b" APP_SECRET=s failed`:                  `DB_PASSWORD=(hidden) APP_SECRET=(hidden) failed`,
		`mkdir -p /etc/x: secret="default/a" has 1 + 2 keys`:     `mkdir -p /etc/x: secret="default/a" has 1 + 2 keys`,
		`Unable to fetch ClientSecret: Secret "azure" not found`: `Unable to fetch ClientSecret: Secret "azure" not found`,
	} {
		if got := scrub(text); got != want || scrub(got) != want {
			t.Errorf("got %s, and then %s; want %s", got, scrub(got), want)
		}
	}
}
