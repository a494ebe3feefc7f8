// Package cache is a bounded map, for what a connection keeps between calls.
package cache

import (
	"iter"
	"maps"
)

// Map holds at most Limit values. It is for one goroutine at a time.
type Map[V any] struct {
	Limit int
	// Release, if set, frees a value that leaves the map.
	Release func(V)

	values map[string]V
}

// Get returns the value of a key, or the zero value.
func (m *Map[V]) Get(key string) V { return m.values[key] }

// Put adds or replaces a value. A full map drops a random one. If it dropped the
// oldest, a program that cycles through more keys than Limit would never find one.
func (m *Map[V]) Put(key string, value V) {
	m.Drop(key)
	for other := range m.values {
		if len(m.values) < m.Limit {
			break
		}
		m.Drop(other)
	}
	if m.values == nil {
		m.values = map[string]V{}
	}
	m.values[key] = value
}

// Take removes a value without releasing it.
func (m *Map[V]) Take(key string) (value V, found bool) {
	value, found = m.values[key]
	delete(m.values, key)
	return value, found
}

// Drop removes and releases a value.
func (m *Map[V]) Drop(key string) {
	value, found := m.Take(key)
	if found && m.Release != nil {
		m.Release(value)
	}
}

// Clear drops every value.
func (m *Map[V]) Clear() {
	for key := range m.values {
		m.Drop(key)
	}
}

// Values yields the values in no order.
func (m *Map[V]) Values() iter.Seq[V] { return maps.Values(m.values) }
