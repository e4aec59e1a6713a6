package inventory_test

import (
	"strings"
	"testing"

	"github.com/e2elit/e2elit/devices"
	"github.com/e2elit/e2elit/internal/base/diag"
	"github.com/e2elit/e2elit/internal/base/environ"
	"github.com/e2elit/e2elit/internal/config"
	"github.com/e2elit/e2elit/internal/inspect/inventory"
	"github.com/e2elit/e2elit/internal/sycl"
	"github.com/e2elit/e2elit/internal/testkit/faketool"
)

const wantText = `DEVICE        TYPE  ARCHITECTURE       DRIVER       NAME
level_zero:0  gpu   intel_gpu_acm_g10  1.6.31000.1  Arc
cuda:0        gpu   unknown            12.4         GeForce

level_zero:gpu
  covers           level_zero:0 (Arc)
  architecture     intel_gpu_acm_g10
  family           gpu-intel-dg2
  Intel driver     lin: 31000
  sub-group sizes  16 32
  aspects          gpu fp16 fp64
  other features   arch-intel_gpu_acm_g10 gpu gpu-arc gpu-fake-level-zero gpu-intel-dg2 level_zero
                   spir-family target-spir

gpu_aot_target: intel_gpu_acm_g10
`

func TestWriteText(t *testing.T) {
	listing, err := devices.Parse(faketool.Listing(
		"level_zero:gpu,name=Arc,arch=intel_gpu_acm_g10", "cuda:gpu,name=GeForce,arch=unknown"))
	if err != nil {
		t.Fatal(err)
	}
	machine, err := sycl.Describe(sycl.Inputs{
		Params: map[string]string{"sycl_devices": "level_zero:gpu"},
		File:   &config.File{}, Base: &config.Dir{Environment: environ.Map{}}, Log: diag.Discard(),
	}, listing)
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	if err := inventory.Of(machine).WriteText(&got); err != nil || got.String() != wantText {
		t.Errorf("error %v, and the text:\n%s", err, &got)
	}
}
