package diagnose

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// azureError is what a message holds of an answer from Azure or Entra ID.
type azureError struct {
	// Codes are in the order of the text, so the most specific is last.
	Codes []string `json:"codes"`
	// Status is the HTTP status, or 0.
	Status int `json:"status"`
	// Sentence is Azure's own explanation, else the message without the wrappings that are known.
	Sentence string `json:"sentence"`
}

// These cover the current SDK, the older one, AKS's nested errors and Entra ID.
var (
	codePattern     = regexp.MustCompile(`(?:ERROR CODE: |\\*"code\\*": ?\\*"|\bCode(?:="|: ))([A-Z][A-Za-z0-9_.]*[A-Za-z0-9])|\b(AADSTS\d+)`)
	statusPattern   = regexp.MustCompile(`(?:RESPONSE |\bStatus(?:Code)?=)([1-5]\d\d)\b`)
	sentencePattern = regexp.MustCompile(`(?:"(?:message|error_description)": ?|\bMessage=)("(?:[^"\\]|\\.)*")`)
	wrapping        = regexp.MustCompile(`(?s)^.*resource is not Ready: |\.? Object will (not )?be requeued.*|\s+Trace ID: .*|: [A-Z]+ https://\S+\n-{8}.*`)
)

func parseAzureError(message string) azureError {
	e := azureError{Codes: []string{}, Sentence: message}
	if message == "" {
		return e
	}
	for _, match := range codePattern.FindAllStringSubmatch(message, -1) {
		if code := match[1] + match[2]; !slices.Contains(e.Codes, code) && code != "UNAVAILABLE" {
			e.Codes = append(e.Codes, code)
		}
	}
	if match := statusPattern.FindStringSubmatch(message); match != nil {
		e.Status, _ = strconv.Atoi(match[1]) // It is three digits.
	}
	for _, match := range sentencePattern.FindAllStringSubmatch(message, -1) {
		sentence, err := strconv.Unquote(match[1])
		if err != nil {
			sentence = strings.Trim(match[1], `"`)
		}
		if sentence != "" && !strings.HasPrefix(sentence, "{") {
			e.Sentence = sentence
		}
	}
	e.Sentence = strings.Join(strings.Fields(wrapping.ReplaceAllString(e.Sentence, "")), " ")
	return e
}

// withASOReason adds the reason of an ASO object's Ready condition, which is Azure's code unless it is one of ASO's own.
func (e azureError) withASOReason(reason string) azureError {
	own := []string{
		"", "Failed", "UnknownError", "Reconciling", "Deleting", "WaitingForOwner", "AzureResourceNotFound", "SecretNotFound", "ConfigMapNotFound",
		"ReferenceNotFound", "SubscriptionMismatch", "ReconciliationBlocked", "ReconciliationFailedPermanently", "PostReconciliationFailure",
		"FailedWritingAdditionalKubernetesObjects",
	}
	if !slices.Contains(own, reason) && !slices.Contains(e.Codes, reason) {
		e.Codes = slices.Insert(e.Codes, 0, reason)
	}
	return e
}
