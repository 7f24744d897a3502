// Package suggest finds the word that was probably meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that is a slip of the hand away, or "".
func Nearest(word string, known []string) string {
	nearest, least := "", min(len(word)/2, max(2, len(word)/4))+1
	for _, candidate := range known {
		if max(len(word)-len(candidate), len(candidate)-len(word)) >= least {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// Hint returns a question to end a message with, or "" where no word is near.
func Hint(word string, known []string) string {
	if nearest := Nearest(word, known); nearest != "" {
		return fmt.Sprintf(": did you mean %q?", nearest)
	}
	return ""
}

// HintOrList is Hint for a short list, which it offers whole where no word is near.
func HintOrList(word string, known []string) string {
	if hint := Hint(word, known); hint != "" || len(known) == 0 {
		return hint
	}
	return ": use " + strings.Join(known, ", ")
}
