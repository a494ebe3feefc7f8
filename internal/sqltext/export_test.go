package sqltext

// The statements of the tests, as seeds for fuzzing.
var Recognised, Misused = recognised, misused
