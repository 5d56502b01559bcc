package truncate

import "testing"

func TestCheck(t *testing.T) {
	for limit, want := range map[int]string{0: "", 1: "…", 4: "Zoë…", 10: "Zoë Müller"} {
		if got := Truncate("Zoë Müller", limit); got != want {
			t.Errorf("limit %d gives %q, want %q", limit, got, want)
		}
	}
}
