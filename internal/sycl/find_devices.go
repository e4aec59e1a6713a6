package sycl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/activetime"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/environ"
)

// A deviceFinder lists the devices at the start of a run. On a healthy machine that is one `sycl-ls --verbose`.
// If some device makes that fail, it takes the names and numbers from what sycl-ls can still print, and has each
// selected device described under a filter, which keeps the others from being queried.
type deviceFinder struct {
	lister     devices.Lister
	profile    *Profile
	selectors  []devices.Selector
	selectsAll bool
	// hasUserFilter says that the tests' own environment sets ONEAPI_DEVICE_SELECTOR.
	hasUserFilter bool

	mu       sync.Mutex
	warnings []string
}

func newDeviceFinder(b *builder, lister devices.Lister, env environ.Map) *deviceFinder {
	m := b.machine
	usesDevices := m.Mode != BuildOnly
	return &deviceFinder{
		lister: lister, profile: m.Profile, selectors: b.selectors,
		selectsAll:    usesDevices && len(b.selectors) == 0,
		hasUserFilter: usesDevices && env[filterVariable] != "",
	}
}

func (f *deviceFinder) reportWarnings(log *diag.Log) {
	slices.Sort(f.warnings)
	for _, warning := range slices.Compact(f.warnings) {
		log.Warnf("%s", warning)
	}
}

// list is a [devices.ListFunc]. Its variables pin an adapter, or are none.
func (f *deviceFinder) list(ctx context.Context, variables ...string) ([]devices.Device, error) {
	q := deviceQuery{lister: f.lister, profile: f.profile, variables: variables, selectsAll: f.selectsAll}
	for _, selector := range f.selectors {
		if slices.Equal(selector.AdapterVariables(), variables) {
			q.selectors = append(q.selectors, selector)
		}
	}
	if f.hasUserFilter {
		return f.listDespiteUserFilter(ctx, q)
	}
	return f.ask(ctx, q)
}

// listDespiteUserFilter takes the devices' numbers from an unfiltered listing, because a filter hides them.
// The user's filter narrows sycl_devices=all, but not named selectors, which replace it on each run line.
func (f *deviceFinder) listDespiteUserFilter(ctx context.Context, q deviceQuery) ([]devices.Device, error) {
	unfiltered := q
	unfiltered.variables = withFilter(q.variables, "*:*")
	if !q.selectsAll {
		return f.ask(ctx, unfiltered)
	}
	visible, err := f.lister.List(ctx, q.variables...)
	if err != nil && len(visible) == 0 {
		return nil, err
	}
	unfiltered.selectsAll = false
	unfiltered.selectors = typeSelectors(visible)
	listed, err := f.ask(ctx, unfiltered)
	var kept []devices.Device
	for _, d := range listed {
		if at := slices.IndexFunc(visible, func(other devices.Device) bool { return mayBe(other, d) }); at >= 0 {
			kept = append(kept, d)
			visible = slices.Delete(visible, at, at+1)
		}
	}
	return kept, err
}

// ask runs a query, and keeps a warning if sycl-ls failed on the way.
func (f *deviceFinder) ask(ctx context.Context, q deviceQuery) ([]devices.Device, error) {
	var verboseErr, summaryErr error
	fromVerbose := func(ctx context.Context) (listed []devices.Device, err error) {
		// After a hang, fromSummary is ahead with the same calls, so waiting for them here would gain nothing.
		ctx, cancel := activetime.WithTimeout(ctx, cmp.Or(q.lister.Timeout, devices.DefaultTimeout)+fallbackDelay)
		defer cancel()
		listed, verboseErr = q.lister.List(ctx, q.variables...)
		if verboseErr != nil && len(listed) == 0 {
			return nil, verboseErr
		}
		return q.describeSelected(ctx, listed)
	}
	fromSummary := func(ctx context.Context) ([]devices.Device, error) {
		named, err := q.nameDevices(ctx)
		if err != nil {
			return nil, err
		}
		listed, err := q.describeSelected(ctx, named.devices)
		if err == nil {
			summaryErr = named.incomplete
		}
		return listed, err
	}
	listed, err := withFallback(ctx, fromVerbose, fromSummary)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, errors.Join(verboseErr, err)
	case errors.Is(verboseErr, context.Canceled):
		verboseErr = fmt.Errorf("sycl-ls --verbose gave no answer within %v; a driver may be hung", fallbackDelay)
	}
	if warning := listingWarning(listed, verboseErr, summaryErr); warning != "" {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.warnings = append(f.warnings, warning)
	}
	return listed, nil
}

// listingWarning says what went wrong with a listing that the run can still use. It is "" if nothing did.
func listingWarning(listed []devices.Device, verboseErr, summaryErr error) string {
	var undescribed []string
	for _, d := range listed {
		if !d.Described() {
			undescribed = append(undescribed, d.String())
		}
	}
	if verboseErr == nil && len(undescribed) == 0 {
		return ""
	}
	lines := []string{"sycl-ls does not work properly"}
	if len(undescribed) > 0 {
		lines = append(lines, "Not described: "+strings.Join(undescribed, ", "))
	}
	if verboseErr != nil {
		lines = append(lines, verboseErr.Error())
	}
	if summaryErr != nil {
		lines = append(lines, "There may be more devices, so opencl-cpu-rt and "+MultiGPUFeature+" may be missing",
			summaryErr.Error())
	}
	return strings.Join(lines, "\n  ")
}
