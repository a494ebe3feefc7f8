package infer

import (
	"strings"
	"testing"

	"github.com/go-dbsl/go-dbsl/cmd/dbsl/internal/source"
	"github.com/go-dbsl/go-dbsl/internal/sqltext"
)

func TestDb2KeyFitsADefaultPage(t *testing.T) {
	text := func(longest int) profile { return profile{family: familyText, longest: longest} }
	uuid := profile{family: familyText, declared: "UUID", longest: 1000, room: textLengths["UUID"]}
	for want, c := range map[string]struct {
		query *source.Query
		types Types
		key   []profile
	}{
		"VARCHAR(64 OCTETS)":                                      {key: []profile{text(5)}},
		"VARCHAR(996 OCTETS)":                                     {key: []profile{text(600)}},
		"VARCHAR(1500 OCTETS)":                                    {key: []profile{text(1500)}}, // which larger pages take
		"BIGINT, VARCHAR(64 OCTETS), VARCHAR(912 OCTETS)":         {key: []profile{{family: familyNumber}, text(5), text(600)}},
		"VARCHAR(500), VARCHAR(492 OCTETS)":                       {key: []profile{text(5), text(400)}, types: Types{"a=VARCHAR(500)"}},
		"VARCHAR(36 OCTETS), VARCHAR(476 OCTETS), VARBINARY(476)": {key: []profile{uuid, text(1000), {declared: "BLOB", longest: 1000}}, query: &source.Query{}},
		"VARCHAR(496 OCTETS), VARCHAR(496 OCTETS)":                {key: []profile{text(1000), text(100_000)}, query: &source.Query{}},
	} {
		in := &inference{Set: &source.Set{Query: c.query}, Options: Options{Types: c.types}, names: []string{"a", "b", "c"}, profiles: c.key}
		in.Dialect = sqltext.Db2
		in.shareKeyBytes([]int{0, 1, 2}[:len(c.key)])
		var types []string
		for position := range c.key {
			types = append(types, in.profiles[position].column(sqltext.Db2, "", c.types.Of(in.names[position])).Type)
		}
		if got := strings.Join(types, ", "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
