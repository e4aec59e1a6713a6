package inputs

import (
	"slices"
	"strings"

	"github.com/e2elit/e2elit/internal/cache/facts"
)

const deviceLibraries = "*.bc *.spv libsycl-*.o"

// deviceLibraryOptions name a folder of device libraries.
var deviceLibraryOptions = []string{
	"--device-lib-dir=", "-sycl-device-library-location=", "--sycl-device-library-location=",
}

// installationRoots returns the folders that may be the top of the installation.
// Clang is in bin, or in bin/compiler, or in lib/dpcpp-N/bin.
func (c *collector) installationRoots() []string {
	return []string{c.driver.installedDir + "/..", c.driver.installedDir + "/../.."}
}

// systemRoots returns the folders that may stand for "/".
func (c *collector) systemRoots() []string {
	return append(c.compile.resolve(c.compile.Line.Roots), "/")
}

// resourceDirs returns the folders of clang's own headers and libraries. Only a frontend job names its own.
func (c *collector) resourceDirs() []string {
	dirs := c.compile.resolve(c.driver.values(job.isFrontend, "-resource-dir"))
	for _, root := range c.installationRoots() {
		for _, parent := range []string{root + "/lib/clang", root + "/lib64/clang"} {
			for _, version := range c.recorder.List(parent, "*") {
				dirs = append(dirs, c.recorder.Locate(parent+"/"+version))
			}
		}
	}
	return c.recorder.Folders(dirs)
}

// recordLayout records the files and folders that the driver passes to its jobs only if they exist.
func (c *collector) recordLayout() {
	target := c.driver.target
	arch, _, _ := strings.Cut(target, "-")
	for _, root := range c.installationRoots() {
		for _, lib := range []string{"lib", "lib64", "opt/compiler/lib"} {
			c.recorder.Candidate(root, lib+"/libsycl.so")
			c.recorder.Candidate(root, lib+"/"+target+"/libsycl.so")
		}
		for _, name := range []string{"include/sycl", "include/c++/v1", "opt/compiler/include"} {
			c.recorder.Candidate(root, name)
		}
	}
	for _, dir := range c.resourceDirs() {
		c.recorder.List(dir+"/share", "*.txt") // the sanitizers' ignore lists
		c.recorder.List(dir+"/lib", "*")
		c.recorder.Candidate(dir, "lib/linux/"+arch)
	}
	for _, root := range c.systemRoots() {
		for _, name := range []string{"usr/include/", "usr/lib/", "lib/"} {
			c.recorder.Candidate(root, name+arch+"-linux-gnu")
		}
	}
}

// recordDeviceLibraries records which device libraries exist, since the driver passes on only those.
// The tools of a device link open others by themselves, so for them it records the contents too.
func (c *collector) recordDeviceLibraries() {
	named := c.compile.resolve(c.driver.values(anyJob, deviceLibraryOptions...))
	isRead := len(named) > 0 || slices.ContainsFunc(c.driver.jobs, job.linksDeviceCode)
	dirs := append(named, c.driver.installedDir+"/../sycl")
	for _, root := range c.installationRoots() {
		dirs = append(dirs, root+"/lib", root+"/lib64", root+"/opt/compiler/lib")
	}
	for _, root := range c.systemRoots() {
		dirs = append(dirs, facts.Join(root, "lib"))
	}
	for i := 0; i < len(dirs); i++ { // dirs grows
		dirs[i] = c.recorder.Locate(dirs[i])
		if dirs[i] == "" || slices.Contains(dirs[:i], dirs[i]) {
			continue
		}
		for _, name := range c.recorder.List(dirs[i], deviceLibraries+" dpcpp-*") {
			path, isFile := c.recorder.Candidate(dirs[i], name)
			switch {
			case !isFile:
				dirs = append(dirs, path+"/sycl")
			case isRead:
				c.recorder.Read(facts.Content, path)
			}
		}
	}
}
