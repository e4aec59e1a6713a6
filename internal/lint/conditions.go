package lint

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/features"
	"github.com/e2elit/e2elit/internal/directives"
	"github.com/e2elit/e2elit/internal/sycl/vocabulary"
)

func checkNames(kind vocabulary.Kind) func(*test, reporter) {
	return func(t *test, r reporter) {
		for _, c := range t.conditions {
			for _, name := range c.expr.Names() {
				if unknown := t.unknown(name); unknown != nil && unknown.Kind == kind {
					r.add(c.at, name, "%s", unknown.Message)
				}
			}
		}
	}
}

// unknown returns nil for a feature that something defines.
func (t *test) unknown(name string) *vocabulary.Unknown {
	result, checked := t.folder.checkedNames.Load(name)
	if !checked {
		result = t.linter.vocabulary.Check(name, t.folder.defined)
		t.folder.checkedNames.Store(name, result)
	}
	unknown := result.(*vocabulary.Unknown)
	if unknown != nil && unknown.Kind == vocabulary.Aspect && t.usesAspect(strings.TrimPrefix(name, "aspect-")) {
		return nil
	}
	return unknown
}

// usesAspect reports whether the test's code names an aspect. If so, the compiler checks that it exists.
func (t *test) usesAspect(name string) bool {
	_, rest, found := bytes.Cut(t.data, []byte("aspect::"+name))
	return found && (len(rest) == 0 || !isWordByte(rest[0]))
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
}

// canMeet reports whether some set of features meets all the demands.
// With onDevice, and in a SYCL suite, it has to be a set that one device can have.
func (l *linter) canMeet(onDevice bool, demands ...vocabulary.Demand) bool {
	key := fmt.Append(nil, onDevice)
	for _, demand := range demands {
		key = fmt.Append(key, ",", demand.Expr.String(), ",", demand.Holds)
	}
	if known, ok := l.possible.Load(string(key)); ok {
		return known.(bool)
	}
	possible := vocabulary.Possible
	if onDevice && l.scope == syclSuites {
		possible = vocabulary.PossibleOnDevice
	}
	answer := possible(demands...)
	l.possible.Store(string(key), answer)
	return answer
}

func (c condition) holds() vocabulary.Demand { return vocabulary.Demand{Expr: c.expr, Holds: true} }

// isConstant reports whether the condition is a deliberate switch, such as UNSUPPORTED: true.
func (c condition) isConstant() bool { return c.expr.String() == "true" || c.expr.String() == "false" }

// runConditions returns the test's own REQUIRES and UNSUPPORTED entries, and the value that each needs for it to run.
// Its folder's are left out, because a local configuration may choose them by the machine.
func (t *test) runConditions() (conditions []condition, demands []vocabulary.Demand) {
	for _, c := range t.ownConditions {
		if c.keyword != directives.XFail && !c.isConstant() {
			conditions = append(conditions, c)
			demands = append(demands, vocabulary.Demand{Expr: c.expr, Holds: c.keyword == directives.Requires})
		}
	}
	return conditions, demands
}

// canRunWith reports whether the test's own directives let it run where a feature is available.
func (t *test) canRunWith(feature string) bool {
	_, demands := t.runConditions()
	return t.linter.canMeet(true, append(demands, mustHold(feature))...)
}

// mustHold returns the demand that a condition holds. The condition must be valid.
func mustHold(text string) vocabulary.Demand {
	expr, err := features.Parse(text)
	if err != nil {
		panic(err)
	}
	return vocabulary.Demand{Expr: expr, Holds: true}
}

func checkPossible(t *test, r reporter) {
	reported := false
	for _, c := range t.conditions {
		if !c.isConstant() && !t.linter.canMeet(!c.noDevice, c.holds()) {
			r.add(c.at, c.String(), "%s can never hold%s", c, t.whyNever(c))
			reported = reported || c.keyword == directives.Requires
		}
	}
	conditions, demands := t.runConditions()
	if reported || len(demands) == 0 || t.linter.canMeet(true, demands...) {
		return
	}
	for i := len(demands) - 1; i >= 0; i-- { // keep only the entries that take part in the contradiction
		if fewer := slices.Delete(slices.Clone(demands), i, i+1); !t.linter.canMeet(true, fewer...) {
			demands = fewer
			conditions = slices.Delete(conditions, i, i+1)
		}
	}
	var texts []string
	for _, c := range conditions {
		texts = append(texts, c.String())
	}
	text := strings.Join(texts, " with ")
	r.add(conditions[len(conditions)-1].at, text, "the test can never run: nothing gets past %s", text)
}

func (t *test) isPerDeviceOrTarget(name string) bool {
	return t.linter.vocabulary.PerDevice(name) || strings.HasPrefix(name, "target-")
}

func (t *test) whyNever(c condition) string {
	if t.linter.canMeet(false, c.holds()) && slices.ContainsFunc(c.expr.Names(), t.isPerDeviceOrTarget) {
		return ": it is judged for one device or target at a time; for several, use any-device-is-* or any-target-is-*"
	}
	return ""
}

func checkNameFeatures(t *test, r reporter) {
	for _, c := range t.conditions {
		for _, name := range c.expr.Names() {
			switch {
			case !strings.HasPrefix(name, "gpu-") || t.folder.defined.Has(name):
			case t.linter.vocabulary.NamesNoGPU(name):
				r.add(c.at, name, "%s names a platform or a CPU, and so holds without any such GPU; "+
					"use a backend or arch-*", name)
			case vocabulary.MatchesCPU(name) && t.canRunWith("cpu") &&
				t.linter.canMeet(true, c.holds(), mustHold("cpu")):
				r.add(c.at, name, "%s also matches the names of CPUs and their platforms; "+
					"add && gpu, or use arch-*", name)
			case c.keyword == directives.Requires && t.linter.vocabulary.IsDeviceName(name) && c.needs(name):
				r.add(c.at, name, "%s holds if any device behind the selector has that name, "+
					"so the test may run on another; use arch-*", name)
			}
		}
	}
}

// needs reports whether the feature appears in the condition without a negation.
func (c condition) needs(name string) bool {
	isOther := func(other string) bool { return other != name }
	with, _ := c.expr.EvalPartial(features.NewSet(name), isOther)
	without, _ := c.expr.EvalPartial(nil, isOther)
	return with > without
}

// maxBuildNames bounds the combinations that are tried for one XFAIL entry.
const maxBuildNames = 10

func checkXFailInBuild(t *test, r reporter) {
	for _, c := range t.conditions {
		if c.keyword == directives.XFail && strings.Contains(c.expr.String(), "!") && t.holdsForLackOfDevice(c.expr) {
			r.add(c.at, c.String(), "%s holds in build-only, where no device exists, "+
				"so the build is expected to fail; add && run-mode", c)
		}
	}
}

// isAbsentInBuild reports whether a feature comes from a device or from the machine that runs the tests.
// Build-only cannot decide such a feature, and takes it as false in XFAIL and %if.
func (t *test) isAbsentInBuild(name string) bool {
	isOfDevice := t.linter.vocabulary.PerDevice(name) || strings.HasPrefix(name, "any-device-is-")
	return isOfDevice && !t.profile().IsBuildFeature(name) || t.isRunFeature(name)
}

func (t *test) isRunFeature(name string) bool {
	return t.profile().IsRunFeature(name) && !t.folder.defined.Has(name)
}

// holdsForLackOfDevice reports whether expr can hold in build-only merely because no device feature is available.
func (t *test) holdsForLackOfDevice(expr *features.Expr) bool {
	free := features.NewSet(expr.Names()...).Sorted()
	free = slices.DeleteFunc(free, func(name string) bool {
		return t.isAbsentInBuild(name) || slices.Contains([]string{"true", "false", "run-mode", "build-mode"}, name)
	})
	for combination := 0; len(free) <= maxBuildNames && combination < 1<<len(free); combination++ {
		available := features.NewSet("build-mode")
		for i, name := range free {
			if combination>>i&1 == 1 {
				available.Add(name)
			}
		}
		holds, _ := expr.Eval(available) // a pattern that takes too long matches nothing
		if truth, _ := expr.EvalPartial(available, t.isAbsentInBuild); holds && truth == features.Unknown {
			return true
		}
	}
	return false
}

func checkDeviceIfs(t *test, r reporter) {
	for _, c := range t.conditions {
		for _, name := range c.expr.Names() {
			if c.noDevice && t.linter.vocabulary.PerDevice(name) && !t.folder.defined.Has(name) {
				r.add(c.at, name, "%s is always false here: only a %%if written on a %%{run} line sees the device; "+
					"use target-* or any-device-is-*", name)
			}
		}
	}
	checkRunFeaturesInBuild(t, r)
	for _, l := range t.folder.lookups {
		global := slices.Contains(t.profile().DeviceFlags, l.name) || t.folder.defined.Has(l.name)
		if !global && t.isPerDeviceOrTarget(l.name) {
			r.add(l.at, l.name, "%s is never in config.available_features; "+
				"look in config.sycl_dev_features, or use any-target-is-* or any-device-is-*", l.name)
		}
	}
}

// checkRunFeaturesInBuild finds the %if conditions of build lines that only the machine that runs the test can decide.
func checkRunFeaturesInBuild(t *test, r reporter) {
	for _, step := range t.steps {
		for _, c := range step.Conditions {
			for _, name := range c.Expr.Names() {
				if t.isRunFeature(name) && t.isBuildLine(step) && t.canHoldInBuildOnly(c.Expr) {
					r.add(positionOf(c.At), name, "%s is always false on a build line in build-only, "+
						"because it describes the machine that runs the test; put %%{run-aux} before the command", name)
				}
			}
		}
	}
}

// canHoldInBuildOnly is false if the condition or the test needs run-mode.
func (t *test) canHoldInBuildOnly(expr *features.Expr) bool {
	_, demands := t.runConditions()
	demands = append(demands, mustHold("!run-mode"), vocabulary.Demand{Expr: expr, Holds: true})
	return t.linter.canMeet(false, demands...)
}
