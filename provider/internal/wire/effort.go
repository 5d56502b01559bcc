package wire

import (
	"fmt"
	"slices"
	"strings"
)

var efforts = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}

func parseEffort(effort string) (string, error) {
	level := strings.ToLower(strings.TrimSpace(effort))
	if level != "" && !slices.Contains(efforts, level) {
		return "", fmt.Errorf("the effort %q is not a known level: use one of %s", effort, strings.Join(efforts, ", "))
	}
	return level, nil
}

// EffortWithin returns the level from lowest to highest that is nearest to effort. No effort stays none at all.
func EffortWithin(effort, lowest, highest string) string {
	if effort == "" {
		return ""
	}
	return efforts[min(max(slices.Index(efforts, effort), slices.Index(efforts, lowest)), slices.Index(efforts, highest))]
}
