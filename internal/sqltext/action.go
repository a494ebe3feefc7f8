package sqltext

// Action is what kind of work a statement does, as far as its first word tells.
type Action uint8

// The actions.
const (
	Unclassified Action = iota // any other statement, such as CALL, COPY or EXPLAIN
	Queries                    // SELECT, FROM or WITH; a write may stand inside it
	WritesRows                 // INSERT, MODIFY, UPDATE, DELETE or MERGE
	Administers                // CREATE, SET and the like, which give no rows
	Begins                     // BEGIN or START
	Commits                    // COMMIT or END
	RollsBack                  // ROLLBACK or ABORT, perhaps only to a savepoint
)

// opening is what a statement's first word says.
type opening struct {
	action Action
	verb   Verb
}

var openings = map[string]opening{
	"SELECT": {action: Queries}, "WITH": {action: Queries}, "FROM": {action: Queries},

	"INSERT": {WritesRows, Insert}, "MODIFY": {WritesRows, Modify}, "UPDATE": {WritesRows, Update},
	"DELETE": {WritesRows, Delete}, "MERGE": {WritesRows, Write}, "CALL": {Unclassified, Write},

	"BEGIN": {action: Begins}, "START": {action: Begins}, "COMMIT": {action: Commits}, "END": {action: Commits},
	"ROLLBACK": {action: RollsBack}, "ABORT": {action: RollsBack},

	"CREATE": {action: Administers}, "ALTER": {action: Administers}, "DROP": {action: Administers},
	"TRUNCATE": {action: Administers}, "COMMENT": {action: Administers}, "PREPARE": {action: Administers},
	"SET": {action: Administers}, "RESET": {action: Administers}, "USE": {action: Administers},
	"ATTACH": {action: Administers}, "DETACH": {action: Administers}, "CHECKPOINT": {action: Administers},
	"VACUUM": {action: Administers}, "ANALYZE": {action: Administers},
}

// ActionOf classifies a statement by its first word. It allocates nothing.
func ActionOf(sql string) Action {
	sql = TrimLead(sql)
	return openingOf(sql[:span(sql, 0, isWordPart)]).action
}

func openingOf(word string) opening {
	var upper [len("CHECKPOINT")]byte
	if len(word) > len(upper) {
		return opening{}
	}
	for i, c := range []byte(word) {
		upper[i] = c
		if c >= 'a' && c <= 'z' {
			upper[i] -= 'a' - 'A'
		}
	}
	return openings[string(upper[:len(word)])]
}
