package postgres

import (
	"bytes"
	"math"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/go-dbsl/go-dbsl/internal/value"
	"github.com/go-dbsl/go-dbsl/memtable/vector"
)

// pgxText is pgx's text for a binary form.
func pgxText(t *testing.T, oid uint32, binary []byte) string {
	t.Helper()
	types := pgtype.NewMap()
	known, _ := types.TypeForOID(oid)
	decoded, err := known.Codec.DecodeValue(types, oid, pgtype.BinaryFormatCode, binary)
	if err != nil {
		t.Fatalf("pgx cannot read %x: %v", binary, err)
	}
	text, err := types.Encode(oid, pgtype.TextFormatCode, decoded, nil)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func vectorOf(t *testing.T, of vector.Type, values ...any) *vector.Vector {
	t.Helper()
	var v vector.Vector
	v.Reset(of)
	target := value.Target{Column: vector.Column{Type: of}}
	for _, each := range values {
		if err := target.PutAny(&v, each); err != nil {
			t.Fatal(err)
		}
	}
	return &v
}

func TestFieldsAreWhatPgxReads(t *testing.T) {
	decimal := func(precision, scale uint8) vector.Type {
		return vector.Type{Kind: vector.Decimal, Precision: precision, Scale: scale}
	}
	for _, c := range []struct {
		of   vector.Type
		text string
	}{
		{vector.Type{Kind: vector.SmallInt}, "-32768"},
		{vector.Type{Kind: vector.Integer}, "-7"},
		{vector.Type{Kind: vector.BigInt}, "9223372036854775807"},
		{vector.Type{Kind: vector.Real}, "0.5"},
		{vector.Type{Kind: vector.Double}, "-0.1"},
		{vector.Type{Kind: vector.Boolean}, "t"},
		{vector.Type{Kind: vector.Varchar}, "żółw"},
		{vector.Type{Kind: vector.Date}, "1999-12-31"},
		{vector.Type{Kind: vector.Time}, "23:59:59.000001"},
		{vector.Type{Kind: vector.Timestamp}, "1969-07-20 20:17:40.5"},
		{vector.Type{Kind: vector.UUID}, "00010203-0405-0607-0809-0a0b0c0d0e0f"},
		{decimal(9, 2), "-12345.60"},
		{decimal(18, 5), "0.00001"},
		{decimal(38, 0), "99999999999999999999999999999999999999"},
		{decimal(38, 38), "0.99999999999999999999999999999999999999"},
	} {
		v := vectorOf(t, c.of, c.text, nil)
		field := appendField(nil, v, 0)
		if got := pgxText(t, wireTypes[c.of.Kind].oid, field[4:]); got != c.text || int(be.Uint32(field)) != len(field)-4 {
			t.Errorf("%s %s became %s, as %x", c.of, c.text, got, field)
		}
		if null := appendField(nil, v, 1); string(null) != "\xff\xff\xff\xff" {
			t.Errorf("%s NULL became %x", c.of, null)
		}
	}
}

func TestArrayGrowsByBlocks(t *testing.T) {
	text := vector.Type{Kind: vector.Varchar}
	var a array
	a.reset(text.Kind)
	a.append(vectorOf(t, text, "a", nil))
	a.append(vectorOf(t, text, "", "5€"))
	if got := pgxText(t, pgtype.TextArrayOID, a.data); got != `{a,NULL,"",5€}` {
		t.Errorf("the array is %s", got)
	}
	for part, want := range map[string]int{"a": 0, "€": 3, "b": -1} {
		if got := a.index([]byte(part)); got != want {
			t.Errorf("%s is in element %d, want %d", part, got, want)
		}
	}
}

func TestRecoders(t *testing.T) {
	const left = "" // to the server
	for oid, cases := range map[uint32]map[string]string{
		pgtype.NumericOID: {
			"7": "7", "-12345.60": "-12345.60", "+00012.3400": "12.3400", ".5": "0.5", "10000.": "10000", "0.00001": "0.00001",
			"1e3": left, "NaN": left, "-": left, "1 1": left, "1.2.3": left, "": left,
		},
		pgtype.InetOID: {
			"192.0.2.1": "192.0.2.1/32", "192.0.2.1/8": "192.0.2.1/8", "2001:db8::/32": "2001:db8::/32",
			"fe80::1%eth0": left, "192.0.2/24": left, "192.0.2.1/33": left, "": left,
		},
		pgtype.IntervalOID: {
			"1:02:03.000004": "01:02:03.000004", "-2562047:47:16.854775": "-2562047:47:16.854775",
			"1:60:00.000000": left, "+1:00:00.000000": left, ":00:00.000000": left, "1:00:00": left, "1 day": left,
			"99999999:00:00.000000": left,
		},
		pgtype.JSONBOID:       {`[1,"a"]`: `[1,"a"]`},
		pgtype.Int2ArrayOID:   {"{1,null, -3}": "{1,NULL,-3}", `{"1",+2}`: "{1,2}", "{32768}": left, "{1.0}": left, "{1,}": left},
		pgtype.Int8ArrayOID:   {"{}": "{}", "{-9223372036854775808}": "{-9223372036854775808}", "[2:2]={1}": left},
		pgtype.Float4ArrayOID: {"{0.5,0,1e2}": "{0.5,0,100}", "{1e-50}": left, "{1e50}": left, "{NaN}": left, "{0x1p2}": left},
		pgtype.TextArrayOID:   {`{"",a,"NULL","\"\\"}`: `{"",a,"NULL","\"\\"}`, "{{a},{b}}": left, `{"a}`: left},
	} {
		for text, want := range cases {
			got := left
			if binary, ok := recoders[oid](nil, text); ok {
				got = pgxText(t, oid, binary)
			}
			if got != want {
				t.Errorf("type %d: %q became %q, want %q", oid, text, got, want)
			}
		}
	}
}

// A formatter's text has to stay in binary COPY, and to mean what pgx would have sent.
func TestFormattersAgreeWithPgx(t *testing.T) {
	type tag string
	for oid, values := range map[uint32][]any{
		pgtype.IntervalOID:  {time.Duration(0), -90 * time.Minute, 1500 * time.Nanosecond, time.Duration(math.MinInt64)},
		pgtype.InetOID:      {netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("fe80::1%eth0")},
		pgtype.NumericOID:   {0.1, -1e21, int8(-128)},
		pgtype.JSONBOID:     {struct{ A []int }{[]int{1}}, map[string]string{"<": `"`}},
		pgtype.Int4ArrayOID: {[]int{}, []int16{-1, 2}},
		pgtype.TextArrayOID: {[]string{"", "NULL", `"\{,} `}, []tag{"a"}},
	} {
		for _, given := range values {
			format := adapter{oid: oid, json: oid == pgtype.JSONBOID}.formatterFor(reflect.TypeOf(given))
			text, formatted := format(nil, reflect.ValueOf(given))
			binary, recoded := recoders[oid](nil, string(text))
			want, err := pgtype.NewMap().Encode(oid, pgtype.BinaryFormatCode, given, nil)
			if err != nil || !formatted || !recoded || pgxText(t, oid, binary) != pgxText(t, oid, want) {
				t.Errorf("%v became %s and %x, but %x in pgx (%v)", given, text, binary, want, err)
			}
		}
	}
}

func TestCopyRows(t *testing.T) {
	long := string(bytes.Repeat([]byte("x"), longValue+1))
	block := &vector.Block{Vectors: []vector.Vector{
		*vectorOf(t, vector.Type{Kind: vector.Varchar}, "\t\\\r\n", long),
		*vectorOf(t, vector.Type{Kind: vector.Blob}, []byte{0xAB}, nil),
	}}
	for want, format := range map[string]copyFormat{
		`\t\\\r\n` + "\t" + `\\xab` + "\n" + long + "\t" + `\N` + "\n": textFormat,

		"\x00\x02" + "\x00\x00\x00\x04\t\\\r\n" + "\x00\x00\x00\x01\xab" +
			"\x00\x02" + "\x00\x00\x08\x01" + long + "\xff\xff\xff\xff": binaryFormat([]recoder{nil, nil}),
	} {
		var data copyData
		ok := format.addRow(&data, block, 0) && format.addRow(&data, block, 1)
		if got := string(bytes.Join(append(data.parts, data.buffer), nil)); !ok || got != want {
			t.Errorf("%s COPY sends %.80q, want %.80q", format.name, got, want)
		}
	}
}
