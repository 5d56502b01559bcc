package wire

import "slices"

// MostBreakpoints is how many marks Claude takes in one request.
const MostBreakpoints = 4

// A Turn is what [Breakpoints] needs to know of a message as it is sent.
type Turn struct{ IsReply, CachePoint bool }

// Breakpoints picks the messages at whose ends to cache a prompt, the most useful first.
//
// The last message writes this request's prefix. The newest cache point writes the prefix that will stay when old
// results are next left out, and the one before it reads that prefix from the last time. The message before the last
// reply reads the previous request's prefix, which the server would not find by itself behind a long turn.
// A lone question without tools has no sequel to repay a cache write.
func Breakpoints(turns []Turn, hasTools bool) []int {
	const mostPoints = 2
	var points []int
	beforeReply := -1
	for i, turn := range slices.Backward(turns) {
		if turn.CachePoint && len(points) < mostPoints {
			points = append(points, i)
		}
		if turn.IsReply && beforeReply < 0 {
			beforeReply = i - 1
		}
	}
	if len(turns) == 0 || beforeReply < 0 && !hasTools {
		return nil
	}
	marked := []int{len(turns) - 1}
	for _, i := range append(points, beforeReply) {
		if i >= 0 && !slices.Contains(marked, i) {
			marked = append(marked, i)
		}
	}
	return marked
}
