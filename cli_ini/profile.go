package cli_ini

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	envProfile         = "DBSL_PROFILE"
	defaultProfileName = "DEFAULT.PFL"
)

// A profile is one SAP profile file.
type profile struct {
	path       string
	lines      []line
	parameters map[string]*parameter // the last definition of each name
}

// A parameter is one definition in a profile.
type parameter struct {
	line
	profile *profile
	runsOn  bool // it ends in a backslash, and the next line looks like the rest of it
}

// readProfiles returns our settings, strongest first, from the instance profile
// that named points to and from the DEFAULT.PFL beside it, if there is one.
func readProfiles(named assignment) ([]assignment, error) {
	if named.value == "" {
		return nil, nil
	}
	instance, err := readProfile(named.value)
	if err != nil {
		return nil, named.errorf("%s must name a readable SAP profile: %w", NameProfile, err)
	}
	profiles := []*profile{instance}
	if filepath.Base(instance.path) != defaultProfileName {
		defaults, err := readProfile(filepath.Join(filepath.Dir(instance.path), defaultProfileName))
		if err == nil {
			profiles = append(profiles, defaults)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, named.errorf("the %s beside the %s: %w", defaultProfileName, NameProfile, err)
		}
	}

	references := &expander{profiles: profiles, expanded: map[*parameter]string{}}
	var assignments []assignment
	for _, p := range profiles {
		for i, l := range slices.Backward(p.lines) {
			a, err := l.assignment(p.path, isOursInProfile)
			if err != nil {
				return nil, err
			}
			if a != nil {
				a.value, a.unresolved = references.expand(p.parameterAt(i), nil)
				assignments = append(assignments, *a)
			}
		}
	}
	return assignments, nil
}

func readProfile(path string) (*profile, error) {
	lines, err := readLines(path)
	if err != nil {
		return nil, err
	}
	p := &profile{path: path, lines: lines, parameters: map[string]*parameter{}}
	for i, l := range lines {
		if l.kind == pairLine {
			p.parameters[l.name] = p.parameterAt(i)
		}
	}
	return p, nil
}

func (p *profile) parameterAt(i int) *parameter {
	l := p.lines[i]
	strayFollows := i+1 < len(p.lines) && p.lines[i+1].kind == strayLine && p.lines[i+1].number == l.number+1
	return &parameter{line: l, profile: p, runsOn: strayFollows && strings.HasSuffix(l.text, `\`)}
}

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
