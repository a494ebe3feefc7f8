package rowsource

import "reflect"

// Handle lets this module reach the store of a type that embeds it, and adds
// no exported method to that type.
type Handle struct{ held Store }

// NewHandle returns a handle on a store.
func NewHandle(store Store) Handle { return Handle{store} }

func (h Handle) heldStore() Store { return h.held }

// Holder is a type that embeds a [Handle]: a *memtable.Table.
type Holder interface{ heldStore() Store }

// StoreOf returns the store of a *memtable.Table that is not nil, or a Store itself.
func StoreOf(rows any) (Store, bool) {
	holder, ok := rows.(Holder)
	if v := reflect.ValueOf(rows); ok && v.Kind() == reflect.Pointer && !v.IsNil() {
		rows = holder.heldStore()
	}
	store, ok := rows.(Store)
	return store, ok
}

// Opened turns the results of memtable.New into those of a function that opens a store.
func Opened(table Holder, err error) (Store, error) {
	if err != nil {
		return nil, err
	}
	return table.heldStore(), nil
}

// ViewOf returns all of a *memtable.Table.
func ViewOf(table Holder) View { return All(table.heldStore()) }
