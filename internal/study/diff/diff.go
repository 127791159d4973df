// Package diff says what a change does to a fabric's settings, findings, reachability and scenarios,
// and whether any of that is a regression.
package diff

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sluice-fabric/sluice/internal/base/diag"
	"github.com/sluice-fabric/sluice/internal/check"
	"github.com/sluice-fabric/sluice/internal/fabric"
	"github.com/sluice-fabric/sluice/internal/model"
	"github.com/sluice-fabric/sluice/internal/scenario"
	"github.com/sluice-fabric/sluice/internal/study/capacity"
)

type Options struct {
	// Failures also checks both versions without each link and each switch in turn.
	Failures bool
	// Scenarios names those to run, and Run runs them.
	Scenarios []string
	Run       Runner
	// MaxSlowdown is the percent by which a scenario may become slower.
	MaxSlowdown float64
}

// A Result is the difference between two versions of a fabric.
type Result struct {
	Before, After *Version
	Cables        []*Cable
	Settings      []*Setting
	Findings
	Reachability []*Reachability
	// CutOff names the hosts, or the NICs, that no longer reach most of the others.
	CutOff    []string
	Scenarios []*Scenario

	// Regressions fail the gate. Without any, Doubts make its outcome unknown, and NextSteps would settle them.
	Regressions       []Regression
	Doubts, NextSteps []string
}

// A Regression is one way in which the new version is worse.
type Regression struct {
	Kind    RegressionKind `json:"kind"`
	Message string         `json:"message"`
	Origin  *model.Origin  `json:"origin"`
}

type RegressionKind string

const (
	WorseVerdict      RegressionKind = "worse-verdict"
	NewError          RegressionKind = "new-error"
	LostReachability  RegressionKind = "lost-reachability"
	BrokenExpectation RegressionKind = "broken-expectation"
	NewFault          RegressionKind = "new-fault"
	Slower            RegressionKind = "slower"
	LeftScope         RegressionKind = "left-scope"
	NowAssumed        RegressionKind = "now-assumed"
)

// A Version is a source that has been loaded and checked.
type Version struct {
	*Source
	folder   *fabric.Folder
	Twin     *fabric.Twin
	Capacity *capacity.Capacity
	hosts    map[string]bool // in lower case
	// Checked is on the NICs of both versions, and alone on its own.
	Checked, alone *check.Result
}

// Inputs lists the files of its folder.
func (v *Version) Inputs() []string { return v.folder.Inputs() }

// Compare gives nil if diags then holds an error. Warnings about the old version are left out: they are past mending.
func Compare(ctx context.Context, before, after *Source, options Options, diags *diag.List) (*Result, error) {
	var past diag.List
	was, is := load(before, &past), load(after, diags)
	if past.HasErrors() {
		diags.Merge(&past)
	}
	if diags.HasErrors() {
		return nil, nil
	}
	entered, left := was.outOfScope(is), is.outOfScope(was)
	if err := errors.Join(was.check(ctx, entered, options, &past), is.check(ctx, left, options, diags)); err != nil {
		return nil, err
	}
	r := &Result{
		Before: was, After: is, Settings: compareSettings(was.Twin.Model, is.Twin.Model),
		Findings: compareFindings(was.Checked, is.Checked), Cables: compareCables(was.Twin.Model, is.Twin.Model), Scenarios: []*Scenario{},
	}
	r.Reachability, r.CutOff = compareReachability(ctx, was, is)
	for _, name := range options.Scenarios {
		s, err := compareScenario(ctx, name, was, is, options.Run, diags)
		if err != nil {
			return nil, err
		}
		r.Scenarios = append(r.Scenarios, s)
	}
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("stopped before the comparison was complete: %w", err)
	}
	if diags.HasErrors() {
		return nil, nil
	}
	r.judge(append(left, is.vanished(was)...), options.MaxSlowdown)
	return r, nil
}

func load(s *Source, diags *diag.List) *Version {
	v := &Version{Source: s, folder: s.open(diags), hosts: map[string]bool{}}
	if v.folder == nil {
		return nil
	}
	v.Twin = v.folder.Build(fabric.Changes{}, diags)
	if v.Twin == nil {
		return nil
	}
	v.Capacity = capacity.Of(v.Twin.Model)
	for _, d := range v.Twin.Model.Devices {
		v.hosts[strings.ToLower(d.Name)] = d.Kind == model.Host
	}
	return v
}

// Outcome is the gate's answer.
func (r *Result) Outcome() scenario.Outcome {
	switch {
	case len(r.Regressions) > 0:
		return scenario.Failed
	case len(r.Doubts) > 0:
		return scenario.Unknown
	}
	return scenario.Passed
}
