package memtable

import (
	"errors"
	"fmt"
	"unicode/utf8"
)

// validate checks a vector that this package did not fill. The engine copies
// vectors without looking at them, so nothing invalid may get past here.
func (v *Vector) validate() error {
	if w := v.Type.Width(); w > 0 {
		if len(v.Data) != v.Rows*w {
			return fmt.Errorf("%d bytes do not make %d values", len(v.Data), v.Rows)
		}
	} else if err := v.validateOffsets(); err != nil {
		return err
	}
	valid := v.valueCheck()
	for i := 0; valid != nil && i < v.Rows; i++ {
		if !valid(i) {
			return fmt.Errorf("value %d of its block is not a valid %s", i+1, v.Type)
		}
	}
	return nil
}

func (v *Vector) validateOffsets() error {
	if len(v.Offsets) != 4*v.Rows+4 || v.Offset(0) != 0 || v.Offset(v.Rows) != len(v.Data) {
		return errors.New("the offsets do not span the values")
	}
	for i, start := 1, 0; i <= v.Rows; i++ {
		end := v.Offset(i)
		if end < start {
			return errors.New("the offsets do not ascend")
		}
		if end-start > MaxValueSize {
			return tooLarge(end - start)
		}
		start = end
	}
	return nil
}

// valueCheck returns the test for one row, or nil if every row is valid.
func (v *Vector) valueCheck() func(i int) bool {
	within := func(low, high int64) func(int) bool {
		return func(i int) bool { n := v.Int(i); return n >= low && n <= high }
	}
	switch v.Type.Kind {
	case Boolean:
		return within(0, 1)
	case Date:
		return within(minDay, maxDay)
	case Time:
		return within(0, microsPerDay-1)
	case Timestamp, TimestampTZ:
		return within(minMicros, maxMicros)
	case Decimal:
		return func(i int) bool { magnitude, _ := v.decimal(i); return magnitude.less(powersOfTen[v.Type.Precision]) }
	case Varchar:
		if !isASCII(v.Data) {
			return func(i int) bool { return utf8.Valid(v.Bytes(i)) }
		}
	}
	return nil
}

func isASCII(b []byte) bool {
	var seen uint64
	for ; len(b) >= 8; b = b[8:] {
		seen |= le.Uint64(b)
	}
	for _, c := range b {
		seen |= uint64(c)
	}
	return seen&0x8080808080808080 == 0
}

// validText reports whether every value from the given row on is valid UTF-8.
func (v *Vector) validText(from int) bool {
	if isASCII(v.Data[v.Offset(from):]) {
		return true
	}
	for i := from; i < v.Rows; i++ {
		if !utf8.Valid(v.Bytes(i)) {
			return false
		}
	}
	return true
}
