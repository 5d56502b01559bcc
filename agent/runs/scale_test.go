package runs_test

import (
	"fmt"
	"strings"
	"testing"

	pt "github.com/architect-sdk/architect/provider/providertest"
)

// BenchmarkHandler times each route on a usual amount of data, and on ten times that.
func BenchmarkHandler(b *testing.B) {
	answering := pt.Say(strings.Repeat("It is fine. ", 20))
	each := func(b *testing.B, name string, do func(n int)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for n := 0; b.Loop(); n++ {
				do(n)
			}
		})
	}
	chat := func(w world, thread string, n int) {
		w.ok("POST /chat", fmt.Sprintf(`{"id":%q,"messages":[{"id":"m%d","role":"user","parts":[{"type":"text","text":"more"}]}]}`, thread, n))
	}
	for _, size := range []int{30, 300} {
		b.Run(fmt.Sprint(size, " turns"), func(b *testing.B) {
			w := serve(b, must(b, answering))
			for n := range size {
				chat(w, "t", n)
			}
			for _, route := range []string{"GET /chat/t", "GET /sessions/t", "GET /sessions/t/events", "GET /sessions/t/diff"} {
				each(b, route, func(int) { w.ok(route, "") })
			}
			each(b, "POST /chat", func(n int) { chat(w, "t", size+n) })
		})
		b.Run(fmt.Sprint(size*3, " sessions"), func(b *testing.B) {
			w := serve(b, must(b, answering))
			for n := range size * 3 {
				chat(w.as(fmt.Sprint("user", n/10)), fmt.Sprint("t", n), 0)
			}
			each(b, "GET /sessions", func(int) { w.as("user0").ok("GET /sessions", "") })
			each(b, "POST /chat", func(n int) { chat(w, fmt.Sprint("new", n), 0) })
		})
	}
}
