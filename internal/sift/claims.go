package sift

import "github.com/go-dbsl/go-dbsl/internal/rowsource"

// This file plays through, in input order, how rows that match by one key take and give up the values of other unique keys.
// A value is known by its leader, and a stored row by the leader of the rows that match it: its owner.

// Outsider is the owner of a stored row that no row matches.
const Outsider = -1

// Claims is one unique key. It follows only the values that two owners want.
type Claims struct {
	values    *Groups
	contested rowsource.Set
	// owners holds each value's owner, and held each owner's value.
	owners, held map[int]int
	// freeFrom holds the first wave in which a value that was given up can be taken.
	freeFrom map[int]int
	// Absent holds the rows that give the key no value, and so leave their owner the old one.
	Absent rowsource.Set
}

// NewClaims returns a key whose contested values are free.
func NewClaims(values *Groups, contested rowsource.Set) *Claims {
	return &Claims{values: values, contested: contested, owners: map[int]int{}, held: map[int]int{}, freeFrom: map[int]int{}}
}

// Hold notes a value's owner.
func (c *Claims) Hold(value, owner int) { c.owners[value], c.held[owner] = owner, value }

// want returns the first wave in which an owner can have a row's value, unless another holds that.
func (c *Claims) want(row, owner int) (wave int, isFree bool) {
	value := c.values.Leader(row)
	if !c.contested.Has(value) {
		return 0, true
	}
	holder, isHeld := c.owners[value]
	return c.freeFrom[value], !isHeld || holder == owner
}

// take gives an owner a row's value in place of its old one.
func (c *Claims) take(row, owner, wave int) {
	if c.Absent.Has(row) {
		return
	}
	value := c.values.Leader(row)
	if old, holds := c.held[owner]; holds && old != value {
		delete(c.owners, old)
		delete(c.held, owner)
		c.freeFrom[old] = wave + 1
	}
	if c.contested.Has(value) {
		c.Hold(value, owner)
	}
}

// Contest is rows that update the stored row which they match.
type Contest struct {
	Owners *Groups
	// Stored holds the rows that match one at the start.
	Stored rowsource.Set
	// Failing holds those that fail unless they clash, and so take no value.
	Failing rowsource.Set
	Keys    []*Claims
	// Inserts says that any other row is inserted, and InOrder that those must keep their order.
	Inserts, InOrder bool
}

// Settlement is what single-row statements would make of a Contest.
type Settlement struct {
	// Clashing holds the rows that want another owner's value, and Uninserted those of them that would have been inserted.
	Clashing, Uninserted rowsource.Set
	// Waves holds the other rows. Once the earlier waves are written, those of one cannot clash, in whatever order.
	Waves [][]uint32
}

// Settle plays the rows through.
func (c *Contest) Settle(rows rowsource.View) Settlement {
	from, to := rows.Bounds()
	s := Settlement{Clashing: rowsource.NewSet(to), Uninserted: rowsource.NewSet(to)}
	inserted, latest, insertWave := rowsource.NewSet(to), make([]uint32, to-from), 0
	for row := range rows.Numbers() {
		owner := c.Owners.Leader(row)
		wave, isNew, keys := int(latest[owner-from]), !c.Stored.Has(row) && !inserted.Has(owner), c.Keys
		if isNew && !c.Inserts {
			keys = nil
		}
		for _, key := range keys {
			earliest, isFree := key.want(row, owner)
			wave = max(wave, earliest)
			if !isFree {
				s.Clashing.Add(row)
			}
		}
		switch clashes := s.Clashing.Has(row); {
		case clashes && isNew:
			s.Uninserted.Add(row)
			continue
		case clashes, c.Failing.Has(row):
			continue
		case isNew && c.Inserts && c.InOrder:
			wave = max(wave, insertWave)
			insertWave = wave
			fallthrough
		case isNew && c.Inserts:
			inserted.Add(owner)
		}
		for _, key := range keys {
			key.take(row, owner, wave)
		}
		if wave == len(s.Waves) {
			s.Waves = append(s.Waves, nil)
		}
		s.Waves[wave], latest[owner-from] = append(s.Waves[wave], uint32(row)), uint32(wave)
	}
	return s
}
