package tool

import (
	"cmp"
	"context"
)

// Room is how large a result the run can take, in bytes. A limit of 0 is none.
//
// The agent cuts a result that is too large, unless the tool's [Spec] says Paged. Such a tool asks [RoomFor] and
// makes its page fit:
//
//	size := tool.RoomFor(ctx).Fit(32 << 10)
type Room struct {
	// Usual is the limit for a page of the default size.
	Usual int
	// Most is what the model's window can take, for when the model asks for a larger page.
	Most int
}

// smallestPage keeps a page useful under any limit.
const smallestPage = 1024

var roomKey = Key[Room]{Name: "tool.room", Scope: PerRun}

// RoomFor returns the limits of the run that ctx belongs to.
func RoomFor(ctx context.Context) Room {
	room, _ := Get(ctx, roomKey) // a value that is never stored cannot fail to load
	return room
}

// SetRoom sets those limits of the run that are not 0 in room. It is for middleware that manages the context window.
func SetRoom(ctx context.Context, room Room) {
	_ = Update(ctx, roomKey, func(held *Room) { // as in RoomFor
		*held = Room{Usual: cmp.Or(room.Usual, held.Usual), Most: cmp.Or(room.Most, held.Most)}
	})
}

// Fit returns size, or less if either limit asks for that.
func (r Room) Fit(size int) int { return r.FitLarge(within(size, r.Usual)) }

// FitLarge returns size, or less if the model's window cannot take it.
func (r Room) FitLarge(size int) int { return within(size, r.Most) }

func within(size, limit int) int {
	if limit == 0 {
		return size
	}
	return min(size, max(limit, smallestPage))
}
