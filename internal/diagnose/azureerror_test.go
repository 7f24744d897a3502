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
		`Unable to fetch ClientSecret: Secret "azure" not found`: `Unable to fetch ClientSecret: Secret "azure" not found`,
	} {
		if got := scrub(text); got != want || scrub(got) != want {
			t.Errorf("got %s, and then %s; want %s", got, scrub(got), want)
		}
	}
}
