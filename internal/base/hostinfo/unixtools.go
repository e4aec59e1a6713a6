package hostinfo

import (
	"os"
	"path/filepath"
	"slices"
)

// unixTools are the programs by which lit.llvm recognizes a folder of Unix tools on Windows.
var unixTools = []string{"cmp.exe", "grep.exe", "sed.exe", "diff.exe", "echo.exe"}

// UnixToolsDir returns the folder that gives tests grep, sed and the like on Windows: the first of a PATH
// list that has them, or else that of Git for Windows. It returns "" if there is none.
func UnixToolsDir(pathList string) string {
	dirs := filepath.SplitList(pathList)
	for _, root := range gitInstallations() {
		dirs = append(dirs, filepath.Join(root, "usr", "bin"))
	}
	for _, dir := range dirs {
		isMissing := func(tool string) bool {
			_, err := os.Stat(filepath.Join(dir, tool))
			return err != nil
		}
		if !slices.ContainsFunc(unixTools, isMissing) {
			return dir
		}
	}
	return ""
}
