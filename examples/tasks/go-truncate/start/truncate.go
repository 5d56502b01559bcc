package truncate

// Truncate shortens s to limit characters, and ends it with an ellipsis if something was cut.
func Truncate(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return s[:limit] + "…"
}
