package sqltext

// IsPlain reports whether a statement surely has no clause of ours and no marker to respell, so that [Dialect.Parse]
// would leave its text as it is. It allocates nothing, and takes a small part of the time that Parse does.
func (d Dialect) IsPlain(sql string) bool {
	for sql = TrimLead(sql); sql != ""; sql = TrimLead(sql[d.listLength(sql):]) {
		kind, n := d.scan(sql)
		if n < 0 || d == Postgres && sql[0] == '?' {
			return false
		}
		token := Token{Kind: kind, Text: sql[:n]}
		sql = TrimLead(sql[n:])
		if token.IsAny(ownWords...) || token.Is("INTO") && sql != "" && (sql[0] == '?' || sql[0] == '$') {
			return false
		}
	}
	return true
}

// ownWords holds a word of each clause that no server knows. The clauses of a feed need FROM TABLE.
var ownWords = []string{"TABLE", "MODIFY", "ACCEPTING", "REJECT", "MAXDOP", "PARALLEL", "TABLOCK"}

// listLength measures the markers, numbers and punctuation at the start of s. They are most of a long VALUES list.
func (d Dialect) listLength(s string) int {
	for i := range len(s) {
		switch c := s[i]; {
		case IsDigit(c) || c == ',' || c == '(' || c == ')' || c == ' ':
		case c == '?' && d != Postgres:
		case c == '$' && d != Db2 && i+1 < len(s) && IsDigit(s[i+1]):
		default:
			return i
		}
	}
	return len(s)
}
