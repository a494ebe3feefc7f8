package sqltext

import "errors"

// cutInto reads and removes the INTO ? after RETURNING.
func (s *Statement) cutInto() error {
	_, returning, _ := s.Tokens.Cut("RETURNING")
	list, after, _ := returning.Cut("INTO")
	if after.At(0).Kind != Marker {
		return nil
	}
	if len(list) == 0 || len(after) > 1 {
		return errors.New("expected RETURNING columns INTO ?, with one marker, at the end of the statement")
	}
	s.Into, s.Tokens = true, s.Tokens[:len(s.Tokens)-2]
	last := -1
	for _, argument := range s.Tokens.Arguments() {
		last = max(last, argument)
	}
	if after[0].Argument != last+1 {
		return errors.New("the marker of INTO takes the last argument, and no other marker does")
	}
	return nil
}

// checkInto refuses INTO ? where an input row can return several.
func (s *Statement) checkInto() error {
	addsOneRow := s.Verb == Modify || s.Verb == Insert && s.Table != nil && len(s.Values) <= 1
	if s.Into && (!addsOneRow || len(s.TableArguments) > 0) {
		return errors.New("RETURNING … INTO ? needs MODIFY, INSERT … FROM TABLE ? or INSERT … VALUES of one row; otherwise use Query")
	}
	return nil
}

// CallArguments is the number of arguments that a call passes.
func (s *Statement) CallArguments() int {
	if s.Into {
		return s.Arguments + 1
	}
	return s.Arguments
}
