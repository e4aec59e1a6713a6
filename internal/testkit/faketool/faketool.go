// Package faketool stands in, in tests, for a SYCL toolchain with hardware that we lack.
// The scripts in bin/ say what they log and how to make them misbehave.
package faketool

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

//go:embed bin
var scripts embed.FS

// Install lays out a toolchain under root, with the devices that [Listing] makes of the specs.
// Its compiler is root/bin/clang++, which can build for NVIDIA and AMD but has none of their SDKs.
func Install(root string, specs ...string) error {
	files := map[string]string{
		"listing":           Listing(specs...),
		"listing.down":      Listing(),
		"targets":           "nvptx64\namdgcn\n",
		"rejects":           "-lze_loader\n-lcuda\n-lamdhip64\n",
		"cuda/version.json": `{"cuda": {"version": "12.4.1"}}`,
		"log":               "",
		"sycl-ls.log":       "",
	}
	for _, name := range []string{"bin/clang++", "bin/sycl-ls"} {
		text, err := scripts.ReadFile(name)
		if err != nil {
			return err
		}
		files[name] = string(text)
	}
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := writeExecutable(path, text); err != nil {
			return err
		}
	}
	return nil
}

// writeExecutable blocks forks while it writes: a child's copy of the descriptor would cause ETXTBSY.
func writeExecutable(path, text string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(text), 0o777)
}

// Listing returns what `sycl-ls --verbose` would print. A spec is "backend:type", and then any of
// ",arch=", ",name=", ",uuid=", ",id=", ",driver=", ",vendor=", ",platform=", ",aspects=a+b" and ",sizes=8+16".
func Listing(specs ...string) string {
	var summary, details strings.Builder
	counts := map[string]int{}
	for i, spec := range specs {
		field := parseSpec(spec)
		backend := field["backend"]
		index := counts[backend]
		counts[backend]++
		fmt.Fprintf(&summary, "[%s:%s][%s:%d] %s, %s 1.0 [%s]\n",
			backend, field["type"], backend, index, field["platform"], field["name"], field["driver"])
		fmt.Fprintf(&details, "Platform [#%d]:\n    Name     : %s\n", i+1, field["platform"])
		fmt.Fprintf(&details, "    Vendor   : %s\n    Devices  : 1\n        Device [#%d]:\n", field["vendor"], index)
		for _, line := range [][2]string{
			{"Type", field["type"]},
			{"Name", field["name"]},
			{"Vendor", field["vendor"]},
			{"Driver", field["driver"]},
			{"UUID", field["uuid"]},
			{"DeviceID", field["id"]},
			{"Aspects", field["type"] + " " + strings.ReplaceAll(field["aspects"], "+", " ")},
			{"info::device::sub_group_sizes", strings.ReplaceAll(field["sizes"], "+", " ")},
			{"Architecture", field["arch"]},
		} {
			if line[1] != "" {
				fmt.Fprintf(&details, "        %-18s: %s\n", line[0], line[1])
			}
		}
	}
	return fmt.Sprintf("%s\nPlatforms: %d\n%s", &summary, len(specs), &details)
}

// parseSpec returns a device's fields, with a default for each that the spec leaves out.
func parseSpec(spec string) map[string]string {
	parts := strings.Split(spec, ",")
	backend, kind, _ := strings.Cut(parts[0], ":")
	field := map[string]string{
		"backend": backend, "type": kind, "platform": "Fake " + backend, "vendor": "Intel(R) Corporation",
		"driver": "1.6.31000.1", "arch": "intel_gpu_pvc", "aspects": "fp16+fp64", "sizes": "16+32",
	}
	if kind == "cpu" {
		field["driver"] = "2025.20.6.0.04"
		field["arch"] = "x86_64"
	} else if architecture := otherVendors[backend]; architecture != "" {
		field["vendor"] = "Another Vendor"
		field["driver"] = "12.4"
		field["arch"] = architecture
	}
	for _, part := range parts[1:] {
		key, value, _ := strings.Cut(part, "=")
		field[key] = cmp.Or(value, field[key])
	}
	field["name"] = cmp.Or(field["name"], "Fake "+field["arch"])
	return field
}

// otherVendors gives the default architecture of each backend that is not Intel's.
var otherVendors = map[string]string{"cuda": "nvidia_gpu_sm_80", "hip": "amd_gpu_gfx90a"}
