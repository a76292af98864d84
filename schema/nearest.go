package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that word is most likely a slip for, or "" if
// none is near. Letter case, "_" and "-" make no difference.
func Nearest(word string, known []string) (nearest string) {
	word = bare(word)
	least := max(1, (len(word)+1)/3) + 1
	for _, candidate := range known {
		other := bare(candidate)
		if len(word)-len(other) >= least { // also spares a huge word the quadratic comparison
			continue
		}
		distance := levenshtein.ComputeDistance(word, other)
		if distance == 2 && sorted(word) == sorted(other) { // two letters swapped
			distance = 1
		}
		if distance < least && 2*distance <= max(len(word), len(other)) {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// DidYouMean returns the end of a message that offers the [Nearest] word, or "".
func DidYouMean(word string, known []string) string {
	if nearest := Nearest(word, known); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

func sorted(word string) string { return string(slices.Sorted(slices.Values([]byte(word)))) }

func bare(word string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(word, "_", ""), "-", ""))
}
