// Package memtable holds rows as typed columns and packs them into the BLOB
// that a server's memory_table function decodes.
//
// Build a [Table] with [FromRows], or with [New] and its Append methods. Pass
// it to an array statement as the argument of FROM TABLE ?, or turn it into a
// BLOB with [Table.MarshalBinary] and back with [Decode]. The package is pure Go.
package memtable
