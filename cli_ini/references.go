package cli_ini

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	localPrefix      = "_"         // starts the name of a parameter that only its own profile sees
	systemNumberName = "SAPSYSTEM" // what $$ stands for

	maxReferenceDepth = 100
	maxExpandedBytes  = 32 << 10 // the longest path Windows allows
)

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)?`)

// An expander replaces $(name) and $$ in profile values. It looks only at
// what it is asked for, so broken references elsewhere do no harm.
type expander struct {
	profiles []*profile            // strongest first
	expanded map[*parameter]string // without it, doubling references would take exponential time
}

func newExpander(profiles []*profile) *expander {
	return &expander{profiles: profiles, expanded: map[*parameter]string{}}
}

// expand returns the value of p, which the parameters in waiting depend on.
func (e *expander) expand(p *parameter, waiting []*parameter) (string, error) {
	if value, ok := e.expanded[p]; ok {
		return value, nil
	}
	switch {
	case p.runsOn:
		return "", fmt.Errorf("%s ends in a backslash and seems to go on; write its value on one line", p.name)
	case slices.Contains(waiting, p):
		return "", fmt.Errorf("references form a cycle: %s", chain(append(waiting, p)))
	case len(waiting) > maxReferenceDepth:
		return "", fmt.Errorf("references nest more than %d deep", maxReferenceDepth)
	}
	var value strings.Builder
	copied := 0
	for _, span := range reference.FindAllStringIndex(p.value, -1) {
		target, err := e.find(p.value[span[0]:span[1]], p.profile)
		if err != nil {
			return "", err
		}
		text, err := e.expand(target, append(waiting, p))
		if err != nil {
			return "", err
		}
		value.WriteString(p.value[copied:span[0]] + text)
		copied = span[1]
		if value.Len() > maxExpandedBytes {
			return "", fmt.Errorf("references expand to more than %d bytes", maxExpandedBytes)
		}
	}
	e.expanded[p] = value.String() + p.value[copied:]
	return e.expanded[p], nil
}

// find returns the parameter that a reference written in the profile from stands for.
func (e *expander) find(written string, from *profile) (*parameter, error) {
	name := systemNumberName
	if inside, ok := strings.CutPrefix(written, "$("); ok {
		name, ok = strings.CutSuffix(inside, ")")
		if !ok {
			return nil, errors.New(`a reference lacks its closing ")"`)
		}
	}
	visible, where := e.profiles, "the profiles"
	if strings.HasPrefix(name, localPrefix) {
		visible, where = []*profile{from}, from.path
	}
	for _, p := range visible {
		if target, ok := p.parameters[name]; ok {
			return target, nil
		}
	}
	return nil, fmt.Errorf("%s does not resolve: %s is not defined in %s", written, name, where)
}

func chain(parameters []*parameter) string {
	var names []string
	for _, p := range parameters {
		names = append(names, p.name)
	}
	return strings.Join(names, " -> ")
}
