package postgres

import (
	"math"
	"net/netip"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/internal/raw"
	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// The header has a signature, no flags and no extension. The trailer is a field count of -1.
const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"
)

// binaryFormat is COPY's binary format. A column has a recoder if it travels as text that is not its binary form.
func binaryFormat(recoders []recoder) copyFormat {
	addRow := func(out *copyData, block *vector.Block, row int) (ok bool) {
		data := be.AppendUint16(out.buffer, uint16(len(recoders)))
		for i, recode := range recoders {
			switch v := &block.Vectors[i]; {
			case recode != nil && !v.IsNull(row):
				data, ok = recode.field(data, raw.AsString(v.Bytes(row)))
				if !ok {
					return false
				}
			case len(v.Data) > longValue && len(v.Offsets) > 0 && len(v.Bytes(row)) > longValue && !v.IsNull(row):
				out.buffer = be.AppendUint32(data, uint32(len(v.Bytes(row))))
				out.refer(v.Bytes(row))
				data = out.buffer
			default:
				data = appendField(data, v, row)
			}
		}
		out.buffer = data
		return true
	}
	return copyFormat{name: "binary", header: copyHeader, trailer: copyTrailer, addRow: addRow}
}

// recoder appends the binary form of a type's text, which costs the server less to read. It reports false for any
// but the plainest spellings, and leaves those to the server. Doing this with pgtype's codecs would be slower than text COPY.
type recoder func(dst []byte, text string) ([]byte, bool)

var recoders = map[uint32]recoder{
	pgtype.JSONBOID:        recodeJSONB,
	pgtype.NumericOID:      recodeNumeric,
	pgtype.InetOID:         recodeInet,
	pgtype.IntervalOID:     recodeInterval,
	pgtype.Int2ArrayOID:    arrayRecoder(pgtype.Int2OID, integerRecoder(2)),
	pgtype.Int4ArrayOID:    arrayRecoder(pgtype.Int4OID, integerRecoder(4)),
	pgtype.Int8ArrayOID:    arrayRecoder(pgtype.Int8OID, integerRecoder(8)),
	pgtype.Float4ArrayOID:  arrayRecoder(pgtype.Float4OID, floatRecoder(4)),
	pgtype.Float8ArrayOID:  arrayRecoder(pgtype.Float8OID, floatRecoder(8)),
	pgtype.TextArrayOID:    arrayRecoder(pgtype.TextOID, recodeText),
	pgtype.VarcharArrayOID: arrayRecoder(pgtype.VarcharOID, recodeText),
}

// field appends the binary form after its length.
func (recode recoder) field(dst []byte, text string) ([]byte, bool) {
	start := len(dst) + 4
	dst, ok := recode(be.AppendUint32(dst, 0), text)
	be.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst, ok
}

func recodeText(dst []byte, text string) ([]byte, bool) { return append(dst, text...), true }

func recodeJSONB(dst []byte, text string) ([]byte, bool) {
	const version = 1
	return append(append(dst, version), text...), true
}

func recodeNumeric(dst []byte, text string) ([]byte, bool) {
	const longest = 1000
	n, ok := value.ParseNumeral(text)
	before, after := groupsFor(len(n.Whole)), groupsFor(len(n.Fraction))
	dst = numericHeader{before + after, before, len(n.Fraction), n.Negative}.append(dst)
	// Zeros fill up the first group and the last.
	group, filled := uint16(0), before*groupDigits-len(n.Whole)
	for _, digits := range [...]string{n.Whole, n.Fraction, "000"[:after*groupDigits-len(n.Fraction)]} {
		for i := range len(digits) {
			group, filled = 10*group+uint16(digits[i]-'0'), filled+1
			if filled == groupDigits {
				dst, group, filled = be.AppendUint16(dst, group), 0, 0
			}
		}
	}
	return dst, ok && n.Exponent == 0 && len(text) <= longest
}

func recodeInet(dst []byte, text string) ([]byte, bool) {
	const familyIPv4, familyIPv6, notCIDR = 2, 3, 0
	address, err := netip.ParseAddr(text)
	prefix := netip.PrefixFrom(address, address.BitLen())
	if err != nil || address.Zone() != "" {
		prefix, err = netip.ParsePrefix(text)
	}
	octets, family := prefix.Addr().AsSlice(), byte(familyIPv6)
	if prefix.Addr().Is4() {
		family = familyIPv4
	}
	return append(append(dst, family, byte(prefix.Bits()), notCIDR, byte(len(octets))), octets...), err == nil
}

// recodeInterval takes what formatDuration writes: [-]h:mm:ss.ffffff.
func recodeInterval(dst []byte, text string) ([]byte, bool) {
	const noDaysOrMonths = 0
	clock, negative := strings.CutPrefix(text, "-")
	hours, rest, _ := strings.Cut(clock, ":")
	if len(rest) != len("mm:ss.ffffff") || rest[2] != ':' || rest[5] != '.' {
		return dst, false
	}
	var micros uint64
	limits := [...]uint64{1e7, 60, 60, 1e6}
	for i, digits := range [...]string{hours, rest[:2], rest[3:5], rest[6:]} {
		n, err := strconv.ParseUint(digits, 10, 32)
		if err != nil || n >= limits[i] {
			return dst, false
		}
		micros = micros*limits[i] + n
	}
	if negative {
		micros = -micros
	}
	return be.AppendUint64(be.AppendUint64(dst, micros), noDaysOrMonths), true
}

func integerRecoder(width int) recoder {
	return func(dst []byte, text string) ([]byte, bool) {
		n, err := strconv.ParseInt(text, 10, 8*width)
		return be.AppendUint64(dst, uint64(n)<<(64-8*width))[:len(dst)+width], err == nil
	}
}

func floatRecoder(width int) recoder {
	return func(dst []byte, text string) ([]byte, bool) {
		const smallest = 1e-37 // the server refuses a number that underflows
		f, err := strconv.ParseFloat(text, 8*width)
		n, ok := value.ParseNumeral(text)
		ok = ok && err == nil && (math.Abs(f) > smallest || n.Digits() == 0)
		if width == 4 {
			return be.AppendUint32(dst, math.Float32bits(float32(f))), ok
		}
		return be.AppendUint64(dst, math.Float64bits(f)), ok
	}
}

// arrayRecoder takes an array of one dimension.
func arrayRecoder(elementOID uint32, element recoder) recoder {
	return func(dst []byte, text string) ([]byte, bool) {
		start, count := len(dst), uint32(0)
		dst = appendArrayHeader(dst, elementOID)
		isArray := value.EachElement(text, func(e value.Element) (ok bool) {
			count++
			if e.IsNull {
				dst = be.AppendUint32(dst, nullLength)
				return true
			}
			dst, ok = element.field(dst, e.Text)
			return ok && !e.IsArray
		})
		be.PutUint32(dst[start+arrayLengthAt:], count)
		return dst, isArray
	}
}
