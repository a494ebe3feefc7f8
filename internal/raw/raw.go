// Package raw holds what the writers and the readers of a vector's bytes must
// agree on, and what the public packages should not show.
package raw

import (
	"encoding/binary"
	"slices"
	"time"
)

// BlockBytes is the size at which a block of wide rows ends early.
const BlockBytes = 2 << 20

// Dates and timestamps span the years 1 to 9999, which every back end reads alike.
const (
	SecondsPerDay = 24 * 60 * 60
	MicrosPerDay  = SecondsPerDay * 1_000_000
	MinDay        = -719162
	MaxDay        = 2932896
	MinMicros     = MinDay * MicrosPerDay
	MaxMicros     = (MaxDay+1)*MicrosPerDay - 1
)

// The layouts in which times are spelled for a server.
const (
	ClockLayout     = "15:04:05.999999"
	TimestampLayout = time.DateOnly + " " + ClockLayout
)

// Extend lengthens *b by n bytes and returns them.
func Extend(b *[]byte, n int) []byte {
	start := len(*b)
	*b = slices.Grow(*b, n)[:start+n]
	return (*b)[start:]
}

// IsASCII reports whether no byte has its high bit set.
func IsASCII(b []byte) bool {
	var seen uint64
	for ; len(b) >= 8; b = b[8:] {
		seen |= binary.LittleEndian.Uint64(b)
	}
	for _, c := range b {
		seen |= uint64(c)
	}
	return seen&0x8080808080808080 == 0
}
