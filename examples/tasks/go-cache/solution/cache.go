package cache

import "slices"

// A Cache holds up to Size values, and drops the least recently used.
type Cache struct {
	Size   int
	values map[string]int
	order  []string // oldest first
}

// Get returns a value, and whether it is there.
func (c *Cache) Get(key string) (int, bool) {
	value, ok := c.values[key]
	if ok {
		c.Put(key, value)
	}
	return value, ok
}

// Put stores a value.
func (c *Cache) Put(key string, value int) {
	if c.values == nil {
		c.values = map[string]int{}
	}
	c.values[key] = value
	c.order = append(slices.DeleteFunc(c.order, func(k string) bool { return k == key }), key)
	if len(c.order) > c.Size {
		delete(c.values, c.order[0])
		c.order = c.order[1:]
	}
}
