package runner

import (
	"maps"
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/proc"
)

// maxMatchedOutput limits what is kept for Options.RetryOn, for each device.
const maxMatchedOutput = 1 << 20

// A programOutput keeps what the programs of an attempt print, by the device that they ran for.
type programOutput struct {
	device   string // of the current step
	byDevice map[string]*proc.ClippedBuffer
}

func (o *programOutput) Write(data []byte) (int, error) {
	if o.byDevice == nil {
		o.byDevice = map[string]*proc.ClippedBuffer{}
	}
	if o.byDevice[o.device] == nil {
		o.byDevice[o.device] = &proc.ClippedBuffer{Head: maxMatchedOutput / 2, Tail: maxMatchedOutput / 2}
	}
	return o.byDevice[o.device].Write(data)
}

// ofFailure returns the output without that of the devices that passed.
func (o *programOutput) ofFailure() string {
	var text strings.Builder
	for _, device := range slices.Sorted(maps.Keys(o.byDevice)) {
		if o.device == "" || device == "" || device == o.device {
			text.WriteString(o.byDevice[device].String())
		}
	}
	return text.String()
}
