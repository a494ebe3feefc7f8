package sift

// ByHash groups the rows from a given one on by the hashes of their keys. The hash 0 is of a key that clashes with none.
func (g *Grouper) ByHash(from int, hashes []int) *Groups {
	prints, groups := g.reserve(len(hashes)), NewGroups(from)
	for i, hash := range hashes {
		prints[i].low = uint64(hash)
		if hash == 0 {
			groups.Exempt = groups.Exempt.With(from + i)
		}
	}
	g.match(prints, groups)
	return groups
}
