package cache

import "testing"

func TestCheck(t *testing.T) {
	c := Cache{Size: 2}
	c.Put("a", 1)
	c.Put("b", 2)
	c.Get("a")
	c.Get("missing")
	c.Put("c", 3)
	c.Put("c", 4)
	for key, want := range map[string]int{"a": 1, "b": 0, "c": 4} {
		if got, _ := c.Get(key); got != want {
			t.Errorf("%s is %d, want %d", key, got, want)
		}
	}
}
