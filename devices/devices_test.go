package devices_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/testkit/faketool"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

const oldFormat = `[opencl:acc:0] An Emulator, Emulated 1.2 [2024.1]
[ext_oneapi_level_zero:gpu:0] Level-Zero, Graphics [0x56a1], (A750) 1.3 [1.3.27191]

Platforms: 2
Platform [#1]:
    Name     : An Emulator
        Device [#0]:
        Type       : acc
        Name       : Emulated
Platform [#2]:
    Name     : Level-Zero
    Vendor   : Intel(R) Corporation
        Device [#0]:
        Type       : gpu
        Name       : Graphics [0x56a1], (A750)
        Driver     : 1.3.27191
        Aspects    : gpu fp16
        info::device::sub_group_sizes: 8 16
gpu_selector()          : gpu, Level-Zero, Graphics
`

func Example() {
	// A Lister's List method would ask the real sycl-ls.
	list := func(context.Context, ...string) ([]devices.Device, error) { return devices.Parse(oldFormat) }
	selectors, _ := devices.ParseSelectors("level_zero:gpu")
	survey, _ := devices.NewCatalog().Select(context.Background(), list, selectors)
	gpu := survey.Selections[0]
	fmt.Println(gpu.Aspects(), gpu.SubGroupSizes(), gpu.IntelDrivers())
	// Output: [gpu fp16] [8 16] map[lin:27191]
}

func parse(t rapid.TB, listing string) []devices.Device {
	list, err := devices.Parse(listing)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestOldFormat(t *testing.T) {
	list := parse(t, oldFormat)
	got := fmt.Sprint(list[0].Type, list)
	if got != "fpga[opencl:0 (Emulated) level_zero:0 (Graphics [0x56a1], (A750))]" {
		t.Error(got)
	}
}

var hiddenByFilter = regexp.MustCompile(`\]\[\w+:\d+|(?m)^ *Device \[#\d+\]:\n`)

func TestEveryWayOfSavingAListingReadsTheSame(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		kinds := []string{"opencl:cpu", "opencl:gpu,name=A: [b]", "level_zero:gpu,uuid=7", "cuda:gpu,arch=unknown"}
		specs := rapid.SliceOf(rapid.SampledFrom(kinds)).Draw(t, "specs")
		listing := faketool.Listing(specs...)
		want := parse(t, listing)
		if len(want) != len(specs) {
			t.Fatalf("%d devices", len(want))
		}
		for _, variant := range []string{
			"\uFEFF" + strings.ReplaceAll(listing, "\n", "\r\n"), strings.TrimSpace(listing),
			testenv.UTF16(listing, unicode.LittleEndian), testenv.UTF16(listing, unicode.BigEndian),
			"INFO: Output filtered\n\n" + hiddenByFilter.ReplaceAllString(listing, ""),
		} {
			if got := parse(t, variant); !reflect.DeepEqual(got, want) {
				t.Fatalf("%q gives %+v", variant, got)
			}
		}
	})
}

func TestRubbishIsRefused(t *testing.T) {
	for listing, want := range map[string]string{
		"":                            "not a listing",
		"[opencl:cpu][opencl:0] A, B": "--verbose",
		oldFormat[:200]:               "cut short",
	} {
		if _, err := devices.Parse(listing); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", listing, err)
		}
	}
}

func TestPhysicalIdentity(t *testing.T) {
	list := parse(t, faketool.Listing(
		"level_zero:gpu,uuid=1", "level_zero:gpu,uuid=2", "opencl:gpu", "opencl:gpu", "cuda:gpu", "cuda:gpu"))
	var got []string
	for _, d := range list {
		got = append(got, d.Physical)
	}
	if want := "1,2,1,2,Fake nvidia_gpu_sm_80 #0,Fake nvidia_gpu_sm_80 #1"; strings.Join(got, ",") != want {
		t.Errorf("%q", got)
	}
}

func TestRepeatedUUIDs(t *testing.T) {
	for specs, want := range map[string]string{ // equal letters are the same hardware
		"hip:gpu,uuid=58 hip:gpu,uuid=58":                                               "ab",
		"hip:gpu,uuid=00-00 hip:gpu,uuid=00-00":                                         "ab",
		"hip:gpu,uuid=58 hip:gpu,uuid=58 opencl:gpu,uuid=58 opencl:gpu,uuid=58":         "abab",
		"hip:gpu,uuid=58,name=A hip:gpu,uuid=58,name=B opencl:gpu,uuid=58,name=B":       "abb",
		"hip:gpu,uuid=58 hip:gpu,uuid=58 hip:gpu,uuid=7 opencl:gpu,uuid=7":              "abcc",
		"level_zero:gpu,uuid=1 level_zero:gpu,uuid=2 opencl:gpu opencl:gpu,uuid=1":      "abca",
		"level_zero:gpu,uuid=00-00,name=A opencl:gpu,uuid=00-00,name=B cuda:gpu,name=A": "aba",
	} {
		letters := map[string]rune{}
		var got []rune
		for _, d := range parse(t, faketool.Listing(strings.Fields(specs)...)) {
			letters[d.Physical] = cmp.Or(letters[d.Physical], 'a'+rune(len(letters)))
			got = append(got, letters[d.Physical])
		}
		if string(got) != want {
			t.Errorf("%s: got %s, want %s", specs, string(got), want)
		}
	}
}

// listFrom returns what a Lister makes of a sycl-ls that prints a text and then runs a shell command.
func listFrom(ctx context.Context, text, ending string) ([]devices.Device, error) {
	return devices.Lister{Command: []string{"/bin/sh", "-c", `printf %s "$0"; ` + ending, text}}.List(ctx)
}

func TestNoDeviceIsDescribedWithFewerFeatures(t *testing.T) {
	listing := faketool.Listing("opencl:cpu", "level_zero:gpu,uuid=1", "level_zero:gpu,uuid=2,aspects=atomic64")
	whole := parse(t, listing)
	testenv.Property(t, func(t *rapid.T) {
		cut := listing[:rapid.IntRange(strings.Index(listing, "Platform ["), len(listing)).Draw(t, "length")]
		endings := []string{"exit 1", "kill -KILL $$", "echo SYCL Exception encountered: no >&2"}
		got, _ := listFrom(t.Context(), cut, rapid.SampledFrom(endings).Draw(t, "ending"))
		if len(got) != len(whole) {
			t.Fatalf("%d devices", len(got))
		}
		complete := strings.Count(cut[:strings.LastIndex(cut, "\n")], "Architecture")
		for i, d := range got {
			if d.String() != whole[i].String() || d.Described() != (i < complete) {
				t.Fatalf("device %d is %+v", i, d)
			}
			if d.Described() && !reflect.DeepEqual(d, whole[i]) {
				t.Fatalf("device %d is %+v", i, d)
			}
		}
	})
}

func TestNoiseAndMissingEntries(t *testing.T) {
	listing := faketool.Listing("level_zero:gpu,aspects=first", "level_zero:gpu,aspects=second")
	firstEntry := listing[strings.Index(listing, "Platform [#1]"):strings.Index(listing, "Platform [#2]")]
	for name, test := range map[string]struct{ text, want string }{
		"before": {"[loader:warning] old driver\n" + listing, "[gpu first] [gpu second]"},
		"joined": {"no [hip:gpu] here\nloading..." + listing, "[gpu first] [gpu second]"},
		"after":  {listing + "Type: leak\nAspects: none\n", "[gpu first] [gpu second]"},
		"inside": {strings.Replace(listing, " first", "note: slow\n first", 1), "[] [gpu second]"},
		"absent": {strings.Replace(listing, firstEntry, "", 1), "[] [gpu second]"},
	} {
		got, _ := listFrom(t.Context(), test.text, "")
		if len(got) != 2 || fmt.Sprint(got[0].Aspects, got[1].Aspects) != test.want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestRealSyclLs(t *testing.T) {
	syclLs := filepath.Join(testenv.Toolchain(t), "bin", "sycl-ls")
	lister := devices.Lister{Command: []string{syclLs}, Env: os.Environ()}
	selectors, _ := devices.ParseSelectors("opencl:cpu")
	survey, err := devices.NewCatalog().Select(t.Context(), lister.List, selectors)
	if err != nil {
		t.Fatal(err)
	}
	cpu := survey.Selections[0]
	if !cpu.Features().Has("aspect-cpu") || cpu.IntelDrivers()[devices.CPUDriver] == "" {
		t.Errorf("%+v", cpu)
	}
	// The health check relies on a filter by number showing that device alone, and on the summary's names.
	first := cpu.Devices[0]
	filtered, err := lister.List(t.Context(), fmt.Sprint("ONEAPI_DEVICE_SELECTOR=opencl:", first.Index))
	if err != nil || len(filtered) != 1 || filtered[0].Name != first.Name || filtered[0].UUID != first.UUID {
		t.Errorf("filtered: %+v (%v)", filtered, err)
	}
	named, err := lister.Summary(t.Context())
	isFirst := func(d devices.Device) bool { return d.String() == first.String() && d.Driver == first.Driver }
	if err != nil || !slices.ContainsFunc(named, isFirst) {
		t.Errorf("summary: %+v (%v)", named, err)
	}
	// It exits with 0 after an exception.
	if _, err := lister.Summary(t.Context(), "ONEAPI_DEVICE_SELECTOR=malformed"); err == nil {
		t.Error("an exception went unnoticed")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(oldFormat)
	f.Add(faketool.Listing("opencl:cpu", "level_zero:gpu", "level_zero:gpu,arch=unknown"))
	catalog := devices.NewCatalog()
	f.Fuzz(func(t *testing.T, listing string) {
		list := func(context.Context, ...string) ([]devices.Device, error) { return devices.Parse(listing) }
		survey, err := catalog.Select(t.Context(), list, nil)
		if err != nil {
			return
		}
		for _, s := range survey.Selections {
			s.Caveat()
			s.IntelDrivers()
			if !s.Features().Has(s.Type()) {
				t.Errorf("%s lacks its type", s.Selector)
			}
		}
	})
}
