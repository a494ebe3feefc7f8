package backend

// Class says what the values of a column mean where they travel as Varchar,
// for a caller that has to check or respell the text before the server casts it.
type Class uint8

// The classes.
const (
	ClassText          Class = iota // text, or any type that is not named below
	ClassInteger                    // such as HUGEINT
	ClassNumber                     // such as NUMERIC without a precision, or DECFLOAT
	ClassMoney                      // written as the server's locale has it
	ClassDate                       // such as a domain over DATE
	ClassTime                       // without a zone, in steps of RoundsTo or else a microsecond
	ClassTimestamp                  // likewise
	ClassNanoTime                   // without a zone, in steps of a nanosecond
	ClassNanoTimestamp              // likewise
	ClassJSON                       // a JSON document
	ClassNested                     // holds other values, as a list or a struct does
	ClassLiteral                    // has a syntax of its own and no blank value, as INTERVAL and INET do
)
