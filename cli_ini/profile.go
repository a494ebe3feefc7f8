package cli_ini

import (
	"errors"
	"io/fs"
	"path/filepath"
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

	references := newExpander(profiles)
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
