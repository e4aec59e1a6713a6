package devices_test

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/testkit/faketool"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

func TestAFormattedListingReadsTheSame(t *testing.T) {
	specs := []string{"opencl:cpu", "opencl:gpu,id=7", "level_zero:gpu,uuid=1", "level_zero:gpu,platform=B", "hip:gpu"}
	testenv.Property(t, func(t *rapid.T) {
		list := parse(t, faketool.Listing(rapid.SliceOf(rapid.SampledFrom(specs)).Draw(t, "specs")...))
		options := devices.FormatOptions{Verbose: true, Filtered: rapid.Bool().Draw(t, "filtered")}
		if again := parse(t, devices.Format(list, options)); !reflect.DeepEqual(again, list) {
			t.Fatalf("got %+v, want %+v", again, list)
		}
	})
}

func TestFormatKeepsLinesThatAreNotInterpreted(t *testing.T) {
	const line = "        Num SubDevices    : 2\n"
	listing := strings.Replace(faketool.Listing("cuda:gpu", "hip:gpu"), "        Aspects", line+"        Aspects", 1)
	list := parse(t, listing)
	verbose := devices.FormatOptions{Verbose: true}
	if got := devices.Format(list[:1], verbose); !strings.Contains(got, line) || strings.Contains(got, "hip") {
		t.Errorf("the first device is printed as:\n%s", got)
	}
	const want = "[hip:gpu] Fake hip, Fake amd_gpu_gfx90a 1.0 [12.4]\n"
	if got := devices.Format(list[1:], devices.FormatOptions{Filtered: true}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
