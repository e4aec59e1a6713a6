package sycl

// A Build holds the settings of a run that built tests. Its JSON form is part of the manifest format.
type Build struct {
	Parameters map[string]string `json:"parameters"`
	Site       map[string]string `json:"site,omitempty"` // the values of a CMake site file
	Features   []string          `json:"features"`
	Targets    []string          `json:"targets"`
	AOTTargets []string          `json:"gpu_aot_target"`
	AMDArch    string            `json:"amd_arch,omitempty"`
	Toolchain  Toolchain         `json:"toolchain"`
	SourceRoot string            `json:"source_root"`
	ExecRoot   string            `json:"exec_root"`
}

// A Toolchain is what a machine without the compiler needs to know of it.
type Toolchain struct {
	Compiler string   `json:"compiler"`
	Version  string   `json:"version,omitempty"`
	Features []string `json:"features"`
}
